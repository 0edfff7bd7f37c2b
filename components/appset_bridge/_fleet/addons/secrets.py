"""The Secrets that an add-on puts on its clusters."""

from __future__ import annotations

import base64
import hmac
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter

from appset_bridge._core.marks import (
    Sensitive,
    Unknown,
    Value,
    as_unknown,
    has_type,
    marks_in,
    measured,
    revealed,
    same,
    transformed,
)
from appset_bridge._core.names import REVISION_ANNOTATION
from appset_bridge._core.problems import BadInput, Location, Problem, Problems
from appset_bridge._core.validation import NotKnown, validate
from appset_bridge._expr.merge import merge_values
from appset_bridge._fleet.addons.layers import Layer
from appset_bridge._fleet.evaluation import wrong_type
from appset_bridge._fleet.inputs import RotationKey, Scope
from appset_bridge._fleet.model import DestinationSecret
from appset_bridge._fleet.objects.secret_data import encoded
from appset_bridge._fleet.spec.addon import SecretSpec, Settings

MAX_SECRET_BYTES = 1024 * 1024


def destination_secrets(
    layers: Sequence[Layer], scope: Scope, namespace: str | Unknown, problems: Problems
) -> tuple[DestinationSecret, ...]:
    """An add-on's `secrets` on one cluster. Raises ``NotKnown``.

    A later layer replaces a Secret of the same name.
    """
    cluster = scope["cluster"]["name"]
    secrets: dict[str, DestinationSecret | None] = {}
    for layer in layers:
        if "secrets" not in layer.templates:
            continue
        at = layer.fragment.at.child("secrets")
        given = layer.templates["secrets"].evaluate(scope, problems.errors)
        if isinstance(given, Unknown):
            raise NotKnown(given, at)
        if not isinstance(given, dict):
            problems.add(wrong_type(given, at, "a map"))
            continue
        for name, data in given.items():
            here = at.child(name)
            with problems.caught():
                try:
                    spec = (
                        validate(Settings, {"secrets": {name: data}}, layer.fragment.at).secrets
                        or {}
                    )[name]
                    secrets[name] = (
                        secret_from(spec, cluster, namespace, name, here) if spec else None
                    )
                except NotKnown as error:
                    secrets[name] = DestinationSecret(
                        cluster, namespace, name, "Opaque", error.unknown, {}, {}, here
                    )
    return tuple(secret for _, secret in sorted(secrets.items()) if secret)


def secret_from(
    spec: SecretSpec, cluster: str, namespace: str | Unknown, name: str, at: Location
) -> DestinationSecret:
    data = {key: _as_base64(text) for key, text in spec.string_data.items()} | spec.data
    if faults := list(_faults(spec, data, at)):
        raise BadInput(*faults)
    return DestinationSecret(
        cluster,
        spec.namespace or namespace,
        name,
        spec.type,
        data,
        spec.labels,
        spec.annotations,
        at,
    )


def _as_base64(text: Sensitive) -> Sensitive:
    result: Sensitive = transformed(text, encoded) if has_type(text, str) else text
    return result


def _decoded_size(text: str) -> int:
    return len(base64.b64decode(text, validate=True))


def _faults(spec: SecretSpec, data: dict[str, Sensitive], at: Location) -> Iterator[Problem]:
    size = 0
    for key, value in data.items():
        try:
            size += measured(value, _decoded_size) if has_type(value, str) else 0
        except ValueError:
            fix = "move it to stringData, or add | b64encode"
            yield Problem("base64", at.child("data", key), "this is not base64", fix)
    for key in spec.data.keys() & spec.string_data.keys():
        yield Problem(
            "duplicate", at.child("data", key), "this key is in stringData too", "keep one"
        )
    if not data:
        yield Problem("empty", at, "the Secret has no keys", "give it one, or check its source")
    if size > MAX_SECRET_BYTES:
        yield Problem("too-large", at, "the Secret is over Kubernetes' limit of 1 MiB", "split it")


def revision_of(
    secrets: Sequence[DestinationSecret],
    key: RotationKey | Unknown,
    earlier: Sequence[DestinationSecret] = (),
) -> Value:
    """A text that changes whenever the Secrets do.

    It is a keyed hash, so it cannot be used to test a guess at a Secret's content.
    Without the key it is unknown, and is about to change if the Secrets differ from ``earlier``.
    """
    content, was = ({each.name: each.data for each in side} for side in (secrets, earlier))
    unknowns = [each for _, mark in marks_in(content) if (each := as_unknown(mark)) is not None]
    if isinstance(key, Unknown):
        unknowns.insert(0, replace(key, pending=bool(was) and not same(was, content)))
    revision: Value = max(unknowns, key=attrgetter("pending"), default=None)
    if revision is None and isinstance(key, RotationKey):
        text = json.dumps(revealed(content), sort_keys=True)
        revision = hmac.new(key.key.encode(), text.encode(), "sha256").hexdigest()[:16]
    return revision


def restart_values(revision: Value, paths: Sequence[str]) -> dict[str, Value]:
    """Helm values that set a pod annotation to the revision of the Secrets."""
    values: dict[str, Value] = {}
    for path in paths:
        nested: dict[str, Value] = {REVISION_ANNOTATION: revision}
        for step in reversed(path.split(".")):
            nested = {step: nested}
        values = merge_values(values, nested)
    return values
