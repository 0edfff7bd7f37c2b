"""Find a custom resource that does not fit the CRD which the fleet puts on its cluster."""

from __future__ import annotations

from collections.abc import Iterator

from appset_bridge._core.marks import Manifest
from appset_bridge._core.problems import listed
from appset_bridge._guard.objects.crd_schemas import Fit
from appset_bridge._guard.objects.model import (
    CRD,
    ClusterContents,
    Finding,
    Key,
    Member,
    defined_kind,
    described,
    field,
    list_at,
    map_at,
)
from appset_bridge._guard.objects.syncing import has_option, turn_of


def unfitting_resources(cluster: ClusterContents) -> Iterator[tuple[Member, Finding]]:
    definitions = {
        defined_kind(crd): (member.owner, crd)
        for member in cluster.members
        for _, crd in member.contents.of_kind(CRD)
        if list_at(crd, "spec", "versions")
    }
    for member in cluster.members if definitions else ():
        for key, manifest in member.contents.objects.items():
            if key[:2] in definitions and turn_of(manifest):
                is_strict = has_option(member.contents, manifest, "ServerSideApply")
                found = _misfits(key, manifest, *definitions[key[:2]], is_strict=is_strict)
                yield from ((member, each) for each in found)


def _misfits(
    key: Key, manifest: Manifest, owner: str, crd: Manifest, *, is_strict: bool
) -> Iterator[Finding]:
    version, subject = str(manifest.get("apiVersion")).rpartition("/")[2], described(key)
    versions = list_at(crd, "spec", "versions")
    served = {str(each.get("name")): each for each in versions if field(each, "served")}
    if version not in served:
        cause = f"would not sync: {subject} is a {version}, which the CRD of {owner} does not serve"
        fix = f"use {listed(served) or 'another kind'}, or keep a CRD that serves {version}"
        yield Finding("will-not-sync", cause, fix, key=key)
        return
    try:
        fit = Fit(manifest, map_at(served[version], "schema", "openAPIV3Schema"))
    except Exception:  # jsonschema fails in many ways on a schema that is itself malformed
        return
    for clause, fix in fit.faults:
        cause = f"would not sync: by the CRD of {owner}, {subject} {clause}"
        yield Finding("will-not-sync", cause, fix, key=key)
    for path, fix in fit.unknown:
        lacked = f"{path} of {subject}, which the CRD of {owner} does not have"
        if is_strict:
            cause = f"would not sync: server-side apply refuses {lacked}"
            yield Finding("will-not-sync", cause, fix, key=key)
        else:
            yield Finding("no-effect", f"would lose {lacked}", fix, "warning", key)
