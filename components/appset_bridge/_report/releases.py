"""What Helm is given for each side of a changed Application. No sensitive value is among it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import zip_longest

from appset_bridge._core.marks import (
    JsonText,
    Manifest,
    Sensitive,
    Unknown,
    Value,
    as_text,
    first_sensitive,
    first_unknown,
    map_leaves,
    masked,
    revealed,
    to_json,
)
from appset_bridge._core.problems import BadInput
from appset_bridge._expr.values_file import read_values
from appset_bridge._fleet.explain import ABSENT
from appset_bridge._plan.applications import App, sources_of
from appset_bridge._report.diff import holds_secret

# By side. They pass for base64, and for the numbers of a port or a size.
STAND_INS = ("AppsetBridgeSensitiveStandIn0001", "AppsetBridgeSensitiveStandIn0002")
NUMBER_STAND_INS = (61_803, 61_804)


@dataclass(frozen=True, slots=True)
class Chart:
    repo: str
    version: str
    name: str | None  # in a Helm repository or a registry
    path: str  # else, in Git
    is_new: bool  # a branch of this repository is another tree on each side

    @property
    def in_git(self) -> bool:
        return self.name is None and not self.repo.startswith("oci://")


@dataclass(frozen=True, slots=True)
class Job:
    """One run of `helm template`."""

    chart: Chart
    release: str
    namespace: str
    values: str  # JSON
    files: tuple[Chart | str, ...] = ()  # in another source's repository, or in the chart
    flags: tuple[str, ...] = ()
    optional_files: bool = False


def jobs(before: App | None, after: App | None, secrets: set[str]) -> list[list[Job]]:
    """The old side's and the new side's. Raises ``ValueError`` with words for a person."""
    sides = [list(_sources(app)) if app else [] for app in (before, after)]
    found: list[list[Job]] = [[], []]
    for old, new in zip_longest(*sides):
        values = [ABSENT if side is None else side[1] for side in (old, new)]
        # A secret that gains its mark may have been anywhere in the plain values.
        gains = first_sensitive(values[1]) is not None and first_sensitive(values[0]) is None
        safe = _stood_in(values[0], values[1], secrets, gains)
        for is_new, (app, side) in enumerate(((before, old), (after, new))):
            if app and side:
                job = _job(app, side[0], bool(is_new), secrets, gains and not is_new)
                found[is_new].append(replace(job, values=to_json(safe[is_new])))
    return found


def _sources(app: App) -> Iterator[tuple[Manifest, Value]]:
    for source in sources_of(app.manifest):
        if "chart" not in source and "path" not in source:
            continue  # it only lends its files to another
        helm = source.get("helm") or {}
        values = helm.get("valuesObject", helm.get("values", ""))
        if app.release:  # with the files that Argo CD would read from Git
            source, values = source | {"helm": helm | {"valueFiles": []}}, app.release.values
        elif isinstance(values, JsonText):
            values = values.value
        elif isinstance(values, str):
            with suppress(BadInput):
                values = read_values(values, "").data
        if not isinstance(values, dict):
            raise ValueError("its values are not a map that can be read here")
        yield source, values


def _job(app: App, source: Manifest, is_new: bool, secrets: set[str], hide_all: bool) -> Job:
    manifest, helm = app.manifest, source.get("helm") or {}
    if first_unknown({key: value for key, value in source.items() if key != "helm"}) is not None:
        raise ValueError("its chart is not known yet")
    refs = {f"${each['ref']}": each for each in sources_of(manifest) if "ref" in each}
    flags = [] if helm.get("skipCrds") else ["--include-crds"]
    flags += ["--skip-schema-validation"] if helm.get("skipSchemaValidation") else []
    flags += [f"--kube-version={helm['kubeVersion']}"] if helm.get("kubeVersion") else []
    flags += [f"--api-versions={version}" for version in helm.get("apiVersions") or ()]
    if helm.get("fileParameters"):
        raise ValueError("it has fileParameters")
    for parameter in helm.get("parameters") or ():
        value = parameter.get("value", "")
        if hide_all or holds_secret(value, secrets):
            value = STAND_INS[is_new]
        if not (value.startswith("{") and value.endswith("}")):  # which is Helm's list
            value = value.replace("\\,", ",").replace(",", "\\,")
        flag = "--set-string" if parameter.get("forceString") else "--set"
        flags.append(f"{flag}={parameter.get('name', '')}={value}")
    return Job(
        chart=_chart(source, is_new),
        release=helm.get("releaseName") or app.name,
        namespace=masked((manifest["spec"].get("destination") or {}).get("namespace", "default")),
        values="{}",
        files=tuple(_file(name, refs, is_new) for name in helm.get("valueFiles") or ()),
        flags=tuple(flags),
        optional_files=bool(helm.get("ignoreMissingValueFiles")),
    )


def _chart(source: Manifest, is_new: bool) -> Chart:
    repo, name = source.get("repoURL", ""), source.get("chart")
    chart = Chart(repo, source.get("targetRevision", ""), name, source.get("path", ""), is_new)
    return chart if chart.in_git else replace(chart, is_new=False)


def _file(name: str, refs: Mapping[str, Manifest], is_new: bool) -> Chart | str:
    ref, _, path = name.partition("/")
    return replace(_chart(refs[ref], is_new), path=path) if ref in refs else name


def _stood_in(old: Value, new: Value, secrets: set[str], gains: bool) -> tuple[Value, Value]:
    """The two differ where the real values do, so a checksum of a rotated secret changes too."""
    kinds = {type(side) for side in (old, new) if side is not ABSENT}
    empty: Value = {} if dict in kinds else []
    one, other = (empty if side is ABSENT else side for side in (old, new))
    if kinds == {dict}:
        pairs = {
            key: _stood_in(one.get(key, ABSENT), other.get(key, ABSENT), secrets, gains)
            for key in one | other
        }
        return {key: pairs[key][0] for key in one}, {key: pairs[key][1] for key in other}
    if kinds == {list}:
        items = [_stood_in(*p, secrets, gains) for p in zip_longest(one, other, fillvalue=ABSENT)]
        return [p[0] for p in items[: len(one)]], [p[1] for p in items[: len(other)]]
    texts = ["" if side is ABSENT else as_text(revealed(side)) for side in (old, new)]
    unknown = first_unknown(new)
    unread = unknown is not None and not unknown.pending and old is not ABSENT
    if (
        first_sensitive([old, new]) is not None
        or any(holds_secret(text, secrets) for text in texts)
        or (gains and new is ABSENT and isinstance(old, str))
    ):
        if unread:
            return (_stand_in(old, 0),) * 2
        return _stand_in(old, 0), _stand_in(new, int(texts[0] != texts[1]))
    one, other = (side if side is ABSENT else masked(side) for side in (old, new))
    return one, one if unread else other


def _stand_in(value: Value, side: int) -> Value:
    def one(leaf: Value) -> Value:
        if isinstance(leaf, Sensitive):
            content = leaf.reveal()  # the shape of a collection is as secret as its leaves
            return type(content)() if isinstance(content, dict | list) else one(content)
        if leaf is None or isinstance(leaf, bool):
            return None if leaf is None else True
        return STAND_INS[side] if isinstance(leaf, str | Unknown) else NUMBER_STAND_INS[side]

    return value if value is ABSENT else map_leaves(value, one)
