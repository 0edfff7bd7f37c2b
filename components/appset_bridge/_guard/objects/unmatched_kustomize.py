"""Find a Kustomize image or patch that matches nothing, which Kustomize passes over in silence."""

from __future__ import annotations

import re
from collections.abc import Iterator

import re2

from appset_bridge._core.marks import Manifest, Value
from appset_bridge._core.problems import BadInput, Location, suggestion
from appset_bridge._guard.objects.model import Contents, Finding, Key, field, list_at, map_at
from appset_bridge._guard.objects.placeholders import has_placeholder
from appset_bridge._selectors.parse import parse_selector

_TAG = re.compile(r"(:[^:/@]*)?(@.*)?$")
# After such a patch its target no longer looks the same.
_HIDES_ITS_TARGET = re.compile(r"""\$patch["']?: *["']?delete|/metadata/(name|labels)|/kind""")


def unmatched_kustomize(_before: Contents | None, after: Contents) -> Iterator[Finding]:
    for settings in after.kustomizations if after.objects else ():
        renames = dict(map(_rename, list_at(settings, "images")))
        used = set(_images(list(after.objects.values()))) if renames else set()
        for name, new_name in renames.items():
            is_renamed_again = new_name != name and new_name in renames
            if not (new_name in used or is_renamed_again or has_placeholder([name, new_name])):
                cause = f'would ignore the Kustomize image "{name}", which no object has'
                yield Finding("no-effect", cause, suggestion(name, used, "The images"), "warning")
        for patch in list_at(settings, "patches"):
            target = map_at(patch, "target")
            if not target or has_placeholder(target) or _HIDES_ITS_TARGET.search(str(patch)):
                continue
            if not any(_matches(target, *each) for each in after.objects.items()):
                shown = ", ".join(f"{key}: {value}" for key, value in target.items())
                cause = f"would ignore the Kustomize patch for {{{shown}}}, which no object fits"
                names = {f"{kind} {name}" for _, kind, name in after.objects}
                fix = suggestion(f"{target.get('kind')} {target.get('name')}", names, "The objects")
                yield Finding("no-effect", cause, fix, "warning")


def _rename(image: Value) -> tuple[str, str]:
    """The name that an image entry looks for, and the name that it leaves."""
    if isinstance(image, dict):
        return str(image.get("name")), str(image.get("newName") or image.get("name"))
    old, _, new = (_TAG.sub("", part, count=1) for part in str(image).partition("="))
    return old, old if new in ("", "*") else new


def _images(data: Value) -> Iterator[str]:
    for step, item in data.items() if isinstance(data, dict) else enumerate(data):
        if isinstance(item, dict | list):
            yield from _images(item)
        elif isinstance(item, str) and ("image" in str(step).lower() or step == "reference"):
            yield _TAG.sub("", item, count=1)


def _matches(target: Manifest, key: Key, manifest: Manifest) -> bool:
    """Whether a target may have matched, before any prefix, suffix or namespace was set."""
    version = str(manifest.get("apiVersion")).rpartition("/")[2]
    whole = {"group": key[0], "kind": key[1], "version": version}
    name = str(field(manifest, "metadata", "name"))
    try:
        selector = target.get("labelSelector")
        labels = map_at(manifest, "metadata", "labels")
        return bool(
            all(re2.fullmatch(str(target[k]), text) for k, text in whole.items() if target.get(k))
            and re2.search(rf"(^|[-.])(?:{target.get('name') or '.*'})($|[-.])", name)
            and (not selector or parse_selector(selector, Location("")).matches(labels))
        )
    except (re2.error, BadInput):
        return True
