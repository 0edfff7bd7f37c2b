"""The keys in an Application's Helm values that its chart does not seem to know."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator

from appset_bridge._core.marks import Manifest, Value
from appset_bridge._core.problems import dotted, listed
from appset_bridge._fleet.explain import lookup
from appset_bridge._render.chart import Chart

Keys = tuple[str, ...]


def unknown_keys(values: Manifest, chart: Chart) -> list[Keys]:
    """The outermost keys that the defaults lack, and that nothing else in the chart names."""
    switches = set(_switches(chart))
    return [
        path
        for path in _missing(values, chart.defaults, ())
        if not any(switch[: len(path)] == path for switch in switches)
        and not _is_named(path, chart)
    ]


def _missing(values: Manifest, defaults: Manifest, path: Keys) -> Iterator[Keys]:
    for key, item in values.items():
        if key not in defaults:
            if key != "global":
                yield (*path, key)
        elif isinstance(item, dict) and isinstance(defaults[key], dict) and defaults[key]:
            # A map whose default is empty takes keys of the user's choice.
            yield from _missing(item, defaults[key], (*path, key))


def _switches(chart: Chart) -> Iterator[Keys]:
    """The values with which Helm itself turns subcharts on and off."""
    for dependency in chart.dependencies:
        for condition in str(dependency.get("condition", "")).split(","):
            yield tuple(condition.strip().split("."))
        if dependency.get("tags"):
            yield ("tags",)
    for key, subchart in chart.subcharts.items():
        yield from ((key, *path) for path in _switches(subchart))


def _is_named(path: Keys, chart: Chart) -> bool:
    """Whether a template may read the key when other values turn that part of the chart on."""
    if _is_dotted_path(path, chart):
        return f'"{path[-1]}"' in chart.templates
    siblings = list(lookup(chart.defaults, path[:-1]))
    while not _is_read(path, chart.templates):
        if len(path) == 1:
            return False
        if path[0] not in chart.subcharts:
            return _is_read_through_parent(path, siblings, chart.templates)
        path, chart = path[1:], chart.subcharts[path[0]]
    return True


def _is_dotted_path(path: Keys, chart: Chart) -> bool:
    """Whether a key such as `image.tag` is meant as the path that `--set` would take it for."""
    first, dot, _ = path[-1].partition(".")
    return bool(dot) and isinstance(lookup(chart.defaults, (*path[:-1], first)), dict)


def _is_read(path: Keys, templates: str) -> bool:
    """Whether a template reads the key by its full path.

    The forms are `.Values.a.b`, `(.Values.a).b` and `index .Values "a" "b"`.
    """
    steps = "".join(
        f' "{step}"' if "." in key else rf'(\)?\.{step}(?![\w-])| "{step}")'
        for key, step in zip(path, map(re.escape, path), strict=True)
    )
    return bool(re.search(f"Values{steps}", templates))


def _is_read_through_parent(path: Keys, siblings: list[str], templates: str) -> bool:
    parent, key = map(re.escape, path[-2:])
    any_sibling = rf"\.({'|'.join(map(re.escape, siblings))})(?![\w-])"
    whole = rf'(\.{parent}(?![\w.])|"{parent}")'

    def found(pattern: str) -> bool:
        return bool(re.search(pattern, templates))

    if found(rf"\.{parent}\)?\.{key}(?![\w-])") or (found(whole) and found(rf'[."]{key}(?![\w-])')):
        return True
    if found(rf"\.{parent}\)?{any_sibling}"):  # the chart reads this map key by key
        return False
    is_printed = found(rf"(toYaml|toJson|range)\b[^{{}}]*{whole}|{whole}[^{{}}]*\|\s*to(Yaml|Json)")
    return is_printed or not found(any_sibling)


def advice(path: Keys, chart: Chart) -> str:
    """Suggest a similar key at the same level, or else the same key at another path."""
    if _is_dotted_path(path, chart):
        *outer, last = path[-1].split(".")
        nested = "".join(f"{key}: {{" for key in outer) + f"{last}: …" + "}" * len(outer)
        return f"a dot in a key does not nest it; write {nested}"
    siblings = sorted(lookup(chart.defaults, path[:-1]))
    by_lower = {key.lower(): key for key in siblings}
    elsewhere = [dotted(each) for each in sorted(_places(chart.defaults, path[-1], ()), key=len)]
    for cutoff in (0.8, 0.6):
        if near := difflib.get_close_matches(path[-1].lower(), by_lower, 1, cutoff):
            return f'did you mean "{by_lower[near[0]]}"?'
        if elsewhere:
            return f"did you mean {' or '.join(elsewhere[:3])}?"
    return f"remove it, or use one of the chart's keys here: {listed(siblings) or 'it has none'}"


def _places(defaults: Value, key: str, path: Keys) -> Iterator[Keys]:
    for name, item in defaults.items() if isinstance(defaults, dict) else ():
        if name == key:
            yield (*path, name)
        yield from _places(item, key, (*path, name))
