"""The objects of a plain directory, chosen and read as Argo CD does it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from appset_bridge._argocd.globs import glob_matches
from appset_bridge._core.marks import Manifest, Value
from appset_bridge._core.problems import BadInput
from appset_bridge._core.text import decode
from appset_bridge._core.yaml_read import read_yaml
from appset_bridge._render.failures import NotRendered, WillNotSync

_SUFFIXES = (".yaml", ".yml", ".json", ".jsonnet")
_SKIP_MARKER = b"+argocd:skip-file-rendering"
_MANIFEST_KEYS = (b"apiVersion:", b"kind:", b"metadata:")


def documents_in(files: Mapping[str, bytes], settings: Manifest) -> Iterator[Manifest]:
    """The manifests that Argo CD would read from a directory.

    ``files`` is keyed by path in the directory, and ``settings`` is the source's `directory` field.
    """
    for name, content in sorted(files.items()):
        if not _is_selected(name, settings) or _SKIP_MARKER in content:
            continue
        if name.endswith(".jsonnet"):
            raise NotRendered(f"{name} is Jsonnet")
        try:
            yield from _manifests(name, content)
        except WillNotSync:
            # Argo CD passes over a YAML file that does not look like a manifest, such as values.
            if name.endswith(".json") or all(key in content for key in _MANIFEST_KEYS):
                raise


def _is_selected(name: str, settings: Manifest) -> bool:
    include, exclude = settings.get("include"), settings.get("exclude")
    return (
        name.endswith(_SUFFIXES)
        and bool(settings.get("recurse") or "/" not in name)
        and (not include or glob_matches(include, name))
        and not (exclude and glob_matches(exclude, name))
    )


def _manifests(name: str, content: bytes) -> list[Manifest]:
    fix = "repair the file, or leave it out with the directory's exclude"
    try:
        documents: list[Value] = [each.data for each in read_yaml(decode(content, name), "")]
    except BadInput as error:
        problem = replace(error.problems[0], at=replace(error.problems[0].at, file=name))
        if problem.code != "yaml" or name.endswith(".json"):  # our reader's limit, or may be
            raise NotRendered(f"{problem.at} cannot be read: {problem.cause}") from None
        raise WillNotSync(f"{problem.at}: {problem.cause}", fix) from None
    found = [each for each in documents if each is not None]
    if all(isinstance(each, dict) and each.get("kind") for each in found):
        return found
    if name.endswith(".json") and isinstance(found[0], dict) and "schemaVersion" in found[0]:
        return []  # the manifest of an OCI image
    raise WillNotSync(f"{name} holds a document that has no kind", fix)
