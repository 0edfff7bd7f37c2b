"""An add-on's ApplicationSet, with the entries that it turns into Applications."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from operator import is_

from appset_bridge._core import names
from appset_bridge._core.marks import (
    JsonText,
    Manifest,
    Unknown,
    Value,
    mark_sensitive,
    revealed,
    to_json,
)
from appset_bridge._fleet.entries import format1, pieces, text
from appset_bridge._fleet.entries.entry import Entry

# Stored format. A row's entry is a list of parts: text, or the index of a line of shared text.
_SHARED = ('{{- $shared := splitList "\\n" ', " }}")
_JOIN_PARTS = """
{{- $text := "" }}
{{- range .entry }}
{{- if kindIs "string" . }}{{ $text = print $text . }}
{{- else }}{{ $text = print $text (index $shared (int .)) }}{{ end }}
{{- end }}"""
_FROM_ANNOTATION = text.GoTemplate('{{- $text := index .metadata.annotations "@key" }}')
_OWN_FIELDS = ("goTemplate", "goTemplateOptions", "generators", "template", "templatePatch")


class Carrier(StrEnum):
    """Where an add-on's entries are stored."""

    SET = "set"  # in a list generator
    SECRETS = "secrets"  # each in an annotation of its cluster's Secret, if the set has no room


@dataclass(frozen=True)
class AddonSet:
    name: str
    namespace: str
    fleet: str
    addon: str
    entries: Mapping[str, Entry]  # by the name of the Application
    carrier: Carrier = Carrier.SET
    settings: Mapping[str, Value] = field(default_factory=dict)  # more fields of the set's spec
    annotations: Mapping[str, str] = field(default_factory=dict)  # on the set
    undecided: Unknown | None = None  # more entries may come, once this is known

    @property
    def key(self) -> str:
        """The key of the add-on's label and annotation on a cluster's Secret."""
        return names.ADDON_PREFIX + self.addon

    @property
    def may_be_sensitive(self) -> bool:
        return any(entry.may_be_sensitive for entry in self.entries.values())

    @cached_property
    def by_cluster(self) -> dict[str, list[Entry]]:
        found: dict[str, list[Entry]] = {}
        for entry in self.entries.values():
            found.setdefault(entry.cluster, []).append(entry)
        return found

    def has_the_very_entries_of(self, other: AddonSet) -> bool:
        """Whether the sets are equal and share their entry objects, so that their text is equal."""
        return all(map(is_, self.entries.values(), other.entries.values())) and self == other

    def annotation_on(self, cluster: str) -> str | JsonText | None:
        """The add-on's annotation for a cluster's Secret.

        It is the whole entry if entries are stored on the Secrets, and otherwise a summary. It is
        None if the cluster has several entries, or its entry may be sensitive.
        """
        entry, *more = self.by_cluster[cluster]
        if more or entry.may_be_sensitive:
            return None
        return text.encode(entry, self.addon, summary=self.carrier is Carrier.SET)

    @cached_property
    def manifest(self) -> Manifest:
        generator, read, name, project = (
            self._in_rows() if self.carrier is Carrier.SET else self._on_secrets()
        )
        metadata: Manifest = {"name": self.name, "namespace": self.namespace}
        metadata["labels"] = {names.FLEET_LABEL: self.fleet, names.ADDON_LABEL: self.addon}
        flag = {names.SENSITIVE_ANNOTATION: "true"} if self.may_be_sensitive else {}
        if annotations := {**self.annotations, **flag}:
            metadata["annotations"] = annotations
        spec = {
            "goTemplate": True,
            "goTemplateOptions": ["missingkey=error"],
            "generators": [generator],
            "template": {
                "metadata": {"name": name, "labels": {names.FLEET_LABEL: self.fleet}},
                # A patch cannot set the project. It does set the destination, which is required.
                "spec": {"project": project, "destination": {"namespace": self.addon}},
            },
            "templatePatch": read + text.PARSE_ENTRY + text.PATCH.substitute(addon=self.addon),
            **self.settings,
        }
        head = {"apiVersion": names.ARGO_API_VERSION, "kind": "ApplicationSet"}
        return {**head, "metadata": metadata, "spec": spec}

    def _on_secrets(self) -> tuple[Manifest, str, str, str]:
        """The parts of a set whose entries are stored on the cluster Secrets.

        They are the generator, the line that sets $text, and the templates of the name and project.
        """
        read = _FROM_ANNOTATION.substitute(key=self.key)
        parsed = read + text.PARSE_ENTRY
        return (
            {"clusters": {"selector": {"matchLabels": {self.key: self.fleet}}}},
            read,
            f'{parsed}\n{{{{- dig "application" (print "{self.addon}-" .name) $entry }}}}',
            f'{parsed}\n{{{{- dig "project" "default" $entry }}}}',
        )

    def _in_rows(self) -> tuple[Manifest, str, str, str]:
        """Like ``_on_secrets``, for a set whose entries are the rows of a list generator.

        The rows are one string, so that Pulumi's state does not indent them.
        """
        entries = list(self.entries.values())
        shared, parts = pieces.shared_and_parts(self._columns(entries), len(entries))
        rows: list[Value] = [
            {"name": entry.name, "entry": own} for entry, own in zip(entries, parts, strict=True)
        ]
        projects = {entry.project for entry in entries} or {"default"}
        for row, entry in zip(rows, entries, strict=True) if len(projects) > 1 else ():
            row["project"] = entry.project
        rows += [] if self.undecided is None else [self.undecided]
        try:
            listed: str | JsonText = to_json(rows)
        except TypeError:  # they hold a mark
            listed = JsonText(rows)
        return (
            {"list": {"elements": [], "elementsYaml": listed}},
            to_json("\n".join(shared)).join(_SHARED) + _JOIN_PARTS,
            "{{ .name }}",
            "{{ .project }}" if len(projects) > 1 else projects.pop(),
        )

    def _columns(self, entries: list[Entry]) -> Iterator[pieces.Column]:
        if not entries:
            return
        rows = list(range(len(entries)))
        heads = list(text.heads_of(entries, self.addon))
        for head in heads:  # the row and the template say these
            head.pop("application", None)
            head.pop("project", None)
        yield from pieces.rewritten(pieces.unclosed_maps(heads, rows), text.without_values_key)
        yield pieces.Column(rows, text.VALUES_KEY)
        yield from pieces.json_columns([entry.values_text for entry in entries], rows)
        yield pieces.Column(rows, "}")


def addon_of(manifest: Manifest) -> str | None:
    """The add-on that an ApplicationSet stands for. None for a hand-written one."""
    labels = manifest["metadata"].get("labels") or {}
    return labels.get(names.ADDON_LABEL) or format1.addon_of(manifest)


def read_addon_set(manifest: Manifest, cluster_secrets: Iterable[Manifest]) -> AddonSet | None:
    """Decode an add-on's set from the hub. None if the set is no add-on's, or is damaged.

    The cluster Secrets must have their data as ``stringData``.
    """
    if (addon := addon_of(manifest)) is None:
        return None
    try:
        return _read(revealed(manifest), addon, cluster_secrets)
    except (AttributeError, LookupError, TypeError, ValueError):
        return None


def _read(manifest: Manifest, addon: str, cluster_secrets: Iterable[Manifest]) -> AddonSet:
    metadata, spec = manifest["metadata"], manifest["spec"]
    [generator] = spec["generators"]
    annotations = dict(metadata.get("annotations") or {})
    annotations.pop(names.SENSITIVE_ANNOTATION, None)
    empty = AddonSet(
        name=metadata["name"],
        namespace=metadata["namespace"],
        fleet=spec["template"]["metadata"]["labels"][names.FLEET_LABEL],
        addon=addon,
        entries={},
        carrier=Carrier.SECRETS if "clusters" in generator else Carrier.SET,
        settings={key: value for key, value in spec.items() if key not in _OWN_FIELDS},
        annotations=annotations,
    )
    if "list" in generator:
        found = _from_rows(spec)
    else:
        secrets = (
            s for s in cluster_secrets if s["metadata"]["labels"].get(empty.key) == empty.fleet
        )
        found = (
            (format1.text_of(spec, secret, empty.key), format1.given_by(spec, secret))
            for secret in secrets
        )
    entries = (text.decode(each, addon, given) for each, given in found if each)
    return replace(empty, entries={entry.name: entry for entry in entries})


def _from_rows(spec: Manifest) -> Iterator[tuple[str | None, Manifest]]:
    table = spec["templatePatch"].partition("\n")[0]
    shared = json.loads(table.removeprefix(_SHARED[0]).removesuffix(_SHARED[1])).split("\n")
    project = spec["template"]["spec"]["project"]
    for row in json.loads(spec["generators"][0]["list"]["elementsYaml"]):
        joined = "".join([part if type(part) is str else shared[part] for part in row["entry"]])
        yield joined, {"application": row["name"], "project": row.get("project", project)}


def with_marks(manifest: Manifest) -> Manifest:
    """A set from the hub, whose rows are marked if they may hold sensitive values."""
    is_flagged = names.SENSITIVE_ANNOTATION in (manifest["metadata"].get("annotations") or {})
    if not (is_flagged or format1.is_inline(manifest)):
        return manifest
    rows = mark_sensitive(manifest["spec"].get("generators"), text.SENSITIVE_ORIGIN)
    return manifest | {"spec": manifest["spec"] | {"generators": rows}}


def without_entries(spec: Manifest) -> Manifest:
    """A set's spec without the fields that hold the text of its entries."""
    return {key: value for key, value in spec.items() if key not in ("generators", "templatePatch")}
