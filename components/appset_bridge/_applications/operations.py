"""An Application's sync operations: what the last one shows, and those that a run starts."""

from __future__ import annotations

from collections.abc import Iterable

from appset_bridge._applications.resources import Resource
from appset_bridge._core import names
from appset_bridge._core.marks import Manifest
from appset_bridge._fleet.kinds.sync_policy import is_automated

FAILED_PHASES = ("Failed", "Error")
ACTIVE_PHASES = ("Running", "Terminating")

# As automatic, so that a project's sync windows bind it as they do Argo CD's own syncs.
_STARTER = {"username": "appset-bridge", "automated": True}


def listed_sources(holder: Manifest) -> list[Manifest]:
    """The sources of a spec, or of a part of the status that has the same fields."""
    source = holder.get("source") or {}
    return holder.get("sources") or ([source] if source.get("repoURL") else [])


def last_operation(live: Manifest) -> Manifest:
    return (live.get("status") or {}).get("operationState") or {}


def is_dry_run(operation: Manifest | None) -> bool:
    return bool(((operation or {}).get("sync") or {}).get("dryRun"))


def is_probe(operation: Manifest | None) -> bool:
    return is_dry_run(operation) and (operation or {}).get("initiatedBy") == _STARTER


def last_sync(live: Manifest) -> Manifest:
    """The state of the last operation, unless that was a dry run, which says nothing of a sync."""
    state = last_operation(live)
    return {} if is_dry_run(state.get("operation")) else state


def is_busy(live: Manifest) -> bool:
    return bool(live.get("operation")) or last_operation(live).get("phase") in ACTIVE_PHASES


def is_for(spec: Manifest, queued: Manifest | None, state: Manifest) -> bool:
    """Whether an operation syncs this spec. One that names no source uses the spec's."""
    pinned = listed_sources((queued or state.get("operation") or {}).get("sync") or {})
    if not pinned and (not queued or queued == state.get("operation")):
        pinned = listed_sources(state.get("syncResult") or {})
    return not pinned or "sourceHydrator" in spec or pinned == listed_sources(spec)


def has_failed_to_sync(live: Manifest) -> bool:
    state = last_sync(live)
    return state.get("phase") in FAILED_PHASES and is_for(live.get("spec") or {}, None, state)


def has_synced_its_sources(live: Manifest) -> bool:
    """Whether the last whole sync, with its hooks, was a successful one of today's sources."""
    spec, state = live.get("spec") or {}, last_sync(live)
    if state and not ((state.get("operation") or {}).get("sync") or {}).get("resources"):
        return state.get("phase") == "Succeeded" and is_for(spec, None, state)
    history = (live.get("status") or {}).get("history")
    return bool(history and is_for(spec, None, {"syncResult": history[-1]}))


def syncs_automatically(spec: Manifest) -> bool:
    return is_automated(spec.get("syncPolicy") or {})


def may_be_touched(live: Manifest) -> bool:
    """False for an Application that is manual, paused or being deleted."""
    metadata = live["metadata"]
    return (
        syncs_automatically(live.get("spec") or {})
        and (metadata.get("annotations") or {}).get(names.SKIP_RECONCILE_ANNOTATION) != "true"
        and not metadata.get("deletionTimestamp")
    )


def whole_sync(live: Manifest) -> Manifest:
    """The operation that automatic sync would start."""
    policy = live["spec"]["syncPolicy"]
    retry = {"retry": policy["retry"]} if "retry" in policy else {}
    return _operation(live, prune=bool(policy["automated"].get("prune"))) | retry


def pruning_sync(live: Manifest, objects: Iterable[Resource]) -> Manifest:
    named = [
        {"group": each.group, "kind": each.kind, "namespace": each.namespace, "name": each.name}
        for each in objects
    ]
    return _operation(live, prune=True, resources=named)


def probe(live: Manifest) -> Manifest:
    """A dry run, which fails if the cluster does not answer. Health and sync status do not tell."""
    return _operation(live, dryRun=True)


def _operation(live: Manifest, **sync: object) -> Manifest:
    compared = live["status"].get("sync") or {}
    revisions = {key: compared[key] for key in ("revision", "revisions") if compared.get(key)}
    options = live["spec"]["syncPolicy"].get("syncOptions") or []
    return {"initiatedBy": _STARTER, "sync": {**revisions, "syncOptions": options, **sync}}
