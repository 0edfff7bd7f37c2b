"""Run every rule on objects, once for all Applications and clusters that agree."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from appset_bridge._applications.application import App
from appset_bridge._guard.objects.contested_secrets import contested_secrets
from appset_bridge._guard.objects.custom_resources import unfitting_resources
from appset_bridge._guard.objects.empty_rendering import empty_rendering
from appset_bridge._guard.objects.external_secret_fields import refused_external_secrets
from appset_bridge._guard.objects.lingering_keys import lingering_keys
from appset_bridge._guard.objects.lost_data import lost_data
from appset_bridge._guard.objects.model import ClusterContents, Contents, Finding, Member
from appset_bridge._guard.objects.random_secrets import random_secrets
from appset_bridge._guard.objects.refused_updates import refused_updates
from appset_bridge._guard.objects.removed_apis import removed_apis
from appset_bridge._guard.objects.sync_deadlocks import sync_deadlocks
from appset_bridge._guard.objects.sync_options import ignored_sync_options
from appset_bridge._guard.objects.too_large import too_large
from appset_bridge._guard.objects.two_owners import two_owners
from appset_bridge._guard.objects.unmatched_kustomize import unmatched_kustomize

_APPLICATION_RULES = (
    lost_data,
    refused_updates,
    too_large,
    removed_apis,
    refused_external_secrets,
    sync_deadlocks,
    empty_rendering,
    random_secrets,
    lingering_keys,
    ignored_sync_options,
    unmatched_kustomize,
)
_CLUSTER_RULES = (two_owners, contested_secrets, unfitting_resources)


@dataclass(frozen=True, slots=True)
class Placed:
    """An Application that is on its cluster after the change, and what it puts there."""

    app: App
    before: Contents | None  # None: it is new, or its old objects are not known
    after: Contents

    @property
    def changes(self) -> bool:
        return self.before is not self.after

    @property
    def owner(self) -> str:
        if not (release := self.app.release):
            return f"ApplicationSet {self.app.set_name}"
        return f"add-on {release.addon}" + (f" ({release.key[1]})" if release.instance else "")


class Review:
    """An error that was there before the change is a warning, so that it stops no other work."""

    def __init__(self) -> None:
        self.of_application = cache(application_findings)
        self._of_cluster = cache(_cluster_findings)

    def of_applications(self, placed: Iterable[Placed]) -> Iterator[tuple[App, Finding]]:
        for each in placed:
            if each.changes:
                yield from ((each.app, f) for f in self.of_application(each.before, each.after))

    def of_cluster(
        self,
        placed: Sequence[Placed],
        old_secrets: Collection[tuple[str, str]],
        new_secrets: Collection[tuple[str, str]],
    ) -> Iterator[tuple[App, Finding]]:
        """What the Applications of one cluster do to each other."""
        # A rule blames the later of two, so those that change come last.
        placed = sorted(placed, key=lambda each: (each.changes, each.app.name))
        members = tuple(Member(each.owner, each.after) for each in placed)
        if not (found := self._of_cluster(ClusterContents(members, frozenset(new_secrets)))):
            return
        old = tuple(Member(each.owner, each.before) for each in placed if each.before)
        earlier = self._of_cluster(ClusterContents(old, frozenset(old_secrets)))
        known = {(member.owner, finding) for member, finding in earlier}
        by_member = dict(zip(members, placed, strict=True))
        for member, finding in found:
            if (member.owner, finding) not in known:
                yield by_member[member].app, finding
            elif by_member[member].changes:
                yield by_member[member].app, replace(finding, severity="warning")


def application_findings(before: Contents | None, after: Contents) -> list[Finding]:
    found = []
    for rule in _APPLICATION_RULES:
        own = list(rule(before, after))
        if before and any(each.severity == "error" for each in own):
            known = {_identity(e) for e in rule(None, before) if e.severity == "error"}
            own = [replace(e, severity="warning") if _identity(e) in known else e for e in own]
        found += own
    return found


def _identity(finding: Finding) -> tuple[object, ...]:
    return finding.key, finding.fix  # the cause may give a size


def _cluster_findings(cluster: ClusterContents) -> list[tuple[Member, Finding]]:
    return [each for rule in _CLUSTER_RULES for each in rule(cluster)]
