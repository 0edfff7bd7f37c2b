"""An add-on's ApplicationSet, the entry that it reads for each cluster, and what it generates.

The three must agree, so they stand together. An entry is JSON whose last key is ``values``. The
template cuts that text out rather than parsing it, so Helm gets exactly the bytes that we wrote.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from string import Template
from typing import Literal

from appset_bridge._core import names
from appset_bridge._core.marks import JsonText, Manifest, Value, map_leaves
from appset_bridge._fleet.model import Cluster, Options, Release

EXTRAS = ("labels", "annotations", "syncPolicy", "ignoreDifferences")
API_VERSION = "argoproj.io/v1alpha1"

# The instance labels would make Argo CD take the Application for part of another one.
_UNCOPIED_LABELS = (
    names.SECRET_TYPE_LABEL,
    "app.kubernetes.io/instance",
    "argocd.argoproj.io/instance",
)


class _GoTemplate(Template):
    delimiter = "@"


_READ_ENTRY = _GoTemplate(
    r"""{{- $parts := @entry | splitn ",\"values\":" 2 }}
{{- if ne (len $parts) 2 }}{{ fail (print "cluster " .name " lacks the annotation @key") }}{{ end }}
{{- $entry := print $parts._0 "}" | mustFromJson }}"""
)
_PATCH = _GoTemplate(
    r"""
{{- $labels := dict }}
{{- range $key, $value := .metadata.labels }}
{{- if not (or (hasPrefix "@prefix" $key) (has $key (list @skipped))) }}
{{- $_ := set $labels $key $value }}
{{- end }}
{{- end }}
{{- range $key, $value := dig "labels" dict $entry }}{{ $_ := set $labels $key $value }}{{ end }}
{{- $helm := dict "releaseName" (dig "release" "@addon" $entry) }}
{{- $_ := set $helm "values" (trimSuffix "}" $parts._1) }}
{{- $source := dict "repoURL" $entry.chart.repo "targetRevision" $entry.version "helm" $helm }}
{{- with get $entry.chart "name" }}{{ $_ := set $source "chart" . }}{{ end }}
{{- with get $entry.chart "path" }}{{ $_ := set $source "path" . }}{{ end }}
metadata:
  labels: {{ toJson $labels }}
  {{- with get $entry "annotations" }}
  annotations: {{ toJson . }}
  {{- end }}
  {{- if get $entry "preserve" }}
  finalizers: null
  {{- end }}
spec:
  destination:
    namespace: {{ toJson $entry.namespace }}
  {{- with get $entry "valuesRepo" }}
  {{- $_ := set $helm "valueFiles" .files }}
  sources:
    - {{ toJson $source }}
    - {{ dict "repoURL" .url "targetRevision" .revision "ref" "values" | toJson }}
  {{- else }}
  source: {{ toJson $source }}
  {{- end }}
  {{- with get $entry "syncPolicy" }}
  syncPolicy: {{ toJson . }}
  {{- end }}
  {{- with get $entry "ignoreDifferences" }}
  ignoreDifferences: {{ toJson . }}
  {{- end }}
"""
)


def application_name(addon: str, cluster: Cluster, options: Options) -> str:
    return options.application or f"{addon}-{cluster.scope['nameNormalized']}"


def entry_head(
    addon: str,
    cluster: Cluster,
    options: Options,
    *,
    git_files: Sequence[str],
    preserve: bool,
    extras: Mapping[str, Value],
) -> dict[str, Value]:
    """An entry without its values. What has its default is left out, to keep Secrets small."""
    chart = dict(options.chart)
    version = chart.pop("version")
    head: dict[str, Value] = {"chart": chart, "version": version, "namespace": options.namespace}
    name = application_name(addon, cluster, options)
    if name != f"{addon}-{cluster.name}":
        head["application"] = name
    if options.release != addon:
        head["release"] = options.release
    if options.project != "default":
        head["project"] = options.project
    if preserve:
        head["preserve"] = True
    if git_files and options.values_repo:
        repo = options.values_repo
        files = [f"$values/{path}" for path in git_files]
        head["valuesRepo"] = {"url": repo["url"], "revision": repo["revision"], "files": files}
    head.update((key, _uncut(value)) for key, value in extras.items() if value)
    return head


def _uncut(data: Value) -> Value:
    """The template cuts at the first "values" key after a comma, so a label of that name leads."""
    if not isinstance(data, dict):
        return data
    return {key: _uncut(data[key]) for key in sorted(data, key=lambda key: key != "values")}


def application_set(
    *,
    name: str,
    namespace: str,
    fleet: str,
    addon: str,
    extras: Mapping[str, Value],
    inline: Sequence[Release] | None,
) -> Manifest:
    """``extras`` are the fields that no cluster changes. ``inline`` puts the entries in the set."""
    key = names.ADDON_PREFIX + addon
    selected = {key: fleet}
    generator: Manifest = {"clusters": {"selector": {"matchLabels": selected}}}
    if inline is not None:
        selected[names.CLUSTER_NAME_LABEL] = "{{ .cluster }}"
        rows = [
            {"cluster": release.cluster.labels[names.CLUSTER_NAME_LABEL], "entry": release.entry}
            for release in inline
        ]
        generator = {"matrix": {"generators": [{"list": {"elements": rows}}, generator]}}
    entry = f'index .metadata.annotations "{key}"' if inline is None else ".entry"
    read = _READ_ENTRY.substitute(entry=entry, key=key)
    labels = {**extras.get("labels", {}), names.FLEET_LABEL: fleet}
    skipped = " ".join(map(json.dumps, (*_UNCOPIED_LABELS, *labels)))
    literal = _literal({key: value for key, value in extras.items() if value})
    metadata = {
        "name": f'{read}\n{{{{- dig "application" (print "{addon}-" .name) $entry }}}}',
        "labels": labels,
    }
    spec = {
        "project": f'{read}\n{{{{- dig "project" "default" $entry }}}}',
        "destination": {"server": "{{ .server }}"},
    }
    metadata |= {key: literal[key] for key in ("annotations",) if key in literal}
    spec |= {key: literal[key] for key in ("syncPolicy", "ignoreDifferences") if key in literal}
    patch = _PATCH.substitute(prefix=names.ADDON_PREFIX, skipped=skipped, addon=addon)
    return {
        "apiVersion": API_VERSION,
        "kind": "ApplicationSet",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {
            "goTemplate": True,
            "goTemplateOptions": ["missingkey=error"],
            "generators": [generator],
            "template": {"metadata": metadata, "spec": spec},
            "templatePatch": read + patch,
        },
    }


def carried_by(application_set: Manifest) -> frozenset[str]:
    """What an add-on's set holds itself, which the entries would otherwise hold."""
    spec = application_set.get("spec") or {}
    template = spec.get("template") or {}
    fields = {**(template.get("metadata") or {}), **(template.get("spec") or {})}
    held = {key for key in EXTRAS if key in fields and key != "labels"}
    if any("matrix" in generator for generator in spec.get("generators") or ()):
        held.add("entries")
    return frozenset(held)


def landing(
    old: Manifest, new: Manifest, releases: Iterable[Release]
) -> Literal["first", "last"] | None:
    """When a set must be written, against the clusters' Secrets. None: at any time.

    Between the two writes the more cautious sync policy holds. Otherwise, when something moves
    between the set and its entries, its new place comes first.
    """
    then, now = carried_by(old), carried_by(new)
    if "entries" in then:
        return None if "entries" in now else "last"
    was = _boldness(((old.get("spec") or {}).get("template") or {}).get("spec") or {})
    wanted = min((_boldness(release.extras) for release in releases), default=was)
    if "entries" in now or wanted < was:
        return "first"
    if "syncPolicy" in now and wanted > was:
        return "last"
    return "first" if now > then else "last" if then - now else None


def _boldness(spec: Mapping[str, Value]) -> int:
    """0 syncs by hand, 1 by itself, and 2 prunes too."""
    automated = (spec.get("syncPolicy") or {}).get("automated")
    if automated is None or automated.get("enabled") is False:
        return 0
    return 2 if automated.get("prune") else 1


def _literal(data: Value) -> Value:
    """Text that Argo CD's rendering gives back as it is."""

    def quoted(leaf: Value) -> Value:
        return re.sub(r"\{{2,}", r'{{ "\g<0>" }}', leaf) if isinstance(leaf, str) else leaf

    return map_leaves(data, quoted)


def application(
    release: Release, fleet: str, namespace: str, foreign_labels: Mapping[str, str] | None = None
) -> Manifest:
    """What the controller generates. ``foreign_labels`` are others' labels on the Secret."""
    cluster, options, extras = release.cluster, release.options, release.extras
    labels = {
        key: value
        for key, value in {**(foreign_labels or {}), **cluster.labels}.items()
        if key not in _UNCOPIED_LABELS and not key.startswith(names.ADDON_PREFIX)
    }
    labels |= extras.get("labels", {})
    labels[names.FLEET_LABEL] = fleet
    metadata: Manifest = {"name": release.name, "namespace": namespace, "labels": labels}
    if extras.get("annotations"):
        metadata["annotations"] = extras["annotations"]
    if not release.preserve:
        metadata["finalizers"] = [names.RESOURCES_FINALIZER]

    chart = options.chart
    helm: Manifest = {"releaseName": options.release, "values": JsonText(release.carried)}
    where = {"chart": chart["name"]} if "name" in chart else {"path": chart["path"]}
    source = {"repoURL": chart["repo"], **where, "targetRevision": chart["version"], "helm": helm}
    spec: Manifest = {
        "project": options.project,
        "destination": {"server": cluster.server, "namespace": options.namespace},
    }
    if release.git_files and (repo := options.values_repo):
        helm["valueFiles"] = [f"$values/{path}" for path in release.git_files]
        files = {"repoURL": repo["url"], "targetRevision": repo["revision"], "ref": "values"}
        spec["sources"] = [source, files]
    else:
        spec["source"] = source
    spec |= {key: extras[key] for key in ("syncPolicy", "ignoreDifferences") if extras.get(key)}
    return {"apiVersion": API_VERSION, "kind": "Application", "metadata": metadata, "spec": spec}
