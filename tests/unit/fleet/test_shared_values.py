"""Add-ons share the values that they compute alike, and nothing else."""

import json

import pytest

CLUSTERS = ("a", "b", "c")
ADDONS = ("one", "two")


@pytest.mark.parametrize("in_file", [False, True], ids=["values", "j2"])
@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("cluster.name", "{cluster}"),
        ("cluster.name ~ addon.name", "{cluster}{addon}"),
        ("cluster.name ~ values.own", "{cluster}{addon}"),
    ],
)
def test_each_add_on_gets_its_own_result(cli, in_file, expression, expected):
    files = {f"{name}.yaml": f"own: {name}\n" for name in ADDONS}
    files["shared.yaml.j2"] = f"text: {{{{ {expression} }}}}\n"
    files["fleet.yaml"] = {
        "clusters": [{"name": name, "server": f"https://{name}.test"} for name in CLUSTERS],
        "addons": {
            name: {
                "chart": {"repo": "https://charts.test", "name": name, "version": "1.0.0"},
                "valuesFiles": [f"{name}.yaml", *["shared.yaml.j2"] * in_file],
                "values": {} if in_file else {"text": f"${{{{ {expression} }}}}"},
            }
            for name in ADDONS
        },
    }
    found = {
        each["metadata"]["name"]: json.loads(each["spec"]["source"]["helm"]["values"])
        for each in json.loads(cli(files, "apps", "-o", "json").stdout)
    }
    assert found == {
        f"{addon}-{cluster}": {"own": addon, "text": expected.format(addon=addon, cluster=cluster)}
        for addon in ADDONS
        for cluster in CLUSTERS
    }
