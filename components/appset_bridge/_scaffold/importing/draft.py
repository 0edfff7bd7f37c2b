"""The text of the fleet file and the ApplicationSets, and the stack secrets that they name."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from appset_bridge._core.marks import Manifest, Sensitive, Value, revealed
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import Location, Step
from appset_bridge._core.yaml_write import write_yaml
from appset_bridge._fleet.spec.fleet import FleetSettings
from appset_bridge._plan.deployed import is_cluster
from appset_bridge._scaffold.importing.copies import COPY_FILES, file_stem
from appset_bridge._scaffold.importing.references import Outputs
from appset_bridge._scaffold.schema import SCHEMA_FILE, SET_DEFINITION

SET_FILES = "appsets/*.yaml"

_SCHEMA_LINE = "# yaml-language-server: $schema="
_EXTERNAL_NOTE = "# All the sets that something else deploys. They are guarded, never written.\n"
_ADOPT_NOTE = "# The first `pulumi up` takes these over. After that, the list can go.\n"


@dataclass(frozen=True)
class Frame:
    """What a draft holds beside the hub's objects."""

    fleet_file: str
    namespace: str
    sources: Mapping[str, Value]  # their entries
    outputs: Outputs
    used_secrets: Collection[str]  # the names that the stack has already


def escaped(value: Value) -> Value:
    """Data in which nothing is read as an expression."""
    if isinstance(value, dict):
        return {escaped(key): escaped(item) for key, item in value.items()}
    if isinstance(value, list):
        return [escaped(item) for item in value]
    return value.replace("${{", "$${{") if isinstance(value, str) else value


def identifier(text: str, used: Collection[str]) -> str:
    """A new name that can follow a dot in an expression, or in a path of `pulumi config`."""
    stem = re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")
    stem = stem if stem[:1].isalpha() else f"n{stem}"
    name, count = stem, 1
    while name in used:
        name = f"{stem}_{(count := count + 1)}"
    return name


class Draft:
    def __init__(
        self,
        frame: Frame,
        objects: Mapping[ObjectKey, Manifest],
        entries: Mapping[ObjectKey, Value],
        copies: Mapping[str, str],
    ) -> None:
        """``copies`` are the files of the sets that something else deploys."""
        self._frame = frame
        self._used = set(frame.used_secrets)
        self._places: dict[tuple[Step, ...], ObjectKey] = {}
        self.files: dict[str, str] = {}
        self.written: dict[ObjectKey, Value] = {}
        self.secrets: dict[str, str] = {}
        self.references = 0

        fleet: dict[str, Value] = {
            "sources": {n: self._hidden(escaped(s), (n,)) for n, s in frame.sources.items()},
            "clusters": [],
            "projects": {},
            "repositories": {},
        }
        for key, live in objects.items():
            self._add(fleet, key, live, entries[key])
        if self.files:
            fleet["applicationSets"] = [SET_FILES]
        if frame.namespace != FleetSettings().namespace:
            fleet = {"namespace": frame.namespace} | fleet
        sections = [write_yaml({key: value}) for key, value in fleet.items() if value]
        external = {"externalApplicationSets": [COPY_FILES] if copies else []}
        sections.append(_EXTERNAL_NOTE + write_yaml(external))
        self.copies = copies
        self.files |= copies
        sections.append(_ADOPT_NOTE + write_yaml({"adopt": list(objects)}))
        self.files[frame.fleet_file] = f"{_SCHEMA_LINE}{SCHEMA_FILE}\n" + "\n".join(sections)

    def object_at(self, at: Location) -> ObjectKey | None:
        """The key of the object that is written at a place."""
        return self._places.get((at.file,)) or self._places.get((at.file, *at.path[:2]))

    def _add(self, fleet: dict[str, Value], key: ObjectKey, live: Manifest, entry: Value) -> None:
        name, file = live["metadata"]["name"], self._frame.fleet_file
        if live["kind"] == "ApplicationSet":
            stem = file_stem(name)
            path = posixpath.join(posixpath.dirname(file), SET_FILES.replace("*", stem))
            schema = f"{_SCHEMA_LINE}../{SCHEMA_FILE}#/definitions/{SET_DEFINITION}\n"
            self.written[key] = escaped(entry)
            self.files[path] = schema + write_yaml(self.written[key])
            self._places[(path,)] = key
        elif is_cluster(live):
            self._places[file, "clusters", len(fleet["clusters"])] = key
            fleet["clusters"].append(self._entry(key, entry, entry["name"]))
        else:
            section = "projects" if live["kind"] == "AppProject" else "repositories"
            self._places[file, section, name] = key
            fleet[section][name] = self._entry(key, entry, name)

    def _entry(self, key: ObjectKey, entry: Value, name: str) -> Value:
        written = self.written[key] = self._hidden(escaped(entry), (name,))
        found = self._frame.outputs.of_annotations(entry.get("annotations", {}), name)
        for annotation, expression in found.items():
            written["annotations"][annotation] = self._reference(expression)
        return written

    def _hidden(self, value: Value, path: tuple[Step, ...]) -> Value:
        """The value with each sensitive text replaced by a reference to an output or secret."""
        if isinstance(value, dict):
            return {key: self._hidden(item, (*path, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [self._hidden(item, (*path, f"{path[-1]}{n}")) for n, item in enumerate(value)]
        if not isinstance(value, Sensitive):
            return value
        owner, key = str(path[0]), str(path[-1])
        text = revealed(value, keep_unknown=True)
        if expression := self._frame.outputs.of_credential(key, text, owner):
            return self._reference(expression)
        name = identifier(f"{owner}_{key}", self._used)
        self._used.add(name)
        self.secrets[name] = text
        return f"${{{{ secrets.{name} }}}}"

    def _reference(self, expression: str) -> str:
        self.references += 1
        return f"${{{{ {expression} }}}}"
