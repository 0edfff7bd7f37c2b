"""Translate one set into add-ons, in a given style. Nothing here checks the result."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest, Value, map_leaves
from appset_bridge._engine.application import written
from appset_bridge._engine.controller import generator_template
from appset_bridge._engine.generators.dispatch import kinds_of
from appset_bridge._engine.patch import apply_patch, read_patch
from appset_bridge._fleet.model import FleetCluster
from appset_bridge._scaffold.converting.branches import Branch, Generators
from appset_bridge._scaffold.converting.conditions import (
    cluster_names,
    distinct_cases,
    label_cases,
    written_selector,
)
from appset_bridge._scaffold.converting.go_functions import Decide
from appset_bridge._scaffold.converting.overrides import Case, layered
from appset_bridge._scaffold.converting.settings import SettingsWriter, Style, main_source
from appset_bridge._scaffold.converting.symbols import UNSET, CannotConvert, Symbols, is_symbolic
from appset_bridge._scaffold.converting.templates import SymbolicRenderer
from appset_bridge._scaffold.converting.values import LocalFiles
from appset_bridge._selectors.selector import ALWAYS, NEVER, Node, all_of, group

_TEMPLATE = ("spec", "template")


@dataclass(frozen=True)
class _Part:
    """A branch with the template that it renders."""

    branch: Branch
    template: Manifest
    plain: Manifest  # its Application on a cluster that meets no further condition


@dataclass(frozen=True)
class Translated:
    """One add-on that a set was translated into."""

    suggested_name: str  # from what it deploys, for a set that gives several add-ons
    select: Node
    settings: dict[str, Value]
    conditions: Sequence[Node]  # all that its settings depend on
    incomplete: Sequence[Mapping[str, str]]  # the cases in which the set reads an unset parameter


@dataclass
class Translation:
    spec: Manifest
    clusters: Sequence[FleetCluster]
    symbols: Symbols
    style: Style
    files: LocalFiles
    unset: set[str] = field(default_factory=set)  # keys left out for some clusters

    def addons(self) -> list[Translated]:
        return [self._addon(parts) for parts in _grouped(list(self._parts()))]

    def _parts(self) -> Iterator[_Part]:
        generators = Generators(self.symbols, self.spec.get("goTemplate", False), self.clusters)
        for position, generator in enumerate(self.spec["generators"]):
            for kind in kinds_of(generator):
                template = generator_template(generator[kind], self.spec["template"])
                alone = {key: generator[key] for key in (kind, "selector") if key in generator}
                for branch in generators.branches(alone, ("spec", "generators", position)):
                    plain = self._application(branch, template, lambda condition: False)
                    target = self._destination(branch, plain["spec"]["destination"], generators)
                    if target != NEVER:
                        select = all_of([branch.select, target])
                        yield _Part(replace(branch, select=select), template, plain)

    def _destination(self, branch: Branch, given: Manifest, generators: Generators) -> Node:
        """The further rule that a branch needs, so that its Application goes to its cluster."""
        key = "server" if "server" in given else "name"
        text = given.get(key, "")
        if branch.per_cluster and text == self.symbols.field(key):
            return ALWAYS
        if branch.per_cluster or is_symbolic(text) or UNSET in text:
            cause = "its Applications do not go to the cluster that each is generated for"
            raise CannotConvert(cause, path=(*_TEMPLATE, "spec", "destination"))
        if (key, text) == ("name", "in-cluster") and all(c.name != text for c in self.clusters):
            key, text = "server", names.IN_CLUSTER_SERVER
        return generators.cluster_rule(key, [text])

    def _application(self, branch: Branch, template: Manifest, decide: Decide) -> Manifest:
        """A branch's Application as the controller renders it, with placeholders in its texts."""
        go, row = self.spec.get("goTemplate", False), branch.row_for(decide)
        renderer = SymbolicRenderer(self.symbols, go, decide, branch.merged_keys)
        application = renderer.rendered(template, row, _TEMPLATE)
        if not self.spec.get("syncPolicy", {}).get("preserveResourcesOnDeletion"):
            application["metadata"].setdefault("finalizers", [names.RESOURCES_FINALIZER])
        if "templatePatch" in self.spec:
            text = renderer.rendered(self.spec["templatePatch"], row, ("spec", "templatePatch"))
            application = apply_patch(application, read_patch(text))
        return written(application["metadata"], application["spec"])

    def _addon(self, parts: list[_Part]) -> Translated:
        select = group(True, dict.fromkeys(part.branch.select for part in parts))
        selected = [cluster for cluster in self.clusters if select.matches(cluster.labels)]
        writer = SettingsWriter(self.symbols, self.style, self.files, selected, self.clusters)
        conditions = dict.fromkeys(part.branch.select for part in parts)
        known = 0
        while known < len(conditions):  # a template shows its conditions only as it is rendered
            known = len(conditions)
            kinds = distinct_cases(filter(select.matches, label_cases(conditions)), [*conditions])
            rendered = [self._case(parts, labels, conditions) for labels in kinds.values()]
        if not kinds:
            raise CannotConvert("its selector's rules contradict each other")
        everywhere = frozenset.intersection(*kinds)
        cases, incomplete = [], []
        for (holding, labels), (application, texts) in zip(kinds.items(), rendered, strict=True):
            unset: set[str] = set()
            cases.append(
                Case(holding - everywhere, labels, writer.settings(application, unset), texts)
            )
            incomplete += [labels] if unset else []
            self.unset |= unset
        settings = layered(cases, list(conditions))
        name = _suggested_name(parts[0].plain)
        return Translated(name, select, settings, list(conditions), incomplete)

    def _case(
        self, parts: list[_Part], labels: Mapping[str, str], conditions: dict[Node, None]
    ) -> tuple[Manifest, Collection[Value]]:
        """The Application for these labels, and the parameters that a merge gave it."""

        def decide(condition: Node) -> bool:
            conditions.setdefault(condition)
            return bool(condition.matches(labels))

        part = next(part for part in parts if part.branch.select.matches(labels))
        texts: list[Value] = []
        map_leaves([row for when, row in part.branch.merged if decide(when)], texts.append)
        return self._application(part.branch, part.template, decide), texts


def with_select(translated: Translated, *, defaults_select: bool) -> dict[str, Value]:
    if translated.select != ALWAYS:
        return {"select": written_selector(translated.select)} | translated.settings
    every = {"select": names.CLUSTER_NAME_LABEL} if defaults_select else {}
    return every | translated.settings


def _grouped(parts: list[_Part]) -> list[list[_Part]]:
    """Group the branches that deploy the same thing to different clusters, one group an add-on."""
    groups: dict[tuple[str, str], list[list[_Part]]] = {}
    for part in parts:
        source = main_source(part.plain)
        alike = groups.setdefault((source.get("repoURL", ""), source.get("chart", "")), [])
        free = [each for each in alike if not any(_collide(part, other) for other in each)]
        same_path = [g for g in free if main_source(g[0].plain).get("path") == source.get("path")]
        if free:
            (same_path or free)[0].append(part)
        else:
            alike.append([part])
    return [each for alike in groups.values() for each in alike]


def _collide(one: _Part, other: _Part) -> bool:
    """Whether a cluster can get an Application of each. Argo CD refuses two of the same name."""
    if one.plain["metadata"].get("name") == other.plain["metadata"].get("name"):
        return False
    first, second = one.branch.select, other.branch.select
    if (these := cluster_names(first)) and (those := cluster_names(second)):
        return not set(these).isdisjoint(those)
    return any(
        first.matches(case) and second.matches(case) for case in label_cases([first, second])
    )


def _suggested_name(application: Manifest) -> str:
    source = main_source(application)
    texts = [source.get("helm", {}).get("releaseName"), source.get("chart"), source.get("path")]
    steps = [
        step for text in texts if text for step in reversed(posixpath.normpath(text).split("/"))
    ]
    usable = (step for step in steps if not is_symbolic(step) and not names.namespace_fault(step))
    return next(usable, "")
