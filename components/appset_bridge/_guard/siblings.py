"""Let each component of a program take into account what its earlier components will write."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from appset_bridge._core.marks import Manifest
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._guard.verdict import Verdict
from appset_bridge._plan.comparison import Comparison
from appset_bridge._plan.deployed import ApplicationMetadata, Deployed, Stored
from appset_bridge._plan.transition import content

_LOSSES = ("removal", "unpredicted", "cut-off", "stranded")


@dataclass
class Pending:
    """The writes that earlier components plan for one namespace of one hub. None is a deletion."""

    objects: dict[ObjectKey, Manifest | None] = field(default_factory=dict)
    applications: dict[str, ApplicationMetadata | None] = field(default_factory=dict)
    shared: list[Manifest] = field(default_factory=list)

    def note(self, comparison: Comparison) -> None:
        self.objects |= {key: each.after for key, each in comparison.transition.changes.items()}
        self.shared += (manifest for _, manifest in comparison.bundle.shared)
        for change in comparison.changes:
            app = change.after
            self.applications[change.name] = (
                ApplicationMetadata(app.set_name, app.cascades) if app else None
            )

    def written_to(self, deployed: Deployed) -> Deployed:
        if not self.objects:
            return deployed
        objects = dict(deployed.objects)
        for key, manifest in self.objects.items():
            if manifest is None:
                objects.pop(key, None)
            else:
                objects[key] = _rewritten(objects.get(key), manifest)
        context = [*deployed.context, *self.shared]
        written = replace(
            deployed, objects=objects, context=context, pending=dict(self.applications)
        )
        return written.with_listing(written.applications_metadata) if written.is_listed else written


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


def joined(after_others: Verdict, before_others: Verdict) -> Verdict:
    """Merge the verdicts for both orders of writing.

    An `allowDelete` entry is unused only if neither order needs it.
    """
    warnings = [
        each
        for each in after_others.warnings
        if each.code != "unused-allow-delete" or each in before_others.warnings
    ]
    return Verdict([each for each in before_others.stops if each.code in _LOSSES], warnings)
