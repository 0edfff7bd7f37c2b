"""Warn about an optional values file that no cluster has, which is often a misspelt path."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping
from itertools import product

from appset_bridge._core.problems import Problem, Step, listed, warning
from appset_bridge._expr.template import references
from appset_bridge._fleet.addons.addon import Addon
from appset_bridge._fleet.addons.context import BuildContext
from appset_bridge._fleet.addons.values import OptionalFile
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._selectors.surprises import likely_meant

_EXPRESSION = re.compile(r"\$\{\{.*?\}\}")


def unmatched_optional_files(
    addons: Mapping[str, Addon], context: BuildContext, earlier: Bundle | None
) -> Iterator[Problem]:
    """Warn about each optional values file that exists for no cluster.

    An entry of `defaults` counts as found once any add-on has its file.
    """
    entries = dict(context.files.optional)
    if earlier:
        entries.update(_with_kept_releases(addons, context, earlier))
    for entry in entries.values():
        yield from _renamed_with_an_addon(entry, context)
        if entry.paths and not entry.found and (fix := _fix(entry, context)):
            cause = f"this optional file exists for no cluster: {listed(sorted(entry.paths), 3)}"
            yield warning("no-match-file", entry.at, cause, fix)


def _renamed_with_an_addon(entry: OptionalFile, context: BuildContext) -> Iterator[Problem]:
    """Report a file that has taken an add-on's new name, under which nothing looks for it."""
    renames = context.renames.old_by_new
    if not renames or not any(
        "addon" in p[:1] for p in references(entry.layer.data["valuesFiles"])
    ):
        return
    for (new, old), path in product(renames.items(), sorted(entry.paths - entry.found)):
        moved = path.replace(old, new)
        if moved not in context.files.filled and context.inputs.text(moved) is not None:
            cause = f'addon.name is still "{old}", so "{moved}" would be left out'
            yield Problem("missing-file", entry.at, cause, f'rename the file to "{path}"')


def _with_kept_releases(
    addons: Mapping[str, Addon], context: BuildContext, earlier: Bundle
) -> Iterator[tuple[tuple[str, tuple[Step, ...], int], OptionalFile]]:
    """The optional files, including those that reused releases looked for in the earlier build."""
    before = next((each.context.files.optional for each in earlier.addons.values()), {})
    if not before:
        return
    fragments = (layer.fragment for addon in addons.values() for layer in addon.layers)
    layers = {(each.at.file, each.at.path): each for each in fragments}
    releases = (release for addon in addons.values() for release in addon.releases.values())
    still_read = {path for release in releases for path in release.files}
    for key, old in before.items():
        if (layer := layers.get(key[:2])) and layer.data == old.layer.data:
            now = context.files.optional.get(key) or OptionalFile(layer, old.index)
            paths = now.paths | (old.paths & still_read)
            found = {path for path in paths if context.inputs.text(path) is not None}
            yield key, OptionalFile(layer, old.index, paths, found)


def _fix(entry: OptionalFile, context: BuildContext) -> str | None:
    """The warning's fix, or None if the path seems meant for another stack's clusters."""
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
    may_differ = context.clusters_vary or re.search(r"\b(stack|vars|inputs)\b", str(path))
    return None if fitting and may_differ else "correct the path, or remove the entry"
