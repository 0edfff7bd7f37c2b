"""Find a change to a field that the API server does not let an update change."""

from __future__ import annotations

from collections.abc import Iterator

from appset_bridge._core.marks import Manifest
from appset_bridge._core.problems import listed
from appset_bridge._fleet.kinds.pruning import is_hook
from appset_bridge._guard.objects.immutable_fields import IMMUTABLE, refused_fields
from appset_bridge._guard.objects.lost_data import holds_own_data
from appset_bridge._guard.objects.model import (
    CRD,
    Contents,
    Finding,
    Key,
    described,
    field,
    updates,
)
from appset_bridge._guard.objects.syncing import (
    is_always_recreated,
    is_recreated_if_refused,
    keeps_live_value,
)


def refused_updates(before: Contents | None, after: Contents) -> Iterator[Finding]:
    for key, old, new in updates(before, after):
        if key[:2] not in IMMUTABLE or _is_made_anew(after, key, old, new):
            continue
        paths = refused_fields(key, old, new)
        if refused := [p for p in paths if not keeps_live_value(after, key, p.split("."))]:
            cause = f"would not sync: {listed(refused)} of {described(key)} cannot be changed"
            if refused == ["spec.versions"]:
                cause = f"would not sync: {described(key)} drops the version that it has stored"
            yield Finding("will-not-sync", cause, _fix(key, old), key=key, is_allowable=True)


def _is_made_anew(after: Contents, key: Key, old: Manifest, new: Manifest) -> bool:
    return (
        is_hook(new)
        or field(old, "spec", "ttlSecondsAfterFinished") is not None  # a Job that is gone by then
        or is_always_recreated(after, key, old, new)
        or is_recreated_if_refused(after, old, new)
    )


def _fix(key: Key, old: Manifest) -> str:
    if key[:2] == CRD:
        return "keep what it had until its objects are migrated"
    if holds_own_data(key, old):
        return "keep the old value, since making it anew loses its data"
    return (
        "keep the old value; or have Argo CD make it anew, with the annotation\n"
        "argocd.argoproj.io/sync-options: Force=true,Replace=true"
    )
