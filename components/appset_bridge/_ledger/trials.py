"""A change that a wave has got and has not proven, and which later entries that holds back.

A trial opens before the wave's first write, so a run that is killed proves nothing either.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TypeAlias

from appset_bridge._fleet.entries.entry import Entry
from appset_bridge._ledger.fields import ABSENT, changed_fields, digest_at
from appset_bridge._ledger.head import LedgerModel

EntryChange: TypeAlias = tuple[Entry | None, Entry]  # the old entry, if any, and the new one


class FieldTrial(LedgerModel):
    """One field's values, as digests."""

    before: frozenset[str] = frozenset()
    failed: frozenset[str] = frozenset()
    is_vouched_for: bool = False  # the wave has proven a value that is not one of ``before``


class Trial(LedgerModel):
    since: float
    clusters: frozenset[str] = frozenset()  # of the wave and of the waves before it
    tried: frozenset[str] = frozenset()  # the clusters that got the change
    fields: dict[str, FieldTrial] = {}  # noqa: RUF012

    @property
    def has_failed(self) -> bool:
        return any(each.failed for each in self.fields.values())

    def including(self, changes: Iterable[EntryChange], *, failed: bool = False) -> Trial:
        """The trial with these changes too, which are about to be written, or have failed."""
        before: dict[str, set[str]] = {}
        after: dict[str, set[str]] = {}
        tried = set(self.tried)
        for old, new in changes:
            for field, (then, now) in changed_fields(old, new).items():
                before.setdefault(field, set()).add(then)
                after.setdefault(field, set()).update([now] if failed else ())
                tried.add(new.cluster)
        fields = dict(self.fields)
        for field, values in before.items():
            known = fields.get(field, FieldTrial())
            fields[field] = FieldTrial(
                before=known.before | values, failed=known.failed | after[field]
            )
        return self.model_copy(update={"fields": fields, "tried": frozenset(tried)})

    def proven_by(self, entries: Collection[Entry]) -> Trial:
        """What is left of the trial once clusters of its wave have proven these entries."""
        fields = {}
        for field, known in self.fields.items():
            values = {digest_at(entry, field) for entry in entries}
            is_vouched_for = (
                known.is_vouched_for
                or not values <= known.before
                or not values.isdisjoint(known.failed)
            )
            if (failed := known.failed - values) or not is_vouched_for:
                update = {"failed": failed, "is_vouched_for": is_vouched_for}
                fields[field] = known.model_copy(update=update)
        return self.model_copy(update={"fields": fields})

    def blocking(self, change: EntryChange, *, is_in_wave: bool, is_new: bool) -> list[str]:
        """The fields for which this trial holds an entry back.

        ``is_in_wave`` says that the cluster is now in the trial's wave, or in one before it.
        ``is_new`` says that it is a new cluster, which only a failure holds back.
        """
        old, new = change
        may_try = is_in_wave or new.cluster in self.clusters
        found = []
        for field, known in self.fields.items():
            value = digest_at(new, field)
            if value == (digest_at(old, field) if old else ABSENT):
                continue
            if value in known.failed:
                is_blocked = not (is_in_wave and new.cluster in self.tried)
            elif is_new and not known.failed:
                is_blocked = False
            else:
                is_blocked = not (may_try or known.is_vouched_for or value in known.before)
            found += [field] * is_blocked
        return found

    def still_wanted(self, changes: Sequence[EntryChange]) -> Trial:
        """The trial without the fields whose change the fleet has taken back.

        ``changes`` has each wanted entry, with the hub's.
        """
        later = [each for each in changes if each[1].cluster not in self.clusters]
        # An entry that is yet to be made differs in every field, so it counts only if all do.
        later = [each for each in later if each[0]] or later

        def is_wanted(field: str, known: FieldTrial) -> bool:
            for old, new in changes if known.failed else ():
                value = digest_at(new, field)
                has_it = old and digest_at(old, field) == value
                if value in known.failed and (new.cluster in self.tried or not has_it):
                    return True
            if known.is_vouched_for:
                return False
            return any(
                digest_at(new, field)
                not in (digest_at(old, field) if old else ABSENT, *known.before)
                for old, new in later
            )

        fields = {field: known for field, known in self.fields.items() if is_wanted(field, known)}
        return self.model_copy(update={"fields": fields})


def unfinished(trials: Mapping[str, Trial]) -> dict[str, Trial]:
    return {wave: trial for wave, trial in trials.items() if trial.fields}
