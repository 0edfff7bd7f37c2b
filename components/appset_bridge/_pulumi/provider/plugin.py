"""Serves our resources from the package's own plugin, which programs in any language can use."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import grpc
from google.protobuf import empty_pb2, json_format, struct_pb2
from pulumi import RunError
from pulumi.provider import Provider

from appset_bridge._deploy.failure import DeployFailure
from appset_bridge._deploy.managed.kind import Properties
from appset_bridge._pulumi.private_api import (
    WIRE_UNKNOWN,
    ProviderServicer,
    add_servicer,
    is_wire_secret,
    proto,
    wire_secret,
)
from appset_bridge._pulumi.provider import resources
from appset_bridge._pulumi.provider.kinds import KINDS

T = TypeVar("T")

WIRE = "wire"
_MOST_BYTES = 400 * 1024 * 1024  # of one message, as in Pulumi's own servers
# Pulumi's SDK holds one of the loop's threads until a resource is made, so we need our own.
_WORKERS = ThreadPoolExecutor(16)
_REGISTRATIONS = 64  # at once


def serve(provider: Provider, arguments: list[str]) -> None:
    """Run the plugin's server. It replaces ``pulumi.provider.main``, which only has components."""
    resources.use_plugin()
    engine = next(word for word in arguments if ":" in word and not word.startswith("-"))

    async def listen() -> None:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_REGISTRATIONS))
        server = grpc.aio.server(options=[("grpc.max_receive_message_length", _MOST_BYTES)])
        servicer = Servicer(provider, arguments, engine_address=engine)
        add_servicer(servicer, server)
        port = server.add_insecure_port("127.0.0.1:0")
        await server.start()
        print(port, flush=True)
        await server.wait_for_termination()

    try:
        asyncio.run(listen())
    except KeyboardInterrupt:
        return


class Servicer(ProviderServicer):
    async def Construct(self, request: proto.ConstructRequest, context: Any) -> Any:
        """Hands the provider its inputs unparsed, as JSON under ``WIRE``.

        Pulumi's own parser drops nulls, and makes a whole input secret for one secret leaf.
        """
        text = json_format.MessageToJson(request.inputs, indent=None)
        request.inputs.Clear()
        request.inputs[WIRE] = text
        for each in request.inputDependencies.values():
            request.dependencies.extend(each.urns)
        try:
            return await super().Construct(request, context)
        except Exception as error:
            for cause in (error, error.__context__):  # older SDKs wrap it in a traceback
                if isinstance(cause, RunError):
                    await context.abort(grpc.StatusCode.UNKNOWN, str(cause))
            raise

    async def Check(self, request: proto.CheckRequest, context: Any) -> proto.CheckResponse:
        return proto.CheckResponse(inputs=request.news)

    async def Diff(self, request: proto.DiffRequest, context: Any) -> proto.DiffResponse:
        old, new = _plain(request.olds), _plain(request.news)
        unknown = {key for key, value in new.items() if _has_unknown(value)}
        change = await _call(context, KINDS[new["kind"]].diff, request.id, old, new, unknown)
        changes = proto.DiffResponse.DIFF_SOME if change.needed else proto.DiffResponse.DIFF_NONE
        return proto.DiffResponse(changes=changes, replaces=change.replaces)

    async def Create(self, request: proto.CreateRequest, context: Any) -> proto.CreateResponse:
        new = _plain(request.properties)
        claim = await _call(context, KINDS[new["kind"]].create, new)
        return proto.CreateResponse(id=claim, properties=request.properties)

    async def Update(self, request: proto.UpdateRequest, context: Any) -> proto.UpdateResponse:
        old, new = _plain(request.olds), _plain(request.news)
        await _call(context, KINDS[new["kind"]].write, request.id, old, new)
        return proto.UpdateResponse(properties=request.news)

    async def Read(self, request: proto.ReadRequest, context: Any) -> proto.ReadResponse:
        old = _plain(request.properties)
        live = await _call(context, KINDS[old["kind"]].read, request.id, old)
        if live is None:
            return proto.ReadResponse()
        return proto.ReadResponse(id=request.id, properties=_marked(live, like=request.properties))

    async def Delete(self, request: proto.DeleteRequest, context: Any) -> empty_pb2.Empty:
        old = _plain(request.properties)
        await _call(context, KINDS[old["kind"]].delete, request.id, old)
        return empty_pb2.Empty()


async def _call(context: Any, operation: Callable[..., T], *arguments: object) -> T:
    try:
        return await asyncio.get_running_loop().run_in_executor(_WORKERS, operation, *arguments)
    except DeployFailure as failure:
        await context.abort(grpc.StatusCode.UNKNOWN, str(failure))
        raise


def _plain(properties: struct_pb2.Struct) -> Properties:
    return {key: _unwrapped(it) for key, it in json_format.MessageToDict(properties).items()}


def _unwrapped(value: Any) -> Any:
    if is_wire_secret(value):
        return _unwrapped(value["value"])
    if isinstance(value, dict):
        return {key: _unwrapped(it) for key, it in value.items() if it is not None}
    return value


def _marked(properties: Properties, like: struct_pb2.Struct) -> struct_pb2.Struct:
    """The properties as a message, where each that held a secret in ``like`` is still secret."""
    stored, marked = json_format.MessageToDict(like), struct_pb2.Struct()
    for key, value in properties.items():
        before = _unwrapped(stored.get(key))
        if value == before:
            marked[key] = stored.get(key)
        else:
            marked[key] = value if before == stored.get(key) else wire_secret(value)
    return marked


def _has_unknown(value: Any) -> bool:
    return (
        any(map(_has_unknown, value.values())) if isinstance(value, dict) else value == WIRE_UNKNOWN
    )
