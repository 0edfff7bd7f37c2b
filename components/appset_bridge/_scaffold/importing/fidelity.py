"""Find the objects that deploying a drafted fleet would change, and say why."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest, Value, revealed, to_json
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import Step, dotted
from appset_bridge._deploy.normalize import bare
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.objects.secret_data import encoded
from appset_bridge._plan.deployed import is_cluster
from appset_bridge._plan.prediction import HubSnapshot, Outcome
from appset_bridge._plan.transition import Transition
from appset_bridge._scaffold.importing.entries import described, secret_fields

_ABSENT = object()
# What a set that cannot be predicted may do with the keys that we add to a cluster Secret.
_READS_OUR_KEYS = re.compile(
    rf"{re.escape(names.CLUSTER_NAME_LABEL)}|appset-bridge/"
    r"|(range|toJson|toYaml|keys|:=)[^}]*\.metadata(\.(labels|annotations))?\s*(\||\)|-?}})"
    r"|\.metadata(\.(labels|annotations))?\s*\|\s*(to|keys)"
)


def altered_objects(bundle: Bundle, objects: Mapping[ObjectKey, Manifest]) -> dict[ObjectKey, str]:
    found = {}
    for key, live in objects.items():
        hub, ours = _meaning(live), _meaning(_as_stored(bundle.objects[key].manifest))
        if is_cluster(live) and names.CLUSTER_NAME_LABEL not in hub["labels"]:
            del ours["labels"][names.CLUSTER_NAME_LABEL]
        elif live["kind"] == "Secret" and "name" not in hub["data"]:
            ours["data"].pop("name", None)  # a Helm repository's, which only labels it
        if path := next(_differences(hub, ours, ()), None):
            found[key] = f"a fleet would write its {dotted(path)} differently"
            if "generators" in path and names.CLUSTER_NAME_LABEL in to_json(live["spec"]):
                found[key] += ": there, a rule on the cluster-name label holds by the real name"
    return found


def _as_stored(manifest: Manifest) -> Manifest:
    plain: Manifest = revealed(manifest)
    return plain | {"data": {k: encoded(text) for k, text in plain.get("stringData", {}).items()}}


def _meaning(live: Manifest) -> Manifest:
    meaning: Manifest = {"labels": {}, "annotations": {}} | described(live)
    if live["kind"] == "Secret":
        return meaning | {"data": secret_fields(live)}
    spec = live.get("spec") or {}
    return meaning | {"spec": {key: value for key, value in spec.items() if value is not None}}


def _differences(one: Value, other: Value, path: tuple[Step, ...]) -> Iterator[tuple[Step, ...]]:
    if isinstance(one, dict) and isinstance(other, dict):
        for key in one | other:
            yield from _differences(one.get(key, _ABSENT), other.get(key, _ABSENT), (*path, key))
    elif isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        for index, pair in enumerate(zip(one, other, strict=True)):
            yield from _differences(*pair, (*path, index))
    elif one != other or isinstance(one, bool) != isinstance(other, bool):
        yield path


def disturbed_clusters(
    transition: Transition, objects: Mapping[ObjectKey, Manifest]
) -> dict[ObjectKey, str]:
    """The clusters where the labels and annotations that adoption adds would affect some set."""
    bundle = transition.bundle
    before = {
        key: bare(live) | {"metadata": live["metadata"]}
        for key, live in objects.items()
        if is_cluster(live)
    }
    after = {
        key: bundle.objects[key].owned_by(bundle.owner) for key in before if key in bundle.objects
    }

    def scene(*secrets: Manifest) -> HubSnapshot:
        return replace(transition.old, secrets=secrets)

    old, new = scene(*before.values()), scene(*(before | after).values())
    found: dict[ObjectKey, str] = {}
    for name, manifest in transition.sets(transition.before).items():
        then, now = old.run(manifest), new.run(manifest)
        if then.not_predicted and _READS_OUR_KEYS.search(json.dumps(revealed(manifest["spec"]))):
            used = old.clusters_used(manifest) | new.clusters_used(manifest)
            keys = [key for key in after if after[key]["stringData"]["name"] in used]
            effect = "may change"
        elif _made(then) != _made(now):
            keys = [
                key
                for key in after
                if _made(scene(before[key]).run(manifest)) != _made(scene(after[key]).run(manifest))
            ] or list(after)
            effect = "would change"
        else:
            continue
        why = f"our labels and annotations on it {effect} what ApplicationSet {name} makes"
        found |= dict.fromkeys(keys, why)
    return found


def _made(outcome: Outcome) -> object:
    return outcome.stopped, {name: revealed(app.manifest) for name, app in outcome.apps.items()}
