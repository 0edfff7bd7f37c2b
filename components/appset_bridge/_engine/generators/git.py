"""The Git generator, with Argo CD's default globbing and hidden directories left out."""

from __future__ import annotations

import codecs
from typing import Any

from appset_bridge._core.marks import Manifest
from appset_bridge._engine.generators.context import Context, flattened
from appset_bridge._engine.generators.globs import directory_matcher, file_matcher
from appset_bridge._engine.generators.lists import rows_in
from appset_bridge._engine.golang.values import Strings, from_bytes
from appset_bridge._engine.golang.yaml_text import from_yaml
from appset_bridge._engine.run import Path, Rejected, Row, Unpredictable
from appset_bridge._engine.tags import normalize
from appset_bridge._engine.versions import Behaviour
from appset_bridge._engine.world import Checkout


def rows(context: Context, settings: Manifest, path: Path) -> list[Row]:
    project, projects = context.project, context.world.projects
    if "{{" not in project and (not project or (projects is not None and project not in projects)):
        cause = f'a Git generator needs the project "{project}", which does not exist'
        raise Rejected(cause, "name an AppProject that exists in the set's template")
    if "directories" not in settings and "files" not in settings:
        raise Rejected("a Git generator needs directories or files", "list one or the other")
    prefix = settings.get("pathParamPrefix", "")
    key = ("git", repr([settings.get(k) for k in ("repoURL", "revision", "directories", "files")]))
    if key not in context.remembered:
        context.remembered[key] = _listing(context, settings)
    found = [
        _row(content, directory, file, prefix, context.go)
        for directory, file, data in context.remembered[key]
        for content in rows_in(data) or ()
    ]
    context.add_values(found, settings, path)
    return found


def _listing(context: Context, settings: Manifest) -> list[tuple[str, str | None, Any]]:
    """The directory, the file's name and the list of contents, for each match."""
    url, revision, git = settings["repoURL"], settings["revision"], context.world.git
    checkout = git(url, revision) if git else None
    if checkout is None:
        address = url.rpartition("@")[2] if "://" in url else url  # a URL may hold a password
        cause = f"its Git generator reads {address} at {revision or 'HEAD'}, which is not here"
        raise Unpredictable(cause, "clone it, and name the clone with --repo URL=DIR")
    if "directories" in settings:
        visible = [path for path in checkout.directories() if "/." not in "/" + path]
        chosen = _chosen(context, visible, settings["directories"], directory_matcher)
        return [(directory, None, [{}]) for directory in chosen]
    return [
        (
            path.rpartition("/")[0] or ".",
            path.rpartition("/")[2],
            _contents(context, checkout, path),
        )
        for path in _chosen(context, checkout.files(), settings["files"], file_matcher)
    ]


def _chosen(context: Context, paths: Any, rules: list[Manifest], matcher: Any) -> list[str]:
    included: set[str] = set()
    excluded: set[str] = set()
    for rule in rules:
        context.run.spend(len(paths) // 16)
        (excluded if rule.get("exclude") else included).update(filter(matcher(rule["path"]), paths))
    return sorted(included - excluded)


def _contents(context: Context, checkout: Checkout, path: str) -> list[Any]:
    fix = "repair that file, or exclude it"
    try:
        content = _read(checkout, path)
        is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        data = from_yaml(content.decode("utf-16") if is_utf16 else from_bytes(content))
    except (OSError, UnicodeDecodeError):
        raise Rejected(f"the file {path} cannot be read", fix) from None
    except Rejected as error:
        raise Rejected(f"in the file {path}: {error.cause}", fix) from None
    contents = data if isinstance(data, list) else [data]
    if rows_in(contents) is None:
        raise Rejected(f"the file {path} holds neither a map nor a list of maps", fix)
    if not contents and context.run.is_before(Behaviour.V3_2, ("spec", "generators")):
        return [{}]
    return contents


def _read(checkout: Checkout, path: str) -> bytes:
    try:
        return checkout.read(path)
    except KeyError:
        cause = f"the clone does not hold the content of {path}"
        raise Unpredictable(cause, "clone it without --filter") from None


def _row(content: Row, directory: str, file: str | None, prefix: str, go: bool) -> Row:
    segments = directory.split("/")
    names: Row = {"basename": segments[-1], "basenameNormalized": normalize(segments[-1])}
    if file is not None:
        names |= {"filename": file, "filenameNormalized": normalize(file)}
    if go:
        path = {"path": {"path": directory, "segments": Strings(segments), **names}}
        return {**content, **({prefix: path} if prefix else path)}
    stem = f"{prefix}.path" if prefix else "path"
    return {
        **flattened(content),
        stem: directory,
        **{f"{stem}.{key}": name for key, name in names.items()},
        **{f"{stem}[{position}]": segment for position, segment in enumerate(segments)},
    }
