"""State version 4, as backends store it and `state pull` prints it."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from appset_bridge._core.marks import Value
from appset_bridge._core.problems import Step
from appset_bridge._terraform.contents import Contents, read_outputs
from appset_bridge._terraform.faults import Unreadable, damaged
from appset_bridge._terraform.history import Stamp
from appset_bridge._terraform.lost_marks import attribute_secrets
from appset_bridge._terraform.masks import Mask
from appset_bridge._terraform.resources import Instance, instance_address, resource_address

_PRIMITIVES: dict[str, type | tuple[type, ...]] = {
    "string": str,
    "number": (int, float),
    "bool": bool,
    "dynamic": type(None),
}
_COLLECTIONS = ("list", "set", "map", "tuple", "object")


def read_raw(document: dict[str, Any]) -> Contents:
    lineage, serial = document.get("lineage", ""), document.get("serial", 0)
    if not isinstance(lineage, str) or type(serial) is not int:
        raise damaged("its lineage or serial has the wrong type")
    resources = document.get("resources") or []
    outputs = read_outputs(document.get("outputs"))
    if not outputs and not any(resource["instances"] for resource in resources):
        raise _nothing_there(lineage)

    secrets: dict[str, str] = {}
    tainted = []
    for resource in resources:
        address = resource_address(resource.get("module"), resource)
        for instance in resource["instances"]:
            if instance.get("status") == "tainted":
                tainted.append(instance_address(address, instance.get("index_key")))
            for path in instance.get("sensitive_attributes") or ():
                attributes = instance.get("attributes") or {}
                secrets.update(attribute_secrets(address, attributes, *_follow(attributes, path)))
    stamp = Stamp(lineage, serial) if lineage else None
    return Contents(outputs, partial(_instances, resources), secrets, tainted, stamp)


def _nothing_there(lineage: str) -> Unreadable:
    if not lineage:
        cause = "is the blank document that `state pull` prints where no state exists"
        return Unreadable("state-missing", cause, "check the backend's key and the workspace")
    cause = "has no outputs and no resources: it was destroyed, or never applied"
    return Unreadable("state-destroyed", cause, "apply it, check the workspace, or drop the source")


def _instances(resources: list[dict[str, Any]]) -> Iterator[Instance]:
    for resource in resources:
        address = resource_address(resource.get("module"), resource)
        for instance in resource["instances"]:
            if instance.get("deposed"):
                continue
            stored = instance.get("attributes") or instance.get("attributes_flat") or {}
            attributes = {name: _unwrapped(value) for name, value in stored.items()}
            mask: Mask = False
            for path in instance.get("sensitive_attributes") or ():
                mask = _covering(mask, _follow(stored, path)[0])
            yield Instance(address, instance.get("index_key"), attributes, mask)


def _covering(mask: Mask, steps: list[Step]) -> Mask:
    if mask is True or not steps:
        return True
    mask = mask or {}
    mask[steps[0]] = _covering(mask.get(steps[0]), steps[1:])
    return mask


def _follow(attributes: dict[str, Any], path: list[dict[str, Any]]) -> tuple[list[Step], Value]:
    """Follow a sensitive path to its steps and value. If it fails, the whole attribute is given."""
    steps = [s["value"] if s["type"] == "get_attr" else s["value"]["value"] for s in path]
    if not steps:
        return [], attributes
    attribute = value = _unwrapped(attributes.get(steps[0]))
    for step in steps[1:]:
        if isinstance(value, dict) and isinstance(step, str):
            # Paths skip wrappers, but below the top a wrapper cannot be told from a block.
            found = step in value and not _is_wrapper(value)
        else:
            found = isinstance(value, list) and type(step) is int and 0 <= step < len(value)
        if not found:
            return steps[:1], attribute
        value = value[step]
    return steps, value


def _unwrapped(attribute: Value) -> Value:
    return attribute["value"] if _is_wrapper(attribute) else attribute


def _is_wrapper(value: Value) -> bool:
    """Whether this is the {value, type} pair that stores an attribute of a dynamic type."""
    if type(value) is not dict or len(value) != 2 or "value" not in value:
        return False
    kind = value.get("type")
    if isinstance(kind, str):
        return kind in _PRIMITIVES and (
            value["value"] is None or isinstance(value["value"], _PRIMITIVES[kind])
        )
    return isinstance(kind, list) and len(kind) > 1 and kind[0] in _COLLECTIONS
