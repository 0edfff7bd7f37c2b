"""The state of each of a stack's Applications: what is wanted, what runs, and why they differ."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from appset_bridge._applications.application import sources_of
from appset_bridge._applications.quotable_secrets import QuotableSecrets
from appset_bridge._applications.readiness import Readiness, State, readiness
from appset_bridge._core import names
from appset_bridge._core.marks import Manifest, Value, masked
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._engine.sources import main_source
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.objects.manifests import Role
from appset_bridge._selectors.selector import Selector
from appset_bridge._status.inventory import Predicted, cluster_names, cluster_of

BROKEN = (State.FAILED, State.UNREACHABLE)


@dataclass(frozen=True, slots=True)
class Row:
    """The status of one Application, as `appset-bridge status` shows it."""

    application: str
    addon: str
    cluster: str
    wanted: str | None  # None: the fleet no longer has it
    running: str | None
    state: State
    reason: str
    # Waiting may change the state: it is on its way, or Argo CD may have judged an earlier spec.
    pending: bool = False
    may_be_stale: bool = False

    @property
    def is_fine(self) -> bool:
        return self.state in (State.READY, State.HELD)

    def as_data(self) -> Manifest:
        keys = ("application", "addon", "cluster", "wanted", "running", "state", "reason")
        return {key: getattr(self, key) for key in keys}


class HubSet(NamedTuple):
    """The parts of an ApplicationSet on the hub that affect its Applications' status."""

    addon: str  # of a hand-written set, its name
    ignored: Sequence[Manifest] = ()  # its ignoreApplicationDifferences
    error: str = ""  # the controller's complaint, masked


@dataclass
class Survey:
    """Takes live Applications one at a time, and keeps only a row for each."""

    bundle: Bundle | None  # None: there is no fleet file, so what the hub has is what is wanted
    predicted: Mapping[str, Predicted]
    sets: Mapping[str, HubSet]  # the stack's own
    holds: Mapping[str, str]  # the reason, by Application
    clusters: Mapping[str, str]  # names, by server
    selector: Selector | None = None
    _seen: dict[str, Row | None] = field(default_factory=dict)  # None: not selected

    def __post_init__(self) -> None:
        self._secrets = QuotableSecrets(self.bundle)

    def observe(self, name: str, live: Manifest | None, set_name: str | None = None) -> None:
        """Update an Application's row. ``live`` is None if the hub does not have it."""
        if name in self.predicted:
            self._seen[name] = self._predicted_row(self.predicted[name], live)
        elif live and set_name and set_name in self.sets:
            self._seen[name] = self._further_row(live, set_name)
        else:
            self._seen.pop(name, None)

    def rows(self) -> list[Row]:
        """The rows of the selected Applications.

        One that was never observed counts as missing, so call this only after a complete listing.
        """
        for name in self.predicted.keys() - self._seen.keys():
            self.observe(name, None)
        return [row for row in self._seen.values() if row]

    def _predicted_row(self, predicted: Predicted, live: Manifest | None) -> Row | None:
        app, addon, cluster = predicted
        wanted, hub_set = app.manifest, self.sets.get(app.set_name or "")
        if not self._selects(wanted, addon, cluster):
            return None
        secrets = self._secrets.on(cluster)
        found = readiness(live, wanted, ignored=hub_set.ignored if hub_set else (), secrets=secrets)
        row = _row(app.name, addon, cluster, _version(wanted), found)
        if live and not found.differs:
            return row
        if hub_set is None:
            row = replace(row, reason=f"ApplicationSet {app.set_name} is not on the hub")
        elif hub_set.error:
            row = replace(row, reason=f"ApplicationSet {app.set_name}: {hub_set.error}")
        return self._not_arrived(row, live, [wanted, secrets])

    def _further_row(self, live: Manifest, set_name: str) -> Row | None:
        """The row of a live Application that was not predicted."""
        name, addon = live["metadata"]["name"], self.sets[set_name].addon
        cluster = cluster_of(live, self.clusters)
        if not self._selects(live, addon, cluster):
            return None
        secrets = self._secrets.on(cluster)
        found = readiness(live, None, secrets=secrets)
        if not self._is_removed(set_name, cluster):
            return _row(name, addon, cluster, _version(live), found)
        leaving = Readiness(State.PROGRESSING, "the fleet no longer has it", found.running)
        return self._not_arrived(_row(name, addon, cluster, None, leaving), live, secrets)

    def _is_removed(self, set_name: str, cluster: str) -> bool:
        """Whether an Application that was not predicted is due to be removed.

        That is never assumed for a hand-written set, which may select other clusters or read what
        is not predicted.
        """
        if self.bundle is None or self.bundle.may_keep(set_name, cluster):
            return False
        return not any(
            item.key == ObjectKey.of("ApplicationSet", set_name) for item in self.bundle.others
        )

    def _not_arrived(self, row: Row, live: Manifest | None, secrets: Value) -> Row:
        """The row for a change that has not reached the hub.

        If the Application that is there has failed, the row shows that failure.
        """
        if (hold := self.holds.get(row.application)) is not None:
            row = replace(row, state=State.HELD, reason=hold, pending=False)
        present = readiness(live, None, secrets=secrets)
        if present.state in BROKEN:
            return replace(row, state=present.state, reason=f"{present.reason} ({row.reason})")
        return row

    def _selects(self, application: Manifest, addon: str, cluster: str) -> bool:
        if self.selector is None:
            return True
        known = self.bundle.clusters.get(cluster) if self.bundle else None
        labels = {
            names.CLUSTER_NAME_LABEL: names.name_in_labels(cluster),
            **(known.labels if known else {}),
            names.ADDON_LABEL: addon,
            **(application["metadata"].get("labels") or {}),
        }
        return self.selector.matches(labels) is not False


class Failures:
    """Collects the fleet's Applications that are already failing, while a plan reads the hub."""

    def __init__(self, bundle: Bundle) -> None:
        self._clusters, self._secrets = cluster_names(bundle), QuotableSecrets(bundle)
        self._addons = {item.name: item.name for item in bundle.others if item.role is Role.SET}
        self._addons |= {name: each.addon for name, each in bundle.addon_sets.items()}
        self.rows: dict[str, Row] = {}

    def observe(self, live: Manifest, set_name: str | None) -> None:
        if set_name is None or set_name not in self._addons:
            return
        name, cluster = live["metadata"]["name"], cluster_of(live, self._clusters)
        found = readiness(live, None, secrets=self._secrets.on(cluster))
        if found.state in BROKEN or found.retrying:
            self.rows[name] = _row(name, self._addons[set_name], cluster, _version(live), found)


def _row(name: str, addon: str, cluster: str, wanted: str | None, found: Readiness) -> Row:
    pending = found.state not in (State.READY, State.FAILED)
    return Row(
        *(name, addon, cluster, wanted, found.running, found.state, found.reason),
        pending=pending,
        may_be_stale=found.may_be_stale,
    )


def _version(application: Manifest) -> str:
    return str(masked(main_source(sources_of(application)).get("targetRevision", "HEAD")))


def in_order(rows: Iterable[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (row.addon, row.cluster, row.application))
