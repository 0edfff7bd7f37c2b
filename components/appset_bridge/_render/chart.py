"""Read a Helm chart's metadata, defaults and templates without rendering it."""

from __future__ import annotations

import io
import re
import tarfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property

from appset_bridge._core.marks import Manifest
from appset_bridge._core.problems import BadInput
from appset_bridge._core.text import decode
from appset_bridge._core.yaml_read import read_yaml
from appset_bridge._expr.merge import merge_values
from appset_bridge._render.cache import digest_of

_MOST_UNPACKED_BYTES = 100 * 1024 * 1024  # Helm's own limit


def read_map(content: bytes) -> Manifest:
    """Parse a YAML map.

    Any other file gives an empty map, since Helm or Kustomize will report it.
    """
    with suppress(BadInput, IndexError):
        if isinstance(data := read_yaml(decode(content, ""), "")[0].data, dict):
            return data
    return {}


def dependencies_in(metadata: Manifest) -> list[Manifest]:
    """The dependencies that a Chart.yaml or a requirements.yaml lists."""
    given = metadata.get("dependencies")
    return [each for each in given if isinstance(each, dict)] if isinstance(given, list) else []


class Chart:
    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.files = files  # by their path in the chart

    @cached_property
    def metadata(self) -> Manifest:
        return self._map("requirements.yaml") | self._map("Chart.yaml")

    @property
    def name(self) -> str:
        return str(self.metadata.get("name"))

    @property
    def dependencies(self) -> list[Manifest]:
        return dependencies_in(self.metadata)

    @property
    def locked(self) -> list[Manifest]:
        """The dependencies at the versions that the lock file pins, if there is one."""
        return dependencies_in(self._map("requirements.lock") | self._map("Chart.lock"))

    @cached_property
    def subcharts(self) -> dict[str, Chart]:
        """The subcharts, by the values key under which each is configured."""
        folders: dict[str, dict[str, bytes]] = {}
        for name, content in self.files.items():
            if found := re.fullmatch(r"charts/([^/]+)/(.+)", name):
                folders.setdefault(found[1], {})[found[2]] = content
            elif _is_archive(name):
                folders[name] = _unpacked(content)
        charts = {chart.name: chart for chart in map(Chart, folders.values()) if chart.metadata}
        aliases = {str(d["alias"]): str(d.get("name")) for d in self.dependencies if d.get("alias")}
        return charts | {alias: charts[name] for alias, name in aliases.items() if name in charts}

    def family(self) -> Iterator[Chart]:
        """This chart and its subcharts at any depth, each once."""
        yield self
        for chart in dict.fromkeys(self.subcharts.values()):
            yield from chart.family()

    @cached_property
    def defaults(self) -> Manifest:
        """The chart's default values merged over its subcharts', which all share `global`."""
        below: Manifest = {key: chart.defaults for key, chart in self.subcharts.items()}
        for chart in self.subcharts.values():
            if isinstance(shared := chart.defaults.get("global"), dict):
                below = merge_values(below, {"global": shared})
        own = self._map("values.yaml")
        given = {key: item for key, item in own.items() if item is not None or key not in below}
        return dict(merge_values(below, given))

    @cached_property
    def templates(self) -> str:
        """The text of every template, with those of the subcharts."""
        return self._text(r"templates/.*")

    @cached_property
    def values_text(self) -> str:
        """The default values as they are written, with comments and with the subcharts'."""
        return self._text(r"values\.yaml")

    @cached_property
    def all_text(self) -> str:
        """The text of every file but documentation and archives, with the subcharts'."""
        return self._text(r"(?!README\.md$|charts/).*")

    @cached_property
    def digest(self) -> str:
        """Of the files' content. An archive counts unpacked, since it also holds times."""
        own = {name: each for name, each in self.files.items() if not _is_archive(name)}
        if lock := self._map("Chart.lock"):  # Helm writes the time into one that it makes
            own["Chart.lock"] = repr(lock.get("dependencies")).encode()
        packed = (_unpacked(each) for name, each in self.files.items() if _is_archive(name))
        return "".join([digest_of(own), *sorted(Chart(each).digest for each in packed)])

    @cached_property
    def schemas(self) -> str:
        return self._text(r"values\.schema\.json")

    @cached_property
    def reads_capabilities(self) -> bool:
        is_limited = any(chart.metadata.get("kubeVersion") for chart in self.family())
        return is_limited or self.mentions("Capabilities")

    def mentions(self, word: str) -> bool:
        """Whether any file of this chart or of a subchart contains the word."""
        wanted = word.encode()
        return any(wanted in each for chart in self.family() for each in chart.files.values())

    def _map(self, name: str) -> Manifest:
        return read_map(self.files.get(name, b""))

    def _text(self, pattern: str) -> str:
        files = (pair for chart in self.family() for pair in chart.files.items())
        chosen = (content for name, content in files if re.fullmatch(pattern, name))
        return b"\n".join(chosen).decode(errors="replace")


def _is_archive(name: str) -> bool:
    return bool(re.fullmatch(r"charts/[^/]+\.tgz", name))


def _unpacked(archive: bytes) -> dict[str, bytes]:
    files, room = {}, _MOST_UNPACKED_BYTES
    with (
        suppress(tarfile.TarError, EOFError, OSError),
        tarfile.open(fileobj=io.BytesIO(archive)) as members,
    ):
        for member in members:
            if (room := room - member.size) < 0:
                break
            if member.isfile() and (file := members.extractfile(member)):
                files[member.name.partition("/")[2]] = file.read()
    return files
