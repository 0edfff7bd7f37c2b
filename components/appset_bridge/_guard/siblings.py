"""Let each component of a program take into account what its earlier components will write."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from appset_bridge._core.marks import Manifest
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._guard.verdict import Verdict, guard
from appset_bridge._plan.comparison import Comparison, compare
from appset_bridge._plan.deployed import ApplicationMetadata, Deployed, Stored
from appset_bridge._plan.transition import content

if TYPE_CHECKING:
    from appset_bridge._plan.prediction import Git

_LOSSES = ("removal", "unpredicted")


@dataclass
class Pending:
    """The writes that earlier components plan for one namespace of one hub. None is a deletion."""

    objects: dict[str, Manifest | None] = field(default_factory=dict)
    applications: dict[str, ApplicationMetadata | None] = field(default_factory=dict)
    shared: list[Manifest] = field(default_factory=list)

    def judge(
        self, deployed: Deployed, bundle: Bundle, git: Git | None
    ) -> tuple[Comparison, Verdict]:
        """Judge a bundle against the hub as earlier components leave it, and record its writes."""
        comparison = compare(self._written_to(deployed), bundle, git)
        verdict = guard(comparison)
        if self.objects and comparison.transition.changes and not verdict.stops:
            # This component's writes may as well land before the others'.
            verdict = _joined(verdict, guard(compare(deployed, bundle, git)))
        if not verdict.stops:
            self._note(comparison)
        return comparison, verdict

    def _note(self, comparison: Comparison) -> None:
        self.objects |= {key: each.after for key, each in comparison.transition.changes.items()}
        self.shared += (manifest for _, manifest in comparison.bundle.shared)
        for change in comparison.changes:
            app = change.after
            self.applications[change.name] = (
                ApplicationMetadata(app.set_name, app.cascades) if app else None
            )

    def _written_to(self, deployed: Deployed) -> Deployed:
        if not self.objects:
            return deployed
        objects = dict(deployed.objects)
        for key, manifest in self.objects.items():
            if manifest is None:
                objects.pop(key, None)
            else:
                objects[key] = _rewritten(objects.get(key), manifest)
        deployed = replace(deployed, objects=objects, context=[*deployed.context, *self.shared])
        applications, list_all = dict(self.applications), deployed.list_all

        def updated(
            applications_metadata: Mapping[str, ApplicationMetadata],
        ) -> dict[str, ApplicationMetadata]:
            return {
                name: metadata
                for name, metadata in {**applications_metadata, **applications}.items()
                if metadata
            }

        if list_all:
            return replace(deployed, list_all=lambda: updated(list_all()))
        return replace(deployed, applications_metadata=updated(deployed.applications_metadata))


def _rewritten(old: Stored | None, manifest: Manifest) -> Stored:
    """An object after another component writes it, with this component's metadata still its own."""
    then, now = content(old.manifest) if old else {}, content(manifest)

    def of_others(kept: Mapping[str, Mapping[str, str]]) -> dict[str, dict[str, str]]:
        own = {kind: then[kind].keys() - kept[kind].keys() for kind in kept}
        return {
            kind: {key: text for key, text in now[kind].items() if key not in own.get(kind, ())}
            for kind in ("labels", "annotations")
        }

    old = old or Stored(manifest, None, False)
    kept, kept_on_write = of_others(old.kept), of_others(old.kept_on_write)
    return replace(old, manifest=manifest, kept=kept, kept_on_write=kept_on_write)


def _joined(after_others: Verdict, before_others: Verdict) -> Verdict:
    """Merge the verdicts for both orders of writing.

    An `allowDelete` entry is unused only if neither order needs it.
    """
    warnings = [
        each
        for each in after_others.warnings
        if each.code != "unused-allow-delete" or each in before_others.warnings
    ]
    return Verdict([each for each in before_others.stops if each.code in _LOSSES], warnings)
