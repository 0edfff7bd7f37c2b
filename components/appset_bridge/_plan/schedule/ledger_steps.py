"""What a run stores in the ledger before its first write, on the way, and at its end."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from appset_bridge._fleet.model import DestinationSecret
from appset_bridge._fleet.objects.manifests import Role
from appset_bridge._fleet.objects.record import Record
from appset_bridge._ledger.addon import Proof
from appset_bridge._ledger.ledger import FleetLedger, SecretNote
from appset_bridge._plan.delivery import Delivery
from appset_bridge._plan.forecast import Forecast
from appset_bridge._plan.schedule.secret_steps import keys_of
from appset_bridge._plan.schedule.stages import Begin, End, NoteClusters
from appset_bridge._plan.transition import Transition


class LedgerSteps:
    def __init__(self, transition: Transition, delivery: Delivery) -> None:
        self._transition, self._delivery = transition, delivery
        self._bundle, self._ledger = transition.bundle, delivery.ledger
        self._earlier = earlier = transition.deployed.record
        self._record = Record.of(self._bundle, earlier)
        # While a run is under way, what either side has is guarded.
        self._both = self._record.joined_with(earlier) if earlier else self._record
        self._clusters = self._ledger.fleet.clusters.union(self._bundle.clusters)

    def begin(self, secrets: Sequence[DestinationSecret]) -> Begin:
        notes = dict(self._ledger.fleet.secrets)
        for each in secrets:
            known = notes.get(each.key, SecretNote())
            notes[each.key] = SecretNote(keys=known.keys | keys_of(each))
        # An object counts as deployed only once it is there, or its absence would seem drift.
        record = replace(self._both, objects=self._earlier.objects if self._earlier else ())
        fleet = self._fleet(record).model_copy(update={"secrets": notes})
        head = self._ledger.head.model_copy(update={"fleet": self._bundle.name})
        return Begin(
            rights=(),
            ledger=replace(self._ledger, head=head, fleet=fleet),
            changes=list(self._delivery.wanted.values()),
            awaited=frozenset(self._delivery.orders),
            left_soaking=frozenset(
                name
                for order in self._delivery.orders.values()
                for each in order.installations.values()
                if each.held and each.soaking_since
                for name in each.applications
            ),
            gates=self._delivery.gates,
            claims=sorted(self._claims()),
            secrets=secrets,
            timeouts={n: self._bundle.rollout_policy.timeout_of(n) for n in self._delivery.wanted},
            size_of_sets=sum(p.size for it in self._bundle.addon_sets.values() for p in it.parts),
        )

    def note_clusters(self) -> NoteClusters:
        objects = self._bundle.objects
        landed = {key for key, item in objects.items() if item.role is not Role.ADDON}
        known = sorted(landed.union(self._earlier.objects if self._earlier else ()))
        fleet = self._fleet(replace(self._both, objects=known))
        return NoteClusters(fleet.model_copy(update={"clusters": self._clusters}))

    def end(self, forecast: Forecast) -> End:
        sets = self._bundle.addon_sets.values()
        staying = {each.addon: frozenset(each.entries) for each in sets}
        staying |= {
            item.key: frozenset(forecast.outcomes[item.name].apps)
            for item in self._bundle.others
            if item.role is Role.SET
        }
        return End(self._last_fleet(), staying, list(self._delivery.wanted.values()))

    def is_out_of_date(self) -> bool:
        """Whether the ledger must be written even if nothing else changes."""
        stored = self._transition.deployed.ledger
        return (
            not stored.is_stored
            or stored.head.active_writer is not None
            or stored.head.rollbacks != self._ledger.head.rollbacks
            or stored.fleet != self._last_fleet()
            or any(each is not stored.addon(name) for name, each in self._ledger.addons.items())
            or any(each.named(Proof.LEAVING) for each in stored.addons.values())
        )

    def _fleet(self, record: Record) -> FleetLedger:
        return self._ledger.fleet.model_copy(update={"record_data": record.data()})

    def _last_fleet(self) -> FleetLedger:
        notes = self._ledger.fleet.secrets.items()
        secrets = {key: note for key, note in notes if key in self._record.secrets}
        update = {"clusters": self._clusters, "secrets": secrets}
        return self._fleet(self._record).model_copy(update=update)

    def _claims(self) -> Iterator[str]:
        transition = self._transition
        for key, item in self._bundle.objects.items():
            if key not in transition.before and item.role is not Role.ADDON:
                yield key
        known = transition.old.servers
        taken = {server.rstrip("/") for server in known.values()}
        for cluster in self._bundle.clusters.values():
            if not cluster.discovered and cluster.name not in known:
                yield f"cluster {cluster.name}"
            if (
                not cluster.discovered
                and isinstance(cluster.server, str)
                and cluster.server not in taken
            ):
                yield f"server {cluster.server}"
