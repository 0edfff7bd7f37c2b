"""Find Helm parameters of which Argo CD would drop a part, since it takes `$…` for a variable."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping

from appset_bridge._applications.application import App, sources_of
from appset_bridge._core.build_environment import loses_text
from appset_bridge._core.marks import masked
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import Problem, listed, warning
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._plan.prediction import Outcome, place_of

_FIX = 'write $$ for each $, as | replace("$", "$$") does, or move it to the values'


def dropped_dollars(bundle: Bundle, outcomes: Mapping[str, Outcome]) -> Iterator[Problem]:
    """The warning quotes no value, which is often a password's hash."""
    for set_name, outcome in outcomes.items():
        if ObjectKey.of("ApplicationSet", set_name) not in bundle.objects:
            continue
        known: dict[Hashable, list[str]] = {}
        users: dict[str, list[str]] = {}
        for app in outcome.apps.values():
            entry = app.entry  # entries share the sources that no cluster changes
            key = (id(entry.source), *map(id, entry.further_sources)) if entry else app.name
            if key not in known:
                known[key] = list(_cut_parameters(app))
            for name in known[key]:
                users.setdefault(name, []).append(app.name)
        for name, apps in users.items():
            cause = (
                f'Argo CD takes a $ in the Helm parameter "{name}" of {listed(sorted(apps))} '
                "for a variable that is not set, and drops that part of the value"
            )
            yield warning("dollar", place_of(bundle, set_name), cause, _FIX)


def _cut_parameters(app: App) -> Iterator[str]:
    entry = app.entry
    for source in (entry.source, *entry.further_sources) if entry else sources_of(app.manifest):
        helm = source.get("helm")
        parameters = masked(helm.get("parameters")) if isinstance(helm, dict) else None
        for each in parameters if isinstance(parameters, list) else ():
            if isinstance(each, dict) and loses_text(str(each.get("value"))):
                yield str(each.get("name"))
