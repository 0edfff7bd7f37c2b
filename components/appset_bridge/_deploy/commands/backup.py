"""`backup` and `restore`: what only the hub knows of a fleet. `pulumi up` writes all the rest."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.owner import Owner
from appset_bridge._core.problems import BadInput, Location, Problem
from appset_bridge._deploy.clock import Clock
from appset_bridge._deploy.commands.lookup import addon_sets
from appset_bridge._deploy.failure import DeployFailure
from appset_bridge._deploy.ledger_store import LedgerDamaged, LedgerStore, secrets_of
from appset_bridge._deploy.ledger_writer import end_run
from appset_bridge._deploy.normalize import owner_of, stored
from appset_bridge._deploy.objects import HubObjects, annotation, plural
from appset_bridge._fleet.entries.addon_set import read_addon_set
from appset_bridge._fleet.entries.entry import Entry
from appset_bridge._fleet.objects.manifests import FIELD_MANAGER, key_of
from appset_bridge._fleet.objects.record import key_secret_name
from appset_bridge._kube.client import Client
from appset_bridge._ledger.addon import AddonLedger, Proof
from appset_bridge._ledger.fields import deploys_the_same
from appset_bridge._ledger.head import EVERY_ADDON, Head, LedgerModel
from appset_bridge._ledger.ledger import ADDON_PREFIX, FLEET_PART

_READS = 30  # while a run commits one step after another


class Backup(LedgerModel):
    """Stored format. The objects are as they were sent to the hub, with secrets in clear."""

    time: float
    owner: str
    record: str
    namespace: str
    head: Head
    parts: list[Manifest]  # the Secrets that the head names
    sets: list[Manifest]
    key: Manifest | None


class Restored(NamedTuple):
    head: Head
    created: Sequence[ObjectKey]
    kept: Sequence[str]  # the add-ons whose sets on the hub differ from the backup's


def back_up(store: LedgerStore, clock: Clock) -> Backup:
    """The ledger and the sets at one moment. After a run's commit, only the news are read."""
    hub, known = store.hub, dict[tuple[ObjectKey, object], Manifest | None]()

    def read(version: tuple[ObjectKey, object]) -> Manifest | None:
        if version not in known:
            known[version] = (live := hub.get(version[0])) and _as_written(live, store)
        return known[version]

    for _ in range(_READS):
        head = store.read_head().head
        listed = addon_sets(store, metadata_only=True)
        versions = [*map(_version, listed)]
        sets = hub.side_by_side(read, versions, 4)
        secrets = sorted(secrets_of(head.parts.values()))
        parts = hub.side_by_side(read, [(ObjectKey.of("Secret", name), None) for name in secrets])
        if store.read_head().head.parts == head.parts:
            break
    else:
        raise DeployFailure("a run keeps changing the ledger. Try again when it soaks or has ended")
    if FLEET_PART not in head.parts or not all(parts):
        raise LedgerDamaged(f"a Secret of ConfigMap {store.name} is missing")
    return Backup(
        time=clock.now(),
        owner=store.owner,
        record=store.record,
        namespace=hub.namespace,
        head=_at_rest(head),
        parts=list(filter(None, parts)),
        sets=list(filter(None, sets)),
        key=read((ObjectKey.of("Secret", key_secret_name(store.record)), None)),
    )


def check_origin(backup: Backup, project: str, stack: str, fleet: str | None, at: Location) -> None:
    owner = Owner.of(backup.owner)
    if not owner.same_stack(Owner(project, stack, "")):
        cause = f"this is a backup of stack {owner.project}/{owner.stack}, not of {project}/{stack}"
        raise BadInput(Problem("backup", at, cause, "take this stack's backup, or check -s"))
    if fleet not in (None, backup.head.fleet, owner.resource):
        cause = f'this is a backup of the fleet "{backup.head.fleet}"'
        raise BadInput(Problem("backup", at, cause, "take the other's backup, or check --fleet"))


def restore(client: Client, clock: Clock, backup: Backup, at: Location) -> Restored:
    """Write the ledger, and the objects that the hub lacks. It never overwrites a set.

    The head comes last, so after an interruption `pulumi up` still stops for the lost ledger.
    """
    hub = HubObjects(client, backup.namespace)
    store = LedgerStore(hub, backup.record, backup.owner)
    objects = [*backup.sets, *filter(None, [backup.key])]
    live = dict(hub.get_many(list(map(key_of, objects))))
    if problems := [*_foreign(live, backup, at), *_newer_ledger(store, backup, at)]:
        raise BadInput(*problems)
    digests = {key_of(each): annotation(each, names.DIGEST_ANNOTATION) for each in backup.sets}
    present = list(addon_sets(store))
    kept = {
        _addon_of(each)
        for each in present
        if annotation(each, names.DIGEST_ANNOTATION) != digests.get(key_of(each))
    }
    missing = [it for it in objects if key_of(it) not in live and _addon_of(it) not in kept]
    try:
        standing = end_run(store) if store.read_head().version else Head()
    except LedgerDamaged:
        client.delete(*hub.address(ObjectKey.of("ConfigMap", store.name)))
        standing = Head()

    def write(manifest: Manifest) -> None:
        client.apply(manifest, plural(manifest["kind"]), manager=FIELD_MANAGER, force=True)

    hub.side_by_side(write, [*backup.parts, *missing], 4)
    parts = dict(backup.head.parts)
    for index, addon in enumerate(sorted(kept)):
        name, now = ADDON_PREFIX + addon, clock.now()
        own = store.read_part(parts[name], AddonLedger) if name in parts else AddonLedger()
        own = own.marked(_changed_since(backup, present, addon), Proof.PENDING, now)
        parts[name] = store.create_part(name, own, f"restored-{round(now * 1000)}-{index}")

    def restored(head: Head) -> Head:
        if head not in (standing, wanted):
            raise DeployFailure("a run or a hold has changed the ledger meanwhile. Try again")
        return wanted

    wanted = backup.head.model_copy(update={"parts": parts, **_holds(backup, standing)})
    store.update_head(restored)
    return Restored(wanted, [key_of(each) for each in missing], sorted(kept))


def _version(live: Manifest) -> tuple[ObjectKey, object]:
    return ObjectKey.of("ApplicationSet", live["metadata"]["name"]), live["metadata"][
        "resourceVersion"
    ]


def _addon_of(manifest: Manifest) -> str:
    return str((manifest["metadata"].get("labels") or {}).get(names.ADDON_LABEL, ""))


def _as_written(live: Manifest, store: LedgerStore) -> Manifest:
    """The object without what the API server and others have added."""
    metadata = {key: live["metadata"][key] for key in ("name", "namespace")}
    theirs = stored(live, [store.owner], store.record).kept if "spec" in live else {}
    for kind in ("labels", "annotations"):
        own = (live["metadata"].get(kind) or {}).items()
        left_out = {*theirs.get(kind, ()), names.FENCE_ANNOTATION}
        metadata[kind] = {key: text for key, text in own if key not in left_out}
    content = {key: live[key] for key in ("apiVersion", "kind", "spec", "data") if key in live}
    return content | {"metadata": metadata}


def _at_rest(head: Head) -> Head:
    return head.with_writer(is_over=True, writing=(), claims=()) if head.writer else head


def _foreign(live: Mapping[ObjectKey, Manifest], backup: Backup, at: Location) -> Iterator[Problem]:
    for key, each in live.items():
        if (owner := owner_of(each)) != backup.owner:
            cause = f"{key} on the hub belongs to {Owner.of(owner) if owner else 'someone else'}"
            yield Problem("backup", at, cause, "check the context, or remove that object")


def _newer_ledger(store: LedgerStore, backup: Backup, at: Location) -> Iterator[Problem]:
    try:
        ledger = store.read()
    except LedgerDamaged:
        return
    head, saved = _at_rest(ledger.head), backup.head
    is_older = head.writer and saved.writer and head.writer.started < saved.writer.started
    if ledger.is_stored and head != saved and not is_older:
        cause = "the hub has a ledger of this fleet that is newer than the backup"
        fix = f"check the context. To give that ledger up, delete ConfigMap {store.name} first"
        yield Problem("backup", at, cause, fix)


def _holds(backup: Backup, standing: Head) -> dict[str, object]:
    """A stop that was set after the backup stays, also in a ledger that is otherwise damaged."""
    later = {name: hold for name, hold in standing.stops.items() if hold.since > backup.time}
    resumed = standing.resumed if EVERY_ADDON in later else backup.head.resumed
    return {"stops": backup.head.stops | later, "resumed": resumed}


def _changed_since(backup: Backup, present: Sequence[Manifest], addon: str) -> list[str]:
    """The Applications of whose entries the backup's ledger knows nothing."""

    def entries(sets: Sequence[Manifest]) -> dict[str, Entry]:
        found = (read_addon_set(each, ()) for each in sets if _addon_of(each) == addon)
        return {name: it for each in found if each for name, it in each.entries.items()}

    saved = entries(backup.sets)
    return [n for n, entry in entries(present).items() if not deploys_the_same(saved.get(n), entry)]
