"""Find Applications of hand-written sets whose `helm.values` Helm 4.2 would cut short."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from appset_bridge._applications.application import App, is_unknown, sources_of
from appset_bridge._core.helm_text import loses_last_line
from appset_bridge._core.marks import masked
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import Problem, listed
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._plan.prediction import Outcome, place_of


def cut_values(bundle: Bundle, outcomes: Mapping[str, Outcome]) -> Iterator[Problem]:
    """Such text comes from a template, which cannot be padded for one Application alone."""
    for name, outcome in outcomes.items():
        if name in bundle.addon_sets or ObjectKey.of("ApplicationSet", name) not in bundle.objects:
            continue
        if cut := sorted(app.name for app in outcome.apps.values() if _is_cut(app)):
            cause = (
                f"the last line of helm.values in {listed(cut)} has no newline and is a multiple "
                "of 4,096 bytes long, so Helm 4.2, which Argo CD 3.5 uses, would drop it"
            )
            fix = "end the text with a newline, as `values: |` does, or use valuesObject"
            yield Problem("values-cut", place_of(bundle, name), cause, fix)


def _is_cut(app: App) -> bool:
    options = (source.get("helm") or {} for source in sources_of(app.manifest))
    texts = (masked(helm.get("values")) for helm in options if not helm.get("valuesObject"))
    return any(isinstance(t, str) and loses_last_line(t) and not is_unknown(t) for t in texts)
