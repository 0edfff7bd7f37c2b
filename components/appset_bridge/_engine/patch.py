"""``templatePatch``: a Kubernetes strategic merge over a rendered Application."""

from __future__ import annotations

from typing import Any

from appset_bridge._core.marks import Manifest
from appset_bridge._core.problems import dotted
from appset_bridge._engine.golang.json_text import from_json
from appset_bridge._engine.golang.yaml_text import from_yaml
from appset_bridge._engine.run import Path, Rejected, Unpredictable
from appset_bridge._engine.schema import APPLICATION, DISCARDED
from appset_bridge._engine.shapes import Reader
from appset_bridge._engine.tags import SPACE

_DIRECTIVE = "$patch"
_DELETE_FROM = "$deleteFromPrimitiveList/"
_UNMODELLED = ("$retainKeys", "$setElementOrder")
_DROPPED: Any = object()


def read_patch(text: str) -> Manifest:
    """Parse a rendered patch. Text that starts with a brace is JSON, so YAML's flow style fails."""
    is_json = text.lstrip(SPACE).startswith("{")
    try:
        patch = from_json(text, integers=True) if is_json else from_yaml(text)
    except Rejected as error:
        raise Rejected(f"once the patch is rendered, {error.cause}") from None
    _as_application(patch)
    return patch or {}


def apply_patch(application: Manifest, patch: Manifest) -> Manifest:
    patched = _as_application(_merged(application, patch, ()))
    patched["spec"]["project"] = application["spec"]["project"]
    return patched


def _as_application(data: Any) -> Manifest:
    reader = Reader()
    application: Manifest = reader.read(APPLICATION, data)
    reader.read(DISCARDED, data)
    for error in reader.errors[:1]:
        raise Rejected(
            f"at {dotted(error.path) or 'the top'} of the patch, {error.cause}", error.fix
        )
    return application


def _merged(original: Manifest, patch: Manifest, path: Path) -> Manifest:
    if _DIRECTIVE in patch:
        if patch[_DIRECTIVE] not in ("replace", "delete"):
            raise Rejected("$patch must be replace or delete")
        kept = patch.items() if patch[_DIRECTIVE] == "replace" else ()
        return {key: value for key, value in kept if key != _DIRECTIVE}
    result = dict(original)
    for key, value in patch.items():
        if key.startswith(_UNMODELLED):
            raise Unpredictable(f"the patch directive {key} is not modelled")
        if key.startswith(_DELETE_FROM):
            name = key.removeprefix(_DELETE_FROM)
            if isinstance(result.get(name), list) and isinstance(value, list):
                result[name] = [item for item in result[name] if item not in value]
        elif value is None or (new := _entry(result.get(key), value, (*path, key))) is _DROPPED:
            result.pop(key, None)
        else:
            result[key] = new
    return result


def _entry(held: Any, value: Any, path: Path) -> Any:
    if type(held) is not type(value) or not isinstance(value, (dict, list)):
        return _cleaned(value)
    if "valuesObject" in path[:-1]:
        raise Rejected(
            f"the patch changes {dotted(path)}, a map or list that valuesObject already holds",
            "set that key in the template or in the patch, not in both",
        )
    if isinstance(value, dict):
        return _merged(held, value, path)
    return _merged_finalizers(held, value) if path == ("metadata", "finalizers") else value


def _cleaned(value: Any) -> Any:
    """A new value, without nulls and without the maps that hold a directive."""
    if isinstance(value, list):
        return [item for item in map(_cleaned, value) if item is not _DROPPED]
    if not isinstance(value, dict):
        return value
    if value.get(_DIRECTIVE) is not None:
        return _DROPPED
    entries = ((key, _cleaned(item)) for key, item in value.items() if item is not None)
    return {key: item for key, item in entries if item is not _DROPPED}


def _merged_finalizers(held: list[str], patch: list[str]) -> list[str]:
    """The patch's order, with each other finalizer kept ahead of those that it stood before."""
    others, merged = [name for name in dict.fromkeys(held) if name not in patch], []
    for name in dict.fromkeys(patch):
        while others and name in held and held.index(others[0]) < held.index(name):
            merged.append(others.pop(0))
        merged.append(name)
    return merged + others
