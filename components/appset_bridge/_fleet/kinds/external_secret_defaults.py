"""Keep ExternalSecrets Synced, whichever defaults the operator's CRD fills in.

Under server-side apply Argo CD compares a custom resource's lists whole, and knows no CRD's
defaults. So a default that the API server adds inside a list would be a difference for ever.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TypeAlias

from appset_bridge._core.marks import Manifest, Value
from appset_bridge._fleet.entries.entry import Entry
from appset_bridge._fleet.kinds.sync_order import OPTIONS_ANNOTATION, annotations_of, api_group

_Defaults: TypeAlias = Mapping[str, Mapping[str, str]]  # by the jq path of the map that gets them

_GROUP, _KIND = "external-secrets.io", "ExternalSecret"
_COMPARE_OPTIONS = "argocd.argoproj.io/compare-options"
_SERVER_SIDE_APPLY = "ServerSideApply=true"

_REFERENCE = ".spec.data[].remoteRef"
_EXTRACT, _FIND = ".spec.dataFrom[].extract", ".spec.dataFrom[].find"
_MERGE = ".spec.dataFrom[].rewrite[].merge"
_TEMPLATE = ".spec.target.template.templateFrom[]"
_STRATEGIES = {"conversionStrategy": "Default", "decodingStrategy": "None"}

# Every version that has the map has these fields, so they can be written out.
_IN_EVERY_VERSION: _Defaults = {
    _REFERENCE: _STRATEGIES | {"metadataPolicy": "None"},
    _EXTRACT: _STRATEGIES | {"metadataPolicy": "None"},
    _FIND: _STRATEGIES,
    _MERGE: {"conflictPolicy": "Error", "into": "", "strategy": "Extract"},
    ".spec.dataFrom[].sourceRef.generatorRef": {"apiVersion": f"generators.{_GROUP}/v1alpha1"},
    _TEMPLATE: {"target": "Data"},
    f"{_TEMPLATE}.configMap.items[]": {"templateAs": "Values"},
    f"{_TEMPLATE}.secret.items[]": {"templateAs": "Values"},
}
# Earlier versions refuse these fields, so Argo CD has to overlook them.
_IN_SOME_VERSIONS: _Defaults = {
    **{path: {"nullBytePolicy": "Ignore"} for path in (_REFERENCE, _EXTRACT, _FIND)},  # 2.3 to 2.6
    _MERGE: {"priorityPolicy": "Strict"},  # from 0.20.2
    _TEMPLATE: {"valuesDecodingStrategy": "None"},  # 2.7 and 2.8
}


def with_defaults(data: Value, path: str = ".spec") -> Value:
    """An ExternalSecret's spec, with the defaults that every version of the operator accepts."""
    if isinstance(data, list):
        return [with_defaults(item, f"{path}[]") for item in data]
    if not isinstance(data, dict):
        return data
    filled = {key: with_defaults(item, f"{path}.{key}") for key, item in data.items()}
    return filled | {
        k: text for k, text in _IN_EVERY_VERSION.get(path, {}).items() if k not in data
    }


def overlooking_defaults(entry: Entry, objects: Iterable[Manifest]) -> Entry:
    """The entry, with what Argo CD needs to find the ExternalSecrets among ``objects`` Synced.

    A field is ignored only while it holds its default, so any other value is still a difference.
    """
    secrets = [each for each in objects if each["kind"] == _KIND and api_group(each) == _GROUP]
    if not secrets:
        return entry
    options = _sync_options(entry)
    paths = {
        path
        for each in secrets
        if _SERVER_SIDE_APPLY in options
        or _SERVER_SIDE_APPLY in str(annotations_of(each).get(OPTIONS_ANNOTATION))
        for path in _defaults_left_out(each.get("spec"), ".spec")
    }
    if not paths:
        return entry
    if "RespectIgnoreDifferences=true" in options:
        # A sync would then keep the whole live list that holds an ignored field.
        return _compared_by_the_server(entry)
    given = entry.settings.get("ignoreDifferences", [])
    if not isinstance(given, list):  # it is not known yet
        return entry
    rule = {"group": _GROUP, "kind": _KIND, "jqPathExpressions": sorted(paths)}
    return replace(entry, settings={**entry.settings, "ignoreDifferences": [*given, rule]})


def _sync_options(entry: Entry) -> list[Value]:
    match entry.settings:
        case {"syncPolicy": {"syncOptions": list(options)}}:
            return options
    return []


def _defaults_left_out(data: Value, path: str) -> Iterator[str]:
    """For each field that the API server may add, a jq path that finds it at its default."""
    if isinstance(data, list):
        for item in data:
            yield from _defaults_left_out(item, f"{path}[]")
    elif isinstance(data, dict):
        for table in (_IN_EVERY_VERSION, _IN_SOME_VERSIONS):
            for key, text in table.get(path, {}).items():
                if key not in data:
                    yield f'{path.replace("[]", "[]?")}.{key} | select(. == "{text}")'
        for key, item in data.items():
            yield from _defaults_left_out(item, f"{path}.{key}")


def _compared_by_the_server(entry: Entry) -> Entry:
    """Have Argo CD compare with a dry run, which knows the defaults, unless the user has chosen."""
    given = entry.annotations.get(_COMPARE_OPTIONS, "")
    if not isinstance(given, str) or "ServerSideDiff=" in given:
        return entry
    options = ",".join(filter(None, (given, "ServerSideDiff=true")))
    return replace(entry, annotations={**entry.annotations, _COMPARE_OPTIONS: options})
