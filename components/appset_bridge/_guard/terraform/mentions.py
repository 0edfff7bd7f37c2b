"""Find the Applications whose values hold certain texts."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from appset_bridge._applications.application import App, sources_of
from appset_bridge._core.copies import plain_texts
from appset_bridge._core.marks import JsonText, Value, revealed
from appset_bridge._terraform.identifiers import Search

_SETTINGS_OF_SOURCES = ("helm", "kustomize", "directory", "plugin")
_NOTHING: frozenset[str] = frozenset()


def mentions(apps: Collection[App], wanted: Iterable[str]) -> dict[str, list[App]]:
    """The Applications that hold each text. The texts may be sensitive, so they are never shown."""
    search, values = Search(wanted), [_values(app) for app in apps]
    holding = {t: found for t in plain_texts(values) if (found := frozenset(search.found_in(t)))}
    seen: dict[int, frozenset[str]] = {}  # Applications share most of their values

    def found_in(node: Value) -> frozenset[str]:
        if type(node) is str:
            return holding.get(node, _NOTHING)
        if type(node) is JsonText:
            return found_in(node.value)
        if type(node) is not dict and type(node) is not list:
            return _NOTHING
        if id(node) not in seen:
            items = node.values() if type(node) is dict else node
            seen[id(node)] = _NOTHING.union(*map(found_in, items))
        return seen[id(node)]

    users: dict[str, list[App]] = {}
    for app, given in zip(apps, values, strict=True) if holding else ():
        for text in found_in(given):
            users.setdefault(text, []).append(app)
    return users


def _values(app: App) -> Value:
    entry = app.entry
    sources = (entry.source, *entry.further_sources) if entry else sources_of(app.manifest)
    values = [each[key] for each in sources for key in _SETTINGS_OF_SOURCES if key in each]
    if entry:  # a release's values include those that stay in Git
        values.append(app.release.values if app.release else entry.values)
    return revealed(values) if entry is None or entry.may_be_sensitive else values
