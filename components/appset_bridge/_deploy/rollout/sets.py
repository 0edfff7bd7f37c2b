"""Write an add-on's ApplicationSet while some of its clusters still have the earlier entry."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace

from appset_bridge._core import names
from appset_bridge._core.marks import to_json
from appset_bridge._deploy.managed.kind import Refusal
from appset_bridge._deploy.objects import HubObjects, annotation, is_terminating
from appset_bridge._deploy.removal import Removal
from appset_bridge._deploy.repair import apply_object
from appset_bridge._fleet.entries.addon_set import AddonSet
from appset_bridge._fleet.objects.manifests import FIELD_MANAGER, HubObject, Role
from appset_bridge._fleet.rollouts.sets import (
    DEPENDS_ON_ANNOTATION,
    UNCONFIRMED_ANNOTATION,
    names_in,
)
from appset_bridge._kube.client import KubeError
from appset_bridge._plan.comparison import Comparison
from appset_bridge._plan.hub_entries import SetChange

NOTES_MANAGER = f"{FIELD_MANAGER}-rollout"  # not Pulumi's, so that its write leaves the note
_MOST_NOTED = 2_000  # names, which the set has room for beside its entries and its status


class StagedSets:
    """Writes add-ons' sets step by step. Each write is safe to repeat after a hub outage."""

    def __init__(self, hub: HubObjects, comparison: Comparison, owners: Collection[str]) -> None:
        self._hub = hub
        self._bundle = comparison.bundle
        self._delivery = delivery = comparison.delivery
        self._owners = owners
        # By add-on: the Applications that are still as the hub had them. One that is handed
        # over has been orphaned by the first write, and its entry would only take it back.
        handed_over = comparison.hand_over.applications
        self._kept = {
            addon: {*change.created, *change.changed, *change.removed}.difference(handed_over)
            for addon, change in delivery.changes.items()
            if addon in delivery.staged
        }
        stored = comparison.deployed.objects
        # By KIND/NAME: each digest that the guard saw on a set, or that this run gave it.
        self._digests = {key: {each.digest} for key, each in stored.items()}
        self._existing = set(stored)
        self._noted = {
            key: names_in(each.manifest, UNCONFIRMED_ANNOTATION) for key, each in stored.items()
        }

    def advance(self, addon: str, applications: Collection[str]) -> None:
        """Give these Applications their wanted entries, or remove those that have none."""
        if addon in self._kept:  # Pulumi has written any other set whole
            self._write(addon, self._kept[addon].difference(applications))

    def put_back(self, addon: str, applications: Collection[str]) -> None:
        self._write(addon, self._kept[addon].union(applications))

    def remove(self, addons: Collection[str], warn: Callable[[str], None]) -> None:
        """Remove the entries that these add-ons lose, and wait for their Applications to go."""
        leaving = self._delivery.leaving
        for addon in addons:
            change = self._delivery.changes[addon]
            self.note_unconfirmed(addon, leaving[addon])
            self.advance(addon, [*change.created, *change.changed, *leaving[addon]])
        keys = (f"Application/{name}" for addon in addons for name in leaving[addon])
        Removal(self._hub, self._owners, warn).wait_until_gone(keys)
        for addon in addons:
            self.note_unconfirmed(addon, ())

    def note_unconfirmed(self, order: str, applications: Collection[str]) -> None:
        """Note on the set which Applications a later run must check if this one ends now."""
        key = f"ApplicationSet/{self._delivery.set_name(order)}"
        listed = sorted(applications) if len(applications) <= _MOST_NOTED else ["*"]
        if listed == self._noted.get(key, []):
            return
        annotations = {UNCONFIRMED_ANNOTATION: to_json(listed) if listed else None}
        try:
            self._hub.client.patch(
                *self._hub.address(key),
                {"metadata": {"annotations": annotations}},
                manager=NOTES_MANAGER,
            )
            self._noted[key] = listed
        except KubeError as error:
            if error.status != 404:  # a new set gets the note once it is written
                raise

    def _write(self, addon: str, kept: set[str]) -> None:
        mixed = _mixed(self._delivery.changes[addon], kept)
        item = HubObject(Role.SET, mixed.manifest, self._bundle.at)
        self._check_untouched(item.key)
        manifest = item.owned_by(self._bundle.owner)
        digest = annotation(manifest, names.DIGEST_ANNOTATION)
        self._digests.setdefault(item.key, set()).add(digest)
        apply_object(self._hub, manifest)
        self._existing.add(item.key)
        self._kept[addon] = kept

    def _check_untouched(self, key: str) -> None:
        """Stop if another run has changed the set, since the guard judged the hub at the start."""
        live, known = self._hub.get(key), self._digests.get(key, set())
        if live is None and key not in self._existing:
            return
        if live is None or is_terminating(live):
            raise Refusal(f"{key} was deleted from the hub. Run `pulumi up` again once it is gone")
        is_ours = annotation(live, names.OWNER_ANNOTATION) in self._owners
        if not is_ours or annotation(live, names.DIGEST_ANNOTATION) not in known:
            raise Refusal(
                f"another run has written {key} since this one started, so this one stops."
                " Run `pulumi up` again to go on from what the hub holds"
            )


def _mixed(change: SetChange, kept: Collection[str]) -> AddonSet:
    """The set with ``kept`` unchanged.

    It keeps its old dependencies until its removals are done.
    """
    mixed = change.keeping(kept)
    if not (change.depended_on and any(name in kept for name in change.removed)):
        return mixed
    both = {*change.depended_on, *names_in(change.after.manifest, DEPENDS_ON_ANNOTATION)}
    annotations = {**mixed.annotations, DEPENDS_ON_ANNOTATION: to_json(sorted(both))}
    return replace(mixed, annotations=annotations)
