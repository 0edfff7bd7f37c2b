"""Values for 1,000 clusters and 50 add-ons, against Jinja2's sandbox, which carries no marks."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from jinja2 import StrictUndefined
from jinja2.sandbox import ImmutableSandboxedEnvironment

from appset_bridge._core.problems import Location, Problem
from appset_bridge._expr.template import compile_tree
from benchmarks.measure import Result

ADDONS = 50
SOURCES = {
    "name": "cluster.name",
    "vpc": "sources.eks.outputs.vpc_id",
    "role": "sources.eks.outputs.roles[cluster.name]",
    "host": "cluster.name ~ '.' ~ vars.domain",
    "replicas": "3 if cluster.labels.env == 'prod' else 1",
    "zone": "cluster.labels.zone | default('a') | upper",
}


def timed(evaluate: Callable[[dict[str, Any]], Any]) -> tuple[float, Any]:
    names = [f"cluster-{number}" for number in range(1000)]
    outputs = {"vpc_id": "vpc-1", "roles": {name: f"role/{name}" for name in names}}
    shared = {"vars": {"domain": "example.com"}, "sources": {"eks": {"outputs": outputs}}}
    scopes = [shared | {"cluster": {"name": name, "labels": {"env": "prod"}}} for name in names]
    started = time.process_time()
    values = [evaluate(scope) for scope in scopes * ADDONS]
    return time.process_time() - started, values


def run() -> Iterator[Result]:
    problems: list[Problem] = []
    tree = {key: f"${{{{ {source} }}}}" for key, source in SOURCES.items()}
    template = compile_tree(tree, Location("fleet.yaml"))
    jinja = ImmutableSandboxedEnvironment(undefined=StrictUndefined)
    compiled = {key: jinja.compile_expression(source) for key, source in SOURCES.items()}
    ours, values = timed(lambda scope: template.evaluate(scope, problems))
    peer, expected = timed(lambda scope: {key: code(scope) for key, code in compiled.items()})
    if problems or values != expected:
        raise RuntimeError("the two evaluators disagree")
    yield Result("300,000 expressions; peer: Jinja2's sandbox", ours, peer, "s", target=1)
