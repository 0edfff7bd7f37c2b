"""Read the `.argocd-source` files, with which a repository overrules an Application's settings."""

from __future__ import annotations

from collections.abc import Mapping

from appset_bridge._core.marks import Manifest, Value
from appset_bridge._core.problems import BadInput, dotted
from appset_bridge._core.text import decode
from appset_bridge._core.yaml_read import read_yaml
from appset_bridge._engine.fields import Source
from appset_bridge._engine.run import Rejected
from appset_bridge._engine.shapes import Reader
from appset_bridge._render.failures import WillNotSync

_TOOLS = ("helm", "kustomize", "directory", "plugin")  # Argo CD ignores the other keys
_FIX = "correct the file, which holds fields of an Application's source, or delete it"


def source_overrides(files: Mapping[str, bytes], application: str) -> list[Manifest]:
    """The merge patches for an Application's source, in order. ``files`` are its directory's."""
    names = (".argocd-source.yaml", f".argocd-source-{application}.yaml")
    return [_patch(name, files[name]) for name in names if name in files]


def _patch(name: str, content: bytes) -> Manifest:
    try:
        data = next((each.data for each in read_yaml(decode(content, name), "")), None)
        if not isinstance(data, dict):
            raise WillNotSync(f"{name} does not hold a map", _FIX)
        Reader().strictly(Source, data)
    except BadInput as error:
        raise WillNotSync(f"{name}: {error.problems[0].cause}", _FIX) from None
    except Rejected as error:
        raise WillNotSync(f"{name}, at {dotted(error.path)}: {error.cause}", _FIX) from None
    return {key: item for key, item in data.items() if key in _TOOLS}


def patched(source: Value, patch: Value) -> Value:
    """Argo CD decodes the patched source into the old one, which keeps what the patch leaves out.

    So null removes nothing, and a list's item keeps the fields of the one that was in its place.
    """
    if isinstance(patch, list) and isinstance(source, list):
        return [*map(patched, source, patch), *patch[len(source) :]]
    if not isinstance(patch, dict):
        return patch
    merged = dict(source) if isinstance(source, dict) else {}
    for key, item in patch.items():
        if item is not None:
            merge = _merge_patch if key == "valuesObject" else patched
            merged[key] = merge(merged.get(key), item)
    return merged


def _merge_patch(target: Value, patch: Value) -> Value:
    """Apply a JSON merge patch, in which null removes a key and a list replaces the old one."""
    if not isinstance(patch, dict):
        return patch
    merged = dict(target) if isinstance(target, dict) else {}
    for key, item in patch.items():
        if item is None:
            merged.pop(key, None)
        else:
            merged[key] = _merge_patch(merged.get(key), item)
    return merged
