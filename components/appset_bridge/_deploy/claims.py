"""Keep two stacks from registering the same cluster, or making the same object, at once.

Each notes in its ledger what it is about to take, and only then looks at the others' ledgers and at
the hub. So of two runs, at least one sees the other.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator

from appset_bridge._core import names
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.owner import Owner
from appset_bridge._core.problems import listed
from appset_bridge._deploy.failure import DeployFailure
from appset_bridge._deploy.normalize import owner_of
from appset_bridge._deploy.run import Run
from appset_bridge._fleet.objects.secret_data import secret_field

_CLAIM_SECONDS = 15 * 60  # after which the run that made a claim is taken to be dead
_YIELD_SECONDS = 10  # for the other run to see ours, and give way


def hashed(claims: Collection[str]) -> list[str]:
    return [names.short_hash(each, 10) for each in claims]


def check_claims(claims: Collection[str], run: Run) -> None:
    """Raise ``DeployFailure`` if another stack is taking, or has just taken, any of these."""
    deadline = run.clock.now() + _YIELD_SECONDS
    while claims and (rivals := dict(_rival_claims(claims, run))):
        if run.owners[0] > min(rivals) or run.clock.now() > deadline:
            raise _lost_race(rivals[min(rivals)], min(rivals), "is being taken")
        run.clock.sleep(0.2)
    for owner, taken in _taken(set(claims), run):
        raise _lost_race([taken], owner, "has just been taken")


def _rival_claims(claims: Collection[str], run: Run) -> Iterator[tuple[str, list[str]]]:
    for live, head in run.ledger.store.other_heads():
        writer = head.active_writer
        if writer and writer.claims and run.clock.now() - writer.started < _CLAIM_SECONDS:
            theirs = set(writer.claims)
            pairs = zip(claims, hashed(claims), strict=True)
            if shared := [claim for claim, digest in pairs if digest in theirs]:
                yield owner_of(live) or "", shared


def _taken(claims: set[str], run: Run) -> Iterator[tuple[str | None, str]]:
    keys = [ObjectKey(each) for each in claims if " " not in each]
    for key, live in run.hub.get_many(keys, brief=True):
        if not run.removal.is_ours(live):
            yield owner_of(live), key
    clusters = f"{names.SECRET_TYPE_LABEL}=cluster"
    for _, live in run.hub.each("Secret", selector=clusters) if len(keys) < len(claims) else ():
        own = {
            f"cluster {secret_field(live, 'name')}",
            f"server {secret_field(live, 'server').rstrip('/')}",
        }
        if not run.removal.is_ours(live):
            yield from ((owner_of(live), claim) for claim in own & claims)


def _lost_race(what: list[str], owner: str | None, verb: str) -> DeployFailure:
    who = Owner.of(owner) if owner else "someone else"
    return DeployFailure(
        f"{listed(what)} {verb} by {who}, so this run stops before it changes anything."
        " Only one stack can register a cluster; another may use discover:"
    )
