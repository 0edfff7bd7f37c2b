"""An Application before or after a change, and the fields that identify its workloads."""

from __future__ import annotations

import json
import posixpath
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from appset_bridge._applications.resources import Resource
from appset_bridge._core import names
from appset_bridge._core.helm_text import loses_last_line
from appset_bridge._core.marks import (
    NOT_COMPARED_TEXT,
    UNKNOWN_TEXT,
    JsonText,
    Manifest,
    Sensitive,
    Unknown,
    Value,
    masked,
)
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._fleet.entries.addon_set import AddonSet
from appset_bridge._fleet.entries.entry import Entry
from appset_bridge._fleet.entries.text import SENSITIVE_ORIGIN, marked_values, with_parsed_values
from appset_bridge._fleet.kinds.manifests_source import split_sources
from appset_bridge._fleet.model import Release

if TYPE_CHECKING:
    from appset_bridge._applications.revisions import Running


@dataclass(frozen=True, slots=True)
class App:
    """One Application, either predicted or read from the hub.

    An add-on's `helm.values` is always a ``JsonText`` that keeps its sensitive and unknown marks.
    """

    name: str
    set_name: str | None  # None: no ApplicationSet owns it
    make: Callable[[], Manifest]  # most are never looked at
    release: Release | None = None  # when an add-on of a built fleet gives it
    entry: Entry | None = None  # when it is predicted from one
    resources: tuple[Resource, ...] | None = None  # when it is read from the hub
    running: Running | None = None  # when it is read from the hub, and a version can move

    @classmethod
    def of(cls, manifest: Manifest, set_name: str | None) -> App:
        """Wrap a manifest from the hub or the engine, and restore its sensitive marks."""
        return cls(manifest["metadata"]["name"], set_name, lambda: marked(manifest))

    @classmethod
    def of_entry(cls, entry: Entry, addon_set: AddonSet, release: Release | None = None) -> App:
        make = partial(entry.application, addon_set.namespace)
        return cls(entry.name, addon_set.name, make, release, entry)

    @property
    def set_key(self) -> ObjectKey:
        """The key of the ApplicationSet that owns it. With no owner, it is the key of no object."""
        return ObjectKey.of("ApplicationSet", self.set_name or "")

    @property
    def manifest(self) -> Manifest:
        return self.make()

    @property
    def settings(self) -> Mapping[str, Value]:
        """A part of the spec that includes `syncPolicy`. It is quicker to get than the manifest."""
        return self.entry.settings if self.entry else self.manifest.get("spec") or {}

    def server(self, servers: Mapping[str, str]) -> str:
        """The destination's server, masked. ``servers`` maps the clusters' names to theirs."""
        if self.entry and not self.entry.by_name:
            return str(masked(self.entry.server)).rstrip("/")
        return str(masked(Identity.of(self.manifest, servers).server))

    @property
    def cascades(self) -> bool:
        if self.entry:
            return not self.entry.preserve
        return cascades(self.manifest)


def cascades(application: Manifest) -> bool:
    """Whether deleting the Application also deletes its workloads."""
    finalizers = application["metadata"].get("finalizers") or ()
    return any(each.startswith(names.RESOURCES_FINALIZER) for each in finalizers)


def sources_of(application: Manifest) -> list[Manifest]:
    spec = application.get("spec") or {}
    return spec.get("sources") or ([spec["source"]] if spec.get("source") else [])


def marked(application: Manifest) -> Manifest:
    """Parse an add-on's values, and mark the leaves that its annotation lists as sensitive."""
    metadata = application["metadata"]
    listed = (metadata.get("annotations") or {}).get(names.SENSITIVE_ANNOTATION)
    if listed is None and names.FLEET_LABEL not in (metadata.get("labels") or {}):
        return application

    def with_values(source: Manifest, listed: str | None) -> Manifest:
        helm = source.get("helm") or {}
        if not isinstance(text := helm.get("values"), str):
            return source
        try:
            values = marked_values(json.loads(text), listed)
            parsed: Value = JsonText(values, for_helm=not loses_last_line(text))
        except (ValueError, LookupError, TypeError):
            parsed = text if listed is None else Sensitive(text, SENSITIVE_ORIGIN)
        return source | {"helm": helm | {"values": parsed}}

    spec = dict(application.get("spec") or {})
    if spec.get("source"):
        spec["source"] = with_values(spec["source"], listed)
    if spec.get("sources"):
        first, *further = spec["sources"]  # only the first can hold sensitive values
        spec["sources"] = [with_values(first, listed), *map(with_parsed_values, further)]
    return application | {"spec": spec}


class Identity(NamedTuple):
    """The fields that decide which objects an Application deploys.

    If one of them changes, Argo CD deploys new objects instead of updating the existing ones.
    """

    server: Value
    namespace: Value
    release_name: Value  # several are joined with commas
    chart_name: Value

    @classmethod
    def of(cls, application: Manifest, servers: Mapping[str, str]) -> Identity:
        """Read an Application's identity.

        ``servers`` maps cluster names to servers, for a destination that is given by name.
        """
        destination = (application.get("spec") or {}).get("destination") or {}
        server = destination.get("server")
        if is_unknown(destination.get("name", "")):
            server = destination["name"]
        elif not isinstance(server, Unknown):
            server = (server or servers.get(destination.get("name", ""), "")).rstrip("/")
        sources, _ = split_sources(sources_of(application))
        charts = [each for each in sources if "chart" in each or "helm" in each]
        name = application["metadata"]["name"]
        # A lone directory may hold a chart, whose release then has the Application's name.
        released = sources if len(sources) == 1 else charts
        releases = [(each.get("helm") or {}).get("releaseName") or name for each in released]
        return cls(
            server,
            destination.get("namespace", ""),
            _joined(releases),
            _joined(list(map(_chart_name, charts))),
        )

    def changes(self, new: Identity) -> list[tuple[str, Value, Value]]:
        """The name, old value and new value of each field that differs.

        A new value may be unknown, which ``is_unknown`` tells.
        """
        return [
            (field.replace("_", " "), old, value)
            for field, old, value in zip(self._fields, self, new, strict=True)
            # Helm settings that appear or go on a directory do not show what the directory holds.
            if old != value and None not in (old, value) and not _only_gains(old, value)
        ]


def _only_gains(old: Value, new: Value) -> bool:
    """Whether a list of names only gains members, as when a second chart is added."""
    texts = isinstance(old, str) and isinstance(new, str)
    return texts and set(old.split(", ")) <= set(new.split(", "))


def is_unknown(value: Value) -> bool:
    return isinstance(value, Unknown) or UNKNOWN_TEXT in value or NOT_COMPARED_TEXT in value


def _chart_name(source: Manifest) -> Value:
    name = source.get("chart", source.get("path", ""))
    return posixpath.basename(name.rstrip("/")) if isinstance(name, str) else name


def _joined(parts: list[Value]) -> Value:
    unknown = next((part for part in parts if isinstance(part, Unknown)), None)
    return unknown if unknown is not None else ", ".join(sorted(set(parts))) or None
