"""Renew a project's copies of the ApplicationSets that something else deploys."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Sequence
from dataclasses import dataclass

from appset_bridge._core.problems import BadInput, Location, Problem, Problems, warning
from appset_bridge._deploy.normalize import owner_of
from appset_bridge._deploy.reader import reading
from appset_bridge._fleet.includes import gather
from appset_bridge._fleet.inputs import Fragment
from appset_bridge._project.project import Project
from appset_bridge._scaffold.importing.copies import COPY_FILES, COPY_NOTE
from appset_bridge._scaffold.importing.importer import current_copies
from appset_bridge._scaffold.importing.survey import survey
from appset_bridge._scaffold.new_files import check_absent

_KEY = "externalApplicationSets"


@dataclass(frozen=True)
class Refreshed:
    written: Sequence[str]
    removed: Sequence[str]
    warnings: Sequence[Problem]


def refresh_copies(project: Project) -> Refreshed:
    """Update the copies. Only a file that `import` wrote is ever replaced or removed."""
    root, folder = project.fleet_file(), posixpath.dirname(os.path.normpath(project.config.fleet))
    listed = gather(root, project.scope(root), project, Problems()).listed[_KEY]
    pattern = posixpath.join(folder, COPY_FILES)
    is_listed = any(isinstance(e.data, str) and e.path(e.data) == pattern for e in listed)
    if is_listed and _KEY in root.data:  # the copies may be missing or damaged, and need not build
        others = [each for each in root.data[_KEY] if each != COPY_FILES]
        root = Fragment(root.data | {_KEY: others}, root.at, root.directory)
    bundle = project.bundle(root)
    view = project.view(bundle.namespace)
    with reading(Location("the hub")):
        hub = survey(view.namespace)
    own = {key for key, live in hub.objects.items() if owner_of(live) in view.owners}
    elsewhere = {
        copy.key
        for copy in bundle.external_sets or ()
        if posixpath.dirname(copy.at.file) != posixpath.dirname(pattern)
    }
    wanted = current_copies(project, hub, own | elsewhere | bundle.objects.keys())
    present = {path: project.text(path) or "" for path in project.glob(folder, COPY_FILES)}
    ours = {path for path, text in present.items() if text.startswith(COPY_NOTE.rstrip("\n"))}
    written = [path for path, text in wanted.items() if present.get(path) != text]
    removed = sorted(ours - wanted.keys())
    check_absent(project.directory, [path for path in written if path not in ours])
    try:
        for path in written:
            (project.directory / path).parent.mkdir(exist_ok=True)
            (project.directory / path).write_text(wanted[path], encoding="utf-8", newline="\n")
        for path in removed:
            (project.directory / path).unlink()
    except OSError as error:
        cause = f"this cannot be written: {error.strerror}"
        at = Location(str(error.filename))
        raise BadInput(Problem("unwritable", at, cause, "check its permissions")) from None
    warnings = []
    if is_listed != bool(wanted.keys() | (present.keys() - ours)):
        cause = "there are no copies left" if is_listed else "the fleet does not list the copies"
        fix = f"write {_KEY}: [{'' if is_listed else COPY_FILES}]"
        warnings.append(warning("copies-not-listed", root.at.child(_KEY), cause, fix))
    return Refreshed(written, removed, warnings)
