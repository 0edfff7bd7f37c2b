"""The ledger of a fleet that has none: a new one, an earlier revision or an older format."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from appset_bridge._core.object_key import ObjectKey
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.entries.format1 import UNCONFIRMED_ANNOTATION
from appset_bridge._fleet.rollouts.sets import names_in
from appset_bridge._ledger.addon import AddonLedger, Proof
from appset_bridge._ledger.fields import ABSENT, changed_fields
from appset_bridge._ledger.ledger import FleetLedger, Ledger
from appset_bridge._ledger.trials import FieldTrial, Trial
from appset_bridge._plan.deployed import Deployed
from appset_bridge._plan.freezes import caught_by
from appset_bridge._plan.hub_entries import SetChange


def first_ledger(bundle: Bundle, deployed: Deployed, changes: Mapping[str, SetChange]) -> Ledger:
    """The ledger that the record and the sets imply. Its marks are stamped when it is stored."""
    record = deployed.record
    secrets = (
        {*record.objects, *(ObjectKey.of("Secret", name) for name in record.labelled)}
        if record
        else ()
    )
    clusters = {
        name
        for name, each in bundle.clusters.items()
        if deployed.has_lost_ledger or ObjectKey.of("Secret", each.secret_name) in secrets
    }
    if base := deployed.bundle:
        fleet = FleetLedger(clusters=frozenset(clusters), freezes=caught_by(base, {}))
        return Ledger(fleet=fleet)
    addons = {}
    for name, change in changes.items():
        clusters.update(change.before.by_cluster)
        if noted := _unconfirmed(deployed, ObjectKey.of("ApplicationSet", change.name)):
            addons[name] = _addon_ledger(change, noted, bundle)
    for item in bundle.others:
        if noted := _unconfirmed(deployed, item.key):
            known = deployed.applications_metadata.items()
            every = (name for name, each in known if each.set_name == item.name)
            addons[item.key] = AddonLedger().marked(
                every if "*" in noted else noted, Proof.PENDING, 0
            )
    return Ledger(deployed.ledger.head, FleetLedger(clusters=frozenset(clusters)), addons)


def _unconfirmed(deployed: Deployed, key: ObjectKey) -> set[str]:
    stored = deployed.objects.get(key)
    return set(names_in(stored.manifest, UNCONFIRMED_ANNOTATION) if stored and stored.ours else ())


def _addon_ledger(change: SetChange, noted: Collection[str], bundle: Bundle) -> AddonLedger:
    """Format 2 noted what a run had not seen ready or gone, also where it had yet to write."""
    entries = change.before.entries
    pending = [name for name in entries if "*" in noted or name in noted]
    gone = set(noted).difference("*", entries, change.after.entries)
    ledger = AddonLedger().marked(pending, Proof.PENDING, 0).marked(gone, Proof.LEAVING, 0)
    rollout = bundle.rollout_policy.rollouts.get(change.addon)
    for wave, reached in rollout.with_earlier_clusters() if rollout else ():
        tried = [entries[name] for name in pending if entries[name].cluster in wave.clusters]
        later = [each for each in entries.values() if each.cluster not in reached]
        if tried and later:  # the earlier entry is lost, but later clusters still have its values
            fields = {
                field: FieldTrial(before=frozenset([then]), failed=frozenset([now]))
                for field, (then, now) in changed_fields(later[-1], tried[0]).items()
                if now != ABSENT
            }
            clusters = frozenset(each.cluster for each in tried)
            trial = Trial(since=0, clusters=reached, tried=clusters, fields=fields)
            return ledger.with_trials({wave.name: trial})
    return ledger
