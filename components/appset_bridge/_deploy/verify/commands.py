"""Run the commands of `verify`, each with a time limit and in a process group of its own."""

from __future__ import annotations

import os
import signal
import subprocess
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO

from appset_bridge._core.marks import Sensitive, revealed
from appset_bridge._core.secret_texts import is_secret_key
from appset_bridge._fleet.rollouts.checks import CommandCheck
from appset_bridge._rollout.wording import duration

_LAST_BYTES = 16_384  # of the output. Far more is masked than is shown, so no secret is cut first
_STACK_CONFIG = "PULUMI_CONFIG"  # Pulumi gives a program the stack's secrets here, in clear


class NotStarted(Exception):
    """The message says why, and quotes no argument."""


class Commands:
    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._environment = {k: v for k, v in os.environ.items() if k != _STACK_CONFIG}
        # What a command may print of its environment.
        self.secrets = [Sensitive(v, k) for k, v in self._environment.items() if is_secret_key(k)]
        self._lock = threading.Lock()
        self._running: set[subprocess.Popen[bytes]] = set()
        self._is_closed = False

    def failure(self, check: CommandCheck) -> tuple[str, str] | None:
        """How the command failed, and the end of its output in clear. Raises ``NotStarted``."""
        # With a pipe, a child that the command leaves behind would keep us waiting.
        with tempfile.TemporaryFile() as output:
            process = self._start(check, output)
            try:
                if (code := process.wait(check.timeout)) == 0:
                    return None
                how = f"it exited with {code}" if code > 0 else f"signal {-code} ended it"
            except subprocess.TimeoutExpired:
                how = f"it did not end in {duration(check.timeout)}"
            finally:
                self._end(process)
            output.seek(max(output.seek(0, os.SEEK_END) - _LAST_BYTES, 0))
            return how, output.read(_LAST_BYTES).decode(errors="replace")

    def close(self) -> None:
        """Kill what still runs, and start no more."""
        with self._lock:
            self._is_closed = True
        for process in list(self._running):
            self._end(process)

    def _start(self, check: CommandCheck, output: IO[bytes]) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._is_closed:
                raise NotStarted("the run has ended")
            try:
                process = subprocess.Popen(
                    revealed(list(check.arguments)),
                    cwd=self._directory,
                    env=self._environment,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=subprocess.STDOUT,
                    start_new_session=True,
                )
            except OSError as error:
                raise NotStarted(f"its program cannot be started: {error.strerror}") from None
            except ValueError:
                raise NotStarted("an argument holds a character that no program can get") from None
            self._running.add(process)
            return process

    def _end(self, process: subprocess.Popen[bytes]) -> None:
        with suppress(ProcessLookupError, PermissionError):  # the group has ended already
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        self._running.discard(process)
