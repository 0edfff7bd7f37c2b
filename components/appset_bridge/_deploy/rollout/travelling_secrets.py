"""Write the Secrets of `secrets: inWaves` on their cluster's turn, and put them back."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from appset_bridge._core.marks import Manifest
from appset_bridge._deploy.destinations import OutOfReach
from appset_bridge._deploy.failure import failing_with
from appset_bridge._deploy.owned_secret import SecretPlace
from appset_bridge._deploy.run import Run
from appset_bridge._deploy.secret_writes import CLUSTERS_AT_ONCE, write_secrets
from appset_bridge._kube.connection import KubeError
from appset_bridge._ledger.ledger import SecretNote
from appset_bridge._plan.schedule.secret_steps import keys_of
from appset_bridge._plan.schedule.stages import WriteSecret


class TravellingSecrets:
    def __init__(self, steps: Sequence[WriteSecret], run: Run) -> None:
        self._run = run
        self._steps: dict[str, list[WriteSecret]] = {}
        for step in steps:
            for application in step.users:
                self._steps.setdefault(application, []).append(step)
        self._earlier: dict[str, Manifest | None] = {}  # by Secret: the keys that were replaced

    def write(self, applications: Iterable[str]) -> None:
        """It is safe to call again after an outage of the hub."""
        if not (steps := self._steps_of(applications)):
            return
        unread = [step for key, step in steps.items() if key not in self._earlier]
        found = self._run.hub.side_by_side(self._read, unread, CLUSTERS_AT_ONCE)
        self._earlier |= {step.secret.key: it for step, it in zip(unread, found, strict=True)}
        write_secrets(list(steps.values()), self._run)

    def put_back(self, applications: Iterable[str]) -> None:
        run, keys = (
            self._run,
            [key for key in self._steps_of(applications) if self._earlier.get(key)],
        )
        if not keys:
            return
        fleet = run.ledger.ledger.fleet
        notes = fleet.secrets | {key: SecretNote(keys=fleet.secrets[key].keys) for key in keys}
        run.ledger.put_fleet(fleet.model_copy(update={"secrets": notes}))
        run.ledger.commit()
        run.hub.side_by_side(self._put_back, keys, CLUSTERS_AT_ONCE)

    def _steps_of(self, applications: Iterable[str]) -> Mapping[str, WriteSecret]:
        return {each.secret.key: each for n in applications for each in self._steps.get(n, ())}

    def _read(self, step: WriteSecret) -> Manifest | None:
        place = SecretPlace.of(step.secret.key)
        with failing_with(f"cannot read {place.title}"):
            try:
                live = self._run.destinations.ask(place.cluster, lambda it: it.get(*place.address))
            except OutOfReach:  # which the write reports
                return None
        return live and {key: (live.get("data") or {}).get(key) for key in keys_of(step.secret)}

    def _put_back(self, key: str) -> None:
        place, changes = SecretPlace.of(key), {"data": self._earlier[key]}
        try:
            self._run.destinations.ask(place.cluster, lambda it: it.patch(*place.address, changes))
        except KubeError as error:
            self._run.log.warn(f"{place.title} was not put back: {error}")
