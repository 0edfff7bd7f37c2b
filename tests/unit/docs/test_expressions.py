"""The examples in the manual give what it says."""

import re

from appset_bridge._core.yaml_read import read_yaml
from appset_bridge._expr.j2 import compile_j2
from support.expressions import outcome
from support.paths import ROOT

FLEET, J2 = re.findall(
    r"```yaml\n(.*?)```", (ROOT / "docs/reference/expressions.md").read_text(), re.DOTALL
)
OUTPUTS = {"subnets": [{"id": "s-1"}], "pools": [{"name": "gpu", "size": 2}]}
SCOPE = {
    "cluster": {"name": "eu", "labels": {"env": "prod"}, "info": {"root_ca": "A\nB"}},
    "values": {"baseDomain": "example.com"},
    "vars": {"env": "prod", "toleration": "spot", "resources": {"cpu": 1}, "build": 12},
    "sources": {"eks": {"outputs": OUTPUTS}},
}


def test_the_fleet_example():
    values = {
        "replicas": 3,
        "host": "eu.example.com",
        "subnets": ["s-1"],
        "prod-only": True,
        "tolerations": ["spot"],
        "literal": "${{ not evaluated }}",
    }
    assert outcome(read_yaml(FLEET, "f", ours=True)[0].data, SCOPE) == ({"values": values}, [])


def test_the_j2_example():
    assert compile_j2(J2, "values.j2").render(SCOPE).data == {
        "resources": {"cpu": 1},
        "tag": "12",
        "ca": "A\nB\n",
        "pools": {"gpu": 2},
        "summary": "{{ $labels.instance }} is down",
    }
