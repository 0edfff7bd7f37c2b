"""Run the rules on all that the fleet puts on each affected cluster, rendered as they need."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache

from appset_bridge._applications.application import App
from appset_bridge._guard.objects.inline import findings_of_change, secrets_by_cluster
from appset_bridge._guard.objects.model import CRD, Finding, updates
from appset_bridge._guard.objects.namespace_tenants import dropped_namespaces, namespace_tenants
from appset_bridge._guard.objects.neighbours import needed_of_neighbours, writers_of_secret
from appset_bridge._guard.objects.review import Placed, Review
from appset_bridge._plan.comparison import Comparison
from appset_bridge._render.affected import Affected
from appset_bridge._render.examination import Examination
from appset_bridge._render.failures import NotRendered
from appset_bridge._render.findings import Findings
from appset_bridge._render.neighbours import Neighbours


class ObjectChecks:
    def __init__(self, comparison: Comparison, examined: Examination, findings: Findings) -> None:
        self._comparison = comparison
        self._examined = examined
        self._findings = findings
        self._review = Review()
        bundle, record = comparison.bundle, comparison.deployed.record
        self._old_secrets = secrets_by_cluster(record.secrets if record else ())
        self._secrets = secrets_by_cluster([*bundle.destination_secrets, *bundle.held_secrets])

    def run(self, *, with_neighbours: bool) -> dict[str | None, list[Placed]]:
        """Record what the guard has not found already. The result is each affected cluster."""
        clusters = self._clusters()
        if with_neighbours:
            self._render_neighbours(clusters)
        known = {(app.name, finding) for app, finding in findings_of_change(self._comparison)}
        self._findings.verdicts.add(self._found(clusters), reported=known)
        return clusters

    def _clusters(self) -> dict[str | None, list[Placed]]:
        examined = self._examined
        names = {each.cluster for each in examined.affected.values()}
        names |= {name for name, new in self._secrets.items() if new != self._old_secrets.get(name)}
        return {
            name: [examined.placed_of(app, name) for app in examined.new.applications.get(name, ())]
            for name in sorted(names, key=str)
        }

    def _found(self, clusters: Mapping[str | None, list[Placed]]) -> Iterator[tuple[App, Finding]]:
        for name, placed in clusters.items():
            yield from self._review.of_applications(placed)
            if name is not None:  # without a name they need not share a cluster
                secrets = (side.get(name, ()) for side in (self._old_secrets, self._secrets))
                yield from self._review.of_cluster([p for p in placed if p.after.objects], *secrets)
        for owner, before, after in self._examined.deployed:
            for namespace in dropped_namespaces(before, after) if owner.cluster else ():
                others = (p.app for p in clusters[owner.cluster] if p.app.name != owner.name)
                yield from namespace_tenants(namespace, others)

    def _render_neighbours(self, clusters: dict[str | None, list[Placed]]) -> None:
        """Put in the whole objects of the unchanged Applications that a rule can need."""
        examined, needed = self._examined, cache(needed_of_neighbours)
        neighbours, wanted = Neighbours(examined.renderer), []
        for name, placed in clusters.items():
            changing = [each for each in placed if each.changes]
            needs = frozenset().union(*(needed(each.before, each.after) for each in changing))
            for secret in self._secrets.get(name, set()) - self._old_secrets.get(name, set()):
                needs = needs.union(writers_of_secret(*secret))
            for each in placed if needs and name is not None else ():
                if examined.has_tried(each.app):
                    continue
                try:
                    if neighbours.may_have(each.app, needs):
                        wanted.append(Affected(each.app.name, name, each.app, each.app))
                except NotRendered:
                    self._note_unseen(each.app, placed)
        for failed in examined.render_unchanged(wanted):
            assert failed.after
            self._note_unseen(failed.after, clusters[failed.cluster])
        for name in {each.cluster for each in wanted}:
            clusters[name] = [examined.placed_of(each.app, name) for each in clusters[name]]

    def _note_unseen(self, app: App, placed: list[Placed]) -> None:
        changed = (
            key for each in placed if each.changes for key, *_ in updates(each.before, each.after)
        )
        if any(key[:2] == CRD for key in changed):
            self._findings.incomplete(app, "not rendered, so not held against the CRDs that change")
