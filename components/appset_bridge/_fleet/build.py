"""Build a fleet file into its bundle. Both `pulumi up` and the command line use this."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import reduce
from operator import or_
from typing import Literal

from appset_bridge._core import names
from appset_bridge._core.copies import Secrets
from appset_bridge._core.marks import Manifest, Unknown, Value
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import BadInput, Location, Problem, Problems, arranged
from appset_bridge._core.validation import NotKnown
from appset_bridge._engine.reads import Reads, reads_of
from appset_bridge._expr.template import BROKEN
from appset_bridge._expr.usage import Sources
from appset_bridge._fleet.addons.addon import Addon
from appset_bridge._fleet.addons.context import BuildContext
from appset_bridge._fleet.addons.optional_files import unmatched_optional_files
from appset_bridge._fleet.addons.reuse import Reuse
from appset_bridge._fleet.addons.values import ValuesFiles
from appset_bridge._fleet.bundle import Bundle, StateVersion
from appset_bridge._fleet.checks import read_checks, unknown_warnings
from appset_bridge._fleet.clusters.reachability import unreachable_clusters
from appset_bridge._fleet.clusters.registered import ClusterBuilder
from appset_bridge._fleet.clusters.variation import clusters_vary
from appset_bridge._fleet.entries import splitting
from appset_bridge._fleet.entries.addon_set import AddonSet, first_set_of
from appset_bridge._fleet.evaluation import (
    binary_problems,
    check_shape,
    given_fields,
    resolved,
)
from appset_bridge._fleet.includes import SETTINGS_KEYS, Parts, gather
from appset_bridge._fleet.inputs import Fragment, Inputs, Scope
from appset_bridge._fleet.kinds.sources import chart_source
from appset_bridge._fleet.known_secrets import login_secrets, mark_copies, other_secrets
from appset_bridge._fleet.model import DestinationSecret, FleetCluster, Release, UndecidedPart
from appset_bridge._fleet.objects import sizes
from appset_bridge._fleet.objects.declared import (
    application_sets,
    projects_and_repositories,
    rotation_key,
)
from appset_bridge._fleet.objects.external import external_sets
from appset_bridge._fleet.objects.manifests import HubObject, Role
from appset_bridge._fleet.rollouts.policy import RolloutPolicy
from appset_bridge._fleet.rollouts.reading import rollout_policy
from appset_bridge._fleet.rollouts.sets import with_dependencies
from appset_bridge._fleet.source_items import source_spec
from appset_bridge._fleet.spec.addon import Defaults
from appset_bridge._fleet.spec.fleet import FleetSettings, Permissions
from appset_bridge._fleet.spec.notify import Notifications
from appset_bridge._fleet.spec.source import SourceSpec
from appset_bridge._fleet.unread import (
    UnreadHolds,
    add_unlisted_members,
    kept_objects,
    unread_holds,
)
from appset_bridge._terraform.lost_marks import declared_public, members_of

MAX_RELEASES = 300_000

# What matches nothing among the known clusters may match one that a preview does not know yet.
_NO_MATCH_WARNINGS = ("matches-nothing", "no-match", "no-match-file")


def build(
    root: Fragment,
    scope: Scope,
    owner: str,
    inputs: Inputs,
    *,
    alone: bool = False,
    earlier: Bundle | None = None,
    tolerate: Literal["nothing", "sensitive values", "errors"] = "nothing",
    adjust_cluster: Callable[[FleetCluster], FleetCluster] | None = None,
) -> Bundle:
    """Evaluate a fleet into its bundle, or raise ``BadInput`` with every problem.

    ``scope`` holds stack, project, vars and secrets. ``alone`` is for a component outside any
    fleet. ``earlier`` is a build of another revision, whose unchanged releases are reused.
    A bundle that is built to ``tolerate`` something must never be deployed.
    """
    problems = Problems()
    parts = gather(root, scope, inputs, problems)
    own = root.only(*SETTINGS_KEYS) if isinstance(root.data, dict) else Fragment({}, root.at)
    settings = resolved(FleetSettings, own, scope, problems) or FleetSettings()
    if settings.ignore_warnings:
        problems.extend(unknown_warnings(settings, own.child("ignoreWarnings").at))
    fleet = settings.name or names.name_in_labels(scope["stack"])
    undecided_parts = [
        UndecidedPart(fragment.at, fragment.data, "what the fleet holds")
        for fragment in parts.unknown
    ]

    sources, states = load_sources(parts.named["sources"], scope, inputs, problems)
    if last := inputs.last_deploy(settings.namespace) if sources.unread else None:
        add_unlisted_members(sources, last)
    scope = {**scope, "sources": sources}
    builder = ClusterBuilder(
        None if alone else fleet, settings, scope, inputs, problems, undecided_parts, last
    )
    clusters = _clusters(builder, root, parts, scope)
    if adjust_cluster:
        clusters = {name: adjust_cluster(each) for name, each in clusters.items()}
    if earlier:  # a release that is reused does not run its `nonsensitive` filters again
        sources.public |= earlier.scope["sources"].public
    if parts.defaults:
        check_shape(Defaults, parts.defaults, problems)
    context = BuildContext(
        fleet,
        settings,
        parts.defaults,
        clusters,
        scope,
        inputs,
        ValuesFiles(inputs),
        problems,
        undecided_parts,
        _manifests_chart(settings, root.at, problems),
        renames=parts.renames,
        clusters_vary=clusters_vary(root, parts),
        earlier={name: each.releases for name, each in earlier.addons.items()} if earlier else {},
        tolerates_sensitive_values=tolerate == "sensitive values",
    )
    addons = _addons(parts.named["addons"], context, root.at, earlier)
    problems.extend(unmatched_optional_files(addons, context, earlier))
    policy = rollout_policy(addons, parts.freezes, context)
    sets, shared = application_sets(parts.listed["applicationSets"], context)
    others = [
        *projects_and_repositories(parts, context),
        *sets,
        *rotation_key(addons, context, root.at),
    ]
    others, unread = kept_objects(others, last), UnreadHolds()
    if last:
        unread = unread_holds(sources, clusters, addons, policy, undecided_parts, problems)
    problems.extend(unreachable_clusters(clusters, addons))
    problems.extend(_clashes(context, addons, others))
    for item in others:
        problems.add(*sizes.object_problems(item), *binary_problems(item.manifest, item.at))
    allow_delete, adopt, hand_over, allow_unproven = _permissions(parts, scope, problems)
    for name in sorted(hand_over.keys() & clusters.keys()):
        cause = f'cluster "{name}" is handed over, but the fleet still lists it'
        fix = f"remove it from the entry at {clusters[name].fragment.at}, or from handOver"
        problems.add(Problem("hand-over", hand_over[name], cause, fix))
    addon_sets = _addon_sets(addons, policy, problems, earlier)
    own_sets = {item.key for item in sets} | {
        ObjectKey.of("ApplicationSet", name) for name in addon_sets
    }
    external = external_sets(parts.listed["externalApplicationSets"], own_sets, context)
    hand_written = (reads_of(item.manifest) for item in (*sets, *external) if item.role is Role.SET)
    premature = _NO_MATCH_WARNINGS if undecided_parts else ()
    notifications = [resolved(Notifications, it, scope, problems) for it in parts.notifications]
    bundle = Bundle(
        name=fleet,
        owner=owner,
        at=root.at,
        settings=settings,
        clusters=clusters,
        addons=addons,
        renames=parts.renames,
        addon_sets=addon_sets,
        rollout_policy=policy,
        webhooks=[each for given in notifications if given for each in given.notify or ()],
        read_by_sets=reduce(or_, hand_written, Reads()),
        others=others,
        external_sets=external if "externalApplicationSets" in parts.given_lists else None,
        shared=shared,
        states=states,
        unread=unread,
        allow_delete=allow_delete,
        adopt=adopt,
        hand_over=hand_over,
        allow_unproven=allow_unproven,
        undecided_parts=undecided_parts,
        warnings=[w for w in arranged(problems.warnings) if w.code not in premature],
        scope=scope,
        parts=parts,
        checks=read_checks(parts, scope, problems),
    )
    problems.extend(bundle.annotation_problems())
    if tolerate != "errors":
        problems.check()
    return bundle


def _clusters(
    builder: ClusterBuilder, root: Fragment, parts: Parts, scope: dict[str, Value]
) -> dict[str, FleetCluster]:
    """Evaluate the clusters, and mark the copies of their credentials in the scope."""
    sources: Sources = scope["sources"]
    public = set(sources.public)  # a filter undoes the mark of its own result only
    first = replace(builder, problems=Problems(), undecided_parts=[])
    clusters = first.build(parts.listed["clusters"])
    logins = login_secrets(clusters.values(), parts.named["repositories"], scope)
    sources.other_secrets = other_secrets(root, scope, logins)
    if mark_copies(scope, Secrets(sources.other_secrets, public)):
        return builder.build(parts.listed["clusters"])
    builder.problems.add(*first.problems.errors, *first.problems.warnings)
    builder.undecided_parts += first.undecided_parts
    return clusters


def source_requests(
    fragments: Mapping[str, Fragment], scope: Scope, problems: Problems
) -> tuple[dict[str, tuple[SourceSpec, Fragment]], dict[str, Unknown]]:
    """The sources to read, and those whose address is unknown or wrong."""
    requests: dict[str, tuple[SourceSpec, Fragment]] = {}
    unread = dict.fromkeys(fragments, BROKEN)
    for name, fragment in fragments.items():
        found = Problems()
        try:
            with found.caught():
                spec = source_spec(fragment, scope, found)
                if not found.errors:
                    requests[name] = (spec, fragment)
        except NotKnown as error:
            unread[name] = error.unknown
        problems.extend(found.errors)
    return requests, unread


def load_sources(
    fragments: Mapping[str, Fragment], scope: Scope, inputs: Inputs, problems: Problems
) -> tuple[Sources, dict[str, StateVersion]]:
    requests, unread = source_requests(fragments, scope, problems)
    loaded = inputs.sources(requests, problems) if requests else {}
    states = {
        key: StateVersion(stamp, requests[name][0].accept, fragments[name].at)
        for name, source in loaded.items()
        for key, stamp in source.stamps.items()
    }
    values = unread | {name: source.value for name, source in loaded.items()}
    sources = Sources(values, [name for name, source in loaded.items() if source.is_glob])
    sources.unread = {name: source.unread for name, source in loaded.items() if source.unread}
    for name, source in loaded.items():
        for member in members_of(source.value, is_glob=source.is_glob).values():
            sources.public |= declared_public(member, requests[name][0].nonsensitive)
    return sources, states


def _addons(
    fragments: Mapping[str, Fragment], context: BuildContext, at: Location, earlier: Bundle | None
) -> dict[str, Addon]:
    problems, clusters = context.problems, context.clusters
    addons = {name: Addon(name, fragment, context) for name, fragment in sorted(fragments.items())}
    total = sum(addon.count() for addon in addons.values())
    if total > MAX_RELEASES:
        cause = f"the add-ons make {total:,} Applications, and the limit is {MAX_RELEASES:,}"
        raise BadInput(
            *problems.errors, Problem("too-large", at, cause, "split the fleet over stacks")
        )

    reuse = Reuse(context, earlier) if earlier else None
    # One add-on at a time keeps its releases together in memory, which speeds up every later pass.
    for addon in context.inputs.progress(addons.values(), len(addons)):
        _evaluate(addon, reuse.releases(addon) if reuse else {})
    for addon in addons.values() if problems.errors and not clusters else ():
        addon.look_for_problems()
    return addons


def _evaluate(addon: Addon, kept: Mapping[str, list[Release]]) -> None:
    errors = addon.context.problems.errors
    for name, cluster in addon.context.clusters.items():
        if releases := kept.get(name):
            addon.keep(releases)
        elif name in addon.selection:
            known = len(errors)
            addon.add(cluster)
            if len(errors) > known and any(each.code == "too-large" for each in errors[known:]):
                return  # measuring huge values again for every cluster would take long


def _manifests_chart(settings: FleetSettings, at: Location, problems: Problems) -> Manifest | None:
    if settings.manifests_chart is None:
        return None
    with problems.caught():
        return chart_source(given_fields(settings.manifests_chart), at.child("manifestsChart"))
    return {"repoURL": "", "targetRevision": ""}  # so that its add-ons report nothing more


def _addon_sets(
    addons: Mapping[str, Addon], policy: RolloutPolicy, problems: Problems, earlier: Bundle | None
) -> dict[str, AddonSet]:
    found = {}
    for addon in addons.values():
        wanted, at = with_dependencies(addon.addon_set(), policy), addon.fragment.at
        known = earlier.addon_sets.get(wanted.name) if earlier else None
        if known and known.has_the_very_entries_of(wanted):
            wanted = known  # with its text, which is most of the work
        found[wanted.name] = wanted
        with problems.caught():
            found[wanted.name] = splitting.split_to_fit(wanted, at)
        problems.extend(splitting.binary_problems(found[wanted.name], at))
    return found


def _clashes(
    context: BuildContext, addons: Mapping[str, Addon], others: list[HubObject]
) -> Iterator[Problem]:
    taken = {
        ObjectKey.of("Secret", each.secret_name): each.fragment.at
        for each in context.clusters.values()
    }
    taken |= {
        ObjectKey.of("ApplicationSet", addon.set_name): addon.fragment.at
        for addon in addons.values()
    }
    for addon in addons.values():
        if first_set_of(addon.set_name)[0] != addon.set_name:
            cause = 'a name that ends in ".set" and a number is kept for further ApplicationSets'
            yield Problem("name", addon.fragment.at, cause, "rename the add-on")
    for item in others:
        key = ObjectKey(first_set_of(item.key)[0]) if item.role is Role.SET else item.key
        if place := taken.get(key):
            cause = f"{item.key} is made here and at {place}"
            yield Problem("duplicate", item.at, cause, "rename one of the two")
        taken[item.key] = item.at
    secrets: dict[str, DestinationSecret] = {}
    for addon in addons.values():
        for release in addon.releases.values():
            for secret in release.secrets:
                if (first := secrets.setdefault(secret.key, secret)) != secret:
                    cause = f'Secret "{secret.name}" has other content at {first.at}'
                    fix = "rename one of the two, or give both the same content"
                    yield Problem("duplicate", secret.at, cause, fix, clusters=(secret.cluster,))


def _permissions(
    parts: Parts, scope: Scope, problems: Problems
) -> tuple[dict[str, Location], list[str], dict[str, Location], dict[str, Location]]:
    allow_delete: dict[str, Location] = {}
    adopt: list[str] = []
    hand_over: dict[str, Location] = {}
    allow_unproven: dict[str, Location] = {}
    for fragment in parts.permissions:
        if given := resolved(Permissions, fragment, scope, problems):
            adopt += given.adopt
            for index, pattern in enumerate(given.allow_delete):
                allow_delete[pattern] = fragment.at.child("allowDelete", index)
            for index, cluster in enumerate(given.hand_over):
                hand_over[cluster] = fragment.at.child("handOver", index)
            for index, addon in enumerate(given.allow_unproven):
                at = fragment.at.child("allowUnproven", index)
                allow_unproven[parts.renames.deployed_name(addon)] = at
    return allow_delete, adopt, hand_over, allow_unproven
