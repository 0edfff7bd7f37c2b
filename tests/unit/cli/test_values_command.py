"""`appset-bridge values` shows an Application's Helm values."""

import pytest

from appset_bridge._core.yaml_read import read_yaml
from support.fleets import state

FILES = {
    "s.tfstate": state(
        clusters=[{"name": "eu", "env": "prod", "net": {"vpc": "vpc-1"}}],
        zones={"eu": "z1"},
        key="CANARY",
        sensitive=["key"],
    ),
    "plain.yaml": 'domain: a.test\nodd: [[], {}, "1.10", "a\\nb", null, {"y": "#"}]\n',
    "more.j2": "{% set zone = sources.s.outputs.zones[cluster.name] %}\n\nzone: {{ zone }}\n",
    "fleet.yaml": """\
sources: {s: {terraform: s.tfstate}}
clusters:
  - forEach: ${{ sources.s.outputs.clusters }}
    name: ${{ each.value.name }}
    server: https://eu.test
    labels: {env: "${{ each.value.env }}"}
    info: {net: "${{ each.value.net }}"}
  - {name: lab, server: https://lab.test, labels: {env: dev}}
  - {name: old, server: https://old.test, labels: {env: prod}}
addons:
  dns:
    chart: {repo: https://charts.test, name: dns, version: 1.0.0}
    select: env in (prod,staging),!legacy
    exclude: [o*]
    inlineSensitive: true
    valuesFiles: [plain.yaml, more.j2]
    values:
      env: ${{ cluster.labels.env }}
      net: ${{ cluster.info.net }}
      host: www.${{ values.domain }}
      key: ${{ sources.s.outputs.key }}
    overrides:
      - {clusters: [eu], values: {domain: b.test}}
""",
}
OUTPUTS = "sources.s.outputs"


@pytest.fixture
def values(workspace):
    workspace.write(FILES)
    return lambda *arguments: workspace.run("values", *arguments)


def test_every_form_holds_the_same_masked_values(values):
    data = values("dns", "eu", "-o", "json").ok().json()
    assert (data["key"], data["host"], data["domain"]) == ("(sensitive)", "www.a.test", "b.test")
    for flags in ([], ["--explain"]):
        assert read_yaml(values("dns", "eu", *flags).ok().stdout, "")[0].data == data


def test_explain_follows_each_leaf_to_its_output(values):
    lines = [line.partition("  # ") for line in values("dns", "eu", "--explain").stdout.split("\n")]
    trails = {text.split(":")[0].strip(): trail for text, _, trail in lines}
    name = f"cluster.name (fleet.yaml:4) <- each.value.name (fleet.yaml:3) <- {OUTPUTS}"
    assert {key: trails[key] for key in ("domain", "host", "env", "vpc", "key")} == {
        "domain": "fleet.yaml:23",
        "host": "fleet.yaml:20 <- values.domain (plain.yaml:1)",
        "env": "fleet.yaml:18 <- cluster.labels.env (fleet.yaml:6) "
        f"<- each.value.env (fleet.yaml:3) <- {OUTPUTS}.clusters[0].env",
        "vpc": "fleet.yaml:19 <- cluster.info.net.vpc (fleet.yaml:7) "
        f"<- each.value.net.vpc (fleet.yaml:3) <- {OUTPUTS}.clusters[0].net.vpc",
        "key": f"fleet.yaml:21 <- {OUTPUTS}.key",
    }
    assert trails["zone"].startswith("more.j2:3 <- [")
    assert f"{OUTPUTS}.zones.eu" in trails["zone"]
    assert name in trails["zone"]


def test_explain_as_json(values):
    assert values("dns", "eu", "--explain", "-o", "json").ok().json()[-1] == {
        "path": "key",
        "value": "(sensitive)",
        "sensitive": True,
        "file": "fleet.yaml",
        "line": 21,
        "from": [{"name": f"{OUTPUTS}.key", "from": []}],
    }


@pytest.mark.parametrize(
    ("addon", "cluster", "words"),
    [
        pytest.param("dsn", "eu", 'did you mean "dns"?', id="a misspelt add-on"),
        pytest.param("dns", "labb", 'did you mean "lab"?', id="a misspelt cluster"),
        pytest.param("x", "y", "2 errors", id="both"),
        pytest.param("dns", "lab", "match env in (prod,staging) (it has env=dev)", id="a label"),
        pytest.param("dns", "old", 'it is excluded by "o*"', id="an exclusion"),
    ],
)
def test_what_has_no_values(values, addon, cluster, words):
    done = values(addon, cluster)
    assert (done.code, done.stdout) == (1, "")
    assert words in done.stderr
