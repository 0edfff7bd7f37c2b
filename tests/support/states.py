"""Write small states, have OpenTofu write real ones, and load them."""

import json
from dataclasses import dataclass
from pathlib import Path

from appset_bridge._core.marks import Sensitive
from appset_bridge._core.problems import Location, Problems
from appset_bridge._core.validation import validate
from appset_bridge._fleet.spec.source import SourceSpec
from appset_bridge._kube.client import KubeError
from appset_bridge._sources.load import Access, SourceRequest, load_sources
from support.project import run

# Every secret in these tests holds CANARY, which no message may show.
SMALL = """
output "where" { value = terraform.workspace }
output "token" {
  value     = "CANARY-${terraform.workspace}"
  sensitive = true
}
"""


def workspaces_in(outcome):
    """By a member's key, the workspace in which ``SMALL`` was applied."""
    return {key: state["outputs"]["where"] for key, state in outcome.value.items()}


def secret(content):
    return Sensitive(content, "secrets.test")


def small_outputs(workspace="default"):
    return {"where": workspace, "token": secret(f"CANARY-{workspace}")}


def raw_state(outputs=None, resources=(), *, sensitive=(), **fields):
    """Version 4. By default it has the outputs of ``SMALL``."""
    if outputs is None:
        outputs, sensitive = {"where": "default", "token": "CANARY-default"}, ["token"]
    entries = {
        name: {"value": value, "type": "string"}
        | ({"sensitive": True} if name in sensitive else {})
        for name, value in outputs.items()
    }
    state = {"version": 4, "serial": 3, "lineage": "one", "outputs": entries}
    return json.dumps(state | {"resources": list(resources)} | fields).encode()


def resource(address, *instances, **fields):
    kind, name = address.split(".")
    return {"mode": "managed", "type": kind, "name": name, "instances": list(instances)} | fields


def instance(attributes, *marked, **fields):
    """Each of ``marked`` is the path of a sensitive attribute."""
    paths = [
        [{"type": "get_attr", "value": first}]
        + [{"type": "index", "value": {"value": step}} for step in rest]
        for first, *rest in marked
    ]
    return {"attributes": attributes, "sensitive_attributes": paths} | fields


def write(directory, files):
    for name, content in files.items():
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return directory


def tofu(directory, *arguments, env=None):
    return run("tofu", *arguments, cwd=directory, env=env).ok().stdout


def applied(directory, backend, *workspaces, env=None, more=""):
    """Apply ``SMALL`` in the default workspace, then in each other one. The last stays selected."""
    write(directory, {"main.tf": f"terraform {{\n{backend}\n}}\n{SMALL}{more}"})
    tofu(directory, "init", env=env)
    tofu(directory, "apply", "-auto-approve", env=env)
    for name in workspaces:
        tofu(directory, "workspace", "new", name, env=env)
        tofu(directory, "apply", "-auto-approve", env=env)
    return directory


def no_hub():
    raise KubeError("there is no kubeconfig")


@dataclass
class Outcome:
    sources: dict
    problems: Problems

    @property
    def loaded(self):
        assert not self.problems.errors, "\n".join(map(str, self.problems.errors))
        return self.sources["s"]

    @property
    def value(self):
        return self.loaded.value

    @property
    def outputs(self):
        return self.value["outputs"]

    @property
    def error(self):
        assert "s" not in self.sources
        (only,) = self.problems.errors
        return only

    @property
    def warnings(self):
        return [problem.code for problem in self.problems.warnings]


def load_all(specs, directory=Path(), **access):
    requests = {}
    for name, spec in specs.items():
        at = Location("fleet.yaml", 1, ("sources", name))
        fields = spec if isinstance(spec, dict) else {"terraform": str(spec)}
        requests[name] = SourceRequest(validate(SourceSpec, fields, at), at, directory)
    problems = Problems()
    sources = load_sources(requests, Access(**{"hub": no_hub} | access), problems)
    assert "CANARY" not in "".join(map(str, problems.errors + problems.warnings))
    return Outcome(sources, problems)


def load(spec, directory=Path(), **access):
    """Load one source, called "s". A ``spec`` that is no dict is a state's address."""
    return load_all({"s": spec}, directory, **access)
