"""Find an object that waits for another, which the same sync writes only after it is ready."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias

from appset_bridge._core.marks import Manifest, Value
from appset_bridge._fleet.kinds.pruning import is_hook
from appset_bridge._guard.objects.model import (
    CRD,
    Contents,
    Finding,
    Key,
    defined_kind,
    described,
    list_at,
    map_at,
    name_of,
)
from appset_bridge._guard.objects.secret_writers import secret_made_by
from appset_bridge._guard.objects.syncing import PHASES, turn_of

_Need: TypeAlias = tuple[str, str, str]  # kind, namespace and name

_AWAITED = {
    ("apps", "DaemonSet"),
    ("apps", "Deployment"),
    ("apps", "StatefulSet"),
    ("batch", "Job"),
}
# By the key of a reference in a pod: the kind that it refers to, and the key of the name.
_REFERENCES = {
    "configMap": ("ConfigMap", "name"),
    "configMapKeyRef": ("ConfigMap", "name"),
    "configMapRef": ("ConfigMap", "name"),
    "persistentVolumeClaim": ("PersistentVolumeClaim", "claimName"),
    "secret": ("Secret", "secretName"),
    "secretKeyRef": ("Secret", "name"),
    "secretRef": ("Secret", "name"),
}


def sync_deadlocks(before: Contents | None, after: Contents) -> Iterator[Finding]:
    turns = {key: turn for key, each in after.objects.items() if (turn := turn_of(each))}
    if len(set(turns.values())) < 2:
        return
    earliest_last = sorted(turns, key=turns.__getitem__, reverse=True)
    makers = {need: key for key in earliest_last if (need := _made_by(after, key))}
    there = {_made_by(before, key) for key in before.objects} if before else set()
    for key, turn in turns.items():
        for need in dict.fromkeys(_needs(after, key)):
            maker = makers.get(need)
            if maker and turns[maker] > turn and need not in there:
                cause = (
                    f"would never finish a sync: {described(key)} ({_shown(turn)}) waits for "
                    f"{described(maker)}, which comes after it ({_shown(turns[maker])})"
                )
                fix = _fix(maker, turn, after.objects[key])
                yield Finding("sync-deadlock", cause, fix, "warning", key)


def _shown(turn: tuple[int, int]) -> str:
    return f"{PHASES[turn[0]]}, wave {turn[1]}"


def _fix(maker: Key, turn: tuple[int, int], waiting: Manifest) -> str:
    wave = f'argocd.argoproj.io/sync-wave: "{turn[1] - 1}"'
    if turn[0] == 0 and is_hook(waiting):
        return (
            f"deploy {described(maker)} from an add-on that this one has in dependsOn; or give it "
            f"the annotations\nargocd.argoproj.io/hook: PreSync and {wave}"
        )
    return f"give {described(maker)} the annotation {wave}, and no later hook"


def _made_by(contents: Contents, key: Key) -> _Need | None:
    manifest = contents.objects[key]
    if secret := secret_made_by(key, manifest):
        return "Secret", contents.namespace_of(key), secret
    if key[:2] == CRD:
        return CRD[1], *defined_kind(manifest)
    return (key[1], contents.namespace_of(key), name_of(key)) if key[0] == "" else None


def _needs(contents: Contents, key: Key) -> Iterator[_Need]:
    yield CRD[1], key[0], key[1]
    if key[:2] in _AWAITED or key[:2] == ("", "Pod"):
        pod = map_at(contents.objects[key], "spec", *(("template", "spec") if key[0] else ()))
        namespace = contents.namespace_of(key)
        if (account := pod.get("serviceAccountName")) and account != "default":
            yield "ServiceAccount", namespace, str(account)
        parts = [list_at(pod, name) for name in ("containers", "initContainers", "volumes")]
        yield from ((kind, namespace, name) for kind, name in _references(parts))


def _references(data: Value) -> Iterator[tuple[str, str]]:
    for step, item in data.items() if isinstance(data, dict) else enumerate(data):
        if step in _REFERENCES and isinstance(item, dict):
            kind, name_key = _REFERENCES[str(step)]
            if not item.get("optional"):
                yield kind, str(item.get(name_key) or item.get("name"))
        elif isinstance(item, dict | list):
            yield from _references(item)
