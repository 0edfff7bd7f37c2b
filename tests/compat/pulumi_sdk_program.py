"""A Pulumi program that checks each name of `private_api` against the SDK that is installed.

A preview, which the test runs after an update, also reads the stack's own outputs.
"""

import asyncio
import typing

import grpc
import pulumi
from pulumi import UNKNOWN, ComponentResource, Output, ResourceOptions

from appset_bridge._pulumi import private_api as api
from appset_bridge._pulumi.provider.resources import Rollout

IS_PREVIEW = pulumi.runtime.is_dry_run()


def value(output):
    return api.wait(api.value_of(output))


def state(output):
    return api.wait(api.read_output(output))


# Outputs.
assert api.wait(asyncio.sleep(0, "late")) == "late"
assert value(Output.from_input({"a": Output.secret(1)})) == {"a": 1}
assert value(api.output_of(UNKNOWN)) is None
assert state(Output.secret("s")) == ("s", True, set())
assert api.is_unknown(state(api.output_of(UNKNOWN).apply(str)).content)
assert not api.is_unknown(None)
partly = state(api.output_of({"known": 1, "unknown": UNKNOWN})).content
assert partly["known"] == 1 and api.is_unknown(partly["unknown"])
inner = Output.secret("inner")
outer = state(api.output_of([inner]))
assert outer.content[0] is inner and not outer.is_secret


def takes_input(given: pulumi.Input[str]): ...


hint = typing.get_type_hints(takes_input, localns=api.INPUT_TYPE_NAMES)["given"]
assert Output in map(typing.get_origin, typing.get_args(hint))

# Resources. The test reads their positions in the stack's state.
provider = pulumi.ProviderResource("appset-bridge", "explicit")
parent = ComponentResource(
    "test:index:Parent", "parent", opts=ResourceOptions(providers=[provider])
)
child = ComponentResource("test:index:Child", "child", opts=ResourceOptions(parent=parent))
stand_in = api.resource_with_urn(value(parent.urn))
assert (api.children_of(parent), api.children_of(stand_in)) == ([child], [])
assert value(stand_in.urn) == value(parent.urn)
assert state(api.output_of(1, secret=True, resources=[child])) == (1, True, {child})
for given in ({"provider": provider}, {"providers": [provider]}, {"parent": child}):
    assert api.provider_packages(ResourceOptions(**given)) == {"appset-bridge"}
assert api.provider_packages(ResourceOptions(parent=stand_in)) == set()


class Positioned(ComponentResource):
    def __init__(self, name):
        super().__init__("test:index:Positioned", name)


with api.without_source_positions():
    Positioned("without-position")
Positioned("with-position")

# Our dynamic provider, and our plugin.
dynamic = Rollout("dynamic", addons=["dns"], run="1")
assert value(vars(dynamic)[api.DYNAMIC_PROVIDER_INPUT]) or IS_PREVIEW
assert value(dynamic.addons) == ["dns"] or IS_PREVIEW
inputs = {"kind": "Rollout", "addons": ["dns"], "run": Output.secret("1")}
served = pulumi.CustomResource("appset-bridge:index:Rollout", "served", inputs)
assert value(served.addons) == ["dns"] or IS_PREVIEW
inputs = {"address": pulumi.Config().require("state"), "outputs": None}
remote = ComponentResource("appset-bridge:index:TerraformState", "remote", inputs, remote=True)
pulumi.export("fromPlugin", remote.outputs)

# The engine.
assert not api.is_mocked() and api.mock_monitor() is None
assert api.engine_is_running()
pulumi.export("nested", {"plain": "a"})
pulumi.export("password", Output.secret("hunter2"))
if IS_PREVIEW:
    stored = api.invoke("pulumi:pulumi:readStackOutputs", name=pulumi.get_stack())["outputs"]
    assert stored["nested"] == {"plain": "a"} and not api.is_wire_secret(stored["nested"])
    assert api.is_wire_secret(stored["password"])
    assert stored["password"] == api.wire_secret("hunter2")
    sent = api.wait(pulumi.runtime.rpc.serialize_properties({"a": api.output_of(UNKNOWN)}, {}))
    assert sent["a"] == api.WIRE_UNKNOWN
    try:
        api.invoke("pulumi:pulumi:readStackOutputs", name="absent")
    except grpc.RpcError as error:
        assert "absent" in error.details()
    else:
        raise AssertionError("the engine answered for a stack that does not exist")
