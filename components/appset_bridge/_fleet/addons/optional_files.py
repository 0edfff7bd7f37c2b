"""Warn about an optional values file that no cluster has, which is often a misspelt path."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping

from appset_bridge._core.problems import Problem, listed, warning
from appset_bridge._fleet.addons.addon import Addon, BuildContext
from appset_bridge._fleet.addons.values import OptionalFile
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._selectors.surprises import likely_meant

_EXPRESSION = re.compile(r"\$\{\{.*?\}\}")


def unmatched_optional_files(
    addons: Mapping[str, Addon], context: BuildContext, earlier: Bundle | None
) -> Iterator[Problem]:
    """An entry of `defaults` has matched once any add-on has its file."""
    before = (
        next((a.context.files.optional for a in earlier.addons.values()), {}) if earlier else {}
    )
    for key, entry in context.files.optional.items():
        if entry.found or (key in before and _is_still_read(before[key], addons, context)):
            continue
        if fix := _fix(entry, context):
            for addon in addons.values():
                addon.warned |= any(layer.fragment == entry.layer for layer in addon.layers)
            cause = f"this optional file exists for no cluster: {listed(sorted(entry.paths), 3)}"
            yield warning("no-match-file", entry.at, cause, fix)


def _is_still_read(entry: OptionalFile, addons: Mapping[str, Addon], context: BuildContext) -> bool:
    """Releases that are kept from an earlier build look for no files in this one."""
    releases = (release for addon in addons.values() for release in addon.releases.values())
    read = {path for release in releases for path in release.files}
    return any(context.inputs.text(path) is not None for path in entry.found & read)


def _fix(entry: OptionalFile, context: BuildContext) -> str | None:
    """None if the files that fit the path are those of another stack's clusters."""
    written = entry.layer.data["valuesFiles"]
    item = written[entry.index] if isinstance(written, list) else None
    path = item.get("path") if isinstance(item, dict) else None
    pattern = re.sub(r"\*+", "*", _EXPRESSION.sub("*", path)) if isinstance(path, str) else ""
    fitting = context.inputs.glob(entry.layer.directory, pattern) if "*" in pattern else []
    first = min(entry.paths)
    nearby = [*fitting, *context.inputs.glob(posixpath.dirname(first), "*")]
    for wanted in sorted(entry.paths)[:50]:
        if meant := likely_meant(wanted, nearby[:1000]):
            return f'did you mean "{meant}" for "{wanted}"? Rename the file, or correct the path'
    may_differ = context.clusters_vary or re.search(r"\b(stack|vars)\b", str(path))
    return None if fitting and may_differ else "correct the path, or remove the entry"
