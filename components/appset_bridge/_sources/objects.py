"""Read a Secret or a ConfigMap on the hub as a source."""

import base64
from typing import Literal, TypeAlias

from appset_bridge._core.marks import Manifest, Unknown, Value
from appset_bridge._core.problems import Location, Problem, Problems, warning
from appset_bridge._fleet.spec.source import object_reference_fault
from appset_bridge._kube.client import KubeError
from appset_bridge._sources.access import Access
from appset_bridge._terraform.masks import below, marked

Kind: TypeAlias = Literal["secret", "configMap"]

_KINDS = {"secret": ("Secret", "secrets"), "configMap": ("ConfigMap", "configmaps")}


def read_object(
    kind: Kind, reference: str, at: Location, access: Access, problems: Problems, origin: str = ""
) -> dict[str, Value] | Unknown:
    """An object's data, marked if it is a Secret's. Unknown after an error or a warning."""
    noun, plural = _KINDS[kind]
    subject = f"{noun} {reference}"
    origin = origin or below(subject, "data")
    unknown = Unknown(origin, pending=False)
    if fault := object_reference_fault(reference):
        problems.add(Problem("name", at, f'"{reference}" {fault}', "write it as NAMESPACE/NAME"))
        return unknown
    namespace, _, name = reference.partition("/")

    def get() -> Manifest | None:
        return access.once("hub", access.hub).get("v1", plural, namespace, name)

    try:
        found = access.once((plural, reference), get)
    except KubeError as error:
        fix = f"check the hub's kubeconfig and context, and that it may get {plural} in {namespace}"
        problems.add(out_of_reach(f"{subject} cannot be read: {error}", fix, at, access))
        return unknown
    if found is None:
        fix = "create it first, or correct the namespace and name"
        problems.add(Problem("source-missing", at, f"{subject} does not exist on the hub", fix))
        return unknown
    if not (data := _data(found, kind)):
        fix = "wait for whatever fills it, or remove the reference"
        problems.add(Problem("source-empty", at, f"{subject} has no data", fix))
        return unknown
    return dict(marked(data, origin, kind == "secret"))


def out_of_reach(cause: str, fix: str, at: Location, access: Access) -> Problem:
    if access.strict:
        return Problem("source-unreachable", at, cause, fix)
    return warning("source-unknown", at, f"{cause}\nIts values are unknown, and not compared.", fix)


def _data(found: Manifest, kind: Kind) -> dict[str, str]:
    plain = found.get("data") if kind == "configMap" else None
    encoded = found.get("data" if kind == "secret" else "binaryData") or {}
    return (plain or {}) | {
        key: base64.b64decode(text or "").decode(errors="surrogateescape")
        for key, text in encoded.items()
    }
