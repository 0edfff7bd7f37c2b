"""Compare Applications by what they deploy and how, ignoring differences that have no effect."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Mapping
from functools import reduce

from appset_bridge._applications.application import sources_of
from appset_bridge._core.marks import JsonText, Manifest, Value, same
from appset_bridge._core.problems import BadInput, Step
from appset_bridge._core.text import decode
from appset_bridge._engine.world import Git
from appset_bridge._expr.merge import merge_values
from appset_bridge._expr.values_file import read_values
from appset_bridge._scaffold.converting.settings import is_only_a_reference
from appset_bridge._scaffold.converting.values import referenced_file

_ABSENT = object()


class Unreadable(Exception):
    """Argo CD could not give Helm this Application's values. The text says why."""


class Meanings:
    def __init__(self, git: Git) -> None:
        self._git = git
        self._files: dict[tuple[str, str, str], Value] = {}

    def of(self, application: Manifest, servers: Mapping[str, str]) -> Manifest:
        """An Application in a canonical form for comparison.

        ``servers`` gives each cluster's server, for a destination that is given by name.
        """
        metadata, spec = application["metadata"], dict(application["spec"])
        sources = sources_of(application)
        references = {each["ref"]: each for each in sources if "ref" in each}
        destination = spec.pop("destination")
        for key in ("source", "sources"):
            spec.pop(key, None)
        return {
            "server": server_of(application, servers),
            "namespace": destination.get("namespace", ""),
            "destinationByName": "server" not in destination,
            "sources": [
                self._source(each, metadata["name"], references)
                for each in sources
                if not is_only_a_reference(each)
            ],
            **{key: value for key, value in spec.items() if value not in ({}, [])},
            "finalizers": metadata.get("finalizers", []),
            "labels": dict(metadata.get("labels", {})),
            "annotations": dict(metadata.get("annotations", {})),
        }

    def _source(self, source: Manifest, name: str, references: Mapping[str, Manifest]) -> Manifest:
        meaning = {key: value for key, value in source.items() if key not in ("ref", "name")}
        meaning["targetRevision"] = source.get("targetRevision", "HEAD")
        if not source.get("chart"):
            meaning["path"] = source.get("path", ".")
        if source.get("chart") or "helm" in source:
            meaning["helm"] = self._helm(
                {"releaseName": name, **source.get("helm", {})}, references
            )
        return meaning

    def _helm(self, helm: Manifest, references: Mapping[str, Manifest]) -> Manifest:
        """Canonical Helm options, in which the last values files are merged into the values.

        A file is merged only if a checkout can tell what it holds.
        """
        written = helm.pop("values", "")
        inline = written.value if isinstance(written, JsonText) else _parsed(written, "helm.values")
        layers = [helm.pop("valuesObject", inline)]
        optional = helm.pop("ignoreMissingValueFiles", False)
        files = [_located(path, references) for path in helm.pop("valueFiles", ())]
        while files and isinstance(files[-1], dict):
            content = self._file(**files[-1])
            if content is _ABSENT:
                break
            if content is None and not optional:
                raise Unreadable(f"the values file {files[-1]['path']} is not in its repository")
            layers.insert(0, content or {})
            files.pop()
        if files:
            helm |= {"valueFiles": files, "ignoreMissingValueFiles": optional}
        for item in helm.get("fileParameters", ()):
            helm.setdefault("files", []).append(_located(item.get("path", ""), references))
        return helm | {"values": reduce(merge_values, layers)}

    def _file(self, url: str, revision: str, path: str) -> Value:
        """A values file's data. None if it does not exist, and ``_ABSENT`` if that is not known."""
        key = (url, revision, path)
        if key not in self._files:
            checkout = self._git(url, revision) if referenced_file(f"$ref/{path}") else None
            try:
                if checkout is None:
                    self._files[key] = _ABSENT
                elif path in checkout.files():
                    self._files[key] = _parsed(checkout.read(path), path)
                elif any(path.startswith(f"{name}/") for name in checkout.files()):
                    self._files[key] = _ABSENT  # it is behind a link or in a submodule
                else:
                    self._files[key] = None
            except (KeyError, OSError):
                self._files[key] = _ABSENT
        return self._files[key]


def server_of(application: Manifest, servers: Mapping[str, str]) -> str:
    destination = application["spec"]["destination"]
    name = destination.get("name", "")
    return str(destination.get("server") or servers.get(name, name)).rstrip("/")


def _located(path: str, references: Mapping[str, Manifest]) -> Value:
    head, _, rest = path.partition("/")
    if not head.startswith("$") or (source := references.get(head[1:])) is None:
        return path
    revision = source.get("targetRevision", "HEAD")
    rest = posixpath.normpath(rest.lstrip("/"))
    return {"url": source["repoURL"], "revision": revision, "path": rest}


def _parsed(content: str | bytes, name: str) -> Value:
    try:
        return read_values(
            content if isinstance(content, str) else decode(content, name), name
        ).data
    except BadInput as error:
        raise Unreadable(f"Helm cannot read {name}: {error.problems[0].cause}") from None


def differences(old: Manifest, new: Manifest) -> Iterator[tuple[Step, ...]]:
    """The paths at which two canonical Applications differ. The new one may have more labels."""
    labels = {key: text for key, text in new["labels"].items() if key in old["labels"]}
    # It also shortens the history of large values by itself, so that they fit in etcd.
    kept = {key: item for key, item in new.items() if key in old or key != "revisionHistoryLimit"}
    return _differing(old, kept | {"labels": labels}, ())


def _differing(old: Value, new: Value, path: tuple[Step, ...]) -> Iterator[tuple[Step, ...]]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            if key in old and key in new:
                yield from _differing(old[key], new[key], (*path, key))
            else:
                yield (*path, key)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, (one, other) in enumerate(zip(old, new, strict=True)):
            yield from _differing(one, other, (*path, index))
    elif not same(old, new):
        yield path
