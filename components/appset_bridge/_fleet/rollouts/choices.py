"""Read which clusters a wave or a freeze is for, and notice the names that look misspelt."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from appset_bridge._core.problems import BadInput, Location, Problem, Problems, warning
from appset_bridge._fleet.model import FleetCluster
from appset_bridge._fleet.rollouts.policy import ClusterChoice, Typo
from appset_bridge._fleet.spec.rollout import FreezeSpec, WaveSpec
from appset_bridge._selectors.index import LabelIndex
from appset_bridge._selectors.names import KnownNames
from appset_bridge._selectors.parse import parse_selector
from appset_bridge._selectors.selector import LabelRule, Selector
from appset_bridge._selectors.surprises import surprises

_MOST_SEARCHES = 20  # for surprises, each of which is a pass over all clusters
_WORDS_AND_STAR = re.compile(r"([^*?\[]+?)[-_.]?\*")


class Choices:
    """Matching no cluster is only a warning, since several stacks may share a fleet file."""

    def __init__(self, clusters: Mapping[str, FleetCluster], problems: Problems) -> None:
        self._labels = {name: cluster.labels for name, cluster in clusters.items()}
        self._names = KnownNames(clusters, "cluster")
        self._problems = problems
        self._values: dict[str, KnownNames] = {}
        self._searches = 0
        self.typos: list[Typo] = []

    def read(self, spec: WaveSpec | FreezeSpec, at: Location) -> ClusterChoice:
        """Read the `clusters` and `select` of a wave or a freeze. Raises ``BadInput``."""
        for key in ("clusters", "select"):
            if key in spec.model_fields_set and getattr(spec, key) is None:
                cause = "this gives null, which would stand for every cluster"
                fix = "give it a value, or remove the key if you mean them all"
                raise BadInput(Problem("type", at.child(key), cause, fix))
        named = None
        if spec.clusters is not None:
            named = self.named(spec.clusters, at.child("clusters"), self._names)
        if spec.select is None:
            members = self._labels.keys() if named is None else named
            return ClusterChoice(spec.clusters, None, frozenset(members))
        selector = parse_selector(spec.select, at.child("select"))
        among = self._index.candidates(selector) if named is None else named
        selected = [name for name in among if selector.matches(self._labels[name]) is not False]
        self._check(selector, at.child("select"), is_empty=not selected)
        return ClusterChoice(spec.clusters, selector, frozenset(selected))

    def named(
        self, patterns: Sequence[str], at: Location, known: KnownNames, *, matters: bool = True
    ) -> set[str]:
        """The known names that these match. Unless it ``matters``, a typo is only a warning."""
        if not patterns:
            cause = f"this list is empty, so it stands for no {known.noun}"
            self._problems.add(warning("no-match", at, cause, "name one, or remove the item"))
        found: set[str] = set()
        for index, pattern in enumerate(patterns if known else ()):
            found.update(own := known.matching(pattern))
            if not own:
                cause = f'"{pattern}" matches no {known.noun}'
                self._problems.add(
                    warning("no-match", at.child(index), cause, known.fix_for(pattern))
                )
                if matters and (meant := _likely_meant(pattern, known)):
                    self.typos.append(Typo(known.noun, pattern, meant, at.child(index)))
        return found

    @cached_property
    def _index(self) -> LabelIndex:
        return LabelIndex(self._labels)

    @cached_property
    def _keys(self) -> KnownNames:
        return KnownNames(self._index.holders, "label")

    def _check(self, selector: Selector, at: Location, *, is_empty: bool) -> None:
        rules = [it for it in selector.tests if isinstance(it, LabelRule) and not it.templated]
        self.typos += (typo for rule in rules for typo in self._typos_in(rule, at))
        by_label = self._index.holders
        is_plain = all(
            not r.negated and r.label_values <= by_label.get(r.key, {}).keys() for r in rules
        )
        if (is_empty or not rules or not is_plain) and self._searches < _MOST_SEARCHES:
            self._searches += 1
            self._problems.extend(surprises(selector, self._labels, at))

    def _typos_in(self, rule: LabelRule, at: Location) -> Iterator[Typo]:
        if (known := self._index.holders.get(rule.key)) is None:
            if meant := self._keys.likely_meant(rule.key):
                yield Typo("label", rule.key, meant, at)
        elif None not in known:  # or one of those that are not known yet may be it
            if rule.key not in self._values:
                self._values[rule.key] = KnownNames([*filter(None, known)], "value")
            for value in sorted(rule.label_values - known.keys()):
                if meant := self._values[rule.key].likely_meant(value):
                    yield Typo("label", f"{rule.key}={value}", f"{rule.key}={meant}", at)


def _likely_meant(pattern: str, known: KnownNames) -> str | None:
    if glob := _WORDS_AND_STAR.fullmatch(pattern):
        meant = known.beginnings.likely_meant(glob[1])
        return f"{meant}{pattern[glob.end(1) :]}" if meant and meant != glob[1] else None
    return known.likely_meant(pattern)
