"""Checks on the hub's objects: whose they are, and whether they were changed by hand."""

from __future__ import annotations

import json
from collections.abc import Iterator

from appset_bridge._core.marks import first_sensitive, masked, same
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.owner import Owner
from appset_bridge._core.problems import Problem, listed
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.objects.manifests import HubObject
from appset_bridge._plan.cluster_changes import ObjectChange
from appset_bridge._plan.deployed import Stored, is_cluster
from appset_bridge._plan.transition import Transition, content
from appset_bridge._terraform.history import check_history

_REPAIR = "`pulumi up` puts it back; to keep the change, make it in the fleet file"


def ownership_stops(transition: Transition) -> Iterator[Problem]:
    """An error for each object, cluster or label that someone else owns, and for a moved fleet."""
    bundle, stored = transition.bundle, transition.deployed.objects
    old = transition.deployed.bundle
    if old and old.objects and old.namespace != bundle.namespace:
        yield moved_from(old.namespace, bundle)
    adopted = set(transition.adopted)
    taken: dict[str | None, list[HubObject]] = {}
    for key, item in bundle.objects.items():
        if key in stored and not stored[key].ours and key not in adopted:
            taken.setdefault(stored[key].owner, []).append(item)
    for owner, items in taken.items():
        yield _taken(items, owner, bundle.owner)
    yield from _doubled_clusters(transition)
    for cluster in bundle.clusters.values():
        found = stored.get(ObjectKey.of("Secret", cluster.secret_name))
        if cluster.discovered and found:
            for kind, ours in bundle.metadata_of(cluster).items():
                theirs = found.kept.get(kind, {})
                if keys := [key for key in ours if key in theirs and ours[key] != theirs[key]]:
                    cause = f"someone else has set {listed(keys)} on Secret {cluster.secret_name}"
                    fix = "let only one fleet give that add-on or label to the cluster"
                    yield Problem("owner", cluster.fragment.at, cause, fix)


def moved_from(namespace: str, bundle: Bundle) -> Problem:
    cause = f'the objects are in namespace "{namespace}", and a move would delete them there'
    fix = "change it back, and deploy to the new namespace from a new stack"
    return Problem("moved", bundle.at.child("namespace"), cause, fix)


def _taken(items: list[HubObject], urn: str | None, own_urn: str) -> Problem:
    keys = [item.key for item in items]
    if urn is None:
        cause = f"the hub already holds {listed(keys)}, which no stack owns"
        fix = (
            f"choose other names; or, to take them over, add this line:\nadopt: {json.dumps(keys)}"
        )
        return Problem("owner", items[0].at, cause, fix)
    owner = Owner.of(urn)
    cause = f"{listed(keys)} on the hub belong{'s' if len(keys) == 1 else ''} to {owner}"
    fix = "choose other names, or use discover: for a cluster that another stack registers"
    alias = f"opts=pulumi.ResourceOptions(aliases=[{json.dumps(urn)}])"
    if owner.same_stack(Owner.of(own_urn)):
        cause += ". If the component was renamed or moved, Pulumi would delete them"
        fix = f"give it its old name back, or pass\n{alias}"
    else:
        fix += f".\nOnly if that is this stack before `pulumi stack rename`, pass\n{alias}"
    return Problem("owner", items[0].at, cause, fix)


def _doubled_clusters(transition: Transition) -> Iterator[Problem]:
    """Refuse a cluster whose name or server another owner's Secret already registers.

    Argo CD would treat the two Secrets as one cluster and use either of them.
    """
    bundle = transition.bundle
    theirs = {
        (field, value.rstrip("/")): stored.manifest["metadata"]["name"]
        for key, stored in transition.deployed.objects.items()
        if not stored.ours and key not in bundle.objects and is_cluster(stored.manifest)
        for field in ("name", "server")
        if isinstance(value := stored.manifest["stringData"].get(field), str)
    }
    for cluster in bundle.clusters.values():
        old = transition.before.get(ObjectKey.of("Secret", cluster.secret_name), {}).get(
            "stringData", {}
        )
        for field, value in (("name", cluster.name), ("server", cluster.server)):
            if isinstance(value, str) and (field, value) in theirs and old.get(field) != value:
                cause = f'Secret {theirs[field, value]} already registers the {field} "{value}"'
                fix = "use discover: to give it add-ons, or secretName: and adopt: to take it over"
                yield Problem("owner", cluster.fragment.at, cause, fix, clusters=(cluster.name,))
                break


def history_stops(transition: Transition) -> Iterator[Problem]:
    """Check each Terraform state's lineage and serial against those of the last deploy."""
    record = transition.deployed.record
    for key, state in transition.bundle.states.items():
        if record and key in record.states:
            problem = check_history(key, record.states[key], state.stamp, state.accept, state.at)
            if problem:
                yield problem


def drift(transition: Transition) -> Iterator[Problem]:
    """The objects that were changed on the hub since we wrote them."""
    deployed = transition.deployed
    for key, change in transition.changes.items() if deployed.live else ():
        item = transition.bundle.objects.get(key)
        if item is None or change.after is None:
            continue
        stored = deployed.objects.get(key)
        if stored is None:
            if not (deployed.record and key in deployed.record.objects):
                continue
            what = "deleted from the hub"
        elif stored.ours and stored.digest == item.digest and _edited(stored, change):
            what = f"edited on the hub{f' by {listed(stored.editors)}' if stored.editors else ''}"
        else:
            continue
        cause = f"{key} has drifted: it was {what}"
        yield Problem("drift", item.at, cause, _REPAIR, "warning", subject=key)


def _edited(stored: Stored, change: ObjectChange) -> bool:
    """Whether an object was edited on the hub.

    The digest leaves out sensitive values, so a difference in those counts only if another field
    manager has written to the object.
    """
    live, ours = (content(side or {}) for side in (change.before, change.after))
    if stored.editors and not same(*([s["stringData"], s.get("spec")] for s in (live, ours))):
        return True
    for side in (live, ours):
        side["stringData"] = sorted(side["stringData"] or ())
    if first_sensitive(ours.get("spec")) is not None:
        live["spec"] = ours["spec"]
    return not same(masked(live), masked(ours))
