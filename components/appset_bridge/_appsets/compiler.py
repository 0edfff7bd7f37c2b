"""Compile an ApplicationSet that may use our extensions into one that stock Argo CD accepts."""

from contextlib import suppress
from dataclasses import dataclass

from appset_bridge._appsets import generators, set_warnings
from appset_bridge._appsets.cluster_info import InfoCompiler
from appset_bridge._appsets.conform import conformed
from appset_bridge._appsets.context import ClusterFacts, GeneratorPosition, SetContext, refuse
from appset_bridge._appsets.info_objects import shared_objects
from appset_bridge._appsets.lowering import children_of
from appset_bridge._appsets.models.application_set import ApplicationSet
from appset_bridge._core.marks import (
    Manifest,
    Sensitive,
    Unknown,
    Value,
    first_unknown,
    kind_of,
    marks_in,
    to_json,
)
from appset_bridge._core.names import short_hash
from appset_bridge._core.object_size import MAX_REQUEST_BYTES, bytes_of
from appset_bridge._core.open_model import ALLOW_NEAR_MISSES
from appset_bridge._core.problems import BadInput, Location, Problem, Problems, Step, arranged
from appset_bridge._core.validation import NotKnown, sensitive_problem, validate

__all__ = ["ClusterFacts", "CompiledSet", "SetContext", "compile_set", "uses_our_forms"]

# The controller does not watch the resources, so a change to one has to show on the set.
INFO_DIGEST_ANNOTATION = "appset-bridge/info-digest"


@dataclass(frozen=True, slots=True)
class CompiledSet:
    manifest: Manifest
    resources: tuple[Manifest, ...] = ()  # owned with the set, and written before it
    shared: tuple[tuple[str, Manifest], ...] = ()  # by plural; made when absent, never deleted
    warnings: tuple[Problem, ...] = ()


def compile_set(manifest: Manifest, at: Location, context: SetContext) -> CompiledSet:
    """Compile a set whose ``${{ }}`` are evaluated, or raise ``BadInput`` with every problem."""
    problems = Problems()
    manifest = _checked(manifest, at, context, problems)
    spec, at = manifest["spec"], at.child("spec")
    info = InfoCompiler(manifest, context, problems)
    if isinstance(spec, dict) and isinstance(spec["generators"], list):
        compiler = generators.GeneratorCompiler(context, info, problems)
        place = GeneratorPosition(go_template=spec.get("goTemplate", False) is not False)
        stock = [
            generator
            for index, entry in enumerate(spec["generators"])
            for generator in compiler.compiled(entry, at.child("generators", index), place)
        ]
        manifest = {**manifest, "spec": {**spec, "generators": stock}}
        problems.extend(set_warnings.ignored_policy(spec, at, context))
    resources = info.resources()
    _raise_errors(problems)
    _check_size(manifest, at)
    warnings = tuple(arranged(problems.warnings))
    if not resources:
        return CompiledSet(manifest, warnings=warnings)
    shared = shared_objects(context.namespace, context.service_account)
    return CompiledSet(_with_digest(manifest, resources), resources, shared, warnings)


def uses_our_forms(manifest: Manifest) -> bool:
    """Whether the set must be compiled before Argo CD reads it as we do. It need not be valid."""
    return any(map(generators.uses_our_forms, children_of(manifest.get("spec"))))


def _checked(manifest: Value, at: Location, context: SetContext, problems: Problems) -> Manifest:
    """A manifest that has the shape of the model, apart from unknowns."""
    if not isinstance(manifest, dict):
        cause = f"an ApplicationSet must be a map, but this is {kind_of(manifest)}"
        refuse("type", at, cause, "give a manifest with apiVersion, kind, metadata and spec")
    if manifest.get("kind") != "ApplicationSet":
        fix = "write kind: ApplicationSet, or take this document out"
        refuse("kind", at.child("kind"), "this is not an ApplicationSet", fix)
    # A faulty part is reported once and then counts as unknown, so the rest is still checked.
    for path, mark in list(marks_in(manifest)):
        if isinstance(mark, Sensitive):
            problems.add(sensitive_problem(mark, at.child(*path)))
            manifest = _blanked(manifest, path)
    result = conformed(manifest, at, context.namespace, problems)
    try:
        with suppress(NotKnown):
            validate(ApplicationSet, result, at, ALLOW_NEAR_MISSES)
    except BadInput as error:
        problems.extend(error.problems)
        for problem in error.problems:
            result = _blanked(result, problem.at.path[len(at.path) :])
    metadata = result["metadata"]
    if (
        isinstance(metadata, Unknown)
        or first_unknown([metadata["name"], metadata["namespace"]]) is not None
    ):
        _raise_errors(problems)
        cause = "the name and namespace of an ApplicationSet must be known before it is deployed"
        refuse("unknown", at.child("metadata"), cause, "write them out, or take them from vars")
    return result


def _blanked(data: Value, path: tuple[Step, ...]) -> Value:
    if not path or not isinstance(data, dict | list):
        return Unknown("a faulty field")
    copy: Value = data.copy()
    absent = isinstance(data, dict) and path[0] not in data
    copy[path[0]] = _blanked(None if absent else copy[path[0]], path[1:])
    return copy


def _raise_errors(problems: Problems) -> None:
    if problems.errors:  # a misspelt key often explains a missing one
        near = [each for each in problems.warnings if each.code == "unknown-key"]
        raise BadInput(*problems.errors, *near)


def _check_size(manifest: Manifest, at: Location) -> None:
    """Refuse a set that is too large for one object. Measuring stops once it passes the limit."""
    spec = manifest["spec"]
    stock = children_of(spec)
    size = bytes_of({**manifest, "spec": {**spec, "generators": []}} if stock else manifest)
    part = "template"
    for generator in stock:
        if size <= MAX_REQUEST_BYTES:
            size, part = size + bytes_of(generator), "generators"
    if size > MAX_REQUEST_BYTES:
        cause = f"the set is over the {MAX_REQUEST_BYTES:,} bytes that one object can hold"
        fix = "split it, move data to Git, or use fewer anyOf: each repeats its generator"
        refuse("too-large", at.child(part), cause, fix)


def _with_digest(manifest: Manifest, resources: tuple[Manifest, ...]) -> Manifest:
    metadata = manifest["metadata"]
    annotations = metadata.get("annotations", {})
    if isinstance(annotations, Unknown):
        return manifest
    unknown = first_unknown(list(resources))
    digest = short_hash(to_json(resources), 16) if unknown is None else unknown
    annotations = {**annotations, INFO_DIGEST_ANNOTATION: digest}
    return {**manifest, "metadata": {**metadata, "annotations": annotations}}
