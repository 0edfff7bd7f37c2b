"""An entry's text: its encoder, its decoder, and the Go template that reads it in Argo CD.

Stored format. The text is JSON whose last key is ``values``. The template cuts that part out
rather than parsing it, so Helm gets exactly the bytes that we wrote. A key that has its default
is left out. Values of a length that Helm would lose are followed by a space.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from string import Template
from typing import NamedTuple

from appset_bridge._core import names
from appset_bridge._core.helm_text import loses_last_line, padded
from appset_bridge._core.marks import (
    JsonText,
    Manifest,
    Sensitive,
    Value,
    masked,
)
from appset_bridge._fleet.entries.entry import Entry, ValuesInGit

VALUES_KEY = ',"values":'
SENSITIVE_ORIGIN = "an inlineSensitive add-on"

_CHART_KEYS = {"repoURL": "repo", "chart": "name", "path": "path"}
_MERGED = ("labels", "annotations")
_TOP_SETTINGS = ("syncPolicy", "ignoreDifferences")


class GoTemplate(Template):
    delimiter = "@"


# These follow a line that sets $text. The first sets $entry, and the second is a templatePatch.
PARSE_ENTRY = r"""
{{- $parts := $text | splitn ",\"values\":" 2 }}
{{- if ne (len $parts) 2 }}{{ fail (print .name " has no entry for this add-on") }}{{ end }}
{{- $entry := print $parts._0 "}" | mustFromJson }}"""
PATCH = GoTemplate(
    r"""
{{- $source := dig "source" dict $entry }}
{{- $_ := set $source "repoURL" $entry.chart.repo }}
{{- $_ := set $source "targetRevision" $entry.version }}
{{- with get $entry.chart "name" }}{{ $_ := set $source "chart" . }}{{ end }}
{{- with get $entry.chart "path" }}{{ $_ := set $source "path" . }}{{ end }}
{{- $others := dig "sources" list $entry }}
{{- if ne $parts._1 "null}" }}
{{- $helm := dig "helm" dict $source }}
{{- $_ := set $helm "releaseName" (dig "release" "@addon" $entry) }}
{{- $_ := set $helm "values" (trimSuffix "}" $parts._1) }}
{{- with get $entry "valuesRepo" }}
{{- $_ := set $helm "valueFiles" (concat (dig "valueFiles" list $helm) .files) }}
{{- $others = prepend $others (dict "repoURL" .url "targetRevision" .revision "ref" "values") }}
{{- end }}
{{- $_ := set $source "helm" $helm }}
{{- end }}
{{- $spec := pick $entry "syncPolicy" "ignoreDifferences" }}
{{- range $key, $value := dig "spec" dict $entry }}{{ $_ := set $spec $key $value }}{{ end }}
{{- if $others }}{{ $_ := set $spec "sources" (prepend $others $source) }}
{{- else }}{{ $_ := set $spec "source" $source }}{{ end }}
{{- $destination := dict "namespace" $entry.namespace }}
{{- if get $entry "byName" }}{{ $_ := set $destination "name" $entry.cluster }}
{{- else }}{{ $_ := set $destination "server" $entry.server }}{{ end }}
{{- $_ := set $spec "destination" $destination }}
{{- $metadata := pick $entry "labels" "annotations" }}
{{- if get $entry "preserve" }}{{ $_ := set $metadata "finalizers" nil }}{{ end }}
{{- dict "metadata" $metadata "spec" $spec | toJson }}"""
)


class _Source(NamedTuple):
    """An entry's main source, as its text holds it."""

    chart: Manifest
    version: Value
    release: Value  # None unless it is a chart
    rest: Manifest

    @classmethod
    def of(cls, entry: Entry) -> _Source:
        rest, release = dict(entry.source), None
        chart = {ours: rest.pop(key) for key, ours in _CHART_KEYS.items() if key in rest}
        if entry.values is not None:
            helm = dict(rest.pop("helm"))
            release = helm.pop("releaseName")
            rest |= {"helm": helm} if helm else {}
        return cls(chart, rest.pop("targetRevision"), release, rest)


def heads_of(entries: Sequence[Entry], addon: str) -> Iterator[dict[str, Value]]:
    """The fields of each entry's text, except for its values. They share what the entries share."""
    sources: dict[tuple[int, bool], _Source] = {}
    for entry in entries:
        if (key := (id(entry.source), entry.values is None)) not in sources:
            sources[key] = _Source.of(entry)
        yield _head(entry, sources[key], addon)


def _head(entry: Entry, main: _Source, addon: str) -> dict[str, Value]:
    head = {"chart": main.chart, "version": main.version, "namespace": entry.namespace}
    if entry.name != f"{addon}-{entry.cluster}":
        head["application"] = entry.name
    if main.release not in (None, addon):
        head["release"] = main.release
    if entry.project != "default":
        head["project"] = entry.project
    if entry.preserve:
        head["preserve"] = True
    if repo := entry.values_repo:
        head["valuesRepo"] = {"url": repo.url, "revision": repo.revision, "files": [*repo.files]}
    head["cluster"], head["server"], head["labels"] = entry.cluster, entry.server, entry.labels
    if entry.annotations:
        head["annotations"] = entry.annotations
    for key, value in entry.settings.items():
        (head if key in _TOP_SETTINGS else head.setdefault("spec", {}))[key] = value
    if main.rest:
        head["source"] = main.rest
    if entry.further_sources:
        head["sources"] = [*entry.further_sources]
    if entry.by_name:
        head["byName"] = True
    return head


def without_values_key(head_text: str) -> str:
    """Escape each "values" key in JSON, so that the Go template does not cut the text there."""
    return head_text.replace('"values":', '"\\u0076alues":')


def decode(text: str, addon: str, given: Mapping[str, Value]) -> Entry:
    """Parse an entry's text, or raise ``ValueError``. ``given`` holds fields stored outside it."""
    try:
        data = json.loads(text)
        merged = {key: {**given.get(key, {}), **data.get(key, {})} for key in _MERGED}
        unpadded = loses_last_line(text.partition(VALUES_KEY)[2].removesuffix("}"))
        return _entry({**given, **data, **merged}, addon, unpadded)
    except (AttributeError, LookupError, TypeError) as error:
        raise ValueError("the entry is damaged") from error


def _entry(data: Manifest, addon: str, unpadded: bool) -> Entry:
    chart, values, repo = data["chart"], data["values"], data.get("valuesRepo")
    source = {key: chart[ours] for key, ours in _CHART_KEYS.items() if ours in chart}
    source |= {"targetRevision": data["version"], **data.get("source", {})}
    if values is not None:
        source["helm"] = {"releaseName": data.get("release", addon), **source.get("helm", {})}
        values = marked_values(values, data["annotations"].get(names.SENSITIVE_ANNOTATION))
    return Entry(
        name=data.get("application", f"{addon}-{data['cluster']}"),
        cluster=data["cluster"],
        server=data["server"],
        namespace=data["namespace"],
        project=data.get("project", "default"),
        source=source,
        values=values,
        labels=data["labels"],
        annotations=data["annotations"],
        settings={**{k: data[k] for k in _TOP_SETTINGS if k in data}, **data.get("spec", {})},
        preserve=bool(data.get("preserve")),
        values_repo=repo and ValuesInGit(repo["url"], repo["revision"], tuple(repo["files"])),
        further_sources=tuple(map(with_parsed_values, data.get("sources", ()))),
        by_name=bool(data.get("byName")),
        unpadded=unpadded,
    )


def with_parsed_values(source: Manifest) -> Manifest:
    """The source with its JSON `helm.values` parsed, so that entries can share their text."""
    try:
        text = source["helm"]["values"]
        parsed = JsonText(json.loads(text), for_helm=not loses_last_line(text))
        if masked(parsed) == text:
            return source | {"helm": source["helm"] | {"values": parsed}}
    except (KeyError, TypeError, ValueError):
        pass
    return source


def with_padded_values(source: Manifest) -> Manifest:
    """The source with `helm.values` that Helm reads whole. Nearly always that is the same text."""
    helm = source.get("helm")
    if isinstance(helm, dict) and isinstance(text := helm.get("values"), str):
        return source | {"helm": helm | {"values": padded(text)}}
    return source


def marked_values(values: Value, listed: str | None) -> Value:
    """Mark the leaves that an entry's annotation lists. It changes ``values`` in place."""
    for path in json.loads(listed) if listed else ():
        values = _marked_at(values, path)
    return values


def _marked_at(value: Value, path: list[Value]) -> Value:
    if not path:
        return Sensitive(value, SENSITIVE_ORIGIN)
    value[path[0]] = _marked_at(value[path[0]], path[1:])
    return value
