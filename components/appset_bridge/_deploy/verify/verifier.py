"""Carry out the checks of soaks in threads, so that the rollout never waits for one."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue

from appset_bridge._core.marks import Value
from appset_bridge._core.redaction import redacted
from appset_bridge._deploy.verify.commands import Commands, NotStarted
from appset_bridge._deploy.verify.prometheus import values_in
from appset_bridge._fleet.rollouts.checks import Check, CommandCheck, MetricCheck
from appset_bridge._net.http import RequestFailed
from appset_bridge._rollout.samples import Sampling
from appset_bridge._rollout.verification import Finding, Soak, Subject

_THREADS = 16
_LONGEST_QUOTE = 500  # characters of what a server or a command has said


@dataclass
class _Inquiry:
    """The checks of one soak, from its first sample to its finding."""

    subject: Subject
    samplings: list[tuple[MetricCheck, Sampling]]
    is_busy: bool = False


class Verifier:
    def __init__(self, directory: Path, secrets: Callable[[Subject], Value]) -> None:
        """``secrets`` gives the sensitive values that a check's output might quote."""
        self.findings: dict[Subject, Finding] = {}
        self._secrets = secrets
        self._commands = Commands(directory)
        self._inquiries: dict[Subject, _Inquiry] = {}
        self._jobs: SimpleQueue[tuple[_Inquiry, Soak, float] | None] = SimpleQueue()
        self._wanted: Mapping[Subject, Soak] = {}
        self._threads = 0
        self._crash: Exception | None = None

    def ask(self, soaks: Mapping[Subject, Soak], now: float) -> None:
        """Start whatever is due for these soaks, and start nothing more for any other."""
        if self._crash:
            raise self._crash
        self._wanted = soaks
        for subject, soak in soaks.items():
            if (inquiry := self._inquiries.get(subject)) is None:
                metrics = [each for each in soak.checks if isinstance(each, MetricCheck)]
                samplings = [(each, Sampling(each, subject.since)) for each in metrics]
                inquiry = self._inquiries[subject] = _Inquiry(subject, samplings)
            if inquiry.is_busy or subject in self.findings:
                continue
            if soak.until is not None or any(each.is_due(now) for _, each in inquiry.samplings):
                inquiry.is_busy = True
                self._jobs.put((inquiry, soak, now))
                if self._threads < _THREADS:
                    self._threads += 1
                    # An executor's threads would keep a stopped run alive while a server is silent.
                    threading.Thread(target=self._work, daemon=True).start()

    def close(self) -> None:
        self._wanted = {}
        self._commands.close()
        for _ in range(self._threads):
            self._jobs.put(None)

    def _work(self) -> None:
        for inquiry, soak, now in iter(self._jobs.get, None):
            try:
                if inquiry.subject in self._wanted and (found := self._judge(inquiry, soak, now)):
                    self.findings[inquiry.subject] = found
            except Exception as error:  # a bug, for which the rollout must not wait for ever
                self._crash = error
            inquiry.is_busy = False

    def _judge(self, inquiry: _Inquiry, soak: Soak, now: float) -> Finding | None:
        subject = inquiry.subject
        for check, sampling in inquiry.samplings:
            for span in sampling.spans(soak.until, now):
                try:
                    sampling.take(span, values_in(span, check))
                except RequestFailed as error:
                    why = self._masked(str(error), subject, check)[:_LONGEST_QUOTE]
                    return Finding(trouble=f"check {check.name} could not ask Prometheus: {why}")
                if sampling.fault:
                    return Finding(fault=f"check {check.name}: {sampling.fault}")
        if soak.until is None:
            return None
        for command in (each for each in soak.checks if isinstance(each, CommandCheck)):
            try:
                failure = self._commands.failure(command)
            except NotStarted as error:
                return Finding(trouble=f"check {command.name} could not run: {error}")
            if failure:
                how, output = failure
                said = self._masked(output, subject, command)[-_LONGEST_QUOTE:]
                return Finding(fault=": ".join(filter(None, (f"check {command.name}", how, said))))
        return Finding()

    def _masked(self, text: str, subject: Subject, check: Check) -> str:
        if isinstance(check, MetricCheck):
            own = [check.url, check.query, *check.headers.values()]
        else:
            own = [*check.arguments, *self._commands.secrets]
        return " ".join(redacted(text, [own, self._secrets(subject)]).split())
