"""Read a stack's Applications from the hub, once or until they have settled."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping, Sequence

from appset_bridge._applications.quotable_secrets import QuotableSecrets
from appset_bridge._core import names
from appset_bridge._core.marks import Manifest
from appset_bridge._core.problems import Location
from appset_bridge._core.redaction import redacted
from appset_bridge._deploy.application_watch import ApplicationWatch
from appset_bridge._deploy.normalize import bare
from appset_bridge._deploy.objects import set_error
from appset_bridge._deploy.reader import reading, set_of
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.entries.addon_set import first_set_of
from appset_bridge._kube.connection import KubeError
from appset_bridge._plan.holds import apply_holds
from appset_bridge._plan.prediction import Outcome
from appset_bridge._project.progress import counting
from appset_bridge._project.project import Project
from appset_bridge._project.stack_sets import registered_clusters, stack_sets
from appset_bridge._report.rollout.order import hold_text
from appset_bridge._selectors.selector import Selector
from appset_bridge._status.applications import HubSet, Row, Survey
from appset_bridge._status.inventory import Predicted, cluster_names, inventory

_STALE_SECONDS = 10  # for Argo CD to look again at a spec that it refused
_POLL_SECONDS = 0.25

Report = Callable[[Sequence[Row], str | None], None]  # the rows so far, or why there are none


class StatusReader:
    def __init__(
        self,
        project: Project,
        bundle: Bundle | None,
        outcomes: Mapping[str, Outcome],
        selector: Selector | None = None,
    ) -> None:
        self._project, self._bundle = project, bundle
        self._at = Location(f"stack {project.config.stack}")
        self._namespace = project.view(project.namespace()).namespace
        predicted = _own_applications(bundle, outcomes) if bundle else {}
        # Of an add-on's sets, one that reports an error speaks for all.
        sets = dict(sorted(self._sets(), key=lambda pair: bool(pair[1].error)))
        is_hand_written = any(each.addon == name for name, each in sets.items())
        clusters = registered_clusters(project) if is_hand_written or not bundle else {}
        clusters |= cluster_names(bundle) if bundle else {}
        self._survey = Survey(bundle, predicted, sets, self._holds(), clusters, selector)

    def read(self) -> list[Row]:
        with reading(self._at):
            found = self._namespace.list(names.ARGO_API_VERSION, "applications")
            for live in counting(found, "Applications"):
                self._survey.observe(live["metadata"]["name"], live, set_of(live))
        return self._survey.rows()

    def wait(self, seconds: float, report: Report) -> list[Row]:
        """Watch until no Application is pending or the time is up, and return the rows."""
        deadline, settled_at = time.monotonic() + seconds, None
        namespace = self._namespace
        with reading(self._at), ApplicationWatch(namespace.client, namespace.name) as watch:
            while True:
                for name, live in watch.poll(_POLL_SECONDS).items():
                    self._survey.observe(name, live, set_of(live) if live else None)
                now = time.monotonic()
                if not watch.is_current:  # old rows must not pass for the present
                    if watch.trouble and now > deadline:
                        raise KubeError(watch.trouble)
                    report((), watch.trouble)
                    continue
                rows = self._survey.rows()
                settled_at = None if any(row.pending for row in rows) else settled_at or now
                grace = _STALE_SECONDS if any(row.may_be_stale for row in rows) else 0
                if now > deadline or (settled_at and now >= settled_at + grace):
                    return rows
                report(rows, None)

    def _sets(self) -> Iterator[tuple[str, HubSet]]:
        for live in stack_sets(self._project):
            metadata = live["metadata"]
            addon = (metadata.get("labels") or {}).get(names.ADDON_LABEL, metadata["name"])
            ignored = live["spec"].get("ignoreApplicationDifferences") or ()
            name = (
                metadata["name"] if addon == metadata["name"] else first_set_of(metadata["name"])[0]
            )
            yield name, HubSet(addon, ignored, self._error_of(live))

    def _error_of(self, live_set: Manifest) -> str:
        if not (error := set_error(live_set)):
            return ""
        secrets = [bare(live_set), QuotableSecrets(self._bundle).logins]
        return " ".join(redacted(error, secrets).split())

    def _projects(self, bundle: Bundle) -> list[Manifest]:
        own = (item.manifest for item in bundle.others if item.key.kind == "AppProject")
        with reading(self._at):
            return [*self._namespace.projects, *own]

    def _holds(self) -> dict[str, str]:
        bundle = self._bundle
        if bundle is None:
            return {}
        head = self._project.view(bundle.namespace).ledger_head
        if not (
            bundle.rollout_policy.may_hold
            or bundle.rollout_policy.waits
            or bundle.rollout_policy.promotions
            or any(each.get("spec", {}).get("syncWindows") for each in self._projects(bundle))
            or head.stops
            or head.rollbacks
        ):
            return {}
        holding = apply_holds(bundle, self._project.deployed(bundle))
        return {name: hold_text(hold.why) for name, hold in holding.holds.items()}


def _own_applications(bundle: Bundle, outcomes: Mapping[str, Outcome]) -> dict[str, Predicted]:
    """The predicted Applications, without those of sets that the fleet does not own."""
    external = {item.name for item in bundle.external_sets or ()}
    own = {name: outcome for name, outcome in outcomes.items() if name not in external}
    return {each.app.name: each for each in inventory(bundle, own)}
