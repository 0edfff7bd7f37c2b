"""The changes to everything but Applications: the hub's objects, and destination Secrets."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from appset_bridge._core import names
from appset_bridge._core.copies import Secrets
from appset_bridge._core.marks import Manifest, Unknown, Value, first_unknown, marks_in, masked
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import counted, listed
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.entries.addon_set import first_set_of, without_entries
from appset_bridge._fleet.explain import Explained, Origin, Path
from appset_bridge._fleet.model import DestinationSecret
from appset_bridge._fleet.objects.manifests import Role
from appset_bridge._plan.cluster_changes import ObjectChange
from appset_bridge._plan.deployed import is_cluster
from appset_bridge._plan.transition import content
from appset_bridge._report.diff import texts_in
from appset_bridge._report.model import Action, Category, Field, PlannedChange
from appset_bridge._report.sides import DRIFTED, Sides

_CATEGORIES = {"ApplicationSet": Category.SET, "AppProject": Category.PROJECT}
_CARRIES = "what it holds for its Applications changes"


def object_changes(sides: Sides) -> Iterator[PlannedChange]:
    for pair in sides.comparison.transition.changes.values():
        if pair.key in sides.comparison.hand_over.secrets:
            continue
        if change := _object_change(sides, pair):
            if change.category is Category.SET:
                change = replace(change, addon=_addon_of(pair))
            yield _drifted(change) if pair.key in sides.drifted else change
    yield from _handed_over(sides)
    yield from _destination_secrets(sides)


def pending_fields(manifest: Value) -> tuple[Field, ...]:
    """The fields of a new object that are not known yet, which are the only ones shown."""
    marks = marks_in(manifest)
    paths = (path for path, mark in marks if isinstance(mark, Unknown) and mark.pending)
    return tuple(Field(path, Action.CREATE, unknown=True) for path in paths)


def _addon_of(pair: ObjectChange) -> str | None:
    labels = (pair.after or pair.before or {})["metadata"].get("labels") or {}
    addon: str | None = masked(labels.get(names.ADDON_LABEL))
    return addon


def _drifted(change: PlannedChange) -> PlannedChange:
    cause = "it was deleted from the hub" if change.action is Action.CREATE else DRIFTED
    fields = tuple(field._replace(cause=cause) for field in change.fields)
    return replace(change, cause="" if fields else cause, fields=fields, implied=False)


def _object_change(sides: Sides, pair: ObjectChange) -> PlannedChange | None:
    manifest = pair.after or pair.before or {}
    kind, name = manifest["kind"], manifest["metadata"]["name"]
    category = _CATEGORIES.get(kind, Category.OTHER)
    if names.SECRET_TYPE_LABEL in (manifest["metadata"].get("labels") or {}):
        category = Category.CLUSTER if is_cluster(manifest) else Category.REPOSITORY
    action = Action.CHANGE if pair.before else Action.CREATE
    change = PlannedChange(category, kind, name, action if pair.after else Action.DELETE)
    if category is Category.CLUSTER:
        return _cluster(sides, pair, change)
    item = sides.new.objects.get(pair.key)
    if pair.after is None:
        was = sides.old.objects.get(pair.key) if sides.old else None
        cause = f"it was at {was.at}" if was else "the fleet no longer holds it"
        if name in sides.comparison.forecast.released:
            cause += ", and its Applications stay, with no owner"
        return replace(change, cause=cause)
    if pair.before is None:
        return replace(change, cause=f"added at {item.at}" if item else "")
    if category is Category.SET and item and item.role is Role.ADDON:
        return _addon_set(sides, pair.before, pair.after, change)
    fields = _fields(sides, _shaped(pair.before), _shaped(pair.after))
    if item:
        fields = [f._replace(cause=sides.object_cause(pair.key, f.path)) for f in fields]
    return replace(change, fields=tuple(fields)) if fields else None


def _shaped(manifest: Manifest) -> Manifest:
    found = {key: value for key, value in content(manifest).items() if value is not None}
    return {"metadata": {key: found.pop(key) for key in ("labels", "annotations")}, **found}


def _fields(sides: Sides, before: Manifest, after: Manifest) -> list[Field]:
    fields = sides.differ.fields(before, after)
    if "spec" in after and sides.old is None:  # a Go client adds empty fields as it writes
        return [f for f in fields if f.action is not Action.DELETE or f.before not in ("{}", '""')]
    return fields


def _addon_set(
    sides: Sides, before: Manifest, after: Manifest, change: PlannedChange
) -> PlannedChange | None:
    """The change to an add-on's set, without its entries, which are shown on the Applications."""
    transition = sides.comparison.transition
    first, _ = first_set_of(change.name)
    wanted, was = sides.new.addon_sets[first], transition.deployed.addon_set(first)
    if sides.comparison.delivery.changes[wanted.addon].is_on_secrets:
        return replace(change, cause="its entries move into it")
    if was and was.set_count != wanted.set_count:
        return replace(change, cause=f"its add-on now has {counted(wanted.set_count, 'set')}")
    if was and was.entries and wanted.entries and was.may_be_sensitive != wanted.may_be_sensitive:
        state = "on" if wanted.may_be_sensitive else "off"
        return replace(change, cause=f"inlineSensitive is turned {state}")
    shown = (_shaped(each | {"spec": without_entries(each["spec"])}) for each in (before, after))
    own = _fields(sides, next(shown), next(shown))
    if own and ObjectKey.of("ApplicationSet", change.name) in sides.drifted:
        return replace(change, fields=tuple(own))
    if was and was.settings != wanted.settings:
        old_spec, new_spec = ({"spec": dict(each.settings)} for each in (was, wanted))
        at = sides.new.objects[ObjectKey.of("ApplicationSet", change.name)].at
        fields = sides.differ.fields(old_spec, new_spec)
        return replace(change, cause=f"the add-on's settings changed ({at})", fields=tuple(fields))
    unknown = first_unknown(after)
    if unknown is not None and not unknown.pending and was and not own:
        # Its text holds a value that is out of reach, so only its entries can be compared.
        sets = (was, wanted)
        shared = was.entries.keys() if wanted.undecided is None else wanted.entries.keys()
        old, new = (
            {n: e.application("") for n, e in each.entries.items() if n in shared or each is wanted}
            for each in sets
        )
        if not sides.differ.fields(old, new):
            return None
    return replace(change, cause=_CARRIES, implied=True)


def _cluster(sides: Sides, pair: ObjectChange, change: PlannedChange) -> PlannedChange | None:
    name = masked((pair.after or pair.before or {})["stringData"].get("name", ""))
    change = replace(change, cluster=name)
    cluster = sides.new.clusters.get(name)
    if pair.before is None or pair.after is None:
        cause = sides.presence_cause(name) or "the fleet no longer holds it"
        if cluster and cluster.discovered:
            return replace(change, action=Action.CHANGE, cause=f"it is now discovered ({cause})")
        own = _without_entries(pair.after)[0] if pair.after else None
        return replace(change, cause=cause, fields=pending_fields(own))
    (old, old_entries), (new, _) = map(_without_entries, (pair.before, pair.after))
    found = sides.differ.fields(old, new)
    secrets = Secrets.in_use(texts_in(new) if any(f.path[0] == "stringData" for f in found) else ())
    if secrets:
        metadata = [field for field in found if field.path[0] == "metadata"]
        data = ({"stringData": side["stringData"]} for side in (old, new))
        found = metadata + sides.differ.fields(next(data), next(data), secrets)
    fields = tuple(
        field._replace(cause=sides.cluster_cause(name, _in_entry(sides, name, field.path)))
        for field in found
    )
    if fields:
        return replace(change, fields=fields)
    return replace(change, cause=_CARRIES, implied=True) if old_entries else None


def _without_entries(secret: Manifest) -> tuple[Manifest, dict[tuple[str, str], Value]]:
    metadata: Manifest = {"labels": {}, "annotations": {}}
    entries = {}
    for kind, own in metadata.items():
        for key, value in (secret["metadata"].get(kind) or {}).items():
            if key.startswith(names.ADDON_PREFIX):
                entries[kind, key] = value
            else:
                own[key] = value
    return {"metadata": metadata, "stringData": secret["stringData"]}, entries


def _in_entry(sides: Sides, name: str, path: Path) -> Path:
    """The path in the fleet's cluster entry that sets a field of the cluster's Secret."""
    if path[:2] == ("metadata", "annotations") and len(path) > 2:
        clusters = (bundle.clusters.get(name) for bundle in (sides.new, sides.old) if bundle)
        if any(cluster and path[2] in cluster.scope["info"] for cluster in clusters):
            return ("info", *path[2:])
    return path[1:]


def _handed_over(sides: Sides) -> Iterator[PlannedChange]:
    hand_over = sides.comparison.hand_over

    def change(category: Category, kind: str, name: str, cluster: str) -> PlannedChange:
        cause = f"cluster {cluster} is handed over, so it stays with no owner"
        return PlannedChange(category, kind, name, Action.CHANGE, cause, cluster=cluster)

    for name, left in hand_over.applications.items():
        orphaned = change(Category.APPLICATION, "Application", name, left.cluster)
        yield replace(orphaned, application_set=left.set_name, addon=left.set_name)
    for key, cluster in hand_over.secrets.items():
        yield change(Category.CLUSTER, "Secret", key.name, cluster)


def _destination_secrets(sides: Sides) -> Iterator[PlannedChange]:
    record = sides.comparison.deployed.record
    recorded = record.secrets if record else {}

    def change(key: str, action: Action, cause: str = "") -> PlannedChange:
        cluster = key.rsplit("/", 2)[0]
        return PlannedChange(
            Category.DESTINATION_SECRET, "Secret", key, action, cause, cluster=cluster
        )

    for key in sides.comparison.dropped_secrets:
        patterns = sides.new.allowed
        allowed = f"Secret/{key}" in patterns or all(user in patterns for user in recorded[key])
        cause = f"{listed(recorded[key])} no longer asks for it"
        yield replace(change(key, Action.DELETE, cause), allowed=allowed)
    for key in sides.comparison.released_secrets:
        cause = f"it stays on its cluster, unmanaged, like the workloads of {listed(recorded[key])}"
        yield change(key, Action.CHANGE, cause)
    for key, (secret, _) in sides.new.destination_secrets.items():
        if key not in recorded:
            yield change(key, Action.CREATE, f"asked for at {secret.at}")
        elif sides.old is None:
            sides.differ.not_compared.add("the content of Secrets on destination clusters")
        elif (earlier := sides.old.destination_secrets[key][0]) is not secret:
            fields = tuple(
                field._replace(cause=sides.cause(partial(_secret_origin, key, field.path)))
                for field in sides.differ.fields(_secret(earlier), _secret(secret))
            )
            if fields:
                yield replace(change(key, Action.CHANGE), fields=fields)


def _secret(secret: DestinationSecret) -> Manifest:
    metadata = {"labels": dict(secret.labels), "annotations": dict(secret.annotations)}
    return {"metadata": metadata, "type": secret.type, "data": secret.data}


def _secret_origin(key: str, path: Path, bundle: Bundle) -> Origin | None:
    secret, _ = bundle.destination_secrets[key]
    below = path[1:] if path[0] == "metadata" else path
    forms = [below, ("stringData", *below[1:]), below[1:]] if path[0] == "data" else [below]
    for addon in bundle.addons.values():
        for release in addon.by_cluster.get(secret.cluster, ()):
            if secret in release.secrets:
                places = (("secrets", secret.name, *form) for form in forms)
                return Explained(addon, release).setting(*places)
    return None
