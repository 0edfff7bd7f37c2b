"""`diff`: how two stacks differ."""

import pytest

from support.two_stacks import FILES, line_of, stack_file, with_addons


def rows(done):
    return {(d["addon"], d["field"]): d for d in done.ok().json()["differences"]}


def values(row):
    return [{str(each.get("value")): each["clusters"] for each in side} for side in row["values"]]


def causes(row):
    return [
        (cause["name"], *(at and f"{at['file']}:{at['line']}" for at in cause["at"]))
        for cause in row["causes"]
    ]


def test_each_difference_names_its_var_or_line(cli):
    done = cli(FILES, "diff", "staging", "prod", "-o", "json")
    found = rows(done)
    assert {key: causes(row) for key, row in found.items()} == {
        ("dns", "chart.version"): [
            ("vars.dnsVersion", "Pulumi.staging.yaml:4", line_of("dnsVersion: {")),
            (None, line_of("name: dns"), line_of("0.9.0")),
        ],
        ("dns", "values.domain"): [("vars.domain", *[line_of("domain: {type")] * 2)],
        ("dns", "values.host"): [("vars.domain", *[line_of("domain: {type")] * 2)],
        ("dns", "values.replicas"): [
            ("vars.replicas", line_of("replicas: {type"), "Pulumi.prod.yaml:4"),
            (None, line_of("vars.replicas"), line_of("0.9.0")),
        ],
        ("dns", "values.role"): [("sources.eks.outputs.roles", None, None)],
        ("dns", "values.vpc"): [("cluster.info.vpc", *[line_of("info: {")] * 2)],
        ("mon", "secrets.login.password"): [("secrets.password", None, None)],
        ("mon", "values.tracing.enabled"): [
            (None, None, "mon.yaml.j2:3"),
            ("vars.tracing", line_of("tracing: {type"), "Pulumi.prod.yaml:5"),
        ],
        ("mon", "values.url"): [("vars.domain", *[line_of("domain: {type")] * 2)],
        ("waf", "clusters"): [(None, line_of("select: env=prod"), line_of("exclude:"))],
    }
    assert values(found["dns", "chart.version"]) == [
        {"1.1.0": ["staging-1", "staging-2"]},
        {"1.0.0": ["prod-1", "prod-3"], "0.9.0": ["prod-2"]},
    ]
    assert (done.json()["equal"], done.json()["namedAfterClusters"]) == (["same"], 1)
    assert "CANARY" not in done.output


def test_text_is_a_row_for_each_field(cli):
    lines = cli(FILES, "diff", "staging", "prod", "dns", "waf").ok().stdout.splitlines()
    words = [" ".join(line.split()) for line in lines]
    assert words[0] == "ADD-ON FIELD staging (2 clusters) prod (3 clusters) FROM"
    assert words[1].startswith("dns chart.version 1.1.0 1.0.0 (2), 0.9.0 (1) vars.dnsVersion (")
    assert words[7].startswith("waf clusters 0 of 2 2 of 3 ")
    assert words[8:] == ["", "Left out: 1 field where only the cluster's name differs."]


def test_a_stack_does_not_differ_from_itself(cli):
    assert cli(FILES, "diff", "prod", "prod").ok().stdout == "No difference: dns, mon, same, waf.\n"


@pytest.mark.parametrize(
    ("addon", "one", "other", "field"),
    [
        pytest.param({"values": {"x": "${{ vars.x }}"}}, 1, "1", "values.x", id="type"),
        pytest.param({"values": {"x": "${{ vars.x }}"}}, 1, True, "values.x", id="true is not 1"),
        pytest.param({"values": {"x": "${{ vars.x }}"}}, {}, [], "values.x", id="empty"),
        pytest.param({"values": {"x": "${{ vars.x }}"}}, [1, 2], [2, 1], "values.x", id="list"),
        pytest.param({"values": "${{ vars.x }}"}, {"y": {}}, {}, "values.y", id="empty or absent"),
        pytest.param(
            {"values": {"x": "${{ vars.x[cluster.name] }}"}},
            {"one": 1, "two": 2},
            {"one": 2, "two": 1},
            "values.x",
            id="swapped between clusters",
        ),
        pytest.param({"namespace": "${{ vars.x }}"}, "a", "b", "namespace", id="setting"),
        pytest.param({"releaseName": "${{ vars.x }}"}, "a", "b", "releaseName", id="release"),
        pytest.param(
            {"rollout": {"timeout": "${{ vars.x }}"}}, "5m", "9m", "rollout.timeout", id="rollout"
        ),
        pytest.param({"select": "${{ vars.x }}"}, "n=0", "n", "clusters", id="select"),
        pytest.param(
            {"forEach": "${{ vars.x }}", "namespace": "${{ each.key }}"},
            ["a"],
            ["a", "b"],
            "clusters",
            id="instance",
        ),
        pytest.param(
            {
                "manifests": [
                    {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "m"}}
                    | {"data": {"k": "${{ vars.x }}"}}
                ]
            },
            "a",
            "b",
            'manifests["ConfigMap/m"].data.k',
            id="manifest",
        ),
    ],
)
def test_a_var_is_found_behind_any_kind_of_field(cli, addon, one, other, field):
    chart = {"repo": "https://git.test/r.git", "path": "c", "version": "v1"}
    files = with_addons({"x": addon}, {"a": {"x": one}, "b": {"x": other}}, manifestsChart=chart)
    [(key, row)] = rows(cli(files, "diff", "a", "b", "-o", "json")).items()
    assert key == ("x", field)
    assert row["causes"][-1]["name"].startswith("vars.x")
    assert "vars.x" in cli({}, "diff", "a", "b").ok().stdout


def test_a_var_that_equals_the_clusters_name_is_not_left_out(cli):
    addon = {"values": {"env": "${{ vars.x }}", "picked": "${{ 3 if cluster.name == 'a' else 1 }}"}}
    files = with_addons({"x": addon}, {"a": {"x": "a"}, "b": {"x": "b"}}, ["${{ vars.x }}"])
    found = rows(cli(files, "diff", "a", "b", "-o", "json"))
    assert [field for _, field in found] == ["values.env", "values.picked"]


SECRET = {"apiVersion": "v1", "kind": "Secret", "stringData": {"password": "${{ vars.x }}"}}


@pytest.mark.parametrize("output", ["text", "json"])
@pytest.mark.parametrize(
    "addon",
    [
        pytest.param(
            {"inlineSensitive": True, "values": {"x": "${{ secrets.password }}"}}, id="inline"
        ),
        pytest.param(
            {"inlineSensitive": True, "values": {"x": ["${{ secrets.password }}"]}}, id="in a list"
        ),
        pytest.param({"values": {"x": "https://u:${{ vars.x }}@db.test"}}, id="login"),
        pytest.param({"values": {"x": SECRET}}, id="a Secret"),
        pytest.param({"values": {"x": [SECRET], "copy": "${{ vars.x }}"}}, id="a Secret's copy"),
        pytest.param({"secrets": {"s": {"k": "${{ vars.x }}"}}}, id="secrets"),
    ],
)
def test_no_secret_is_printed(cli, addon, output):
    files = with_addons({"x": addon}, {})
    for name in "ab":
        files[f"Pulumi.{name}.yaml"] = stack_file({"x": f"CANARY-v{name}7"}, f"CANARY-s{name}7")
    done = cli(files, "diff", "a", "b", "-o", output).ok()
    assert "(sensitive)" in done.stdout
    assert "CANARY" not in done.output
    assert "Q0FOQVJZ" not in done.output


def test_what_one_stack_keeps_secret_is_masked_in_the_other(cli):
    files = with_addons({"x": {"values": {"x": "${{ vars.x }}"}}}, {"a": {"x": "CANARY-of-b7"}})
    files["Pulumi.b.yaml"] = stack_file({"x": "plain"}, "CANARY-of-b7")
    done = cli(files, "diff", "a", "b").ok()
    assert "values.x" in done.stdout
    assert "CANARY" not in done.output


def test_a_secret_that_cannot_be_decrypted_is_not_compared(cli):
    locked = {"Pulumi.prod.yaml": stack_file({"env": "prod"}, {"secure": "v1:AAAA:AAAA"})}
    done = cli(FILES | locked, "diff", "staging", "prod", "mon", "-o", "json")
    assert ("mon", "secrets.login.password") not in rows(done)
    assert done.json()["notCompared"] == ["secrets.password"]


def test_long_values_show_where_they_differ(cli):
    role = "arn:aws:iam::123456789012:role/platform/controllers/load-balancer-"
    stacks = {"a": {"x": role + "blue"}, "b": {"x": role + "green"}}
    files = with_addons({"x": {"values": {"x": "${{ vars.x }}"}}}, stacks)
    cells = cli(files, "diff", "a", "b").ok().stdout.splitlines()[1].split()[2:4]
    assert [(cell[0], cell.rpartition("-")[2]) for cell in cells] == [("…", "blue"), ("…", "green")]


def test_wrong_names(cli):
    done = cli(FILES, "diff", "staging", "prod", "dsn")
    assert (done.code, done.stdout) == (1, "")
    assert 'did you mean "dns"?' in done.stderr
    done = cli(FILES, "diff", "staging", "prdo")
    assert (done.code, done.stdout) == (1, "")
    assert "Stack prdo cannot be compared" in done.stderr
    assert 'did you mean "prod"?' in done.stderr
