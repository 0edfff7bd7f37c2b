"""Removals that only some versions of Argo CD would make, for a hub whose version is not known."""

from __future__ import annotations

from collections.abc import Mapping

from appset_bridge._applications.application import Identity
from appset_bridge._core.marks import masked
from appset_bridge._engine.versions import Behaviour
from appset_bridge._plan.prediction import Outcome
from appset_bridge._plan.transition import Transition


def removed_on_other_versions(
    transition: Transition, earlier: Outcome, outcome: Outcome
) -> dict[Behaviour, set[str]]:
    """The affected servers, for each Argo CD version that removes more than the predicted one."""
    found = {}
    others = {**earlier.on_other_versions, **outcome.on_other_versions}
    predicted = _removed(transition, earlier, outcome) if others else {}
    for behaviour in others:
        before = earlier.on_other_versions.get(behaviour, earlier)
        after = outcome.on_other_versions.get(behaviour, outcome)
        removed = _removed(transition, before, after)
        if more := removed.keys() - predicted.keys():
            found[behaviour] = {removed[name] for name in more}
    return found


def _removed(transition: Transition, before: Outcome, after: Outcome) -> Mapping[str, str]:
    """The server of each Application that is removed or whose ``Identity`` changes."""
    removed = {}
    for name, app in () if after.stopped or after.doubt is not None else before.apps.items():
        old = Identity.of(app.manifest, transition.old.servers)
        if name in after.apps:
            goes = bool(old.changes(Identity.of(after.apps[name].manifest, transition.new.servers)))
        else:
            goes = name not in after.skipped
        if goes:
            removed[name] = str(masked(old.server))
    return removed
