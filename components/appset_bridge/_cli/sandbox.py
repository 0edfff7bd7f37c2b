"""``appset-bridge sandbox``: a local Argo CD."""

import argparse
import os
import shlex
import signal
import subprocess
import time
from pathlib import Path
from typing import NoReturn

from appset_bridge._kube.client import KubeError
from appset_bridge._sandbox.conda import SetupError, say
from appset_bridge._sandbox.sandbox import Sandbox


class _Stopped(BaseException):
    def __init__(self, number: int) -> None:
        self.number = number


def run(args: argparse.Namespace) -> int:
    command = args.command[1:] if args.command[:1] == ["--"] else args.command
    sandbox = Sandbox(
        Path(args.directory) if args.directory else None,
        crds=Path(args.crds) if args.crds else None,
        sync=args.sync,
    )
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    try:
        say("Starting a Kubernetes API server and Argo CD on loopback")
        with sandbox:
            if args.sync:
                cluster = sandbox.destination
                say(f"A cluster to deploy to is at {cluster.server}: see {cluster.kubeconfig}")
            return _run_command(command, sandbox) if command else _serve(sandbox)
    except _Stopped as stop:
        return 128 + stop.number if command else 0
    except (SetupError, KubeError) as error:
        say(f"error: {error}")
        return 1


def _stop(number: int, _frame: object) -> NoReturn:
    raise _Stopped(number)


def _serve(sandbox: Sandbox) -> NoReturn:
    print(f"export KUBECONFIG={shlex.quote(str(sandbox.kubeconfig))}", flush=True)
    say(f"The hub is ready at {sandbox.server}, namespace {sandbox.namespace}. Ctrl-C stops it.")
    while True:
        sandbox.check()
        time.sleep(1)


def _run_command(command: list[str], sandbox: Sandbox) -> int:
    """Run a command against the sandbox, and forward signals to it, since it may be a shell."""
    try:
        child = subprocess.Popen(command, env=os.environ | {"KUBECONFIG": str(sandbox.kubeconfig)})
    except OSError as error:
        raise SetupError(f"cannot run {command[0]}: {error.strerror}") from None

    def forward(number: int, _frame: object) -> None:
        if number != signal.SIGINT or not os.isatty(0):  # a terminal has told the child already
            child.send_signal(number)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, forward)
    code = child.wait()
    return code if code >= 0 else 128 - code
