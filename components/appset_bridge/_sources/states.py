"""Load one ``terraform`` source: a state, or each of its members."""

import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from appset_bridge._core.marks import (
    Sensitive,
    Unknown,
    first_unknown,
    has_type,
    marks_in,
    measured,
    revealed,
)
from appset_bridge._core.problems import Location, Problem, Problems, listed, warning
from appset_bridge._fleet.spec.source import SourceSpec
from appset_bridge._sources import targets
from appset_bridge._sources.access import Access, Isolated, Loaded, SourceRequest
from appset_bridge._sources.files import Disk
from appset_bridge._sources.marking import Marking
from appset_bridge._sources.members import Members, joined
from appset_bridge._sources.plans import read_planned
from appset_bridge._sources.remote import compressed
from appset_bridge._sources.targets import Address, StateTarget
from appset_bridge._sources.urls import is_garbled_login, is_url, without_credentials
from appset_bridge._terraform.encryption import passphrases_in
from appset_bridge._terraform.faults import Unreadable
from appset_bridge._terraform.masks import below
from appset_bridge._terraform.resources import Instance, Resources
from appset_bridge._terraform.state import State, read_state

PLAN_OPTION = Location("--tf-plan")

_MOST_KEPT_PARSED = 20  # members; with more, each one's resources are parsed again when read


@dataclass(frozen=True, slots=True)
class _Stored:
    """A state, or a place with several, and the settings to read it with."""

    spec: SourceSpec
    target: StateTarget


class StateSource:
    def __init__(
        self, name: str, request: SourceRequest, access: Access, problems: Problems
    ) -> None:
        self._name, self._request, self._access, self._problems = name, request, access, problems
        self._spec = request.spec
        self._members = Members(name, request, access, problems)
        self._at = request.at.child("terraform")
        self._marking = Marking(request)
        self._from_environment = passphrases_in(os.environ.get("TF_ENCRYPTION", ""))

    def load(self, workers: Executor) -> Loaded | None:
        try:
            return self._load(workers)
        except Isolated:
            cause = "no backend is read under Pulumi's mocks, so this state's values are unknown"
            fix = "give the test a state in a local file"
            self._problems.add(warning("source-unknown", self._at, cause, fix))
            return Loaded(Unknown(self._members.origin(""), pending=False))

    def _load(self, workers: Executor) -> Loaded | None:
        plans = self._plans()
        if plans is None:
            return None
        stored: dict[str, _Stored] = {}
        if "" not in plans:
            items = {key: item.spec for key, item in self._members.items.items()}
            needed = [
                [s.terraform, s.backend, self._passphrases(s) or s.passphrase]
                for s in items.values()
            ]
            if (lacking := first_unknown(needed)) is not None:
                return self._unknown(lacking)
            stored = self._find(items, workers, may_be_none=bool(plans))
            self._warn_about_new(plans.keys() - stored.keys(), stored)

        # A member's plan takes the place of its state, also where it has no state yet.
        is_large = len(stored) > _MOST_KEPT_PARSED
        readers: dict[str, Callable[[], State | Problem]] = {
            **{key: partial(self._read, key, each, is_large) for key, each in stored.items()},
            **{key: partial(self._read_plan, key, path) for key, path in plans.items()},
        }
        keys = sorted(key for key in readers if not self._members.excludes(key))
        results = self._access.progress(workers.map(lambda key: readers[key](), keys), len(keys))
        states = {}
        for key, result in zip(keys, results, strict=True):
            if isinstance(result, Problem) and key in plans and result.code != "state-destroyed":
                self._problems.add(result)
            elif isinstance(result, Problem):
                self._members.failed(key, result)
            elif self._members.is_ready(key, result.outputs):
                self._warn_about(result, joined(self._name, key))
                states[key] = result
        return self._loaded(states, plans)

    def _loaded(self, states: Mapping[str, State], plans: Mapping[str, Path]) -> Loaded:
        read = Loaded(
            {key: {"outputs": s.outputs, "resources": s.resources} for key, s in states.items()},
            {
                joined(self._name, k): s.stamp
                for k, s in states.items()
                if s.stamp and k not in plans
            },
            {key: state.types for key, state in states.items()},
            {key: state.resource_secrets for key, state in states.items()},
        )
        loaded = self._members.loaded(read)
        if states and not (self._problems.errors or loaded.unread):
            names = (name for state in states.values() for name in state.outputs)
            self._problems.extend(self._marking.unmatched(names))
        return loaded

    def _plans(self) -> dict[str, Path] | None:
        """The plans for this source, by member. None after an error."""
        given = {
            key: path
            for (name, _, key), path in (
                (k.partition("/"), p) for k, p in self._access.plans.items()
            )
            if name == self._name
        }
        has_members = self._spec.has_members
        if all(bool(key) == has_members for key in given):
            return given
        cause = "has members, and a plan replaces one state" if has_members else "is a single state"
        fix = f"write --tf-plan {self._name}{'/MATCH' if has_members else ''}=FILE"
        fault = Unreadable("plan-source", cause, fix)
        self._problems.add(fault.problem(f'source "{self._name}"', PLAN_OPTION))
        return None

    def _warn_about_new(self, new: Iterable[str], stored: Iterable[str]) -> None:
        for key in sorted(new):
            cause = f'"{key}" is not yet a state of source "{self._name}", so it counts as new'
            fix = f"if that is a slip: the states are {listed(stored) or 'none'}"
            self._problems.add(warning("plan-new-state", PLAN_OPTION, cause, fix))

    def _unknown(self, lacking: Unknown) -> Loaded:
        if not lacking.pending:
            cause = (
                f"this state is not read without {lacking.origin}, so its values are not compared"
            )
            fix = "make that value available; for a stack secret, set PULUMI_CONFIG_PASSPHRASE"
            self._problems.add(warning("source-unknown", self._request.at, cause, fix))
        return Loaded(Unknown(self._members.origin(""), lacking.pending))

    def _find(
        self, items: Mapping[str, SourceSpec], workers: Executor, *, may_be_none: bool
    ) -> dict[str, _Stored]:
        """List the members, side by side: first by address, and then by a directory's workspace."""
        found = {key: _Stored(spec, self._target(spec)) for key, spec in items.items()}
        names = [(each.spec, each.target.name) for each in found.values()]
        is_complete = True
        while groups := {key: each for key, each in found.items() if each.target.members}:
            found = {key: each for key, each in found.items() if key not in groups}
            wanted = [key for key in groups if not self._members.excludes_all_below(key)]
            is_complete &= len(wanted) == len(groups)
            for prefix, result in zip(
                wanted, workers.map(self._list, map(groups.get, wanted)), strict=True
            ):
                if isinstance(result, Problem):
                    self._members.not_listed(prefix, result)
                    is_complete = False
                    continue
                for match, target in result.items():
                    self._add(found, joined(prefix, match), _Stored(groups[prefix].spec, target))
        if is_complete and not (found or may_be_none):
            fix = "check the pattern, in which * does not match a /; or apply a configuration first"
            fault = Unreadable("glob-no-match", "matches no state", fix)
            self._problems.extend(self._problem(fault, name, spec) for spec, name in names[:1])
        return found

    def _add(self, found: dict[str, _Stored], key: str, member: _Stored) -> None:
        if found.setdefault(key, member) is not member:
            cause = f'two states of source "{self._name}" get the key "{key}"'
            fix = "take the / out of the keys of forEach, or rename one of the two"
            self._problems.add(Problem("address", self._at, cause, fix))

    def _target(self, spec: SourceSpec) -> StateTarget:
        text = revealed(spec.terraform)
        address = Address(text, self._request.directory, spec.workspace, revealed(spec.backend))
        target = targets.target_of(address, self._access)
        return replace(target, name=without_credentials(text)) if is_url(text) else target

    def _list(self, group: _Stored) -> dict[str, StateTarget] | Problem:
        assert group.target.members
        try:
            return group.target.members()
        except Unreadable as fault:
            return self._problem(fault, group.target.name, group.spec)

    def _read(self, key: str, stored: _Stored, is_one_of_many: bool) -> State | Problem:
        subject, origin = stored.target.name, self._members.origin(key)
        try:
            place = stored.target.find()
            subject = targets.describe(place, self._request.directory)
            content = targets.read(place, self._access)
            passphrases = self._passphrases(stored.spec)
            state = read_state(content, origin, passphrases)
            if is_one_of_many:
                again = partial(_instances, compressed(content), origin, passphrases)
                state = replace(state, resources=Resources(again, below(origin, "resources")))
            return self._marking.on_state(state, origin)
        except Unreadable as fault:
            return self._problem(fault, subject, stored.spec, key)

    def _read_plan(self, key: str, path: Path) -> State | Problem:
        origin = self._members.origin(key)
        try:
            content = targets.read_file(path, Disk())
            name, passphrases = joined(self._name, key), self._passphrases(self._spec)
            state = read_planned(content, name, origin, passphrases, self._access)
            return self._marking.on_state(state, origin)
        except Unreadable as fault:
            return fault.problem(str(path), PLAN_OPTION)

    def _passphrases(self, spec: SourceSpec) -> list[str]:
        given = revealed(spec.passphrase, keep_unknown=True)
        return (
            [given, *self._from_environment] if isinstance(given, str) else self._from_environment
        )

    def _problem(self, fault: Unreadable, subject: str, spec: SourceSpec, key: str = "") -> Problem:
        hidden = [mark for _, mark in marks_in(spec.backend) if isinstance(mark, Sensitive)]
        is_safe = isinstance(spec.terraform, str) and not is_garbled_login(spec.terraform)
        if not is_safe or any(_shows(mark, subject) for mark in hidden):
            subject = f'the state of source "{joined(self._name, key)}"'
        elif fault.code == "address" and is_url(subject):
            subject = "the source"
        return fault.problem(subject, self._at)

    def _warn_about(self, state: State, key: str) -> None:
        if state.tainted:
            cause = f'state "{key}" has tainted resources, so its outputs may be half updated: '
            fix = "finish the apply in Terraform"
            self._problems.add(warning("tainted", self._at, cause + listed(state.tainted), fix))


def _instances(content: bytes, origin: str, passphrases: list[str]) -> Iterable[Instance]:
    return read_state(content, origin, passphrases).resources.list_instances()


def _shows(mark: Sensitive, text: str) -> bool:
    return has_type(mark, str) and bool(measured(mark, lambda own: own != "" and own in text))
