"""Which Applications a deploy must render, and what it concludes where it cannot."""

from __future__ import annotations

from collections.abc import Iterator

from appset_bridge._applications.application import App
from appset_bridge._applications.data_kinds import holds_data
from appset_bridge._core.marks import masked
from appset_bridge._core.problems import listed
from appset_bridge._fleet.kinds.pruning import prunes
from appset_bridge._guard.allow_delete import changes_own_sources, fleet_line
from appset_bridge._guard.objects.lost_data import pruned
from appset_bridge._guard.objects.model import Contents, Finding, Key, described
from appset_bridge._plan.comparison import ApplicationChange
from appset_bridge._plan.dropped_objects import inline_objects


def may_prune(change: ApplicationChange) -> bool:
    return bool(change.after and prunes(change.after.settings)) and changes_own_sources(change)


def data_objects(live: App) -> list[Key]:
    """The objects that hold data among those that a live Application has from its own sources."""
    resources = [r for r in live.resources or () if holds_data(*r[:2]) and not r.is_left_over]
    if not resources:
        return []
    manifest, found = live.manifest, []
    own = masked((manifest["spec"].get("destination") or {}).get("namespace")) or "default"
    inline = inline_objects(manifest)
    for each in resources:
        name = each.name if each.namespace in ("", own) else f"{each.namespace}/{each.name}"
        if f"{each.kind}.{each.group}".rstrip(".") + f"/{name}" not in inline:
            found.append((each.group, each.kind, name))
    return found


def unaccounted(data: list[Key], before: Contents | None, after: Contents | None) -> list[Key]:
    """The live objects whose fate the renderings do not show. A side that failed is None."""
    sides = [each.objects for each in (before, after) if each] if after else []
    return [key for key in data if not any(key in side for side in sides)]


def unseen_losses(
    keys: list[Key], addon: str, failure: str | None, *, is_new_side_rendered: bool
) -> Iterator[Finding]:
    if failure and is_new_side_rendered:  # only the old side failed, so these are seen to go
        yield from map(pruned, keys)
        return
    why = f"it cannot be rendered: {failure}" if failure else "rendering it here does not give that"
    fix = (
        "give this run Helm, Kustomize and a login for the repository. Or,\n"
        f"if they stay, put this line in the fleet:\n{fleet_line('allowUnrendered', [addon])}"
    )
    yield Finding("unrendered", f"may prune {listed(map(described, keys))}, and {why}", fix)
