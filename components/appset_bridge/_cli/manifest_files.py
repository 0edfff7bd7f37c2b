"""Read the Kubernetes manifests in files, directories and stdin."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from appset_bridge._core.marks import kind_of
from appset_bridge._core.names import SECRET_TYPE_LABEL
from appset_bridge._core.problems import BadInput, Location, Problem, Problems
from appset_bridge._core.text import decode
from appset_bridge._core.yaml_read import MAX_CHARACTERS, Document, read_yaml

_SUFFIXES = (".yaml", ".yml", ".json")


def read_manifests(names: Iterable[str]) -> list[Document]:
    """Read every manifest. In a directory, documents without a ``kind`` are skipped."""
    problems = Problems()
    found: list[Document] = []
    for file, is_named in _files(names).items():
        with problems.caught():
            text = _text(file)
            try:
                documents = _documents(text, "stdin" if file == "-" else file)
            except BadInput:
                if is_named or "ApplicationSet" in text or SECRET_TYPE_LABEL in text:
                    raise
                continue  # such as a chart's template, beside the manifests
            for document in documents:
                found += _manifests(document, problems if is_named else Problems())
    problems.check()
    return found


def _files(names: Iterable[str]) -> dict[str, bool]:
    """Each file once, and whether it was named directly and not through a directory."""
    files: dict[str, bool] = {}
    for name in names:
        if name == "-" or not Path(name).is_dir():
            files[name if name == "-" else str(Path(name))] = True
            continue
        for path in sorted(Path(name).rglob("*")):
            hidden = any(part.startswith(".") for part in path.relative_to(name).parts)
            if path.suffix in _SUFFIXES and path.is_file() and not hidden:
                files.setdefault(str(path), False)
    return files


def _text(file: str) -> str:
    try:
        with sys.stdin.buffer if file == "-" else Path(file).open("rb") as stream:
            content = stream.read(MAX_CHARACTERS + 1)
    except OSError as error:
        cause = f"the file cannot be read: {error.strerror}"
        raise BadInput(Problem("file", Location(file), cause, "check the path")) from None
    if len(content) > MAX_CHARACTERS:
        cause = f"the file is over the limit of {MAX_CHARACTERS >> 20} MiB"
        raise BadInput(Problem("too-large", Location(file), cause, "split it into several files"))
    return decode(content, file)


def _documents(text: str, file: str) -> list[Document]:
    try:
        return read_yaml(text, file, ours=True, manifests=True)
    except BadInput as error:
        # YAML gives lines for errors, but it refuses some JSON, such as a surrogate pair.
        try:
            return [Document(json.loads(text, parse_constant=str), Location(file))]
        except (RecursionError, ValueError):
            raise error from None


def _manifests(document: Document, problems: Problems, kind: str = "") -> Iterator[Document]:
    data: Any = document.data
    at = document.at
    if isinstance(data, list):
        for position, item in enumerate(data):
            yield from _manifests(Document(item, at.child(position)), problems, kind)
    elif isinstance(data, dict) and isinstance(kind := data.get("kind", kind), str) and kind:
        if kind.endswith("List") and "items" in data:
            # The API server leaves the kind off the items of a SecretList.
            items = Document(data["items"], at.child("items"))
            yield from _manifests(items, problems, kind.removesuffix("List"))
        else:
            yield Document({**data, "kind": kind}, at)
    elif data is not None:
        what = "a map with no kind" if isinstance(data, dict) else kind_of(data)
        fix = "give ApplicationSets and cluster Secrets, each with its kind"
        problems.add(Problem("manifest", at, f"this is not a manifest, but {what}", fix))
