"""The Applications whose objects a change may alter."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from appset_bridge._applications.application import App
from appset_bridge._plan.comparison import Comparison, Workloads
from appset_bridge._project.project import Project
from appset_bridge._render.checkouts import inside, tree_of
from appset_bridge._render.clusters import Clusters
from appset_bridge._render.failures import NotRendered
from appset_bridge._render.jobs import SourceAddress, places_in_git
from appset_bridge._report.model import Category, Plan


@dataclass(frozen=True)
class Affected:
    name: str
    cluster: str | None
    before: App | None
    after: App | None
    is_removal: bool = False  # the guard has judged it already


def changed(plan: Plan, comparison: Comparison) -> Iterator[Affected]:
    sides = {each.name: each for each in comparison.changes}
    for change in plan.changes:
        if change.category is Category.APPLICATION:
            pair = sides[change.name]
            if pair.after or change.workloads is not Workloads.STAY:
                is_removal = pair.removal is not None and not pair.removal.objects
                yield Affected(change.name, change.cluster, pair.before, pair.after, is_removal)


def on_clusters(clusters: Clusters, names: Iterable[str | None]) -> Iterator[Affected]:
    """The Applications on these clusters, each with the same version before and after."""
    for name in names:
        yield from (Affected(a.name, name, a, a) for a in clusters.applications.get(name, ()))


def with_edited_files(clusters: Clusters, base: Project, project: Project) -> Iterator[Affected]:
    """The Applications that read a file in this repository that the change edits."""

    @cache
    def is_edited(place: SourceAddress) -> bool:
        old, new = (side.git(place.repo, place.version) for side in (base, project))
        try:
            path = inside(place.path)
        except NotRendered:
            return False
        return bool(old and new and tree_of(old, path) != tree_of(new, path))

    for each in on_clusters(clusters, clusters.applications):
        if each.after and any(map(is_edited, places_in_git(each.after))):
            yield each
