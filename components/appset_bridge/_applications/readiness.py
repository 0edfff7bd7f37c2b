"""Whether an Application runs the spec that is wanted, judged from one read of it.

An Application has no ``observedGeneration``, so an old "Healthy" looks like a new one. Each part
of its status therefore counts only once it is known to be about the current spec.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum

from appset_bridge._applications.operations import (
    ACTIVE_PHASES,
    FAILED_PHASES,
    has_failed_to_sync,
    is_dry_run,
    is_for,
    last_sync,
    listed_sources,
    syncs_automatically,
)
from appset_bridge._applications.resources import renders_nothing
from appset_bridge._applications.spec_match import differing_fields
from appset_bridge._core import names
from appset_bridge._core.marks import Manifest, Sensitive, Value
from appset_bridge._core.problems import listed
from appset_bridge._core.redaction import redacted
from appset_bridge._engine.sources import main_source

_MOST_OBJECTS = 3
_LONGEST_REASON = 1000
_SHARED = "SharedResourceWarning"


class State(StrEnum):
    READY = "ready"
    PROGRESSING = "progressing"
    FAILED = "failed"
    UNREACHABLE = "unreachable"
    MISSING = "missing"
    HELD = "held"  # by a freeze or a rollout's `until`, which no Application shows


@dataclass(frozen=True, slots=True)
class Readiness:
    state: State
    reason: str = ""  # one line, with sensitive values masked. Empty when it is ready
    running: str | None = None  # the version that was last deployed
    # The Application's spec is not the wanted one.
    differs: bool = False
    # The sync of this spec has failed, and Argo CD is going to try again.
    retrying: bool = False
    # A sync of an earlier spec is still going on, and the wanted one waits behind it.
    blocked: bool = False
    # Argo CD refuses a spec, without saying which. Just after a write it may be the earlier one.
    may_be_stale: bool = False


def readiness(
    live: Manifest | None,
    wanted: Manifest | None,
    *,
    ignored: Sequence[Manifest] = (),
    secrets: Value = None,
) -> Readiness:
    """Judge a live Application, as the API server gives it, against the predicted one.

    With no ``wanted``, its own spec is taken to be the wanted one. ``ignored`` is its set's
    ``ignoreApplicationDifferences``. Reasons hide the sensitive values of both Applications, and
    those in ``secrets``, which is any marked value.
    """
    if live is None:
        return Readiness(State.MISSING, "the Application does not exist")
    status = live.get("status") or {}
    differing = differing_fields(live, wanted, ignored) if wanted else []
    if live["metadata"].get("deletionTimestamp"):
        found = Readiness(State.PROGRESSING, "the Application is being deleted")
    elif differing:
        found = Readiness(
            State.PROGRESSING, f"the Application does not have the wanted {listed(differing)} yet"
        )
    else:
        found = _judge(live, status)
    if found.state is State.READY:
        return Readiness(State.READY, running=_running(status))
    hidden = [wanted, secrets, *_sensitive_values(live)]
    reason = " ".join(redacted(found.reason, hidden).split())
    if len(reason) > _LONGEST_REASON:  # Go puts the cause of an error last
        reason = f"{reason[: _LONGEST_REASON // 2]} … {reason[-_LONGEST_REASON // 2 :]}"
    return replace(found, reason=reason, running=_running(status), differs=bool(differing))


def _judge(live: Manifest, status: Manifest) -> Readiness:
    spec, sync = live.get("spec") or {}, status.get("sync") or {}
    errors: dict[str, list[str]] = {}
    for condition in status.get("conditions") or ():
        if condition.get("type", "").endswith("Error"):
            errors.setdefault(condition["type"], []).append(condition.get("message", ""))
    if "InvalidSpecError" in errors:  # Argo CD then compares nothing, so comparedTo stays old
        reason = "; ".join(errors["InvalidSpecError"])
        return Readiness(State.FAILED, reason, may_be_stale=True)

    operation = last_sync(live)
    queued = None if is_dry_run(live.get("operation")) else live.get("operation")
    is_active = bool(queued) or operation.get("phase") in ACTIVE_PHASES
    if is_active and not is_for(spec, queued, operation):
        # Its message is left out, since it may quote values that are no longer marked sensitive.
        return Readiness(State.PROGRESSING, "a sync of an earlier spec has not ended", blocked=True)
    if not is_compared(live):
        return Readiness(State.PROGRESSING, "Argo CD has not compared this spec yet")
    if "ComparisonError" in errors:
        # Argo CD adds an UnknownError when it cannot load the cluster's API schema either.
        if "UnknownError" in errors:
            return Readiness(State.UNREACHABLE, errors["UnknownError"][0])
        return Readiness(State.FAILED, "; ".join(errors["ComparisonError"]))
    if is_active:
        return _syncing(operation)

    unsynced = _unsynced(status)
    if has_failed_to_sync(live):
        # A failed hook can leave it Synced and Healthy. A new commit gets a new sync.
        tried = revisions_in(operation.get("syncResult") or sync)
        if not unsynced or tried == revisions_in(sync):
            return Readiness(State.FAILED, _operation_message(operation))
    if status.get("reconciledAt", "") < operation.get("finishedAt", ""):
        return Readiness(State.PROGRESSING, "Argo CD has not looked at the result of the sync yet")
    if renders_nothing(live):
        return Readiness(State.FAILED, "its sources render nothing, and its old objects still run")
    if errors:
        return Readiness(State.FAILED, "; ".join(text for each in errors.values() for text in each))
    if not is_synced(status):
        return Readiness(State.PROGRESSING, _out_of_sync(spec, status, unsynced))
    return _health(status)


def revisions_in(holder: Manifest) -> list[str]:
    return holder.get("revisions") or [holder.get("revision", "")]


def is_compared(live: Manifest) -> bool:
    """Whether the sync status is about the spec that the Application has now."""
    spec, status = live.get("spec") or {}, live.get("status") or {}
    compared = (status.get("sync") or {}).get("comparedTo") or {}
    destination = compared.get("destination") or {}
    return (
        bool(compared)
        # A hydrator's source is derived, and stands nowhere in the spec.
        and ("sourceHydrator" in spec or listed_sources(compared) == listed_sources(spec))
        # Argo CD 2 adds the server to a destination that is given by name.
        and all(destination.get(k, "") == v for k, v in (spec.get("destination") or {}).items())
        and (compared.get("ignoreDifferences") or []) == (spec.get("ignoreDifferences") or [])
    )


def _syncing(operation: Manifest) -> Readiness:
    if operation.get("phase") not in ACTIVE_PHASES:
        return Readiness(State.PROGRESSING, "a sync is queued")
    reason = _operation_message(operation) or "a sync is running"
    return Readiness(State.PROGRESSING, reason, retrying=bool(operation.get("retryCount")))


def _operation_message(operation: Manifest) -> str:
    failed = [
        f"{_object(each)}: {each.get('message', '')}"
        for each in (operation.get("syncResult") or {}).get("resources") or ()
        if each.get("status") == "SyncFailed" or each.get("hookPhase") in FAILED_PHASES
    ]
    if not failed:
        return str(operation.get("message", ""))
    retries = operation.get("retryCount")
    again = f", retry {retries}" if retries and operation.get("phase") == "Running" else ""
    return f"sync failed{again}: {_some(failed)}"


def _unsynced(status: Manifest) -> list[Manifest]:
    """The objects that are out of sync.

    One that only needs pruning does not count, because it may never be pruned.
    """
    return [
        each
        for each in status.get("resources") or ()
        if each.get("status") == "OutOfSync" and not each.get("requiresPruning")
    ]


def is_synced(status: Manifest) -> bool:
    code = (status.get("sync") or {}).get("status")
    if code != "OutOfSync":
        return code == "Synced"
    return not _unsynced(status) and any(
        each.get("requiresPruning") for each in status.get("resources") or ()
    )


def _out_of_sync(spec: Manifest, status: Manifest, unsynced: Sequence[Manifest]) -> str:
    reason = (status.get("sync") or {}).get("status") or "Unknown"
    if unsynced:
        reason += f": {listed(map(_object, unsynced), _MOST_OBJECTS)}"
    conditions = status.get("conditions") or ()
    if shared := [c.get("message", "") for c in conditions if c.get("type") == _SHARED]:
        reason += f"; {_some(shared)}"
    if not syncs_automatically(spec):
        reason += "; automatic sync is off"
    if (status.get("health") or {}).get("status") == "Degraded":
        reason += "; what runs is Degraded"
    return reason


def _health(status: Manifest) -> Readiness:
    health = status.get("health") or {}
    code = health.get("status") or "Unknown"
    if code == "Healthy":
        return Readiness(State.READY)
    objects = [
        ": ".join(filter(None, (f"{_object(each)} is {code}", each["health"].get("message"))))
        for each in status.get("resources") or ()
        if (each.get("health") or {}).get("status") == code
    ]
    reason = _some(objects) or ": ".join(filter(None, (code, health.get("message"))))
    if reason == code and status.get("resourceHealthSource") == "appTree":
        reason += " (Argo CD names the object only with controller.resource.health.persist)"
    return Readiness(State.FAILED if code == "Degraded" else State.PROGRESSING, reason)


def _object(resource: Manifest) -> str:
    path = "/".join(filter(None, (resource.get("namespace"), resource.get("name"))))
    return f"{resource.get('kind')} {path}"


def _some(messages: Sequence[str]) -> str:
    more = len(messages) - _MOST_OBJECTS
    return "; ".join([*messages[:_MOST_OBJECTS], *([f"and {more:,} more"] if more > 0 else [])])


def deployed_sources(status: Manifest) -> tuple[list[Manifest], Manifest]:
    """The sources that are deployed now, and the part of the status that has their revisions.

    A change that alters no manifest causes no sync, so the sync history alone would be out of date.
    """
    if is_synced(status):
        return listed_sources(status["sync"].get("comparedTo") or {}), status["sync"]
    last = (status.get("history") or [{}])[-1]
    return listed_sources(last), last


def _running(status: Manifest) -> str | None:
    sources, resolved = deployed_sources(status)
    if not sources:
        return None
    index = sources.index(main_source(sources))
    exact = (
        dict(enumerate(revisions_in(resolved))).get(index) if "chart" in sources[index] else None
    )
    return exact or str(sources[index].get("targetRevision", "HEAD"))


def _sensitive_values(live: Manifest) -> Iterator[Sensitive]:
    """The sensitive values that an `inlineSensitive` Application holds, now or in its history."""
    paths = (live["metadata"].get("annotations") or {}).get(names.SENSITIVE_ANNOTATION)
    if paths is None:
        return
    status = live.get("status") or {}
    result = (status.get("operationState") or {}).get("syncResult") or {}
    holders = [live.get("spec") or {}, result, *(status.get("history") or ())]
    texts = {(s.get("helm") or {}).get("values") for each in holders for s in listed_sources(each)}
    for text in filter(None, texts):
        try:
            values, listed_paths = json.loads(text), list(json.loads(paths))
        except (ValueError, TypeError):  # edited by hand, so any part of it may be sensitive
            yield Sensitive(text, names.SENSITIVE_ANNOTATION)
            continue
        for path in listed_paths:
            with suppress(LookupError, TypeError):
                value = values
                for step in path:
                    value = value[step]
                yield Sensitive(value, names.SENSITIVE_ANNOTATION)
