"""Combine the settings of an add-on's layers into the sources and fields of an Application."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from appset_bridge._argocd.application import ApplicationSpec
from appset_bridge._argocd.omit_empty import omit_empty
from appset_bridge._core import names
from appset_bridge._core.marks import Manifest, Value
from appset_bridge._core.problems import BadInput, Location, Problem, Problems
from appset_bridge._fleet.addons.layers import Layer
from appset_bridge._fleet.addons.manifests import KEYS as MANIFEST_KEYS
from appset_bridge._fleet.entries.text import with_padded_values, with_parsed_values
from appset_bridge._fleet.inputs import Scope
from appset_bridge._fleet.kinds.sources import (
    KINDS,
    as_argocd_writes,
    chart_source,
    directory_source,
)
from appset_bridge._fleet.kinds.sync_policy import sync_policy
from appset_bridge._fleet.model import Options

_Given: TypeAlias = Sequence[tuple[Layer, dict[str, Value]]]  # each layer with its settings

MERGED_KEYS = (*KINDS, "helm", "spec", "labels", "annotations")
_SPEC_KEYS = ("ignoreDifferences", "info", "revisionHistoryLimit")
_NEED_A_CHART = ("helm", "releaseName", "valuesRepo")
_NEED_VALUES = ("values", "valuesFiles", "restartOnRotation")  # which manifests can read too


def options_of(
    layers: Sequence[Layer], scope: Scope, release_name: str, at: Location, problems: Problems
) -> Options:
    """An add-on's settings on one cluster. Raises ``BadInput`` or ``NotKnown``.

    ``release_name`` is the Helm release's name unless a layer gives one.
    """
    found = Problems()
    given = []
    for layer in layers:
        with found.caught():
            given.append((layer, layer.settings(scope)))
    found.check()
    kind, settings = _combined(given)
    source = _main_source(kind, settings, layers, at)
    kind = kind if source else None
    if misplaced := list(_misplaced(kind, layers)):
        raise BadInput(*misplaced)
    if source and kind == "chart":
        helm = {"releaseName": settings.get("releaseName") or _checked(release_name, at)}
        source = as_argocd_writes(source | {"helm": helm | settings.get("helm", {})})
    further = [with_padded_values(as_argocd_writes(each)) for each in settings.get("sources", ())]
    if further and not source:  # an entry's first source always has a revision
        source, *further = further
        source = source | {"targetRevision": source.get("targetRevision", "HEAD")}
    policy, warnings = sync_policy((each, layer.fragment.at) for layer, each in given)
    problems.extend(warnings)
    fields = {key: settings[key] for key in _SPEC_KEYS if key in settings}
    fields = ({"syncPolicy": policy} if policy else {}) | fields | settings.get("spec", {})
    return Options(
        kind=kind,
        source=source,
        further_sources=tuple(map(with_parsed_values, further)),
        namespace=settings.get("namespace", scope["addon"]["name"]),
        in_destination=settings.get("destinationNamespace", True),
        by_name=settings.get("destinationByName", False),
        project=settings.get("project", "default"),
        application=settings.get("applicationName"),
        labels=settings.get("labels", {}),
        annotations=settings.get("annotations", {}),
        settings=_as_written(fields),
        values_repo=settings.get("valuesRepo"),
        restart_paths=tuple(settings.get("restartOnRotation", ())),
        preserve=settings.get("preserveResourcesOnDeletion"),
    )


def _as_written(fields: Manifest) -> Manifest:
    kept: Manifest = omit_empty(ApplicationSpec, fields)
    return {key: value for key, value in kept.items() if (key, value) != ("syncPolicy", {})}


def _combined(given: _Given) -> tuple[str | None, dict[str, Value]]:
    """The kind of the main source, and the settings. The later layer wins."""
    kind = None
    whole: dict[str, Value] = {}
    for layer, settings in given:
        kinds = [key for key in KINDS if key in settings]
        if len(kinds) > 1 and not layer.is_defaults:
            cause = f"an add-on has one main source, and this has {' and '.join(kinds)}"
            fix = "keep one, and put the other under sources: or in an add-on of its own"
            raise BadInput(Problem("conflict", layer.fragment.at.child(kinds[1]), cause, fix))
        kind = kinds[0] if kinds else kind
        for key, value in settings.items():
            earlier = whole.get(key) if key in MERGED_KEYS else None
            if key == "chart" and earlier and ("name" in value or "path" in value):
                earlier = {k: v for k, v in earlier.items() if k not in ("name", "path")}
            whole[key] = value if earlier is None else earlier | value
        if "version" in settings:
            kind = kind or "chart"
            whole[kind] = whole.get(kind, {}) | {"version": settings["version"]}
    return kind, whole


def _main_source(
    kind: str | None, settings: dict[str, Value], layers: Sequence[Layer], at: Location
) -> Manifest | None:
    """The add-on's main source, or None if it has only `sources` or manifests.

    Such an add-on takes the source of `defaults` if that is complete, unless it sets it to null.
    """
    own = [layer for layer in layers if not layer.is_defaults]
    is_optional = any(
        key in layer.templates for layer in own for key in ("sources", *MANIFEST_KEYS)
    ) and not any(key in layer.templates for layer in own for key in (*KINDS, "version"))
    if is_optional and (kind is None or kind in own[0].fragment.data):
        return None
    if kind is None:
        cause = "the add-on has nothing to deploy"
        fix = "give it chart: {repo, name, version}, kustomize:, directory: or manifests:"
        raise BadInput(Problem("missing-key", at.child("chart"), cause, fix))
    try:
        if kind == "chart":
            return chart_source(settings[kind], at.child(kind))
        return directory_source(kind, settings[kind], at.child(kind))
    except BadInput:
        if is_optional:
            return None
        raise


def _misplaced(kind: str | None, layers: Sequence[Layer]) -> Iterator[Problem]:
    """Report Helm settings on an add-on that has no chart and would ignore them."""
    own = [layer for layer in layers if not layer.is_defaults]
    if kind == "chart" or any("chart" in layer.templates for layer in own):
        return
    has_manifests = any(key in layer.templates for layer in own for key in MANIFEST_KEYS)
    for layer in own:
        for key in _NEED_A_CHART if has_manifests else (*_NEED_A_CHART, *_NEED_VALUES):
            if key in layer.templates:
                cause = f'"{key}" is for a chart, and this add-on has none'
                fix = "remove it, or give the add-on a complete chart:"
                yield Problem("no-chart", layer.fragment.at.child(key), cause, fix)


def _checked(release_name: str, at: Location) -> str:
    """Validate a default release name. An invalid object name is reported elsewhere, once."""
    fault = names.release_name_fault(release_name)
    if fault and not names.object_name_fault(release_name):
        cause = f'the Helm release\'s name "{release_name}" {fault}'
        raise BadInput(Problem("name", at, cause, "shorten it, or give the add-on a releaseName"))
    return release_name
