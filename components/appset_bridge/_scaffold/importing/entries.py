"""Convert a live object to its entry in a fleet file, with its credentials marked as sensitive."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Iterator

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest, Sensitive, Value, map_leaves, marks_in, revealed
from appset_bridge._core.url_logins import logins_in
from appset_bridge._deploy.normalize import is_bookkeeping
from appset_bridge._fleet.credentials import (
    CREDENTIAL,
    PRECAUTION,
    marked_arguments,
    marked_setting,
    marked_username,
)
from appset_bridge._fleet.spec.fleet import RepositorySpec
from appset_bridge._plan.deployed import is_cluster

_CREDENTIALS = re.compile(
    r"bearerToken|password|keyData|tlsClientCertKey|\w+PrivateKey|gcpServiceAccountKey"
)
# Argo CD removes these once it has done what they ask.
_PASSING = ("argocd.argoproj.io/refresh", "argocd.argoproj.io/application-set-refresh")
_CLUSTER_KEYS = {
    **{key: key for key in ("name", "server", "project", "namespaces", "clusterResources")},
    "shard": "controllerShard",
    "config": "config",
}
_REPOSITORY_FIELDS = {
    info.alias or name: info.annotation
    for name, info in RepositorySpec.model_fields.items()
    if name not in ("template", "secret_name", "labels", "annotations")
}
_BOOLEANS = {
    **dict.fromkeys(("1", "t", "T", "true", "True", "TRUE"), True),
    **dict.fromkeys(("0", "f", "F", "false", "False", "FALSE"), False),
}


class Unfit(Exception):
    """A fleet file cannot express the object. The message is the reason, and quotes no content."""


def entry_of(live: Manifest) -> dict[str, Value]:
    metadata, name = live["metadata"], live["metadata"]["name"]
    if live["kind"] == "ApplicationSet":
        finalizers = {"finalizers": metadata["finalizers"]} if metadata.get("finalizers") else {}
        return {
            "apiVersion": live["apiVersion"],
            "kind": live["kind"],
            "metadata": {"name": name, **described(live), **finalizers},
            "spec": live.get("spec") or {},
        }
    if live["kind"] == "AppProject":
        spec = live.get("spec") or {}
        return {key: value for key, value in spec.items() if value is not None} | described(live)
    fields: dict[str, Value] = _marked(secret_fields(live))
    if is_cluster(live):
        head = {key: fields.pop(key) for key in ("name", "server") if key in fields}
        if len(head) < 2:
            raise Unfit("it has no name or no server")
        if isinstance(head["server"], Sensitive):
            raise Unfit("its server's URL holds a login")
        return head | {"secretName": name} | fields | described(live)
    if metadata["labels"][names.SECRET_TYPE_LABEL] == "repo-creds":
        fields["template"] = True
    return {"secretName": name} | fields | described(live)


def described(live: Manifest) -> dict[str, Value]:
    """The labels and annotations, without those that tools keep for themselves."""
    metadata = live["metadata"]
    ours = (names.SECRET_TYPE_LABEL, names.FLEET_LABEL) if live["kind"] == "Secret" else ()
    found = {
        "labels": {k: v for k, v in (metadata.get("labels") or {}).items() if k not in ours},
        "annotations": {
            key: text
            for key, text in (metadata.get("annotations") or {}).items()
            if not is_bookkeeping(key) and key not in _PASSING
        },
    }
    return {kind: dict(sorted(pairs.items())) for kind, pairs in found.items() if pairs}


def secret_fields(secret: Manifest) -> dict[str, Value]:
    """What Argo CD reads from a Secret's data, under the fleet file's keys."""
    try:
        data = {k: base64.b64decode(v).decode() for k, v in (secret.get("data") or {}).items() if v}
    except UnicodeDecodeError:
        raise Unfit("it holds binary data") from None
    known = _CLUSTER_KEYS if is_cluster(secret) else _REPOSITORY_FIELDS
    if unknown := sorted(data.keys() - known.keys()):
        raise Unfit(f'a fleet file has no place for its key "{unknown[0]}"')
    if not is_cluster(secret):
        return {k: _typed(data[k], kind) for k, kind in _REPOSITORY_FIELDS.items() if k in data}
    fields = {
        to: _cluster_field(key, data[key]) for key, to in _CLUSTER_KEYS.items() if key in data
    }
    return {key: value for key, value in fields.items() if value not in ({}, [])}


def _typed(text: str, kind: Value) -> Value:
    if kind == bool | None:
        return _BOOLEANS.get(text, text)
    return int(text) if kind == int | None and re.fullmatch(r"[0-9]{1,9}", text) else text


def _cluster_field(key: str, text: str) -> Value:
    match key:
        case "namespaces":
            return [name.strip() for name in text.split(",") if name.strip()]
        case "clusterResources":
            return text == "true"
        case "shard":
            return _typed(text, int | None)
        case "config":
            try:
                return _filled(json.loads(text))
            except (ValueError, RecursionError):
                raise Unfit("its config is not JSON") from None
    return text


def _filled(config: Value) -> Value:
    """A cluster's config as Go reads it: without empty fields or line breaks in base64."""
    if not isinstance(config, dict):
        return {} if config is None else config
    found = {}
    for key, value in config.items():
        if key in ("caData", "certData", "keyData") and isinstance(value, str):
            value = re.sub(r"[\r\n]", "", value)
        value = value if key == "env" else _filled(value)
        if value not in (None, "", {}, []):
            found[key] = value
    return found


def _marked(value: Value, key: str = "") -> Value:
    if isinstance(value, dict):
        if key == "env":
            return {name: marked_setting(name, text) for name, text in value.items()}
        return {name: _marked(item, name) for name, item in value.items()}
    if key == "args" and isinstance(value, list):
        return marked_arguments(value)
    if not isinstance(value, str):
        return value
    if _CREDENTIALS.fullmatch(key) or logins_in(value):
        return Sensitive(value, CREDENTIAL)
    if key == "username":
        return marked_username(value)
    if key in ("proxy", "proxyUrl") and "@" in value:
        return Sensitive(value, PRECAUTION)
    return value


def credentials_in(entry: Value) -> Iterator[str]:
    for _, mark in marks_in(entry):
        if isinstance(mark, Sensitive) and mark.origin == CREDENTIAL:
            yield revealed(mark, keep_unknown=True)


def plain_text(entry: Value) -> str:
    """Every text of an entry that is not marked."""
    texts: list[Value] = []
    map_leaves(entry, texts.append)
    return "\0".join(text for text in texts if isinstance(text, str))
