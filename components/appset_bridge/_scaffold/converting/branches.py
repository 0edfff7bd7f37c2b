"""Read a set's generators as branches: which clusters get an Application, and from which row."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from appset_bridge._core.marks import Manifest, Value
from appset_bridge._core.names import CLUSTER_NAME_LABEL, SECRET_TYPE_LABEL
from appset_bridge._engine.generators import dispatch
from appset_bridge._engine.generators.context import Context, selector_of
from appset_bridge._engine.golang.fmt import show
from appset_bridge._engine.render import TemplateRenderer
from appset_bridge._engine.run import Path, Row, SetEvaluation
from appset_bridge._engine.schema import NESTED
from appset_bridge._engine.shapes import Reader
from appset_bridge._engine.tags import normalize
from appset_bridge._engine.world import World
from appset_bridge._fleet.model import FleetCluster
from appset_bridge._scaffold.converting.go_functions import Decide, Metadata, rule_on
from appset_bridge._scaffold.converting.symbols import CannotConvert, Symbols, is_symbolic
from appset_bridge._scaffold.converting.templates import SymbolicRenderer
from appset_bridge._selectors.selector import (
    ALWAYS,
    NEVER,
    LabelRule,
    Node,
    all_of,
    leaves,
    negation,
)

MAX_BRANCHES = 2_000
_FIELDS = ("name", "nameNormalized", "server", "project")
_KEEP = "keep the set as it is, under applicationSets"


@dataclass(frozen=True)
class Branch:
    """A part of a set's generators that gives at most one Application on each cluster."""

    row: Row
    select: Node = ALWAYS
    per_cluster: bool = False  # a cluster generator is in it; otherwise it is one row of a list
    merged: Sequence[tuple[Node, Row]] = ()  # what a merge lays over the row, on some clusters

    def row_for(self, decide: Decide) -> Row:
        row = self.row
        for condition, more in self.merged:
            if decide(condition):
                row = _overlaid(row, more)
        return row

    @property
    def merged_keys(self) -> set[str]:
        return {key for _, more in self.merged for key in more}


def _overlaid(row: Row, more: Row) -> Row:
    result = row | more
    for key in row.keys() & more.keys():
        if isinstance(row[key], dict) and isinstance(more[key], dict):
            result[key] = _overlaid(row[key], more[key])
    return result


def _undecidable(condition: Node) -> bool:
    raise CannotConvert("a generator's own text depends on a condition on the cluster")


class Generators:
    def __init__(self, symbols: Symbols, go: bool, clusters: Sequence[FleetCluster]) -> None:
        self._symbols = symbols
        self._renderer = SymbolicRenderer(symbols, go, _undecidable)
        self._names_by_server = {cluster.server: cluster.name for cluster in clusters}
        self._names_by_normalized = {normalize(each.name): each.name for each in clusters}

    def branches(self, generator: Manifest, path: Path, outer: Row | None = None) -> list[Branch]:
        """A generator's branches. ``outer`` is the row of a matrix's first child, if any."""
        found: list[Branch] = []
        for kind in dispatch.kinds_of(generator):
            settings, at = generator[kind], (*path, kind)
            if kind in NESTED and len(path) > 3:  # the API server leaves a child's unread
                settings = Reader().strictly(NESTED[kind], settings, at)
            match kind:
                case "clusters":
                    found.append(self._clusters(settings, at, outer))
                case "list":
                    found += self._list(settings, at, outer)
                case "matrix":
                    found += self._matrix(settings, at, outer)
                case "merge":
                    found += self._merge(settings, at, outer)
                case _:
                    cause = f"its {kind} generator finds Applications that no fleet file lists"
                    raise CannotConvert(cause, _KEEP, at)
        if len(found) > MAX_BRANCHES:
            raise CannotConvert(f"it has more than {MAX_BRANCHES:,} rows of lists", _KEEP, path)
        if generator.get("selector"):
            found = [self._filtered(b, generator["selector"], (*path, "selector")) for b in found]
        return [branch for branch in found if branch.select != NEVER]

    def cluster_rule(self, field: str, values: list[str]) -> Node:
        """The rule that a cluster has one of these values as its name, nameNormalized or server."""
        if field == "server":
            servers = [server.rstrip("/") for server in values]
            values = [self._names_by_server[s] for s in servers if s in self._names_by_server]
        elif field == "nameNormalized":
            values = [self._names_by_normalized.get(value, value) for value in values]
        return LabelRule(CLUSTER_NAME_LABEL, frozenset(values)) if values else NEVER

    def _clusters(self, settings: Manifest, path: Path, outer: Row | None) -> Branch:
        if settings.get("flatList"):
            raise CannotConvert("flatList makes one Application of all clusters", _KEEP, path)
        selector = settings.get("selector", {})
        if outer:
            selector = self._renderer.rendered(selector, outer, (*path, "selector"))
        labels = selector.get("matchLabels", {})
        labels = {key: text for key, text in labels.items() if key != SECRET_TYPE_LABEL}
        rules = selector_of(selector | {"matchLabels": labels}, path, validate_values=True).tests
        select = all_of(
            (ALWAYS if rule.matches({rule.key: "cluster"}) else NEVER)
            if rule.key == SECRET_TYPE_LABEL
            else rule
            for rule in rules
        )
        row: Row = {name: self._symbols.field(name) for name in _FIELDS}
        row["metadata"] = {"labels": Metadata("labels"), "annotations": Metadata("annotations")}
        if values := settings.get("values"):
            values = self._renderer.rendered(values, row | (outer or {}), (*path, "values"))
            flat = {f"values.{key}": text for key, text in values.items()}
            row |= {"values": values} if self._renderer.go else flat
        return Branch(row, select, per_cluster=True)

    def _list(self, settings: Manifest, path: Path, outer: Row | None) -> Iterator[Branch]:
        settings = {key: settings[key] for key in ("elements", "elementsYaml") if key in settings}
        if outer:
            settings = self._renderer.rendered(settings, outer, path)
        if is_symbolic(settings.get("elementsYaml")):
            raise CannotConvert("its list is computed from facts of each cluster", _KEEP, path)
        run = SetEvaluation()
        renderer = TemplateRenderer(run, go=self._renderer.go, options=())
        context = Context(World(()), run, renderer, "", dispatch.child, {})
        return map(Branch, dispatch.rows_of(context, "list", settings, path[:-1]))

    def _matrix(self, settings: Manifest, path: Path, outer: Row | None) -> Iterator[Branch]:
        if len(settings["generators"]) != 2:
            raise CannotConvert("a matrix takes exactly two generators", path=path)
        one, other = settings["generators"]
        for first in self.branches(one, (*path, "generators", 0), outer):
            row = _overlaid(outer or {}, first.row)
            for second in self.branches(other, (*path, "generators", 1), row):
                if first.per_cluster and second.per_cluster:
                    raise CannotConvert("its matrix pairs clusters with clusters", _KEEP, path)
                # The first child wins, also over what a merge in the second gives.
                beaten = [(when, _unless_in(more, first.row)) for when, more in second.merged]
                yield Branch(
                    _overlaid(second.row, first.row),
                    all_of([first.select, second.select]),
                    first.per_cluster or second.per_cluster,
                    [*beaten, *first.merged],
                )

    def _merge(self, settings: Manifest, path: Path, outer: Row | None) -> Iterator[Branch]:
        tables = [
            self.branches(child, (*path, "generators", position), outer)
            for position, child in enumerate(settings["generators"])
        ]
        for base in tables[0] if tables else ():
            merged = list(base.merged)
            for other in (branch for table in tables[1:] for branch in table):
                same = [self._same(base, other, key, path) for key in settings["mergeKeys"]]
                if (when := all_of([*same, other.select])) != NEVER:
                    # Equal keys stay as the base has them, which may be the cluster's own.
                    row = {k: v for k, v in other.row.items() if k not in settings["mergeKeys"]}
                    merged.append((when, row))
                    merged += [(all_of([when, inner]), more) for inner, more in other.merged]
            yield replace(base, merged=merged)

    def _same(self, base: Branch, other: Branch, key: str, path: Path) -> Node:
        """The condition under which two rows have the same value for a merge key."""
        first, second = (
            each.row.get(key) if self._renderer.go else self._renderer.parameter(each.row, key)
            for each in (base, other)
        )
        if first == second or not (is_symbolic(first) or is_symbolic(second)):
            return ALWAYS if first == second else NEVER
        fact, constant = (first, second) if is_symbolic(first) else (second, first)
        if not isinstance(constant, str):
            return NEVER
        rule = None if is_symbolic(constant) else self._rule(fact, [constant])
        if rule is None:
            cause = f'its merge key "{key}" is neither the name, the server nor a label'
            raise CannotConvert(cause, _KEEP, (*path, "mergeKeys"))
        return rule

    def _rule(self, fact: Value, values: list[str]) -> Node | None:
        if fact == self._symbols.field("server"):
            return self.cluster_rule("server", values)
        if fact == self._symbols.field("nameNormalized"):
            return self.cluster_rule("nameNormalized", values)
        return rule_on(self._symbols.whole(fact), values)

    def _filtered(self, branch: Branch, selector: Manifest, path: Path) -> Branch:
        """The branch restricted by a post-selector, whose keys are parameters."""
        parts = [branch.select]
        for rule in leaves(selector_of(selector, path, validate_values=False).root):
            assert isinstance(rule, LabelRule)
            rows = [branch.row, *(more for _, more in branch.merged)]
            value, *later = (self._renderer.parameter(row, rule.key) for row in rows)
            if any(each not in (None, value) for each in later):
                raise CannotConvert(f'it selects on "{rule.key}", which a merge sets', _KEEP, path)
            if not is_symbolic(value):
                labels = {} if value is None else {rule.key: show(value)}
                parts.append(ALWAYS if rule.matches(labels) else NEVER)
                continue
            symbol = self._symbols.whole(value)
            if symbol and symbol.kind == "labels":
                parts.append(replace(rule, key=symbol.key))
            elif rule.values and (held := self._rule(value, sorted(rule.values))):
                parts.append(negation(held) if rule.negated else held)
            else:
                cause = f'it selects on "{rule.key}", and an add-on selects by labels and names'
                raise CannotConvert(cause, "make that a label of the clusters", path)
        return replace(branch, select=all_of(parts))


def _unless_in(row: Row, winner: Row) -> Row:
    kept = {key: value for key, value in row.items() if key not in winner}
    for key in row.keys() & winner.keys():
        if isinstance(row[key], dict) and isinstance(winner[key], dict):
            kept[key] = _unless_in(row[key], winner[key])
    return kept
