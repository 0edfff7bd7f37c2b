"""The clusterInfo generator: a merge of a cluster generator with a resource that lists rows."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from appset_bridge._appsets.context import GeneratorPosition, SetContext, Variant, refuse
from appset_bridge._appsets.info_objects import INFO_CONFIG_MAP, INFO_LABEL, info_resource
from appset_bridge._appsets.info_sources import Info, InfoSource, read_info, source_of
from appset_bridge._appsets.lowering import cluster_variants, finished
from appset_bridge._core.marks import (
    Manifest,
    Unknown,
    Value,
    as_text,
    first_sensitive,
    first_unknown,
)
from appset_bridge._core.names import short_hash
from appset_bridge._core.object_size import MAX_REQUEST_BYTES, bytes_of
from appset_bridge._core.problems import Location, Problem, Problems, listed, warning
from appset_bridge._selectors.selector import LabelRule, Selector

# Only a row that found its information has this parameter, and only such a row is kept.
FOUND = "appset-bridge/info"

_TAKEN = re.compile(rf"name|nameNormalized|server|project|{FOUND}|(metadata|values)(\..*)?")
_ACTIONS = re.compile(r"\{\{(.*?)\}\}", re.DOTALL)
_ALLOWS_FOR_ABSENCE = re.compile(r"\b(if|with|default|dig|get|hasKey|or|coalesce|empty)\b")


@dataclass(slots=True)
class _Use:
    """One source, and the known clusters that some generator of the set may take from it."""

    at: Location
    info: dict[str, Info] | Unknown
    clusters: set[str] = field(default_factory=set)


class InfoCompiler:
    """Compiles the clusterInfo generators of one set, and gathers the resources that they read.

    Generators with one source share one resource, so a cluster that moves from one of them to
    another has its information throughout.
    """

    def __init__(self, manifest: Manifest, context: SetContext, problems: Problems) -> None:
        self._manifest = manifest
        self._context = context
        self._problems = problems
        self._uses: dict[InfoSource, _Use] = {}

    def variants(
        self, body: Manifest, selector: Selector, at: Location, place: GeneratorPosition
    ) -> list[Variant]:
        if not place.can_nest:
            cause = "clusterInfo needs one more level of nesting, and none is left"
            refuse("nesting", at, cause, "move it out of the inner matrix or merge")
        settings = {key: value for key, value in body.items() if key not in ("select", "template")}
        if (unknown := first_unknown({**settings, "values": None})) is not None:
            return [Variant("merge", unknown)]
        source = source_of(settings, at)
        self._note_use(source, selector, at, body)
        if selector.unknown is not None:
            return [Variant("merge", selector.unknown)]
        base = {"values": body["values"]} if "values" in body else {}
        # By label: inside a matrix's second child, the controller fails on one that goes by name.
        by_label = {"matchLabels": {INFO_LABEL: self._identity(source)}}
        rows = {"configMapRef": INFO_CONFIG_MAP, "labelSelector": by_label}
        rest = {"template": body["template"]} if "template" in body else {}
        merges = []
        for variant in cluster_variants(selector, base, place.child(), self._context):
            children = [finished(variant, place.child()), {"clusterDecisionResource": rows}]
            merge = {"mergeKeys": ["server"], "generators": children, **rest}
            merges.append(Variant("merge", merge, (LabelRule(FOUND),)))
        return merges

    def resources(self) -> tuple[Manifest, ...]:
        name, namespace = self._manifest["metadata"]["name"], self._context.namespace
        return tuple(
            info_resource(name, self._identity(source), namespace, self._rows(source))
            for source in sorted(self._uses, key=self._identity)
        )

    def _identity(self, source: InfoSource) -> str:
        name, namespace = (self._manifest["metadata"][key] for key in ("name", "namespace"))
        parts = [namespace, name, source.kind, source.reference, source.keys]
        return short_hash(as_text(parts), 12)

    def _note_use(self, source: InfoSource, selector: Selector, at: Location, body: Value) -> None:
        if source not in self._uses:
            self._uses[source] = _Use(at, read_info(source, at, self._context))
        use = self._uses[source]
        answers = {name: selector.matches(its) for name, its in self._context.labels.items()}
        use.clusters.update(name for name, answer in answers.items() if answer is not False)
        selected = sorted(name for name, answer in answers.items() if answer)
        self._problems.extend(self._shared_servers(selected, at))
        if not isinstance(use.info, Unknown):
            spec = self._manifest["spec"]
            templates = [spec["template"], spec.get("templatePatch"), body.get("template")]
            self._problems.extend(_gaps(source, use.info, selected, _actions(templates), at))

    def _shared_servers(self, selected: list[str], at: Location) -> Iterator[Problem]:
        names: dict[str, list[str]] = {}
        for cluster in self._context.clusters:
            if isinstance(cluster.server, str):
                names.setdefault(cluster.server, []).append(cluster.name)
        for twins in names.values():
            if len(twins) > 1 and not set(twins).isdisjoint(selected):
                cause = "clusterInfo tells clusters apart by server, and these share one"
                fix = "register the server once, or read the info from metadata.annotations"
                yield Problem("cluster-info", at, cause, fix, clusters=tuple(twins))

    def _rows(self, source: InfoSource) -> list[Manifest] | Unknown:
        use = self._uses[source]
        if isinstance(use.info, Unknown):
            return use.info
        rows = []
        # A ConfigMap or Secret may also describe clusters that others register or relabel.
        for name in sorted(use.info if source.kind else use.clusters):
            info = use.info[name]
            if isinstance(info, Unknown):
                return info
            if info:
                self._problems.extend(_unfit(name, info, source, use.at))
                texts = {key: _parameter(info[key]) for key in sorted(info)}
                rows.append({"name": name, FOUND: "true", **texts})
        if (size := bytes_of(rows)) > MAX_REQUEST_BYTES:
            self._problems.add(_too_large(size, rows, use.at))
        return rows


def _parameter(value: Value) -> Value:
    for mark in (first_sensitive(value), first_unknown(value)):
        if mark is not None:
            return mark
    return as_text(value)


def _unfit(
    name: str, info: Mapping[str, Value], source: InfoSource, at: Location
) -> Iterator[Problem]:
    others = f"list the other keys under {'nonsensitive' if source.kind == 'secret' else 'keys'}"
    for key, value in info.items():
        if _TAKEN.fullmatch(key):
            cause = f'the key "{key}" of {source} would replace a parameter of the cluster itself'
            yield Problem("cluster-info", at, cause, f"rename it, or {others}", clusters=(name,))
        elif (mark := first_sensitive(value)) is not None:
            cause = f'the info "{key}" comes from {mark.origin}, which is sensitive'
            fix = f"add | nonsensitive if it is no secret, or {others}"
            yield Problem("sensitive", at, cause, fix, clusters=(name,))


def _actions(templates: Value) -> list[str]:
    if isinstance(templates, dict):
        templates = [*templates, *templates.values()]
    if isinstance(templates, list):
        return [action for item in templates for action in _actions(item)]
    return _ACTIONS.findall(templates) if isinstance(templates, str) else []


def _gaps(
    source: InfoSource, info: dict[str, Info], selected: list[str], actions: list[str], at: Location
) -> Iterator[Problem]:
    """Selected clusters that have no information, or lack a key that the template needs."""
    known = {name: each for name, each in info.items() if not isinstance(each, Unknown)}
    if bare := [name for name in selected if name not in info or known.get(name) == {}]:
        cause = f"there is nothing for a selected cluster in {source}, so it gets no Application"
        fix = "add its information, or leave it out with select"
        yield replace(warning("no-info", at, cause, fix), clusters=tuple(bare))
    for key in sorted({key for each in known.values() for key in each}):
        lacking = tuple(name for name in selected if known.get(name) and key not in known[name])
        if lacking and _is_needed(key, actions):
            cause = f'the template reads "{key}", which is missing from {source}'
            fix = "add it, or allow for its absence in the template with default or if"
            yield Problem("no-info", at, cause, fix, clusters=lacking)


def _is_needed(key: str, actions: list[str]) -> bool:
    name = re.escape(key)
    reads = re.compile(rf'^\s*{name}\s*$|(?<![\w)])\.{name}(?!\w)|[.$] +"{name}"|"{name}" ".*" \.')
    uses = [action for action in actions if reads.search(action)]
    return bool(uses) and not any(map(_ALLOWS_FOR_ABSENCE.search, uses))


def _too_large(size: int, rows: list[Manifest], at: Location) -> Problem:
    # Each value as it stands in JSON, less the brackets of the list around it.
    sizes = [(bytes_of([row[key]]) - 2, row["name"], key) for row in rows for key in row]
    largest = sorted(sizes, reverse=True)[:3]
    cause = (
        f"the information takes {size:,} bytes, and one object can hold {MAX_REQUEST_BYTES:,}. "
        f"The largest are {listed(f'{key} of {name} ({n:,})' for n, name, key in largest)}"
    )
    fix = "copy fewer keys, or split the clusters between several ApplicationSets"
    return Problem("too-large", at, cause, fix)
