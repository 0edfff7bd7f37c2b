"""What a component learns from the running program: configuration, identity, other stacks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from json import loads
from pathlib import Path
from typing import Any

import pulumi
from pulumi.runtime.config import get_config, is_config_secret

from appset_bridge._core.marks import Unknown, Value, declassified, first_unknown, mark_sensitive
from appset_bridge._core.problems import BadInput, Location, Problem, Step, dotted
from appset_bridge._core.validation import NotKnown, validate
from appset_bridge._fleet.cluster_spec import Access
from appset_bridge._hub.connection import Connection
from appset_bridge._hub.reader import Claim
from appset_bridge._project.project import Project, forget_hubs
from appset_bridge._project.stack_config import ProjectFiles, StackConfig, is_secure
from appset_bridge._pulumi.outputs import Resolver, wait
from appset_bridge._sources.files import Disk


@contextmanager
def refusing() -> Iterator[None]:
    """Pulumi prints a RunError's text and no traceback."""
    try:
        yield
    except BadInput as error:
        raise pulumi.RunError(str(error)) from None


def warn(problems: Iterable[Problem]) -> None:
    for problem in problems:
        pulumi.log.warn(str(problem))


def open_project(
    token: str, name: str, hub: Any, opts: pulumi.ResourceOptions, resolver: Resolver, at: Location
) -> Project:
    """Waits for what the component depends on, which may be the hub itself."""
    if opts.provider or opts.providers:
        cause = "a provider is given, but the component makes its own, which never deletes a Secret"
        raise BadInput(Problem("provider", at, cause, 'pass hub={"kubeconfig": …, "context": …}'))
    config = stack_config()
    if hub is not None:
        given = Resolver(dependencies=resolver.dependencies).resolve(hub, at.child("hub"))
        config = replace(config, hub=connection_from(given, at.child("hub")))
    resolver.dependencies.update(wait(_finished(opts.depends_on)))
    if resolver.dependencies:
        forget_hubs()
    claim = claim_of(token, name, opts)
    return Project(
        Path.cwd(),
        config,
        claim,
        live=isinstance(config.hub, Connection),
        strict=True,
        read_stack=_read_stack,
    )


def connection_from(given: Value, at: Location) -> Connection | Unknown:
    try:
        access = validate(Access, given, at)
    except NotKnown as error:
        return error.unknown
    return connection_of(access)


def connection_of(access: Access) -> Connection | Unknown:
    parts = declassified([access.kubeconfig, access.context])
    unknown = first_unknown(parts)
    return Connection(*parts) if unknown is None else unknown


async def _finished(depends_on: Any) -> list[pulumi.Resource]:
    given: Any = await pulumi.Output.from_input(depends_on or []).future()
    resources: list[pulumi.Resource] = given if isinstance(given, list) else [given]
    waiting = list(resources)
    while waiting:
        resource = waiting.pop()
        await resource.urn.future()
        waiting += resource._childResources
    return resources


def claim_of(token: str, name: str, opts: pulumi.ResourceOptions) -> Claim:
    """The URN that the component will get, and those that its aliases name."""

    def known(value: Any) -> Any:
        return wait(pulumi.Output.from_input(value).future())

    former = []
    for alias in map(known, opts.aliases or ()):
        if isinstance(alias, pulumi.Alias):
            fields = {
                "name": name,
                "type_": token,
                "parent": opts.parent,
                "project": None,
                "stack": None,
            }
            fields |= {key: given for key in fields if (given := getattr(alias, key)) is not ...}
            alias = known(_urn(**fields))
        former.append(alias)
    urn = known(_urn(name, token, opts.parent, None, None))
    return Claim(urn, former)


def _urn(name: Any, type_: Any, parent: Any, project: Any, stack: Any) -> pulumi.Output[str]:
    is_root = parent is pulumi.runtime.get_root_resource()
    return pulumi.create_urn(name, type_, None if is_root else parent, project, stack)


def stack_config() -> StackConfig:
    project, stack = pulumi.get_project(), pulumi.get_stack()

    def get(key: str) -> tuple[Value, Location]:
        value: Value = get_config(key)
        at = Location(f"stack {stack}", path=("config", key))
        if key == f"{project}:vars" and value is not None and is_config_secret(key):
            with suppress(ValueError):
                value = loads(value)
            value = _marked_as_written(value, _written(stack, key), ("vars",))
        return value, at

    return StackConfig.of(project, stack, get)


def _written(stack: str, key: str) -> Value:
    """Pulumi says only that a key holds a secret somewhere. The stack's file says where."""
    with suppress(BadInput):
        for directory in (Path.cwd(), *Path.cwd().parents):
            files = ProjectFiles(directory, Disk())
            if files.document:
                written, _ = files.written(files.stack_file(stack), key)
                return written if "'secure'" in repr(written) else None
    return None


def _marked_as_written(value: Value, written: Value, path: tuple[Step, ...]) -> Value:
    """Only what the file holds in clear is plain."""
    if isinstance(value, dict) and isinstance(written, dict) and not is_secure(written):
        return {k: _marked_as_written(v, written.get(k), (*path, k)) for k, v in value.items()}
    if isinstance(value, list) and isinstance(written, list) and len(value) == len(written):
        return [_marked_as_written(v, written[n], (*path, n)) for n, v in enumerate(value)]
    return value if value == written else mark_sensitive(value, dotted(path))


@cache
def _read_stack(name: str) -> dict[str, Value]:
    reference = pulumi.StackReference(f"appset-bridge-{name}", stack_name=name)
    at = Location(f"stack {name}")
    outputs = declassified(Resolver().resolve(reference.outputs, at))
    secret = declassified(Resolver().resolve(reference.secret_output_names, at))
    return {
        key: mark_sensitive(value, f"output {key} of stack {name}") if key in secret else value
        for key, value in outputs.items()
    }
