"""Draft a fleet for a hub, build it, and leave out what would not stay the same."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from appset_bridge._core.copies import Secrets
from appset_bridge._core.marks import Sensitive, Value
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import BadInput, Location, Problem, Problems, dotted
from appset_bridge._core.url_logins import logins_in, may_hold_login
from appset_bridge._deploy.comparing import compare_with_hub
from appset_bridge._fleet.build import load_sources
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.credentials import CREDENTIAL
from appset_bridge._fleet.inputs import Fragment
from appset_bridge._fleet.objects.secret_data import secret_field
from appset_bridge._plan.comparison import Comparison
from appset_bridge._plan.deployed import is_cluster
from appset_bridge._plan.transition import Transition
from appset_bridge._project.project import Project
from appset_bridge._scaffold.importing.copies import copies_of
from appset_bridge._scaffold.importing.draft import Draft, Frame, escaped, identifier
from appset_bridge._scaffold.importing.entries import (
    Unfit,
    credentials_in,
    entry_of,
    plain_text,
)
from appset_bridge._scaffold.importing.fidelity import altered_objects, disturbed_clusters
from appset_bridge._scaffold.importing.references import Outputs
from appset_bridge._scaffold.importing.survey import Survey
from appset_bridge._sources.files import Disk, wildcard


@dataclass(frozen=True)
class _DraftedDisk:
    """The disk as it will be once a draft's files are written."""

    drafted: Mapping[Path, str]

    def read(self, path: Path) -> bytes:
        return self.drafted[path].encode() if path in self.drafted else Disk().read(path)

    def glob(self, directory: Path, pattern: str) -> list[Path]:
        form = wildcard(str(directory / pattern))
        drafted = [path for path in self.drafted if form.fullmatch(str(path))]
        return sorted([*drafted, *Disk().glob(directory, pattern)])


def frame_for(project: Project, namespace: str, states: Sequence[str], hub: Survey) -> Frame:
    """Read the given states, and gather what a draft needs besides the hub's objects."""
    directory = posixpath.dirname(project.config.fleet)
    sources: dict[str, Value] = {}
    for address in states:
        name, written = source_at(address, project.directory / directory)
        sources[identifier(name, sources)] = {"terraform": written}
    entries = {
        name: Fragment(escaped(source), Location("--state"), directory)
        for name, source in sources.items()
    }
    problems = Problems()
    values, _ = load_sources(entries, project.config.scope, project, problems)
    problems.check()
    clusters = [secret_field(live, "name") for live in hub.objects.values() if is_cluster(live)]
    used = project.config.secrets if isinstance(project.config.secrets, dict) else {}
    return Frame(project.config.fleet, namespace, sources, Outputs(values, clusters), used)


def source_at(address: str, directory: Path) -> tuple[str, Value]:
    """A name for a state, and its address as a fleet file in the directory would give it."""
    written: Value = address
    if "://" in address:
        path = re.sub(r"^[^/]*//[^/]*|\?.*", "", address)
        if may_hold_login(address):
            written = Sensitive(address, CREDENTIAL)
    else:
        path = os.path.realpath(address)
        written = os.path.relpath(path, directory.resolve())
    stems = (part.partition(".")[0] for part in reversed(path.split("/")))
    names = (stem for stem in stems if stem != "terraform" and re.search("[A-Za-z]", stem))
    return next(names, "state"), written


def settle(project: Project, frame: Frame, hub: Survey) -> tuple[Draft, Comparison]:
    """Draft the fleet, adding to ``hub.left`` until the rest can be adopted with no effect."""
    entries = _entries(hub)
    while hub.taken:
        left = (hub.objects[key] for key in sorted(hub.left))
        copies = copies_of(left, posixpath.dirname(frame.fleet_file), _credentials(entries))
        draft = Draft(frame, hub.taken, entries, copies)
        try:
            bundle = _built(project, draft)
        except BadInput as error:
            hub.left.update(_exposing(draft, entries) or _blamed(error, draft))
            continue
        deployed = project.deployed(bundle)
        faulty = (
            _exposing(draft, entries)
            or altered_objects(bundle, hub.taken)
            or disturbed_clusters(Transition(deployed, bundle, project.git), hub.objects)
        )
        if not faulty:
            view = project.view(bundle.namespace)
            return draft, compare_with_hub(view, deployed, bundle, project.git, thorough=True)
        hub.left.update(faulty)
    reasons = [f"{key}: {why}" for key, why in sorted(hub.left.items())]
    cause = "\n".join(
        [f'there is nothing to import in the namespace "{frame.namespace}"', *reasons]
    )
    fix = "check the context and --namespace; discover: uses clusters that others manage"
    raise BadInput(Problem("nothing-to-import", Location("the hub"), cause, fix))


def _entries(hub: Survey) -> dict[ObjectKey, Value]:
    """The entries of all objects, even those not imported, whose credentials others may repeat."""
    entries = {}
    for key, live in hub.objects.items():
        try:
            entries[key] = entry_of(live)
        except Unfit as reason:
            hub.left.setdefault(key, str(reason))
    return entries


def current_copies(project: Project, hub: Survey, own_keys: Collection[str]) -> dict[str, str]:
    """The files for the hub's sets that an existing fleet does not write itself."""
    others = (live for key, live in hub.objects.items() if key not in own_keys)
    return copies_of(others, posixpath.dirname(project.config.fleet), _credentials(_entries(hub)))


def _credentials(entries: Mapping[ObjectKey, Value]) -> Secrets:
    return Secrets((text.strip(), key) for key, e in entries.items() for text in credentials_in(e))


def _exposing(draft: Draft, entries: Mapping[ObjectKey, Value]) -> dict[ObjectKey, str]:
    """The objects whose files would hold a credential in clear."""
    credentials = _credentials(entries)
    texts = {key: plain_text(written) for key, written in draft.written.items()}
    return {
        key: "it holds a credential outside a Secret's data, which would reach a file in clear"
        for key, text in texts.items()
        if logins_in(text) or credentials.found_in(text)
    }


def _built(project: Project, draft: Draft) -> Bundle:
    secrets = {name: Sensitive(text, f"secrets.{name}") for name, text in draft.secrets.items()}
    files = _DraftedDisk({project.directory / name: text for name, text in draft.files.items()})
    config = replace(project.config, secrets=secrets)
    return replace(project, config=config, files=files, notes=[]).bundle()


def _blamed(error: BadInput, draft: Draft) -> dict[ObjectKey, str]:
    found = {}
    for problem in error.problems:
        if problem.severity == "error" and (key := draft.object_at(problem.at)):
            inner = problem.at.path[0 if key.kind == "ApplicationSet" else 2 :]
            found[key] = f"a fleet cannot hold its {dotted(inner) or 'content'}: {problem.cause}"
    if not found:
        raise error
    return found
