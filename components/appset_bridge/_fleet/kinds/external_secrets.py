"""The ExternalSecret that one of an add-on's `externalSecrets` stands for."""

from __future__ import annotations

from appset_bridge._core.marks import Manifest, Value
from appset_bridge._core.problems import BadInput, Location, Problem
from appset_bridge._fleet.evaluation import given_fields
from appset_bridge._fleet.spec.external_secret import ExternalSecretSpec

_FIND_DEFAULTS = {"conversionStrategy": "Default", "decodingStrategy": "None"}
_REFERENCE_DEFAULTS = _FIND_DEFAULTS | {"metadataPolicy": "None"}
_ITEM_DEFAULTS = {"templateAs": "Values"}
# What the API server fills in inside a list, by path. Argo CD compares a custom resource's lists
# whole, so an object that leaves one of these out would stay OutOfSync.
_DEFAULTS: dict[tuple[str, ...], dict[str, str]] = {
    ("data", "remoteRef"): _REFERENCE_DEFAULTS,
    ("dataFrom", "extract"): _REFERENCE_DEFAULTS,
    ("dataFrom", "find"): _FIND_DEFAULTS,
    ("dataFrom", "rewrite", "merge"): {
        "conflictPolicy": "Error",
        "into": "",
        "priorityPolicy": "Strict",
        "strategy": "Extract",
    },
    ("dataFrom", "sourceRef", "generatorRef"): {
        "apiVersion": "generators.external-secrets.io/v1alpha1"
    },
    ("target", "template", "templateFrom"): {"target": "Data"},
    ("target", "template", "templateFrom", "configMap", "items"): _ITEM_DEFAULTS,
    ("target", "template", "templateFrom", "secret", "items"): _ITEM_DEFAULTS,
}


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
        "spec": _with_defaults(fields, ()),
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


def _with_defaults(data: Value, path: tuple[str, ...]) -> Value:
    if isinstance(data, list):
        return [_with_defaults(item, path) for item in data]
    if not isinstance(data, dict):
        return data
    filled = {key: _with_defaults(item, (*path, key)) for key, item in data.items()}
    return filled | {key: text for key, text in _DEFAULTS.get(path, {}).items() if key not in data}
