"""Everything that we use of Pulumi's SDK beyond its documented interface.

Any release of the SDK may change these names, so no other module uses one. The test in
tests/compat/test_pulumi_sdk_versions.py runs all of this on the oldest and the newest SDK that
pyproject.toml allows. Our dynamic provider does not import this module.
"""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

import grpc
import pulumi
import pulumi.output
from google.protobuf import json_format
from pulumi.provider.server import ProviderServicer
from pulumi.resource import DependencyResource
from pulumi.runtime import proto, rpc, settings
from pulumi.runtime import resource as registration
from pulumi.runtime.mocks import MockMonitor
from pulumi.runtime.proto import provider_pb2_grpc
from pulumi.runtime.sync_await import _sync_await

__all__ = [
    "DYNAMIC_PROVIDER_INPUT",
    "INPUT_TYPE_NAMES",
    "WIRE_UNKNOWN",
    "ProviderServicer",
    "add_servicer",
    "children_of",
    "engine_is_running",
    "invoke",
    "is_mocked",
    "is_unknown",
    "is_wire_secret",
    "mock_monitor",
    "output_of",
    "proto",
    "provider_packages",
    "read_output",
    "resource_with_urn",
    "value_of",
    "wait",
    "wire_secret",
    "without_source_positions",
]

T = TypeVar("T")

# The input in which the host of dynamic providers looks for the pickled provider.
DYNAMIC_PROVIDER_INPUT = "__provider"
# What `typing.get_type_hints` needs to resolve the forward references in `pulumi.Input`.
INPUT_TYPE_NAMES: dict[str, Any] = vars(pulumi.output)
# The text that stands for an unknown value in the engine's messages.
WIRE_UNKNOWN: str = rpc.UNKNOWN

# Older SDKs have only the second. If the SDK renames one of these, only time is lost.
_POSITION_FINDERS = ("_get_stack_trace", "_get_source_position")


def wait(awaitable: Awaitable[T]) -> T:
    """Block as Pulumi's own invokes do, so that a component can refuse before it registers."""
    return _sync_await(awaitable)


async def value_of(output: pulumi.Output[T]) -> T | None:
    """Wait for an Output's value. The result is None if any part of the value is unknown."""
    return await output.future()


class OutputState(NamedTuple):
    content: Any  # it is `pulumi.UNKNOWN`, or holds that, where the value is not known
    is_secret: bool
    resources: set[pulumi.Resource]


async def read_output(output: pulumi.Output[Any]) -> OutputState:
    """Wait for an Output, and keep the known parts of a value that is partly unknown."""
    content = await output.future(with_unknowns=True)
    if not await output.is_known() and not pulumi.contains_unknowns(content):
        content = pulumi.UNKNOWN
    return OutputState(content, await output.is_secret(), await output.resources())


def output_of(
    content: Any, *, secret: bool = False, resources: Iterable[pulumi.Resource] = ()
) -> pulumi.Output[Any]:
    """Make an Output. Unlike ``Output.from_input``, it leaves those inside the content alone."""

    def done(result: T) -> asyncio.Future[T]:
        future: asyncio.Future[T] = asyncio.get_event_loop().create_future()
        future.set_result(result)
        return future

    is_known = content is not pulumi.UNKNOWN
    return pulumi.Output(set(resources), done(content), done(is_known), done(secret))


def is_unknown(value: object) -> bool:
    """Whether this is Pulumi's placeholder for a value that a preview cannot know."""
    return isinstance(value, pulumi.output.Unknown)


def resource_with_urn(urn: str) -> pulumi.Resource:
    """A stand-in for a resource of another process, on which ours can depend."""
    return DependencyResource(urn)


def children_of(resource: pulumi.Resource) -> list[pulumi.Resource]:
    """The children declared so far. A resource of another process has none."""
    return list(getattr(resource, "_childResources", ()))


def provider_packages(opts: pulumi.ResourceOptions) -> set[str]:
    """The packages for which the options give a provider, or inherit one from the parent."""
    given = opts.providers.values() if isinstance(opts.providers, Mapping) else opts.providers
    inherited = opts.parent._providers.values() if opts.parent else ()
    return {each.package for each in (opts.provider, *(given or ()), *inherited) if each}


@contextmanager
def without_source_positions() -> Iterator[None]:
    """Resources that are declared inside do not record which line declared them.

    Some CLIs, such as 3.125, write the whole state again for each resource whose position has
    moved. Upgrading this package or moving its environment would move them all. The SDK has no
    option for this.
    """
    functions = vars(registration)
    finders = {name: functions[name] for name in _POSITION_FINDERS if name in functions}
    functions.update(dict.fromkeys(finders, lambda *_: None))
    try:
        yield
    finally:
        functions.update(finders)


def mock_monitor() -> object | None:
    """An object that is new after each call of `pulumi.runtime.set_mocks`. None without mocks."""
    monitor = settings.get_monitor()
    return monitor if isinstance(monitor, MockMonitor) else None


def is_mocked() -> bool:
    """Whether the program runs under `pulumi.runtime.set_mocks`."""
    return mock_monitor() is not None


def invoke(token: str, **arguments: str) -> dict[str, Any]:
    """Call a function through the engine. Raises ``grpc.RpcError`` if the engine refuses.

    The result is the JSON form of the engine's answer. `pulumi.runtime.invoke` would lose which
    of its leaves are secret.
    """
    request = proto.ResourceInvokeRequest(tok=token)
    request.args.update(arguments)
    monitor: Any = settings.get_monitor()
    # In the plugin, the engine may need an answer from this event loop before it gives one.
    response = wait(asyncio.to_thread(monitor.Invoke, request))
    answer: dict[str, Any] = json_format.MessageToDict(getattr(response, "return"))
    return answer


def engine_is_running() -> bool:
    """False once the `pulumi` that started this program has been cancelled or killed."""
    try:
        if monitor := settings.get_monitor():
            monitor.SupportsFeature(proto.SupportsFeatureRequest(id="secrets"))
    except grpc.RpcError:
        return False
    return True


def is_wire_secret(value: Any) -> bool:
    """Whether a part of a message is a secret, whose content is then under "value"."""
    return rpc.is_rpc_secret(value)


def wire_secret(value: Any) -> Any:
    """The value, marked as a secret for a message to the engine."""
    return rpc.wrap_rpc_secret(value)


def add_servicer(servicer: ProviderServicer, server: grpc.aio.Server) -> None:
    """Make the server answer Pulumi's provider protocol, whose messages are in ``proto``."""
    provider_pb2_grpc.add_ResourceProviderServicer_to_server(servicer, server)
