"""The fields of an ApplicationSet that decide which Applications and workloads exist."""

from __future__ import annotations

from appset_bridge._core.marks import Manifest, masked
from appset_bridge._engine.reads import generators_in
from appset_bridge._engine.world import part


def naming_fields(application_set: Manifest) -> Manifest:
    """The set with only what decides the names of its Applications."""
    spec = masked(part(application_set, "spec"))
    metadata = {"name": part(spec, "template", "metadata").get("name")}
    kept = {"goTemplate": bool(spec.get("goTemplate")), "generators": spec.get("generators")}
    return {"spec": kept | {"template": {"metadata": metadata}}}


def deciding_fields(application_set: Manifest) -> Manifest:
    """The same, with what decides where they deploy, and as which Helm release."""
    spec = masked(part(application_set, "spec"))
    given = part(spec, "template", "spec")
    sources = given["sources"] if isinstance(given.get("sources"), list) else [given.get("source")]
    releases = [
        [source["chart"], part(source, "helm").get("releaseName")]
        for source in map(part, sources)
        if "chart" in source
    ]
    more = {
        "templatePatch": spec.get("templatePatch"),
        "destination": given.get("destination"),
        "releases": releases,
    }
    return {"spec": naming_fields(application_set)["spec"] | more}


def unknown_generators(application_set: Manifest) -> list[str]:
    """The kinds of generator in the set that only another version of Argo CD could have."""
    from appset_bridge._engine.schema import CHILD  # a fleet of add-ons needs no engine

    kinds = {kind for generator in generators_in(application_set) for kind in generator}
    return sorted(kinds - CHILD.fields.keys())
