"""What a component learns from the running program: its configuration and identity."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from json import loads
from pathlib import Path
from typing import Any

import pulumi
from pulumi.runtime import get_config, is_config_secret

from appset_bridge._core.marks import Unknown, Value, has_type, kind_of, mark_sensitive
from appset_bridge._core.problems import BadInput, Location, Problem, Step, dotted
from appset_bridge._core.validation import NotKnown, validate
from appset_bridge._deploy.logins import connection_of
from appset_bridge._deploy.reader import Claim
from appset_bridge._fleet.spec.cluster import Access
from appset_bridge._guard.siblings import Pending
from appset_bridge._kube.connection import Connection
from appset_bridge._project.project import Project, forget_hubs
from appset_bridge._project.stack_config import ProjectFiles, StackConfig, is_secure
from appset_bridge._pulumi.private_api import (
    children_of,
    is_mocked,
    mock_monitor,
    provider_packages,
    value_of,
    wait,
)
from appset_bridge._pulumi.runtime.mocks import isolated_if_mocked
from appset_bridge._pulumi.runtime.outputs import Resolver
from appset_bridge._pulumi.runtime.stacks import stack_outputs
from appset_bridge._sources.files import Disk


@contextmanager
def refusing(entry: Location | None = None) -> Iterator[None]:
    """Turn ``BadInput`` into a RunError, whose text Pulumi prints without a traceback.

    ``entry`` is the location of a component's arguments in the fleet that it makes of them.
    """
    try:
        yield
    except BadInput as error:
        text = str(error)
        if entry:
            text = text.replace(f" at {dotted(entry.path)}.", " at ")
        raise pulumi.RunError(text) from None


def warn(problems: Iterable[Problem]) -> None:
    for problem in problems:
        pulumi.log.warn(str(problem))


def open_project(
    token: str,
    name: str,
    hub: Any,
    opts: pulumi.ResourceOptions,
    resolver: Resolver,
    at: Location,
    inputs: Any,
) -> Project:
    """Open the component's project, once its dependencies, which may include the hub, exist."""
    config = stack_config()
    if inputs is not None:
        config = replace(config, inputs=_inputs(inputs, resolver, at.child("inputs")))
    if hub is None:
        refuse_provider(opts, at, 'pass hub={"kubeconfig": …, "context": …}')
    else:
        given = Resolver(dependencies=resolver.dependencies).resolve(hub, at.child("hub"))
        config = replace(config, hub=connection_from(given, at.child("hub")))
    resolver.dependencies.update(wait(_finished(opts.depends_on)))
    if resolver.dependencies:
        forget_hubs()
    claim = claim_of(token, name, opts)
    if is_mocked() and claim.urn in _this_run().components:  # a later test, under the same mocks
        _run.cache_clear()
    _this_run().components.add(claim.urn)
    project = Project(
        Path.cwd(),
        config,
        claim,
        live=isinstance(config.hub, Connection),
        strict=True,
        read_stack=stack_outputs,
    )
    return isolated_if_mocked(project)


def _inputs(given: Any, resolver: Resolver, at: Location) -> Value:
    """The fleet file's ``inputs``. They are data, in which a ${{ needs no escape."""
    inputs = Resolver(dependencies=resolver.dependencies).resolve(given, at)
    if not has_type(inputs, dict | Unknown):
        cause = f"this must be a map, but it is {kind_of(inputs)}"
        raise BadInput(Problem("type", at, cause, 'write inputs={"NAME": value}'))
    return inputs


@dataclass
class SiblingComponents:
    """What the components of one program that share a hub's namespace know of each other."""

    claims: dict[str, tuple[str, Location]] = field(default_factory=dict)  # by whom, and where
    pending: Pending = field(default_factory=Pending)


def siblings(hub: Connection | Unknown, namespace: str) -> SiblingComponents:
    if isinstance(hub, Unknown):  # two of these may prove to be different hubs
        return SiblingComponents()
    return _this_run().siblings.setdefault((hub, namespace), SiblingComponents())


@dataclass
class _Run:
    components: set[str] = field(default_factory=set)  # URNs
    siblings: dict[tuple[Connection, str], SiblingComponents] = field(default_factory=dict)


def _this_run() -> _Run:
    return _run(pulumi.runtime.get_root_resource(), mock_monitor())


@lru_cache(maxsize=1)
def _run(root: pulumi.Resource | None, mocks: object) -> _Run:
    """The state of one program's run. The Automation API and tests run several in one process."""
    forget_hubs()
    return _Run()


def refuse_provider(opts: pulumi.ResourceOptions, at: Location, fix: str) -> None:
    """Refuse a Kubernetes provider option, since ignoring it could write to the wrong cluster."""
    if "kubernetes" in provider_packages(opts):
        cause = "a Kubernetes provider is given, but the component connects by itself"
        raise BadInput(Problem("provider", at, cause, fix))


def connection_from(given: Value, at: Location) -> Connection | Unknown:
    try:
        access = validate(Access, given, at)
    except NotKnown as error:
        return error.unknown
    return connection_of(access)


async def _finished(depends_on: Any) -> list[pulumi.Resource]:
    given: Any = await value_of(pulumi.Output.from_input(depends_on or []))
    resources: list[pulumi.Resource] = given if isinstance(given, list) else [given]
    waiting = list(resources)
    while waiting:
        resource = waiting.pop()
        await value_of(resource.urn)
        waiting += children_of(resource)
    return resources


def claim_of(token: str, name: str, opts: pulumi.ResourceOptions) -> Claim:
    """The URN that the component will get, and those that its aliases name."""
    own = {"name": name, "type_": token, "parent": opts.parent, "project": None, "stack": None}
    former = []
    for alias in map(_known, opts.aliases or ()):
        if isinstance(alias, pulumi.Alias):
            changed = {key: given for key in own if (given := getattr(alias, key)) is not ...}
            alias = _urn(**own | changed)
        former.append(alias)
    return Claim(_urn(**own), former)


def _known(value: Any) -> Any:
    return wait(value_of(pulumi.Output.from_input(value)))


def _urn(name: Any, type_: Any, parent: Any, project: Any, stack: Any) -> str:
    above = _known(parent.urn if isinstance(parent, pulumi.Resource) else parent)
    if above and above.split("::")[2] == "pulumi:pulumi:Stack":  # its type is in no other URN
        above = None
    return str(_known(pulumi.create_urn(name, type_, above, project, stack)))


def stack_config() -> StackConfig:
    project, stack = pulumi.get_project(), pulumi.get_stack()

    def get(key: str) -> tuple[Value, Location]:
        value: Value = get_config(key)
        at = Location(f"stack {stack}", path=("config", key))
        if key != f"{project}:vars" or value is None:
            return value, at
        written, written_at = _written(stack, key)
        if is_config_secret(key):
            with suppress(ValueError):
                value = loads(value)
            in_file = written if "'secure'" in repr(written) else None
            value = _marked_as_written(value, in_file, ("vars",))
        return value, at if written is None else written_at

    return StackConfig.of(project, stack, get)


def _written(stack: str, key: str) -> tuple[Value, Location]:
    """A key's value in the stack's file, which shows which parts are secret. Pulumi does not."""
    with suppress(BadInput):
        for directory in (Path.cwd(), *Path.cwd().parents):
            files = ProjectFiles(directory, Disk())
            if files.document:
                return files.setting(files.stack_file(stack), key)
    return None, Location("")


def _marked_as_written(value: Value, written: Value, path: tuple[Step, ...]) -> Value:
    """Mark each part of a value as sensitive, unless the stack's file holds it in clear."""
    if isinstance(value, dict) and isinstance(written, dict) and not is_secure(written):
        return {k: _marked_as_written(v, written.get(k), (*path, k)) for k, v in value.items()}
    if isinstance(value, list) and isinstance(written, list) and len(value) == len(written):
        return [_marked_as_written(v, written[n], (*path, n)) for n, v in enumerate(value)]
    return value if value == written else mark_sensitive(value, dotted(path))
