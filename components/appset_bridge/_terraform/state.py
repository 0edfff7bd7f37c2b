"""Recognise a state's format by its content, and read it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from appset_bridge._core.marks import Value
from appset_bridge._core.memory import collector_paused
from appset_bridge._terraform.contents import Contents, read_outputs
from appset_bridge._terraform.document import read_document
from appset_bridge._terraform.encryption import decrypt
from appset_bridge._terraform.faults import Unreadable, damaged
from appset_bridge._terraform.history import Stamp
from appset_bridge._terraform.masks import below, check_depth, marked
from appset_bridge._terraform.planned import PlannedResources
from appset_bridge._terraform.raw import read_raw
from appset_bridge._terraform.resources import Resources, checked_shape
from appset_bridge._terraform.show_json import destroy_plan, read_plan, read_shown_state


@dataclass(frozen=True, slots=True)
class State:
    outputs: dict[str, Value]
    types: dict[str, Any]  # of each output, as in Terraform's JSON; None where a plan has none
    resources: Resources
    stamp: Stamp | None  # lineage and serial, which only raw and encrypted states have
    tainted: tuple[str, ...]
    # Each text that is marked in a resource, with the address of that resource.
    resource_secrets: Mapping[str, str] = field(repr=False)
    plan: PlannedResources | None = None  # if it was read from one


@collector_paused()
def read_state(
    content: bytes, origin: str, passphrases: Sequence[str] = (), *, before_destroy: bool = False
) -> State:
    """Read a state or a plan. Raises ``Unreadable`` for anything else, and for an empty state.

    ``origin`` is how expressions name the state, such as ``sources.eks``. With
    ``before_destroy``, a plan that leaves nothing gives the state as it was.
    """
    document = read_document(content)
    if isinstance(document, dict) and isinstance(document.get("encrypted_data"), str):
        document = read_document(decrypt(document, passphrases))
    with checked_shape():
        contents = _contents(document)
        if contents.plan and contents.plan.leaves_nothing and not before_destroy:
            raise destroy_plan()
        outputs = {name: output.value for name, output in contents.outputs.items()}
        check_depth(outputs)
        for name, (value, _, sensitive, unknown) in contents.outputs.items():
            if sensitive or unknown:
                outputs[name] = marked(value, below(origin, "outputs", name), sensitive, unknown)
    return State(
        outputs,
        {name: output.type for name, output in contents.outputs.items()},
        Resources(contents.instances, below(origin, "resources")),
        contents.stamp,
        tuple(contents.tainted),
        contents.secrets,
        contents.plan,
    )


def _contents(document: Any) -> Contents:
    if not isinstance(document, dict):
        raise _not_state()
    if not document:
        cause = "is {}, which `output -json` prints when there are no outputs or no state"
        raise Unreadable("state-empty", cause, "export it from the right directory and workspace")
    # First, since an output can have the name of any key below.
    if all(_is_output(entry) for entry in document.values()):
        return Contents(read_outputs(document))
    if type(version := document.get("version")) is int:
        _check_version(version, document)
        return read_raw(document)
    if document.keys() >= {"version", "lineage"}:
        raise damaged("its version is not a whole number")
    if isinstance(format_version := document.get("format_version"), str):
        if format_version.partition(".")[0] not in ("0", "1"):
            raise _too_new()
        return read_plan(document) if "planned_values" in document else read_shown_state(document)
    raise _not_state()


def _is_output(entry: Any) -> bool:
    return isinstance(entry, dict) and entry.keys() >= {"value", "type", "sensitive"}


def _check_version(version: int, document: dict[str, Any]) -> None:
    if version == 3 and "backend" in document:
        cause = "is not a state: it only says which backend a working directory uses"
        fix = "name the working directory itself, which is the one that holds .terraform"
        raise Unreadable("backend-pointer", cause, fix)
    if version < 4 and "modules" in document:
        cause = "has the format of Terraform 0.11 or earlier"
        fix = "run `terraform state pull` with a later Terraform, which upgrades it"
        raise Unreadable("state-too-old", cause, fix)
    if version > 4 and "lineage" in document:
        raise _too_new()
    if version != 4 or not document.keys() & {"outputs", "resources", "lineage"}:
        raise _not_state()


def _too_new() -> Unreadable:
    fix = "upgrade pulumi-appset-bridge, or read what `terraform output -json` prints"
    return Unreadable("state-too-new", "has a newer format than this version can read", fix)


def _not_state() -> Unreadable:
    fix = (
        "use a state, or what `terraform output -json` or `terraform show -json` prints; "
        "`output -json NAME` will not do, since it drops the type and the sensitive mark"
    )
    return Unreadable("not-state", "is JSON, but not a state, a plan or a set of outputs", fix)
