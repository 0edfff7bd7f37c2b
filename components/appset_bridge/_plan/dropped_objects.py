"""The objects that an Application deletes while the Application itself stays."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from appset_bridge._applications.application import App, is_unknown, sources_of
from appset_bridge._applications.data_kinds import holds_data, lost_with
from appset_bridge._core.marks import Manifest, Value, masked
from appset_bridge._fleet.kinds.manifests_source import objects_in, split_sources
from appset_bridge._fleet.kinds.pruning import is_deleted_as_hook, is_pruned, prunes
from appset_bridge._plan.dropped_sources import has_chart

LEAVES_THE_MANIFESTS = "which leaves the manifests"
_WORKLOADS = {
    ("apps", "DaemonSet"),
    ("apps", "Deployment"),
    ("argoproj.io", "Application"),
    ("argoproj.io", "ApplicationSet"),
    ("argoproj.io", "Rollout"),
    ("batch", "CronJob"),
}


def inline_objects(application: Manifest) -> dict[str, Manifest]:
    """An add-on's `manifests` and `externalSecrets`, by KIND.GROUP/[NAMESPACE/]NAME."""
    return objects_in(split_sources(sources_of(application))[1])


def dropped_inline_objects(old: Manifest, new: Manifest) -> Iterator[tuple[str, str]]:
    """What a change to `manifests` and `externalSecrets` deletes, each with a clause on why.

    Each is KIND/NAME, with its namespace before the name if that is not the Application's.
    """
    deployed = inline_objects(old)
    after = inline_objects(new) if deployed else {}
    for key, before in deployed.items():
        kind_and_group, _, name = key.partition("/")
        kind, _, group = kind_and_group.partition(".")
        if key not in after:
            if is_pruned(before, new):
                yield f"{kind}/{name}", LEAVES_THE_MANIFESTS
        elif holds_data(group, kind) or (group, kind) in _WORKLOADS:
            if is_deleted_as_hook(before, after[key], new):
                yield f"{kind}/{name}", "which becomes a hook"
        elif (group, kind) == ("external-secrets.io", "ExternalSecret"):
            namespace, slash, _ = name.rpartition("/")
            if secret := _abandoned_target(before, after[key]):
                yield f"Secret/{namespace}{slash}{secret}", f"which {kind} {name} no longer makes"


def _abandoned_target(old: Manifest, new: Manifest) -> str | None:
    """The Secret that External Secrets deletes, as its owner now has another target."""
    specs = [side.get("spec") or {} for side in (old, new)]
    targets = [each.get("target") or {} if isinstance(each, dict) else each for each in specs]
    if not all(isinstance(each, dict) for each in targets):  # it is unknown
        return None
    was, now = (masked(each.get("name") or old["metadata"]["name"]) for each in targets)
    is_owned = all(each.get("creationPolicy", "Owner") == "Owner" for each in targets)
    return str(was) if is_owned and was != now and not is_unknown(f"{was}{now}") else None


def may_start_pruning(before: App, after: App) -> bool:
    """Whether the sync policy changes so that it may prune what it has left in place so far."""
    new = after.settings
    return prunes(new) and bool(_restraints(before.settings) - _restraints(new))


def _restraints(spec: Mapping[str, Value]) -> set[str]:
    """What keeps a sync policy from pruning."""
    options = {"Prune=false", "Prune=confirm"}
    if not prunes(spec):
        return {"off", "empty", *options}
    policy = spec["syncPolicy"]
    found = options.intersection(masked(policy.get("syncOptions") or []))
    return found if policy["automated"].get("allowEmpty") else found | {"empty"}


def pruned_leftovers(before: App, after: App) -> Iterator[tuple[str, str]]:
    """The objects that left the sources earlier and are pruned only now, named as above.

    Of what a chart has dropped, only an object that holds data counts.
    """
    resources = before.resources or ()
    if not (resources and may_start_pruning(before, after)):
        return
    lifted = _restraints(before.settings) - _restraints(after.settings)
    if lifted == {"empty"} and not all(each.is_left_over for each in resources):
        return  # it prunes already, so what is still there has an option to stay
    new = after.manifest
    own_namespace = (new["spec"].get("destination") or {}).get("namespace")
    returning = inline_objects(new)
    for each in resources:
        name = each.name
        if each.namespace not in ("", own_namespace):
            name = f"{each.namespace}/{name}"
        if (
            not each.is_left_over
            or f"{each.kind}.{each.group}".rstrip(".") + f"/{name}" in returning
        ):
            continue
        why = "which left its sources earlier"
        if holds_data(each.group, each.kind):
            yield f"{each.kind}/{name}", f"{why}, with {lost_with(each.group, each.kind)}"
        elif (each.group, each.kind) in _WORKLOADS and not has_chart(new):
            yield f"{each.kind}/{name}", why
