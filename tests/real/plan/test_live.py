"""`plan --live`, and the summary in Pulumi's log, against the real controller."""

import textwrap

from support.fleets import addon, appset, cluster, selecting, state
from support.hub import cluster_secret
from support.plans import changes_of, commit, table_of

KEY = "${{ sources.s.outputs.key }}"
FLEET = {
    "sources": {"s": {"terraform": "s.tfstate"}},
    "clusters": [
        cluster("eu", env="prod") | {"info": {"nodes": 3, "net": {"a": [1]}}},
        cluster("us", env="prod"),
        {"discover": "found", "labels": {"env": "prod"}},
    ],
    "addons": {
        "dns": addon(
            select="env=prod",
            values={"zone": "${{ sources.s.outputs.zone }}", "n": 1.5},
            overrides=[{"clusters": ["us"], "values": {"n": 7}}],
        ),
        "db": addon(exclude=["us", "theirs"], inlineSensitive=True, values={"auth": {"key": KEY}}),
    },
    "applicationSets": [appset("raw", selecting(found="yes"))],
    "projects": {"team": {"sourceRepos": ["*"]}},
    "repositories": {"charts": {"url": "https://charts.test", "password": KEY}},
}
NOTHING = "No changes. Applications: 5 unchanged.\n"


def outputs(zone, key):
    return {"s.tfstate": state(zone=zone, key=key, sensitive=["key"])}


def test_the_plan_follows_the_hub(hub, make_project):
    hub.apply(cluster_secret("theirs", labels={"found": "yes"}))
    project = make_project({"fleet.yaml": FLEET, **outputs("z1", "CANARY-1")}, hub)
    stack = project.stack()
    assert "Applications: 5 to create, 0 unchanged." in stack.up().output
    hub.applications(5)
    assert stack.cli("plan", "--live", "--detailed-exitcode").ok().output == NOTHING

    clusters = [FLEET["clusters"][0], cluster("us", env="dev"), FLEET["clusters"][2]]
    project.write({"fleet.yaml": FLEET | {"clusters": clusters}, **outputs("z2", "CANARY-2")})
    done = stack.cli("plan", "--live")
    lines = changes_of(done.stdout)
    assert done.code == 3
    assert [line.partition(" (label")[0].partition(": set at")[0] for line in lines] == [
        "- Application dns-us: DELETED with its workloads; us no longer matches env=prod",
        "~ Application db-eu",
        "    spec.source.helm.values.auth.key: (sensitive, changed)",
        "~ 2 Applications (dns-eu, dns-theirs)",
        '    spec.source.helm.values.zone: "z1" -> "z2"',
        "~ Secret cluster-us",
        '    metadata.labels.env: "prod" -> "dev"',
        "~ Secret repo-charts",
        "    stringData.password: (sensitive, changed)",
    ]
    assert lines[3].endswith(', from output zone of source "s"')

    # The summary comes before the guard's refusal.
    preview = stack.preview(check=False)
    assert preview.code != 0
    assert all(line in preview.output for line in (done.stdout.split("\n")[0], *lines))
    assert all(line in preview.output for line in table_of(done.stdout))
    assert "CANARY" not in preview.output + done.output

    project.write({"fleet.yaml": FLEET, **outputs("z1", "CANARY-1")})
    hub.patch("Secret", "cluster-eu", {"metadata": {"labels": {"env": "edited"}}})
    drift = stack.cli("plan", "--live", "--detailed-exitcode")
    assert drift.code == 2
    assert changes_of(drift.stdout)[-2:] == [
        "~ Secret cluster-eu: it was changed on the hub",
        '    metadata.labels.env: "edited" -> "prod"',
    ]
    assert "`pulumi up` puts it back" in drift.stdout

    hub.patch("Secret", "cluster-eu", {"metadata": {"labels": {"env": "prod"}}})

    # Terraform has moved on, and a pull request changes something else.
    project.write(outputs("z3", "CANARY-1"))
    commit(project.directory)
    dns = FLEET["addons"]["dns"]
    dns = dns | {"values": dns["values"] | {"n": 2}}
    project.write({"fleet.yaml": FLEET | {"addons": FLEET["addons"] | {"dns": dns}}})
    both = stack.cli("plan", "--live", "--base", "main").ok().stdout
    own, pending = map(table_of, both.split("Pending already"))
    assert [row.split()[1:7] for row in own[1:]] == [["n:", "1.5", "->", "2", "2/3", "us"]]
    assert any(row.startswith("dns") and "zone: z1 -> z3" in row for row in pending)
    assert not any("1.5" in row for row in pending)
    whole = table_of(stack.cli("plan", "--live").ok().stdout)
    assert ["n: 1.5 -> 2" in row for row in whole if "us (override" in row] == [True]


def test_a_hand_written_application_that_is_taken_over_shows_no_secret(hub, workspace, monkeypatch):
    helm = {
        "releaseName": "db",
        "values": "auth:\n  key: CANARY-old\npassword: CANARY-older\nsize: 1\n",
        "parameters": [{"name": "token", "value": "CANARY-oldest"}],
    }
    source = {"repoURL": "https://charts.example.com", "chart": "chart", "targetRevision": "1.0.0"}
    destination = {"server": "https://eu.test", "namespace": "db"}
    hub.apply(
        {
            "apiVersion": "argoproj.io/v1alpha1",
            "kind": "Application",
            "metadata": {"name": "db-eu", "finalizers": ["resources-finalizer.argocd.argoproj.io"]},
            "spec": {
                "project": "default",
                "source": source | {"helm": helm},
                "destination": destination,
            },
        }
    )
    monkeypatch.setenv("KUBECONFIG", hub.env["KUBECONFIG"])
    fleet = {
        "sources": FLEET["sources"],
        "clusters": [cluster("eu")],
        "addons": {"db": addon(inlineSensitive=True, values={"auth": {"key": KEY}, "size": 2})},
        "adopt": ["Application/db-eu"],
    }
    workspace.write({"fleet.yaml": fleet, **outputs("z1", "CANARY-1")})
    text = workspace.run("plan", "--live").ok().stdout
    assert "~ Application db-eu: add-on db takes it over\n" in text
    assert "values.auth.key: (sensitive, changed)\n" in text
    assert "values.size: 1 -> 2\n" in text
    assert "CANARY" not in text + workspace.run("plan", "--live", "-o", "json").ok().output


def test_a_fleet_built_in_python_gets_the_summary(hub, make_project):
    program = """
        import pulumi
        from appset_bridge import Fleet

        never = pulumi.Output.from_input(pulumi.output.UNKNOWN)
        chart = {"repo": "https://charts.test", "name": "dns", "version": "1.0.0"}
        Fleet(
            "fleet",
            clusters=[{"name": "eu", "server": "https://eu.test"}],
            addons={"dns": {"chart": chart, "values": {"known": 1, "zone": never}}},
        )
    """
    output = make_project({"__main__.py": textwrap.dedent(program)}, hub).stack().preview().output
    assert "Applications: 1 to create, 0 unchanged. Cluster Secrets: 1 to create." in output
    assert "+ Application dns-eu: add-on dns is new" in output
    assert "spec.source.helm.values.zone: (absent) -> (known after apply)" in output
