"""`explain`: what one cluster gets."""

from support.two_stacks import FILES, FLEET, line_of, with_addons


def test_versions_waves_holds_and_refusals(cli):
    done = cli(FILES, "explain", "-s", "prod", "prod-2").ok()
    assert [" ".join(line.split()) for line in done.stdout.splitlines()[2:]] == [
        "ADD-ON APPLICATION VERSION WAVE FROM",
        f"dns dns-prod-2 0.9.0 rest {line_of('0.9.0')}",
        f"mon mon-prod-2 2.0.0 - {line_of('name: mon')}",
        f"same same-prod-2 1.0.0 - {line_of('name: same')}",
        "",
        "HELD WHY",
        f"dns frozen at {line_of('INC-7')}: INC-7",
        "",
        "WITHOUT WHY FROM",
        f'waf it is excluded by "prod-2" {line_of("exclude:")}',
    ]
    assert "CANARY" not in done.output


def test_json(cli):
    until = {"fleet.yaml": FLEET.replace("rollout:\n", "rollout:\n      until: canary\n")}
    done = cli(FILES | until, "explain", "-s", "staging", "staging-1", "-o", "json").ok()
    dns, [waf] = done.json()["addons"][0], done.json()["without"]
    assert (dns["version"], dns["wave"], dns["held"]) == ("1.1.0", "canary", None)
    assert dns["from"] == [{"name": "vars.dnsVersion", "from": []}]
    assert (waf["key"], waf["why"]) == ("select", "it does not match env=prod (it has env=staging)")
    assert "CANARY" not in done.output
    dns = cli({}, "explain", "-s", "prod", "prod-3", "-o", "json").ok().json()["addons"][0]
    assert (dns["wave"], dns["held"]) == ("rest", "the rollout goes only until canary")


def test_instances(cli):
    addon = {"forEach": "${{ vars.by[cluster.name] }}", "namespace": "${{ each.key }}"}
    files = with_addons({"x": addon}, {"a": {"by": {"one": ["p", "q"], "two": []}}})
    given = cli(files, "explain", "one", "-o", "json").ok().json()["addons"]
    assert [(each["instance"], each["application"]) for each in given] == [
        ("p", "x-p-one"),
        ("q", "x-q-one"),
    ]
    text = cli({}, "explain", "two").ok().stdout
    assert "It gets no add-on." in text
    assert "forEach gives it no instance" in text


def test_a_misspelt_cluster(cli):
    done = cli(FILES, "explain", "-s", "prod", "prod2")
    assert (done.code, done.stdout) == (1, "")
    assert 'did you mean "prod-2"?' in done.stderr
