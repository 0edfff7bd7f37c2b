"""Find the Applications whose values hold certain texts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache

from appset_bridge._applications.application import App, sources_of
from appset_bridge._core.copies import plain_texts
from appset_bridge._core.marks import Value, revealed
from appset_bridge._terraform.identifiers import Search

_SETTINGS_OF_SOURCES = ("helm", "kustomize", "directory", "plugin")
_BRANCHES = 32


def mentions(apps: Sequence[App], wanted: Iterable[str]) -> dict[str, list[App]]:
    """The Applications that hold each text. The texts may be sensitive, so they are never shown."""
    search, values = Search(wanted), list(map(_values, apps))
    found_in = cache(lambda text: tuple(search.found_in(text)))
    users: dict[str, list[App]] = {}

    def look(start: int, end: int) -> None:
        """Search many Applications at once, since they share most values and few hold a text."""
        found = set[str]().union(*map(found_in, plain_texts(values[start:end])))
        if end - start == 1:
            for text in found:
                users.setdefault(text, []).append(apps[start])
        elif found:
            step = max(1, (end - start) // _BRANCHES)
            for first in range(start, end, step):
                look(first, min(first + step, end))

    size = _BRANCHES**2
    for start in range(0, len(apps), size):
        look(start, min(start + size, len(apps)))
    return users


def _values(app: App) -> Value:
    entry = app.entry
    sources = (entry.source, *entry.further_sources) if entry else sources_of(app.manifest)
    values = [each[key] for each in sources for key in _SETTINGS_OF_SOURCES if key in each]
    if entry:  # a release's values include those that stay in Git
        values.append(app.release.values if app.release else entry.values)
    return revealed(values) if entry is None or entry.may_be_sensitive else values
