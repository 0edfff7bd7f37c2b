"""Which chart versions and values files an add-on runs and has proven, for `promotion` to read.

Stored format. Like the rest of an add-on's part it lies in a Secret, and no digest leaves it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypeAlias

from pydantic import Field, field_serializer, field_validator

from appset_bridge._fleet.entries.entry import Entry
from appset_bridge._fleet.entries.pins import unpinned
from appset_bridge._ledger.fields import deploys_the_same, digest_of
from appset_bridge._ledger.head import LedgerModel
from appset_bridge._ledger.trials import EntryChange

_MOST_PAST_PROOFS = 200


class Ingredient(NamedTuple):
    """One thing that an entry is made from, and that is proven by itself."""

    kind: Literal["chart", "repository", "file"]
    name: str  # of the chart, or the path of the directory or file
    value: str  # the version, the URL, or a digest of the content


Ingredients: TypeAlias = frozenset[Ingredient]
NOTHING: Ingredients = frozenset()


def charts_of(entry: Entry) -> Ingredients:
    """The ingredients that the entry itself shows."""
    entry, found = unpinned(entry), NOTHING
    for source in (entry.source, *entry.further_sources):
        known = {key: text for key, text in source.items() if isinstance(text, str)}
        name = known.get("chart") or known.get("path") or known.get("ref", "")
        own = _chart(name, known.get("targetRevision", ""), known.get("repoURL", ""))
        found = found | own if found else own
    return found


def unpinned_digest(entry: Entry) -> str:
    """A pin is no ingredient: a branch or a range is promoted by its name."""
    return digest_of(unpinned(entry))


@lru_cache(maxsize=4096)
def _chart(name: str, version: str, url: str) -> Ingredients:
    return frozenset([Ingredient("chart", name, version), Ingredient("repository", name, url)])


class IngredientLedger(LedgerModel):
    """An ingredient is proven once each Application that wants it has a proven entry with it.

    That can be read from the marks, so ``proven`` is brought up to date only before they change.
    """

    # Each of these three gives ``Ingredients`` by Application, and lacks those that are not known.
    wanted: dict[str, Any] = Field(default_factory=dict)  # by the last run, unless it is frozen
    running: dict[str, Any] = Field(default_factory=dict)
    previous: dict[str, Any] = Field(default_factory=dict)  # of the last proven entry before that
    # By Application, an entry's digest: the one that a change was to give, the last written, and
    # the one that ``previous`` belongs to.
    targets: dict[str, str] = Field(default_factory=dict)
    written: dict[str, str] = Field(default_factory=dict)
    replaced: dict[str, str] = Field(default_factory=dict)
    proven: tuple[tuple[Ingredient, float], ...] = ()  # with the time, oldest first
    defined_in: str = ""  # the file that has the add-on
    promoted_from: tuple[str, str | None] | None = None  # a stack, and its hub's context

    @field_serializer("wanted", "running", "previous")
    def _grouped(self, by_name: dict[str, Ingredients]) -> list[tuple[list[Any], list[str]]]:
        return [(sorted(map(list, own)), names) for own, names in _groups(by_name).items()]

    @field_validator("wanted", "running", "previous", mode="before")
    @classmethod
    def _ungrouped(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return given
        by_name: dict[str, Ingredients] = {}
        for own, names in given:
            by_name |= dict.fromkeys(names, frozenset(Ingredient(*each) for each in own))
        return by_name

    def proofs(self, proven_since: Mapping[str, float]) -> dict[Ingredient, float]:
        """Since when each ingredient is proven. ``proven_since`` has the proven Applications."""
        found, lacking = dict[Ingredient, float](), set[Ingredient]()
        known = dict(self.proven)
        for own, names in _groups(self.wanted).items():
            for each in own - known.keys():
                if all(n in proven_since and each in self.running.get(n, ()) for n in names):
                    found[each] = max(found.get(each, 0), *map(proven_since.__getitem__, names))
                else:
                    lacking.add(each)
        return known | {each: since for each, since in found.items() if each not in lacking}

    def settled(self, proven_since: Mapping[str, float]) -> IngredientLedger:
        """The ledger with today's proofs stored, and without the oldest of those out of use."""
        proofs = sorted(self.proofs(proven_since).items(), key=lambda pair: pair[::-1])
        in_use = NOTHING.union(*set(self.wanted.values()))
        gone = set([each for each, _ in proofs if each not in in_use][:-_MOST_PAST_PROOFS])
        return self.model_copy(update={"proven": tuple(p for p in proofs if p[0] not in gone)})

    def new_in(self, application: str) -> Ingredients:
        """What an Application's entry has, and its last proven one had not."""
        own: Ingredients = self.running.get(application) or self.wanted.get(application, NOTHING)
        return own.difference(self.previous.get(application, NOTHING))

    def writing(
        self, changes: Iterable[EntryChange], proven: Collection[str], going_back: Collection[str]
    ) -> IngredientLedger:
        """The ledger before these entries are written. A rollback takes back what it undoes."""
        running, previous = dict(self.running), dict(self.previous)
        written, replaced, undone = dict(self.written), dict(self.replaced), set[Ingredient]()
        for old, new in changes:
            name = new.name
            if old and deploys_the_same(unpinned(old), unpinned(new)):
                continue
            then = running.pop(name, NOTHING)
            if old is None:
                written.pop(name, None)
                running |= {name: self.wanted[name]} if name in self.wanted else {}
                continue
            digest = written[name] = unpinned_digest(new)
            is_wanted = digest == self.targets.get(name) and name in self.wanted
            if is_wanted:
                running[name] = self.wanted[name]
            elif digest == replaced.get(name):
                running[name] = previous[name]
            else:  # it goes back further than that
                undone |= previous.get(name, NOTHING) - charts_of(new)
            if name in going_back or not is_wanted:
                undone |= then - running.get(name, charts_of(new))
            if name in proven:
                previous[name], replaced[name] = then, unpinned_digest(old)
        update = {
            "running": running,
            "previous": previous,
            "written": written,
            "replaced": replaced,
        }
        return self.model_copy(update=update).without_proofs(undone)

    def only(self, applications: Collection[str]) -> IngredientLedger:
        keys = ("wanted", "running", "previous", "targets", "written", "replaced")
        return self.model_copy(
            update={
                key: {name: it for name, it in getattr(self, key).items() if name in applications}
                for key in keys
            }
        )

    def without_proofs(self, ingredients: Collection[Ingredient]) -> IngredientLedger:
        left = tuple(pair for pair in self.proven if pair[0] not in ingredients)
        return self.model_copy(update={"proven": left})


def _groups(by_name: Mapping[str, Ingredients]) -> dict[Ingredients, list[str]]:
    groups: dict[Ingredients, list[str]] = {}
    for name, own in by_name.items():
        groups.setdefault(own, []).append(name)
    return groups
