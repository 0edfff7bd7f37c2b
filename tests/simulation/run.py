"""One run of `pulumi up` or of a command, and the faults that strike it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from urllib3.exceptions import ProtocolError

from simulation.fleet import Fleet, State
from simulation.rest import is_write, refusal

_MOST_REQUESTS = 5000


class Killed(BaseException):
    pass


class Fault(NamedTuple):
    """It strikes at the run's write number ``at``, counted from 0."""

    # One of FAULTS, or "meanwhile", which calls ``action`` just before the write, or "while
    # reading", which counts every request.
    kind: str
    at: int
    action: Callable | None = None


FAULTS = ("kill", "kill", "kill", "lost reply", "conflict", "busy", "outage")


@dataclass(eq=False)
class Run:
    stack: str
    fleet: Fleet
    state: State
    commit: int  # a later commit has a higher number
    fault: Fault | None = None
    is_argo_quick: bool = False  # the controllers act after each write, and not only in a pause

    command: str = "up"

    started: float = 0
    output: list = field(default_factory=list)
    outcome: str | None = None  # "ok", "refused", "failed" or "killed"
    writes: list = field(default_factory=list)
    is_in_flight: bool = False  # something else has happened since it sent the present write
    _requests: int = 0
    _refusals: int = 0

    def request(self, estate, method, target, send):
        """Pass a request on with ``send``, unless the fault says otherwise."""
        self._requests += 1
        assert self._requests < _MOST_REQUESTS, "law 6: the run does not end"
        if self.outcome == "killed":
            raise Killed
        kind = None
        if self.fault and self.fault[:2] == ("while reading", self._requests):
            self.fault.action()
            self.is_in_flight = is_write(method, target)
        if is_write(method, target):
            if self.fault and self.fault.at == len(self.writes):
                kind = self.fault.kind
            self.writes.append(f"{method} {target.partition('?')[0]}")
        if kind == "meanwhile":
            self.fault.action()
            self.is_in_flight = True
        self._refusals += {"busy": 1, "outage": 6}.get(kind, 0)
        if self._refusals:
            self._refusals -= 1
            return refusal(429)
        if kind == "conflict" and method == "PATCH" and "force=true" in target:
            return refusal(409)
        estate.actor = self
        try:
            response = send()
        finally:
            estate.actor, self.is_in_flight = None, False
        if self.is_argo_quick:
            estate.reconcile()
        if kind == "kill":
            self.outcome = "killed"
            raise Killed
        if kind == "lost reply":
            raise ProtocolError("Connection aborted.", ConnectionResetError())
        return response

    def say(self, text, *, is_status=False):
        self.output.append(text)

    warn = say

    def check_running(self):
        pass

    @property
    def text(self):
        return "\n".join(self.output)
