"""Gather a fleet file and the files that it includes into one set of entries."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field

from appset_bridge._core.marks import Unknown, Value
from appset_bridge._core.problems import BadInput, Location, Problem, Problems, suggestion
from appset_bridge._core.validation import NotKnown, keys_of
from appset_bridge._core.yaml_read import read_yaml
from appset_bridge._fleet.evaluation import evaluated, must_be_known, resolved, wrong_type
from appset_bridge._fleet.inputs import Fragment, Inputs, Scope
from appset_bridge._fleet.renames import Renames, read_renames
from appset_bridge._fleet.spec.fleet import FleetSettings, FleetSpec, Includes, Permissions

SETTINGS_KEYS = keys_of(FleetSettings)
_KEYS = keys_of(FleetSpec)
_MAPS = ("sources", "addons", "projects", "repositories")
_LISTS = ("clusters", "applicationSets", "externalApplicationSets")


@dataclass
class Parts:
    named: dict[str, dict[str, Fragment]] = field(
        default_factory=lambda: {key: {} for key in _MAPS}
    )
    listed: dict[str, list[Fragment]] = field(default_factory=lambda: {key: [] for key in _LISTS})
    given_lists: set[str] = field(default_factory=set)  # the keys that are there, even as []
    files: list[Fragment] = field(default_factory=list)
    defaults: Fragment | None = None
    renames: Renames = field(default_factory=Renames)  # the add-ons are under their old names
    permissions: list[Fragment] = field(default_factory=list)
    checks: list[Fragment] = field(default_factory=list)
    notifications: list[Fragment] = field(default_factory=list)
    freezes: list[Fragment] = field(default_factory=list)
    # Sections and entries that a Python program gave as an Output which is not known yet.
    unknown: list[Fragment] = field(default_factory=list)


def read_fragments(path: str, inputs: Inputs, named_at: Location) -> list[Fragment]:
    """The documents of a fleet file or a file of manifests, without the empty ones."""
    text = inputs.text(path)
    if text is None:
        raise BadInput(missing_file(path, inputs, named_at))
    documents = read_yaml(text, path, ours=True)
    directory = posixpath.dirname(path)
    return [Fragment(doc.data, doc.at, directory) for doc in documents if doc.data is not None]


def read_fleet_file(path: str, inputs: Inputs, named_at: Location) -> Fragment:
    fragments = read_fragments(path, inputs, named_at)
    if not fragments:
        cause = "the file is empty, which is never read as a fleet with nothing in it"
        fix = "restore it, or write {} if it is meant to hold nothing"
        raise BadInput(Problem("empty-file", Location(path, 1), cause, fix))
    if len(fragments) > 1:
        cause = "a fleet file holds one YAML document"
        raise BadInput(
            Problem("documents", fragments[1].at, cause, "remove the --- above this line")
        )
    return fragments[0]


def missing_file(path: str, inputs: Inputs, at: Location, otherwise: str = "") -> Problem:
    siblings = inputs.glob(posixpath.dirname(path), "*")
    fix = "create it, or correct the path"
    if siblings:
        names = map(posixpath.basename, siblings)
        fix = suggestion(posixpath.basename(path), names, "The files there")
    return Problem("missing-file", at, f'there is no file "{path}"', f"{fix} {otherwise}".strip())


def matching_files(pattern: str, fragment: Fragment, inputs: Inputs) -> list[str]:
    if "*" not in pattern:
        return [fragment.path(pattern)]
    if paths := inputs.glob(fragment.directory, pattern):
        return paths
    fix = "correct the pattern, which is relative to this file, or remove it"
    raise BadInput(Problem("no-match", fragment.at, f'no file matches "{pattern}"', fix))


def gather(root: Fragment, scope: Scope, inputs: Inputs, problems: Problems) -> Parts:
    parts = Parts()
    for file in fleet_files(root, scope, inputs, problems, {root.at.file}):
        parts.files.append(file)
        for key in file.data:
            section = file.child(key)
            if key in SETTINGS_KEYS:
                if file is not root:
                    cause = f'an included file cannot set "{key}"'
                    problems.add(
                        Problem("included", section.at, cause, f"move it to {root.at.file}")
                    )
            elif key not in _KEYS:
                fix = suggestion(key, _KEYS, "The keys here")
                problems.add(
                    Problem("unknown-key", section.at, f'there is no key "{key}" here', fix)
                )
            elif section.data is None or key == "include":
                continue
            elif key in keys_of(Permissions):
                parts.permissions.append(file.only(key))
            elif key in ("allowEmpty", "allowReplace", "rules"):
                parts.checks.append(file.only(key))
            elif key == "notify":
                parts.notifications.append(file.only(key))
            elif key == "freeze":
                parts.freezes.append(file.only(key))
            else:
                _add_section(parts, key, section, scope, problems)
    addons = parts.named["addons"]
    parts.renames = read_renames(addons, scope, problems)
    parts.named["addons"] = {parts.renames.deployed_name(name): addons[name] for name in addons}
    return parts


def fleet_files(
    file: Fragment, scope: Scope, inputs: Inputs, problems: Problems, seen: set[str]
) -> Iterator[Fragment]:
    """A file and those that it includes, each once, so a glob may match the including file."""
    if not isinstance(file.data, dict):
        problems.add(wrong_type(file.data, file.at, "a map"))
        return
    yield file
    if file.data.get("include") is None:
        return
    includes = resolved(Includes, file.only("include"), scope, problems)
    for index, pattern in enumerate(includes.include if includes else ()):
        here = Fragment(pattern, file.at.child("include", index), file.directory)
        with problems.caught():
            for path in matching_files(pattern, here, inputs):
                if path not in seen:
                    seen.add(path)
                    with problems.caught():
                        included = read_fleet_file(path, inputs, here.at)
                        yield from fleet_files(included, scope, inputs, problems, seen)


def _add_section(
    parts: Parts, key: str, section: Fragment, scope: Scope, problems: Problems
) -> None:
    if not _holds(section, list if key in _LISTS else dict, parts, problems):
        return
    if key == "defaults":
        if parts.defaults:
            problems.add(_twice("defaults", section, parts.defaults))
        parts.defaults = section
    elif key in _LISTS:
        parts.given_lists.add(key)
        wanted = (dict, str) if key in ("applicationSets", "externalApplicationSets") else dict
        items = map(section.child, range(len(section.data)))
        parts.listed[key] += [item for item in items if _holds(item, wanted, parts, problems)]
    else:
        for written in section.data:
            item = section.child(written)
            name = evaluated(Fragment(written, item.at), scope, problems)
            if isinstance(name, Unknown):
                problems.extend(must_be_known(NotKnown(name, item.at)))
            elif not isinstance(name, str):
                problems.add(wrong_type(name, item.at, "text"))
            elif name in parts.named[key]:
                problems.add(_twice(f'"{name}"', item, parts.named[key][name]))
            elif _holds(item, dict, parts, problems):
                parts.named[key][name] = item


def _holds(fragment: Fragment, kind: Value, parts: Parts, problems: Problems) -> bool:
    if isinstance(fragment.data, kind):
        return True
    if isinstance(fragment.data, Unknown):
        parts.unknown.append(fragment)
    else:
        problems.add(wrong_type(fragment.data, fragment.at, "a list" if kind is list else "a map"))
    return False


def _twice(what: str, fragment: Fragment, first: Fragment) -> Problem:
    cause = f"{what} is defined here and at {first.at}"
    return Problem("duplicate", fragment.at, cause, "keep one of the two")
