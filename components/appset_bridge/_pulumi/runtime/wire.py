"""Read values as Pulumi's engine sends them, with each mark left on its own leaf."""

from __future__ import annotations

from typing import Any

from pulumi import UNKNOWN

from appset_bridge._pulumi.private_api import WIRE_UNKNOWN, output_of, resource_with_urn
from appset_bridge._pulumi.runtime.outputs import whole

# How Pulumi's protocol tags what is not plain data.
_SIGNATURE = "4dabf18193072939515e22adb298388d"
_SECRET = "1b47061264138c4ac30d75fd1eb44270"
_OUTPUT = "d0e6a833031e9bbcd3f4e8bde6ca49a4"
_RESOURCE = "5cf8f73096256a8f31e491e813e4eb8e"


def holds_empty_secret(value: Any) -> bool:
    """Whether a message has, at any depth, a secret whose content is an empty map."""
    if isinstance(value, dict):
        is_secret = value.get(_SIGNATURE) == _SECRET
        return (is_secret and value.get("value") == {}) or holds_empty_secret([*value.values()])
    return isinstance(value, list) and any(map(holds_empty_secret, value))


def from_wire(value: Any) -> Any:
    """The JSON form of a message, as a Python program would give the same value."""
    if isinstance(value, list):
        return [from_wire(item) for item in value]
    if isinstance(value, float):
        return whole(value)
    if not isinstance(value, dict):
        return output_of(UNKNOWN) if value == WIRE_UNKNOWN else value
    signature = value.get(_SIGNATURE)
    if signature == _RESOURCE:
        return resource_with_urn(value["urn"])
    if signature in (_SECRET, _OUTPUT):
        return output_of(
            from_wire(value["value"]) if "value" in value else UNKNOWN,
            secret=signature == _SECRET or bool(value.get("secret")),
            resources=map(resource_with_urn, value.get("dependencies", ())),
        )
    return {key: from_wire(value[key]) for key in sorted(value)}  # they come in no fixed order
