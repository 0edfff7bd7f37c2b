"""Evaluate the entries that each give hub objects: ApplicationSets, projects, repositories."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest, Sensitive, Unknown, Value
from appset_bridge._core.problems import BadInput, Location, Problem
from appset_bridge._core.validation import NotKnown, validate
from appset_bridge._fleet import objects
from appset_bridge._fleet.addons import Addon, Surroundings
from appset_bridge._fleet.evaluation import evaluated, must_be_known, resolved, wrong_type
from appset_bridge._fleet.inputs import Entry
from appset_bridge._fleet.model import Gap
from appset_bridge._fleet.objects import HubObject, Role
from appset_bridge._fleet.parts import Parts, matching_files, read_entries
from appset_bridge._fleet.spec import ProjectSpec, RepositorySpec


def projects_and_repositories(parts: Parts, around: Surroundings) -> Iterator[HubObject]:
    namespace, problems = around.settings.namespace, around.problems
    for key in ("projects", "repositories"):
        for name, entry in sorted(parts.named[key].items()):
            if fault := names.object_name_fault(name, 240):
                problems.add(Problem("name", entry.at, f'the name "{name}" {fault}', "rename it"))
            if key == "projects":
                with problems.caught():
                    yield objects.project(name, _project(entry, around), namespace, entry.at)
            elif repository := resolved(RepositorySpec, entry, around.scope, problems):
                yield objects.repository(name, repository, namespace, entry.at)


def _project(entry: Entry, around: Surroundings) -> ProjectSpec:
    """An unknown leaf hides nothing: the project exists all the same."""
    data = evaluated(entry, around.scope, around.problems)
    try:
        return validate(ProjectSpec, data, entry.at)
    except NotKnown as error:
        if len(error.at.path) <= len(entry.at.path) + 1:
            raise BadInput(*must_be_known(error)) from None
        return ProjectSpec.model_construct(**data)


def rotation_key(
    addons: Mapping[str, Addon], around: Surroundings, at: Location
) -> list[HubObject]:
    """The Secret that keeps the key, if an add-on restarts on rotation, or may yet do so."""
    releases = (release for addon in addons.values() for release in addon.releases.values())
    in_doubt = {gap.application_set for gap in around.gaps}
    undecided = (layer for a in addons.values() if a.set_name in in_doubt for layer in a.layers)
    if not (
        any(release.secrets and release.options.restart_paths for release in releases)
        or any("restartOnRotation" in layer.templates for layer in undecided)
    ):
        return []
    namespace = around.settings.namespace
    key = around.inputs.rotation_key(namespace)
    if isinstance(key, Unknown):
        return []
    data = {objects.ROTATION_KEY: Sensitive(key.key, "the rotation key")}
    return [HubObject(Role.KEY, objects.secret(key.secret_name, namespace, {}, data), at)]


def application_sets(
    entries: list[Entry], around: Surroundings
) -> tuple[list[HubObject], list[tuple[str, Manifest]]]:
    """The owned objects, and the shared ones that they need."""
    if not entries:
        return [], []
    # Its models are large, and most fleets hold only add-ons.
    from appset_bridge._appsets.compiler import compile_set
    from appset_bridge._appsets.context import ClusterFacts, SetContext

    argocd, problems = around.settings.argocd, around.problems
    major, _, minor = (argocd.version or "").lstrip("v").partition(".")
    context = SetContext(
        namespace=around.settings.namespace,
        clusters=[
            ClusterFacts(each.name, each.server, each.labels, each.scope["info"])
            for each in around.clusters.values()
        ],
        read_object=partial(around.inputs.read_object, problems=problems),
        argocd_version=(int(major), int(minor.split(".")[0].split("-")[0])) if minor else None,
        policy_override=argocd.policy_override,
        service_account=argocd.service_account,
    )
    owned: list[HubObject] = []
    shared: dict[str, tuple[str, Manifest]] = {}
    for entry in _manifests(entries, around):
        with problems.caught():
            result = compile_set(entry.data, entry.at, context)
            problems.extend(result.warnings)
            if result.manifest["metadata"]["namespace"] != context.namespace:
                cause = f'the set is not in the fleet\'s namespace, "{context.namespace}"'
                at = entry.at.child("metadata", "namespace")
                problems.add(
                    Problem("namespace", at, cause, "remove the line, or use another fleet")
                )
            owned.append(HubObject(Role.SET, result.manifest, entry.at))
            owned += [HubObject(Role.INFO, resource, entry.at) for resource in result.resources]
            shared.update((objects.key_of(item[1]), item) for item in result.shared)
    return owned, list(shared.values())


def _manifests(entries: list[Entry], around: Surroundings) -> Iterator[Entry]:
    """Each evaluated manifest, inline or from a file."""
    problems = around.problems
    seen: set[str] = set()
    for entry in entries:
        data = evaluated(entry, around.scope, problems)
        if not isinstance(data, str):
            yield from _sets_in(Entry(data, entry.at), around)
            continue
        with problems.caught():
            for path in matching_files(data, entry, around.inputs):
                if path in seen:
                    continue
                seen.add(path)
                with problems.caught():
                    documents = read_entries(path, around.inputs, entry.at)
                    if not documents:
                        fix = "restore its manifests, or delete it"
                        problems.add(Problem("empty-file", entry.at, f'"{path}" is empty', fix))
                    for document in documents:
                        data = evaluated(document, around.scope, problems)
                        yield from _sets_in(Entry(data, document.at), around)


def _sets_in(entry: Entry, around: Surroundings) -> Iterator[Entry]:
    data: Value = entry.data
    if isinstance(data, Unknown):
        around.gaps.append(Gap(entry.at, data, "which ApplicationSets exist"))
    elif not isinstance(data, dict):
        around.problems.add(wrong_type(data, entry.at, "an ApplicationSet manifest"))
    elif data.get("kind") == "List" and isinstance(data.get("items"), list):
        for index in range(len(data["items"])):
            yield from _sets_in(entry.child("items").child(index), around)
    elif unknowns := [part for part in _outline(data) if isinstance(part, Unknown)]:
        around.gaps.append(Gap(entry.at, unknowns[0], "which ApplicationSets exist"))
    else:
        yield entry


def _outline(manifest: Manifest) -> list[Value]:
    """The parts without which there is no set to speak of."""
    metadata = manifest.get("metadata")
    named = metadata if isinstance(metadata, dict) else {}
    return [metadata, *map(manifest.get, ("kind", "spec")), *map(named.get, ("name", "namespace"))]
