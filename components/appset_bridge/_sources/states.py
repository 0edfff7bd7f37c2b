"""Load one ``terraform`` source: a state, or each state of a glob."""

import os
from concurrent.futures import Executor
from dataclasses import dataclass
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
from appset_bridge._core.problems import Location, Problems, listed, warning
from appset_bridge._sources import targets
from appset_bridge._sources.access import Access, Isolated, Loaded, SourceRequest
from appset_bridge._sources.files import Disk
from appset_bridge._sources.marking import Marking
from appset_bridge._sources.plans import read_planned
from appset_bridge._sources.targets import Address, StateTarget
from appset_bridge._sources.urls import is_garbled_login, is_url, without_credentials
from appset_bridge._terraform.encryption import passphrases_in
from appset_bridge._terraform.faults import Unreadable
from appset_bridge._terraform.masks import below
from appset_bridge._terraform.state import State, read_state

PLAN_OPTION = Location("--tf-plan")


@dataclass(frozen=True, slots=True)
class _Member:
    key: str  # NAME, or NAME/MATCH
    origin: str
    target: StateTarget | None  # None: only a plan has it


class StateSource:
    def __init__(
        self, name: str, request: SourceRequest, access: Access, problems: Problems
    ) -> None:
        self._name, self._request, self._access, self._problems = name, request, access, problems
        self._spec = request.spec
        self._origin = below("sources", name)
        self._at = request.at.child("terraform")
        self._marking = Marking(request)
        given = revealed(self._spec.passphrase, keep_unknown=True)
        self._passphrases = [given] if isinstance(given, str) else []
        self._passphrases += passphrases_in(os.environ.get("TF_ENCRYPTION", ""))

    def load(self, workers: Executor) -> Loaded | None:
        try:
            return self._load(workers)
        except Isolated:
            cause = "no backend is read under Pulumi's mocks, so this state's values are unknown"
            fix = "give the test a state in a local file"
            self._problems.add(warning("source-unknown", self._at, cause, fix))
            return Loaded(Unknown(self._origin, pending=False))

    def _load(self, workers: Executor) -> Loaded | None:
        spec = self._spec
        needed = [spec.terraform, spec.backend, self._passphrases or spec.passphrase]
        lacking = first_unknown(needed)
        if lacking is not None and self._name not in self._access.plans:
            return self._unknown(lacking)
        text, settings = revealed(spec.terraform, keep_unknown=True), revealed(spec.backend)
        text = text if isinstance(text, str) else ""  # unknown, and a plan stands in for it
        address = Address(text, self._request.directory, spec.workspace, settings)

        members = self._members(address)
        read = dict(zip(members, workers.map(self._read, members.values()), strict=True))
        states = {match: state for match, state in read.items() if state is not None}
        if not states or len(states) < len(members):
            return None
        self._problems.extend(
            self._marking.unmatched(n for s in states.values() for n in s.outputs)
        )

        stamps = {
            members[match].key: state.stamp
            for match, state in states.items()
            if state.stamp and members[match].key not in self._access.plans
        }
        values = {m: {"outputs": s.outputs, "resources": s.resources} for m, s in states.items()}
        types = {match: state.types for match, state in states.items()}
        secrets = {match: state.resource_secrets for match, state in states.items()}
        if address.is_glob:
            return Loaded(values, stamps, types, secrets, is_glob=True)
        return Loaded(values[""], stamps, types[""], secrets)

    def _unknown(self, lacking: Unknown) -> Loaded:
        if not lacking.pending:
            cause = (
                f"this state is not read without {lacking.origin}, so its values are not compared"
            )
            fix = "make that value available; for a stack secret, set PULUMI_CONFIG_PASSPHRASE"
            self._problems.add(warning("source-unknown", self._request.at, cause, fix))
        return Loaded(Unknown(self._origin, lacking.pending))

    def _members(self, address: Address) -> dict[str, _Member]:
        prefix = f"{self._name}/"
        planned = [key.removeprefix(prefix) for key in self._access.plans if key.startswith(prefix)]
        whole = self._name in self._access.plans
        if whole if address.is_glob else planned:
            self._refuse_plan(address.is_glob)
            return {}
        try:
            found = {} if whole else targets.targets_of(address, self._access)
        except Unreadable as fault:
            shown = without_credentials(address.text) if is_url(address.text) else address.text
            self._report(fault, "the source" if fault.code == "address" else shown, self._at)
            return {}
        if not address.is_glob:
            return {"": _Member(self._name, self._origin, found.get(""))}
        for match in sorted(set(planned) - found.keys()):
            cause = f'"{match}" is not yet a state of source "{self._name}", so it counts as new'
            fix = f"if that is a slip: the states are {listed(found)}"
            self._problems.add(warning("plan-new-state", PLAN_OPTION, cause, fix))
        return {
            match: _Member(prefix + match, below(self._origin, match), found.get(match))
            for match in sorted({*found, *planned})
        }

    def _refuse_plan(self, is_glob: bool) -> None:
        cause = "has a *, and a plan replaces one state" if is_glob else "is a single state"
        fix = f"write --tf-plan {self._name}{'/MATCH' if is_glob else ''}=FILE"
        fault = Unreadable("plan-source", cause, fix)
        self._problems.add(fault.problem(f'source "{self._name}"', PLAN_OPTION))

    def _read(self, member: _Member) -> State | None:
        plan = self._access.plans.get(member.key)
        subject, at = str(plan), PLAN_OPTION
        try:
            if plan is not None or member.target is None:
                content = targets.read_file(Path(subject), Disk())
            else:
                subject, at = member.target.name, self._at
                place = member.target.find()
                subject = targets.describe(place, self._request.directory)
                content = targets.read(place, self._access)
            if plan is None:
                state = read_state(content, member.origin, self._passphrases)
            else:
                state = read_planned(
                    content, member.key, member.origin, self._passphrases, self._access
                )
            state = self._marking.on_state(state, member.origin)
        except Unreadable as fault:
            self._report(fault, subject, at)
            return None
        self._warn_about(state, member.key)
        return state

    def _report(self, fault: Unreadable, subject: str, at: Location) -> None:
        hidden = [mark for _, mark in marks_in(self._spec.backend) if isinstance(mark, Sensitive)]
        address = self._spec.terraform
        is_safe = isinstance(address, str) and not is_garbled_login(address)
        if at is not PLAN_OPTION and (not is_safe or any(_shows(m, subject) for m in hidden)):
            subject = f'the state of source "{self._name}"'
        self._problems.add(fault.problem(subject, at))

    def _warn_about(self, state: State, key: str) -> None:
        if state.tainted:
            cause = f'state "{key}" has tainted resources, so its outputs may be half updated: '
            fix = "finish the apply in Terraform"
            self._problems.add(warning("tainted", self._at, cause + listed(state.tainted), fix))


def _shows(mark: Sensitive, text: str) -> bool:
    return has_type(mark, str) and bool(measured(mark, lambda own: own != "" and own in text))
