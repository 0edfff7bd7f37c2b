"""What the ledger knows of one add-on: how far each entry is proven, and what came before it.

Stored format.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from pydantic import Field, field_serializer, field_validator

from appset_bridge._fleet.entries.entry import Entry
from appset_bridge._ledger.entries import StoredEntries
from appset_bridge._ledger.fields import deploys_the_same
from appset_bridge._ledger.head import LedgerModel
from appset_bridge._ledger.ingredients import IngredientLedger
from appset_bridge._ledger.trials import EntryChange, Trial, unfinished


class Proof(StrEnum):
    """How far an Application's entry has got."""

    WRITTEN = "written"  # by a run that did not wait. Any run that finds it ready proves it
    PENDING = "pending"  # by a run that waits, so the next run must wait for it too
    SOAKING = "soaking"
    PROVEN = "proven"
    FAILED = "failed"
    LEAVING = "leaving"  # the entry is removed, and the Application may still be there

    @property
    def must_be_awaited(self) -> bool:
        return self in (Proof.PENDING, Proof.SOAKING, Proof.FAILED)


class Mark(NamedTuple):
    proof: Proof
    since: float


class TrialWave(NamedTuple):
    name: str
    clusters: frozenset[str]  # its own, and those of the waves before it


class FirstSeen(NamedTuple):
    digest: str  # of the wanted entries
    since: float


_UNMARKED = Mark(Proof.WRITTEN, 0)


class AddonLedger(LedgerModel):
    marks: dict[str, Any] = Field(default_factory=dict)  # a Mark for each Application
    previous: StoredEntries = StoredEntries()  # the last proven entry before the present one
    # The objects that held data under that entry, by Application.
    previous_data: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    # The objects that were left unpruned under that entry, which going back leaves alone.
    previous_left_over: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    trials: dict[str, Trial] = Field(default_factory=dict)  # by wave
    # The digest of each entry that the last change was to give. Later runs may go on with it.
    last_change: dict[str, str] = Field(default_factory=dict)
    undone: dict[str, frozenset[str]] = Field(default_factory=dict)  # by `rollback`: field, values
    notified: str | None = None  # the state that `notify` last sent, unless that was finished
    ingredients: IngredientLedger = Field(default_factory=IngredientLedger)
    first_seen: FirstSeen | None = None  # kept once a window applies, to tell if one passes unused

    @field_serializer("marks")
    def _grouped(self, marks: dict[str, Mark]) -> list[tuple[str, float, list[str]]]:
        groups: dict[Mark, list[str]] = {}
        for name, mark in marks.items():
            groups.setdefault(mark, []).append(name)
        return [(mark.proof, mark.since, names) for mark, names in groups.items()]

    @field_validator("marks", mode="before")
    @classmethod
    def _ungrouped(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return given
        marks: dict[str, Mark] = {}
        for proof, since, names in given:
            marks |= dict.fromkeys(names, Mark(Proof(proof), since))
        return marks

    def mark(self, application: str) -> Mark:
        mark: Mark = self.marks.get(application, _UNMARKED)
        return mark

    def named(self, *proofs: Proof) -> list[str]:
        return [name for name, mark in self.marks.items() if mark.proof in proofs]

    def proven_since(self) -> dict[str, float]:
        return {name: mark.since for name, mark in self.marks.items() if mark.proof is Proof.PROVEN}

    def goes_back(self, entry: Entry) -> bool:
        """Whether an entry is the one that its Application had proven before the present one."""
        return deploys_the_same(self.previous.by_name.get(entry.name), entry)

    def marked(self, applications: Iterable[str], proof: Proof, now: float) -> AddonLedger:
        """A mark that has this proof already keeps its time."""
        mark = Mark(proof, round(now, 3))
        news = {n: mark for n in applications if n not in self.marks or self.mark(n).proof != proof}
        update: dict[str, object] = {"marks": self.marks | news}
        if news and proof is Proof.FAILED:
            blamed = {each for name in news for each in self.ingredients.new_in(name)}
            known = self.ingredients.settled(self.proven_since())
            update["ingredients"] = known.without_proofs(blamed)
        return self.model_copy(update=update) if news else self

    def writing(
        self,
        addon: str,
        changes: Iterable[EntryChange],
        proof: Proof,
        now: float,
        data: Mapping[str, tuple[str, ...]],
        left_over: Mapping[str, tuple[str, ...]],
    ) -> AddonLedger:
        """The ledger before these entries are written. The objects are those under the old ones."""
        real = [(old, new) for old, new in changes if not deploys_the_same(old, new)]
        proven = {n.name: o for o, n in real if o and self.mark(n.name).proof is Proof.PROVEN}
        mark = Mark(proof, round(now, 3))
        update: dict[str, object] = {"marks": self.marks | {new.name: mark for _, new in real}}
        if real:
            back = {new.name for _, new in real if self.goes_back(new)}
            known = self.ingredients.settled(self.proven_since())
            update["ingredients"] = known.writing(real, proven, back)
        if proven:
            update["previous"] = StoredEntries.of(addon, {**self.previous.by_name, **proven})
            update["previous_data"] = _replaced(self.previous_data, data, proven)
            update["previous_left_over"] = _replaced(self.previous_left_over, left_over, proven)
        return self.model_copy(update=update)

    def trying(
        self, wave: TrialWave, changes: Iterable[EntryChange], now: float, *, failed: bool = False
    ) -> AddonLedger:
        """The ledger with a trial of these changes, which are about to go out or have failed."""
        trial = self.trials.get(wave.name) or Trial(since=now)
        trial = trial.including(changes, failed=failed)
        trial = trial.model_copy(update={"clusters": trial.clusters | wave.clusters})
        return self.with_trials(self.trials | {wave.name: trial})

    def failed_in_its_soak(self, entry: Entry, now: float) -> AddonLedger:
        change = [(self.previous.by_name.get(entry.name), entry)]
        trials = {
            wave: trial.including(change, failed=True) if entry.cluster in trial.tried else trial
            for wave, trial in self.trials.items()
        }
        return self.with_trials(trials).marked([entry.name], Proof.FAILED, now)

    def vouched_for(self, entries: Collection[Entry], wave: str | None = None) -> AddonLedger:
        """The ledger once these entries are proven, on clusters that are now in ``wave``."""
        return self.with_trials(
            {
                name: trial.proven_by(own) if own else trial
                for name, trial in self.trials.items()
                for own in [[e for e in entries if name == wave or e.cluster in trial.tried]]
            }
        )

    def still_wanted(self, changes: Sequence[EntryChange]) -> AddonLedger:
        """The ledger without the trials of changes that the fleet has taken back."""
        return self.with_trials({w: each.still_wanted(changes) for w, each in self.trials.items()})

    def with_trials(self, trials: Mapping[str, Trial]) -> AddonLedger:
        left = unfinished(trials)
        return self if left == self.trials else self.model_copy(update={"trials": left})

    def only(self, addon: str, applications: Collection[str]) -> AddonLedger:
        """The ledger without the Applications that have gone."""
        if all(name in applications for name in self.marks):
            return self
        entries = {n: e for n, e in self.previous.by_name.items() if n in applications}
        return self.model_copy(
            update={
                "marks": {n: mark for n, mark in self.marks.items() if n in applications},
                "previous": StoredEntries.of(addon, entries),
                "previous_data": {n: it for n, it in self.previous_data.items() if n in entries},
                "previous_left_over": {
                    n: it for n, it in self.previous_left_over.items() if n in entries
                },
            }
        )


def _replaced(
    known: Mapping[str, tuple[str, ...]], news: Mapping[str, tuple[str, ...]], names: Iterable[str]
) -> dict[str, tuple[str, ...]]:
    joined = {**known, **{name: news.get(name, ()) for name in names}}
    return {name: objects for name, objects in joined.items() if objects}
