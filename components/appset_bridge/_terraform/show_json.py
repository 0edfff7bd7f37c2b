"""Read what `terraform show -json` prints for a state or for a plan."""

from collections.abc import Iterable, Iterator
from typing import Any

from appset_bridge._core.marks import Value
from appset_bridge._core.problems import Step
from appset_bridge._terraform.contents import Contents, Output, read_outputs
from appset_bridge._terraform.faults import Unreadable
from appset_bridge._terraform.lost_marks import attribute_secrets
from appset_bridge._terraform.masks import Mask, children, covers_any
from appset_bridge._terraform.planned import Destroyed, PlannedResources
from appset_bridge._terraform.resources import Instance, resource_address

_ENDS_IT = (["delete"], ["forget"])


def read_shown_state(document: dict[str, Any]) -> Contents:
    values = document.get("values") or {}
    current = list(_current(values.get("root_module") or {}))
    outputs = read_outputs(values.get("outputs"))
    if not outputs and not current:
        cause = "is what `show -json` prints for a state that is missing or destroyed"
        raise Unreadable("state-empty", cause, "export it from the right directory and workspace")
    instances = [instance for instance, _ in current]
    tainted = [instance.address for instance, is_tainted in current if is_tainted]
    return Contents(outputs, lambda: instances, _secrets(instances), tainted)


def read_plan(document: dict[str, Any]) -> Contents:
    """The state as it will be after a plan. What the plan skips, as with -target, is unchanged.

    Of a plan that leaves nothing, this is the state as it was.
    """
    if document.get("errored"):
        fix = "repair what `terraform plan` reported, and plan again"
        raise Unreadable("plan-errored", "is a plan that failed, so it is incomplete", fix)
    prior = (document.get("prior_state") or {}).get("values") or {}
    outputs = _planned_outputs(document, prior)
    instances = {i.address: i for i, _ in _current(prior.get("root_module") or {})}
    before = list(instances.values())
    destroyed, forgotten = [], []
    for resource in document.get("resource_changes") or ():
        change = resource["change"]
        instance = Instance(
            resource_address(resource.get("module_address"), resource),
            resource.get("index"),
            change.get("after") or {},
            change.get("after_sensitive"),
            change.get("after_unknown"),
        )
        actions, was = change["actions"], dict(change.get("before") or {})
        if "delete" in actions and instance.is_managed:
            successor = dict(instance.attributes) if "create" in actions else None
            destroyed.append(Destroyed(instance.address, was, successor))
        elif "forget" in actions:
            forgotten.append(was)
        if resource.get("deposed"):
            continue
        if actions in _ENDS_IT:
            instances.pop(instance.address, None)
        else:
            instances[instance.address] = instance
    # A plan to destroy does not list the data sources, which go too.
    leaves_nothing = not outputs and not any(each.is_managed for each in instances.values())
    if leaves_nothing:
        outputs, instances = _prior_outputs(prior), {each.address: each for each in before}
    plan = PlannedResources(before, destroyed, forgotten, leaves_nothing)
    return Contents(outputs, instances.values, _secrets(instances.values()), plan=plan)


def destroy_plan() -> Unreadable:
    fix = "to see what it would harm, give it to `appset-bridge plan` with --tf-plan"
    return Unreadable("state-destroyed", "is a plan that leaves nothing in the state", fix)


def _prior_outputs(prior: dict[str, Any]) -> dict[str, Output]:
    entries = prior.get("outputs") or {}
    return read_outputs({name: entry for name, entry in entries.items() if "value" in entry})


def _planned_outputs(document: dict[str, Any], prior: dict[str, Any]) -> dict[str, Output]:
    outputs = _prior_outputs(prior)
    planned = document["planned_values"].get("outputs") or {}
    for name, change in (document.get("output_changes") or {}).items():
        after, unknown = change.get("after"), change.get("after_unknown")
        if after is None and not covers_any(unknown):  # a state holds no null output
            outputs.pop(name, None)
            continue
        declared = planned.get(name, {})
        sensitive = declared.get("sensitive") or change.get("after_sensitive")
        outputs[name] = Output(after, declared.get("type"), sensitive, unknown)
    return outputs


def _current(module: dict[str, Any]) -> Iterator[tuple[Instance, bool]]:
    """Each instance that is not deposed, and whether it is tainted."""
    for resource in module.get("resources") or ():
        if not resource.get("deposed_key"):
            address = resource_address(module.get("address"), resource)
            values, mask = resource.get("values") or {}, resource.get("sensitive_values")
            instance = Instance(address, resource.get("index"), values, mask)
            yield instance, bool(resource.get("tainted"))
    for child in module.get("child_modules") or ():
        yield from _current(child)


def _secrets(instances: Iterable[Instance]) -> dict[str, str]:
    return dict(
        pair
        for each in instances
        for path, value in _covered(each.attributes, each.sensitive, ())
        for pair in attribute_secrets(each.resource, each.attributes, path, value)
    )


def _covered(
    value: Value, mask: Mask, path: tuple[Step, ...]
) -> Iterator[tuple[tuple[Step, ...], Value]]:
    if mask is True:
        yield path, value
    elif mask:
        items = dict(children(value))
        for step, part in children(mask):
            yield from _covered(items.get(step), part, (*path, step))
