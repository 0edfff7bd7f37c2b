"""Read and write the data of Secrets."""

from __future__ import annotations

import base64
import json
from collections.abc import Mapping
from contextlib import suppress

from appset_bridge._core.marks import Manifest, Value, mark_sensitive, same, transformed


def encoded(text: str) -> str:
    """Text in base64. Surrogate escapes in it stand for bytes that are not UTF-8."""
    return base64.b64encode(text.encode(errors="surrogateescape")).decode()


def decoded(text: str) -> str:
    return base64.b64decode(text).decode(errors="replace")


def secret_field(secret: Manifest, key: str) -> str:
    """One key of a Secret as the API server returns it, or empty text."""
    return decoded((secret.get("data") or {}).get(key, ""))


def secret_config(secret: Manifest) -> Value:
    """A live cluster Secret's credentials."""
    try:
        config = json.loads(secret_field(secret, "config"))
    except ValueError:
        config = {}
    return mark_sensitive(config, f"Secret {secret['metadata']['name']}")


def same_to_argocd(one: Mapping[str, Value], other: Mapping[str, Value]) -> bool:
    """Whether Argo CD reads the same cluster from two Secrets' `stringData`.

    Argo CD writes a cluster's Secret back, for `auto-label-cluster-info` or a refresh, with its
    own spelling of the same settings: another order, and other empty or false fields.
    """
    return same(*(transformed(dict(each), _cluster_settings) for each in (one, other)))


def _cluster_settings(data: Mapping[str, Value]) -> Value:
    fields = dict(data)
    with suppress(KeyError, TypeError, ValueError):
        fields["config"] = _without_zero_values(json.loads(fields["config"]))
    fields["clusterResources"] = fields.get("clusterResources") == "true"
    return {key: value for key, value in fields.items() if value}


def _without_zero_values(config: Value) -> Value:
    if not isinstance(config, dict):
        return config
    # A plugin's environment is a map and no struct, so an empty variable there counts.
    kept = {k: v if k == "env" else _without_zero_values(v) for k, v in config.items()}
    return {key: value for key, value in kept.items() if value}
