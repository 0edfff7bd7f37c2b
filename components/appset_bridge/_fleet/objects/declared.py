"""Evaluate the fleet's ApplicationSets, projects and repositories into hub objects."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import TypeAlias

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest, Sensitive, Unknown, Value, masked
from appset_bridge._core.problems import BadInput, Location, Problem
from appset_bridge._core.validation import NotKnown, validate
from appset_bridge._engine.world import part
from appset_bridge._fleet.addons.addon import Addon
from appset_bridge._fleet.addons.context import BuildContext
from appset_bridge._fleet.entries.text import with_padded_values
from appset_bridge._fleet.evaluation import (
    evaluated,
    must_be_known,
    refuse_sensitive,
    resolved,
    wrong_type,
)
from appset_bridge._fleet.explain import lookup
from appset_bridge._fleet.includes import Parts, matching_files, read_fragments
from appset_bridge._fleet.inputs import Fragment
from appset_bridge._fleet.model import UndecidedPart
from appset_bridge._fleet.objects import manifests
from appset_bridge._fleet.objects.manifests import HubObject, Role
from appset_bridge._fleet.spec.fleet import ProjectSpec, RepositorySpec

_Set: TypeAlias = tuple[Fragment, Fragment]  # after evaluation, and before


def projects_and_repositories(parts: Parts, context: BuildContext) -> Iterator[HubObject]:
    namespace, problems = context.settings.namespace, context.problems
    for key in ("projects", "repositories"):
        for name, fragment in sorted(parts.named[key].items()):
            if fault := names.object_name_fault(name, 240):
                problems.add(
                    Problem("name", fragment.at, f'the name "{name}" {fault}', "rename it")
                )
            if key == "projects":
                with problems.caught():
                    yield manifests.project(
                        name, _project(fragment, context), namespace, fragment.at
                    )
            elif repository := resolved(RepositorySpec, fragment, context.scope, problems):
                item = manifests.repository(name, repository, namespace, fragment.at)
                yield replace(item, written=fragment)


def _project(fragment: Fragment, context: BuildContext) -> ProjectSpec:
    """Evaluate a project. It may hold unknown leaves, since they do not decide that it exists."""
    data = evaluated(fragment, context.scope, context.problems)
    with context.problems.caught():
        refuse_sensitive(data, fragment.at)  # the model does not look inside roles and windows
    try:
        return validate(ProjectSpec, data, fragment.at)
    except NotKnown as error:
        if len(error.at.path) <= len(fragment.at.path) + 1:
            raise BadInput(*must_be_known(error)) from None
        return ProjectSpec.model_construct(**data)


def rotation_key(
    addons: Mapping[str, Addon], context: BuildContext, at: Location
) -> list[HubObject]:
    """The Secret that stores the rotation key, if any add-on may need its Secrets' revision."""
    releases = ((addon, each) for addon in addons.values() for each in addon.releases.values())
    in_doubt = {part.application_set for part in context.undecided_parts}
    undecided = (layer for a in addons.values() if a.set_name in in_doubt for layer in a.layers)
    if not (
        any(r.secrets and (r.options.restart_paths or a.has_secrets_in_waves) for a, r in releases)
        or any(a.has_secrets_in_waves for a in addons.values() if a.set_name in in_doubt)
        or any("restartOnRotation" in layer.templates for layer in undecided)
    ):
        return []
    namespace = context.settings.namespace
    key = context.inputs.rotation_key(namespace)
    if isinstance(key, Unknown):
        return []
    data = {manifests.ROTATION_KEY: Sensitive(key.key, "the rotation key")}
    return [HubObject(Role.KEY, manifests.secret(key.secret_name, namespace, {}, data), at)]


def application_sets(
    fragments: list[Fragment], context: BuildContext
) -> tuple[list[HubObject], list[tuple[str, Manifest]]]:
    """Compile `applicationSets` into the objects that the fleet owns, and shared ones they need."""
    if not fragments:
        return [], []
    # Its models are large, and most fleets hold only add-ons.
    from appset_bridge._appsets.compiler import compile_set
    from appset_bridge._appsets.context import ClusterFacts, SetContext

    argocd, problems = context.settings.argocd, context.problems
    major, _, minor = (argocd.version or "").lstrip("v").partition(".")
    set_context = SetContext(
        namespace=context.settings.namespace,
        clusters=[
            ClusterFacts(each.name, each.server, each.labels, each.scope["info"])
            for each in context.clusters.values()
        ],
        read_object=partial(context.inputs.read_object, problems=problems),
        argocd_version=(int(major), int(minor.split(".")[0].split("-")[0])) if minor else None,
        policy_override=argocd.policy_override,
        service_account=argocd.service_account,
        clusters_vary=context.clusters_vary,
    )
    owned: list[HubObject] = []
    shared: dict[str, tuple[str, Manifest]] = {}
    for fragment, written in _manifests(fragments, context):
        with problems.caught():
            problems.extend(fragment.at.warnings)
            result = compile_set(fragment.data, fragment.at, set_context)
            problems.extend(result.warnings)
            if result.manifest["metadata"]["namespace"] != set_context.namespace:
                cause = f'the set is not in the fleet\'s namespace, "{set_context.namespace}"'
                at = fragment.at.child("metadata", "namespace")
                problems.add(
                    Problem("namespace", at, cause, "remove the line, or use another fleet")
                )
            manifest = _with_padded_template(result.manifest)
            owned.append(HubObject(Role.SET, manifest, fragment.at, written))
            owned += [HubObject(Role.INFO, resource, fragment.at) for resource in result.resources]
            shared.update((manifests.key_of(item[1]), item) for item in result.shared)
    return owned, list(shared.values())


def _with_padded_template(manifest: Manifest) -> Manifest:
    """Pad each `helm.values` that is the same for all the set's Applications, if Helm needs it."""

    def mended(source: Value) -> Value:
        text = lookup(source, ("helm", "values"))
        return with_padded_values(source) if isinstance(text, str) and "{{" not in text else source

    if not isinstance(fields := lookup(manifest, ("spec", "template", "spec")), dict):
        return manifest
    sources = {"source": mended(fields["source"])} if "source" in fields else {}
    if isinstance(fields.get("sources"), list):
        sources["sources"] = list(map(mended, fields["sources"]))
    template = manifest["spec"]["template"] | {"spec": fields | sources}
    return manifest | {"spec": manifest["spec"] | {"template": template}}


def _manifests(fragments: list[Fragment], context: BuildContext) -> Iterator[_Set]:
    """Each evaluated manifest, inline or from a file."""
    problems = context.problems
    seen: set[str] = set()
    for fragment in fragments:
        data = evaluated(fragment, context.scope, problems)
        if not isinstance(data, str):
            yield from _sets_in(Fragment(data, fragment.at), fragment, context)
            continue
        with problems.caught():
            for path in matching_files(data, fragment, context.inputs):
                if path in seen:
                    continue
                seen.add(path)
                with problems.caught():
                    documents = read_fragments(path, context.inputs, fragment.at)
                    if not documents:
                        fix = "restore its manifests, or delete it"
                        problems.add(Problem("empty-file", fragment.at, f'"{path}" is empty', fix))
                    for document in documents:
                        data = evaluated(document, context.scope, problems)
                        yield from _sets_in(Fragment(data, document.at), document, context)


def _sets_in(fragment: Fragment, written: Fragment, context: BuildContext) -> Iterator[_Set]:
    data: Value = fragment.data
    if isinstance(data, Unknown):
        context.undecided_parts.append(
            UndecidedPart(fragment.at, data, "which ApplicationSets exist")
        )
    elif not isinstance(data, dict):
        context.problems.add(wrong_type(data, fragment.at, "an ApplicationSet manifest"))
    elif data.get("kind") == "List" and isinstance(data.get("items"), list):
        for index in range(len(data["items"])):
            item = fragment.child("items").child(index)
            own = Fragment(lookup(written.data, ("items", index)), item.at)
            yield from _sets_in(item, own, context)
    elif unknowns := [each for each in _outline(data) if isinstance(each, Unknown)]:
        context.undecided_parts.append(
            UndecidedPart(fragment.at, unknowns[0], "which ApplicationSets exist")
        )
    elif unknowns := [
        given
        for given in map(part(data, "metadata").get, ("labels", "annotations"))
        if isinstance(given, Unknown)
    ]:
        name = str(masked(data["metadata"].get("name")))
        what = f"ApplicationSet {name}"
        context.undecided_parts.append(UndecidedPart(fragment.at, unknowns[0], what, name))
    else:
        yield fragment, written


def _outline(manifest: Manifest) -> list[Value]:
    """The fields that must be known for a set to be identified at all."""
    metadata = manifest.get("metadata")
    named = metadata if isinstance(metadata, dict) else {}
    return [metadata, *map(manifest.get, ("kind", "spec")), *map(named.get, ("name", "namespace"))]
