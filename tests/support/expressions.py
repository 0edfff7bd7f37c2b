"""Short ways to evaluate an expression or a `.j2` template in a test."""

from appset_bridge._core.marks import Sensitive, Unknown
from appset_bridge._core.problems import Location
from appset_bridge._expr.template import compile_tree

LATER = Unknown("sources.db.outputs.host")
PLAIN = {
    "n": 3,
    "name": "Edge-1",
    "key": "b",
    "yes": True,
    "nothing": None,
    "ports": [443, 80, 8080],
    "words": ["b", "A", "c", "a"],
    "tags": {"b": "two", "a": "one"},
    "pools": [
        {"name": "gpu", "zone": "b", "size": 2, "spot": True},
        {"name": "Base", "zone": "a", "size": 5, "spot": False},
        {"name": "edge", "zone": "b", "size": 1, "spot": False},
    ],
}


def secret(content):
    return Sensitive(content, "secrets.key")


def outcome(data, scope):
    """The value of a tree, and every problem with it."""
    template = compile_tree(data, Location("fleet.yaml", 1))
    problems = list(template.problems)
    return template.evaluate(scope, problems), problems


def evaluate(source, scope=PLAIN):
    value, problems = outcome(f"${{{{ {source} }}}}", scope)
    assert not problems, "\n".join(map(str, problems))
    return value


def problem_of(source, scope=PLAIN):
    _, (problem,) = outcome(f"${{{{ {source} }}}}", scope)
    return problem
