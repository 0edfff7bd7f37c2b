"""An add-on's entries, and the ApplicationSets that turn them into Applications."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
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
from appset_bridge._core.object_size import bytes_of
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
_PART = re.compile(r"(.+)\.set([1-9][0-9]{0,2})")
_OWN_FIELDS = ("goTemplate", "goTemplateOptions", "generators", "template", "templatePatch")


@dataclass(frozen=True)
class AddonSet:
    """An add-on's entries. It has the name of its first set, and ``parts`` gives each set."""

    name: str
    namespace: str
    fleet: str
    addon: str
    entries: Mapping[str, Entry]  # by the name of the Application
    settings: Mapping[str, Value] = field(default_factory=dict)  # more fields of the set's spec
    annotations: Mapping[str, str] = field(default_factory=dict)  # on the set
    undecided: Unknown | None = None  # more entries may come, once this is known
    set_count: int = 1
    has_fixed_count: bool = False  # the add-on gives `sets`

    @property
    def key(self) -> str:
        """The label by which `clusters -l` selects the clusters that have the add-on."""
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

    @cached_property
    def parts(self) -> list[AddonSet]:
        """One for each of its ApplicationSets. Stored format: their names, and the hash."""
        if self.set_count == 1:
            return [self]
        shares: list[dict[str, Entry]] = [{} for _ in range(self.set_count)]
        for name, entry in self.entries.items():
            shares[int(names.short_hash(entry.cluster), 16) % self.set_count][name] = entry
        return [
            replace(self, name=part_name(self.name, index), entries=share, set_count=1)
            for index, share in enumerate(shares)
        ]

    @cached_property
    def size(self) -> int:
        return bytes_of(self.manifest["spec"])

    @cached_property
    def manifest(self) -> Manifest:
        """One ApplicationSet with all the entries. The hub gets that of each of the ``parts``."""
        generator, read, name, project = self._in_rows()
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

    def _in_rows(self) -> tuple[Manifest, str, str, str]:
        """The generator, the lines that set $text, and the templates of the name and project."""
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
        values = [entry.values for entry in entries]
        yield from pieces.json_columns(values, [not entry.unpadded for entry in entries], rows)
        yield pieces.Column(rows, "}")


def part_name(first: str, index: int) -> str:
    """The name of one of an add-on's sets. No add-on's name may end as a further set's does."""
    return f"{first}.set{index + 1}" if index else first


def first_set_of(name: str) -> tuple[str, int]:
    """The name of the add-on's first set, and the index, given the name of any of its sets."""
    found = _PART.fullmatch(name)
    return (found[1], int(found[2]) - 1) if found else (name, 0)


def joined(parts: Sequence[AddonSet]) -> AddonSet:
    """An add-on as its sets on the hub hold it. The list starts with the first that exists."""
    name, _ = first_set_of(parts[0].name)
    if [each.name for each in parts] == [name]:
        return parts[0]
    entries = {key: entry for each in parts for key, entry in each.entries.items()}
    count = 1 + max(first_set_of(each.name)[1] for each in parts)
    return replace(parts[0], name=name, entries=entries, set_count=count)


def addon_of(manifest: Manifest) -> str | None:
    """The add-on that an ApplicationSet stands for. None for a hand-written one."""
    labels = manifest["metadata"].get("labels") or {}
    return labels.get(names.ADDON_LABEL) or format1.addon_of(manifest)


def read_addon_set(
    manifest: Manifest, cluster_secrets: Iterable[Manifest], like: AddonSet | None = None
) -> AddonSet | None:
    """Decode an add-on's set from the hub. None if the set is no add-on's, or is damaged.

    The cluster Secrets must have their data as ``stringData``. An entry with the same text as in
    ``like`` is taken from there, which is faster both to read and to compare.
    """
    if (addon := addon_of(manifest)) is None:
        return None
    try:
        return _read(revealed(manifest), addon, cluster_secrets, like)
    except (AttributeError, LookupError, TypeError, ValueError):
        return None


def _read(
    manifest: Manifest, addon: str, cluster_secrets: Iterable[Manifest], like: AddonSet | None
) -> AddonSet:
    metadata, spec = manifest["metadata"], manifest["spec"]
    [generator] = spec["generators"]
    annotations = dict(metadata.get("annotations") or {})
    annotations.pop(names.SENSITIVE_ANNOTATION, None)
    annotations.pop(format1.UNCONFIRMED_ANNOTATION, None)
    empty = AddonSet(
        name=metadata["name"],
        namespace=metadata["namespace"],
        fleet=spec["template"]["metadata"]["labels"][names.FLEET_LABEL],
        addon=addon,
        entries={},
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
    known = {}
    if like and like.undecided is None and "list" in generator:
        rows = _from_rows(revealed(like.manifest["spec"]))
        known = {(*g.values(), own): like.entries[g["application"]] for own, g in rows}
    entries = (
        (known and known.get((*given.values(), each))) or text.decode(each, addon, given)
        for each, given in found
        if each
    )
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
