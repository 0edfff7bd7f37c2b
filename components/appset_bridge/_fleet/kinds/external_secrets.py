"""The ExternalSecret that one of an add-on's `externalSecrets` stands for."""

from __future__ import annotations

from appset_bridge._core.marks import Manifest
from appset_bridge._core.problems import BadInput, Location, Problem
from appset_bridge._fleet.evaluation import given_fields
from appset_bridge._fleet.kinds.external_secret_defaults import with_defaults
from appset_bridge._fleet.spec.external_secret import ExternalSecretSpec


def external_secret(name: str, spec: ExternalSecretSpec, at: Location) -> Manifest:
    _check(spec, at)
    fields = given_fields(spec)
    own = {key: fields.pop(key) for key in ("namespace", "labels", "annotations") if key in fields}
    if store := fields.pop("store", None):
        kind, _, store_name = store.partition("/")
        fields = {"secretStoreRef": {"kind": kind, "name": store_name}, **fields}
    if spec.data is not None:
        fields["data"] = [
            {"secretKey": key, "remoteRef": given_fields(reference)}
            for key, reference in spec.data.items()
        ]
    return {
        "apiVersion": "external-secrets.io/v1",
        "kind": "ExternalSecret",
        "metadata": {"name": name, **own},
        "spec": with_defaults(fields),
    }


def _check(spec: ExternalSecretSpec, at: Location) -> None:
    problems = []
    if not (spec.data or spec.data_from):
        fix = "give it data: or dataFrom:, or check the output that they come from"
        problems.append(Problem("empty", at, "the ExternalSecret has no keys", fix))
    if not spec.store and (spec.data or not all(e.source_ref for e in spec.data_from or ())):
        fix = "add store: ClusterSecretStore/NAME or SecretStore/NAME"
        problems.append(Problem("missing-key", at, '"store" is required', fix))
    for index, each in enumerate(spec.data_from or ()):
        ways = (each.extract, each.find, (each.source_ref or {}).get("generatorRef"))
        if sum(way is not None for way in ways) != 1:
            cause = "this needs exactly one of extract, find and sourceRef.generatorRef"
            here = at.child("dataFrom", index)
            problems.append(Problem("conflict", here, cause, "give each an item of its own"))
    if problems:
        raise BadInput(*problems)
