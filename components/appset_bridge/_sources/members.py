"""The members of one source: which are read, which are left out, and which are held."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from appset_bridge._core.marks import Unknown, Value, same
from appset_bridge._core.patterns import NamePatterns
from appset_bridge._core.problems import Problem, Problems, counted, listed, warning
from appset_bridge._expr.usage import Unread
from appset_bridge._sources.access import Access, Loaded, SourceRequest
from appset_bridge._terraform.masks import below

# The codes that show a member to be absent, and how to say so. Any other makes it unreadable.
_ABSENT = {
    "state-destroyed": "destroyed, or never applied",
    "state-missing": "never applied",
    "state-empty": "empty",
    "source-empty": "empty",
    "source-missing": "not there",
}


def joined(*parts: str) -> str:
    """A member's key, from `each.key` and what the stars matched."""
    return "/".join(filter(None, parts))


class Members:
    """Collects what became of each member, by its key. A source with only one has the key ""."""

    def __init__(
        self, name: str, request: SourceRequest, access: Access, problems: Problems
    ) -> None:
        self._name, self._request, self._access, self._problems = name, request, access, problems
        self._spec = request.spec
        self._excluded = NamePatterns(self._spec.exclude)
        self._left_out: dict[str, str] = {}
        self._held: set[str] = set()
        self._not_listed: list[str] = []
        self._failures: list[Problem] = []

    @property
    def items(self) -> dict[str, SourceRequest]:
        """What to read for each item of `forEach` that is not excluded as a whole."""
        return {
            key: replace(self._request, spec=spec)
            for key, spec in self._spec.items.items()
            if not self.excludes_all_below(key)
        }

    def origin(self, key: str) -> str:
        return below("sources", self._name, key) if key else below("sources", self._name)

    def excludes(self, key: str) -> bool:
        return key in self._excluded

    def excludes_all_below(self, key: str) -> bool:
        open_ended = (each.endswith("*") for each in self._excluded.matching(f"{key}/"))
        return bool(key) and (self.excludes(key) or any(open_ended))

    def is_ready(self, key: str, outputs: Mapping[str, Value]) -> bool:
        """Whether a member has all that the source `requires`. If not, it is left out."""
        lacking = [
            name
            for name in self._spec.requires
            if same(outputs.get(name), None) or same(outputs[name], "")
        ]
        if lacking and self._spec.has_members:
            self._left_out[key] = f"without {listed(lacking)}"
        elif lacking:
            cause = f'source "{self._name}" does not have {listed(lacking)} yet'
            at = self._request.at.child("requires")
            self._problems.add(Problem("source-empty", at, cause, "finish applying it"))
        return not lacking

    def failed(self, key: str, problem: Problem) -> None:
        """Note a member that could not be read."""
        if problem.code in _ABSENT and self._spec.has_members:
            self._left_out[key] = _ABSENT[problem.code]
        elif problem.code in _ABSENT:
            self._problems.add(problem)
        elif self._may_hold(problem):
            self._held.add(key)

    def not_listed(self, prefix: str, problem: Problem) -> None:
        """Note a listing that failed, which would have given the members below ``prefix``."""
        if self._may_hold(problem):
            self._not_listed.append(f"{prefix}/" if prefix else "")

    def _is_held(self, key: str) -> bool:
        is_below = f"{key}/".startswith(tuple(self._not_listed))
        return key in self._held or (is_below and not self.excludes(key))

    def _may_hold(self, problem: Problem) -> bool:
        if self._spec.on_unreadable == "fail" or problem.code == "address":
            self._problems.add(problem)
            return False
        self._failures.append(problem)
        return True

    def loaded(self, read: Loaded) -> Loaded:
        """The source, from the members that were ``read``. Its value and types are by key."""
        self._problems.extend(self._warnings())
        values = read.value | {key: Unknown(self.origin(key), pending=False) for key in self._held}
        whole = replace(
            read, unread=Unread(self._failures, self._is_held) if self._failures else None
        )
        if self._spec.has_members:
            return replace(whole, value=dict(sorted(values.items())), is_glob=True)
        return replace(whole, value=values.get(""), types=read.types.get("", {}))

    def _warnings(self) -> list[Problem]:
        found = [
            warning(
                "source-held",
                each.at,
                f"{each.cause}\nWhat reads it stays as the hub has it, and `pulumi up` then fails.",
                each.fix,
            )
            for each in self._failures
        ]
        if self._left_out:
            head = f'source "{self._name}" leaves out {counted(len(self._left_out), "member")}:'
            lines = [
                f"{listed(sorted(key for key, own in self._left_out.items() if own == why))}: {why}"
                for why in sorted(set(self._left_out.values()))
            ]
            fix = "apply what should be there; list under exclude what is gone for good"
            found.append(warning("left-out", self._request.at, "\n".join([head, *lines]), fix))
        return found
