"""Ask Pulumi's engine what a stack holds.

A StackReference would copy every output into our state, and mark whole outputs, not leaves.
"""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import grpc

from appset_bridge._core.marks import Value, revealed
from appset_bridge._core.problems import Location
from appset_bridge._pulumi.private_api import invoke, is_mocked
from appset_bridge._pulumi.runtime.outputs import Resolver
from appset_bridge._pulumi.runtime.wire import from_wire, holds_empty_secret
from appset_bridge._sources.stacks import StackOutOfReach, exported_outputs, has_resources


def stack_outputs(name: str) -> dict[str, Value]:
    outputs = _ask("readStackOutputs", name=name)
    marked: dict[str, Value] = Resolver().resolve(from_wire(outputs), Location(f"stack {name}"))
    # From 3.171, Pulumi gives an empty map for a secret that it cannot decrypt. The stack's state
    # tells that from a secret which is an empty map.
    if doubtful := [key for key, value in outputs.items() if holds_empty_secret(value)]:
        stored = exported_outputs(name, Path.cwd())
        marked |= {key: stored[key] for key in doubtful if key in stored}
    return marked


class StoredResource(NamedTuple):
    urn: str
    type: str
    outputs: dict[str, Any]  # in clear


def stored_resources(name: str) -> list[StoredResource]:
    """A stack's resources, as they were when it last wrote or refreshed them."""
    return [] if is_mocked() else _stored_resources(name)


@cache
def _stored_resources(name: str) -> list[StoredResource]:
    if not has_resources(name, Path.cwd()):  # the engine would crash on the question
        return []
    resources = _ask("readStackResourceOutputs", stackName=name)
    found = {
        urn: each
        for urn, each in resources.items()
        if each["type"].startswith("kubernetes:") or "appset-bridge:" in each["type"]
    }
    marked = Resolver().resolve(
        from_wire([each.get("outputs") or {} for each in found.values()]), Location(f"stack {name}")
    )
    outputs = revealed(marked, keep_unknown=True)
    return [
        StoredResource(urn, each["type"], own)
        for (urn, each), own in zip(found.items(), outputs, strict=True)
    ]


def _ask(function: str, **arguments: str) -> dict[str, Any]:
    try:
        answer = invoke(f"pulumi:pulumi:{function}", **arguments)
    except grpc.RpcError as error:
        raise StackOutOfReach(error.details().rpartition("returned an error: ")[2]) from None
    return answer.get("outputs") or {}
