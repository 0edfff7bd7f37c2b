"""Carry out a run's steps on the Secrets of `secrets:`, on many clusters at once."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence

from appset_bridge._core.marks import revealed
from appset_bridge._core.problems import listed
from appset_bridge._deploy.destinations import Destinations, OutOfReach
from appset_bridge._deploy.failure import DeployFailure, failing_with
from appset_bridge._deploy.owned_secret import OwnedSecret, SecretPlace
from appset_bridge._deploy.run import Run
from appset_bridge._fleet.model import DestinationSecret
from appset_bridge._kube.client import Client
from appset_bridge._kube.connection import KubeError
from appset_bridge._ledger.ledger import SecretNote
from appset_bridge._plan.schedule.stages import WriteSecret

CLUSTERS_AT_ONCE = 32


def drifted_secrets(secrets: Collection[DestinationSecret], run: Run) -> set[str]:
    """The keys of those Secrets that someone has edited or deleted on their cluster."""

    def has_drifted(secret: DestinationSecret) -> bool:
        owned = _in_clear(secret, run)
        try:
            live = run.destinations.ask(secret.cluster, lambda it: it.get(*owned.place.address))
        except KubeError as error:
            run.log.warn(f"{owned.place.title} was not checked: {error}")
            return False
        if not (is_held := owned.is_held_by(live)):
            run.log.warn(f"Secret {secret.key} has drifted on its cluster, and is to be put back.")
        return not is_held

    found = run.hub.side_by_side(has_drifted, secrets, CLUSTERS_AT_ONCE)
    return {secret.key for secret, drifted in zip(secrets, found, strict=True) if drifted}


def write_secrets(steps: Sequence[WriteSecret], run: Run) -> None:
    """A cluster that does not answer holds back only the Applications that need the Secret."""
    notes = dict(run.ledger.ledger.fleet.secrets)

    def write(step: WriteSecret) -> DeployFailure | None:
        owned, note = _in_clear(step.secret, run), notes.get(step.secret.key, SecretNote())
        if step.trims and (
            note.keys <= owned.data.keys() or not run.held.keys().isdisjoint(step.users)
        ):
            return None

        def request(client: Client) -> set[str]:
            return owned.write(client, earlier_keys=note.keys, trims=step.trims, adopts=step.adopts)

        try:
            with failing_with(f"cannot write {owned.place.title}"):
                keys = _unless_silent(run.destinations, owned.place, request, step, run)
        except DeployFailure as failure:
            return failure
        if keys is not None:
            notes[step.secret.key] = SecretNote(digest=step.digest, keys=frozenset(keys))
        return None

    earlier = set(run.unwritten_secrets)
    failures = [each for each in run.hub.side_by_side(write, steps, CLUSTERS_AT_ONCE) if each]
    # The run may end with another error before it comes to its error for these.
    if silent := {place.cluster for place in run.unwritten_secrets.keys() - earlier}:
        run.log.warn(f"No answer from {listed(sorted(silent))}, so Secrets there are not written.")
    run.ledger.put_fleet(run.ledger.ledger.fleet.model_copy(update={"secrets": notes}))
    run.ledger.commit()
    if failures:
        raise DeployFailure("\n".join(map(str, failures[:10])))


def silent_clusters_failure(run: Run) -> DeployFailure | None:
    """The error with which a run ends if it could not write every Secret."""
    if not run.unwritten_secrets:
        return None
    lines = [f"cannot write {place.title}: {why}" for place, why in run.unwritten_secrets.items()]
    lines[10:] = [f"and {len(lines) - 10:,} more"] * (len(lines) > 10)
    clusters = listed(sorted({place.cluster for place in run.unwritten_secrets}))
    advice = (
        f"What needs those Secrets was left as it is. Run `pulumi up` again once {clusters} answers"
    )
    return DeployFailure("\n".join([*lines, advice]))


def _unless_silent(
    destinations: Destinations,
    place: SecretPlace,
    request: Callable[[Client], set[str]],
    step: WriteSecret,
    run: Run,
) -> set[str] | None:
    try:
        return destinations.ask(place.cluster, request)
    except OutOfReach as error:
        run.unwritten_secrets[place] = str(error)
        run.absent_secrets += [step.secret.key] * step.is_new
        run.held |= dict.fromkeys(step.users, f"{place.title} could not be written")
        return None


def _in_clear(secret: DestinationSecret, run: Run) -> OwnedSecret:
    data, labels, annotations = revealed([secret.data, secret.labels, secret.annotations])
    owner, *former = run.secret_owners

    def check() -> None:
        with failing_with("cannot read the ledger"):  # or the cluster would seem silent
            run.ledger.check()

    return OwnedSecret(
        SecretPlace.of(secret.key), secret.type, data, labels, annotations, owner, former, check
    )
