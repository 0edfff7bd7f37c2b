"""What the commands share that need only the hub: finding the fleet there, and their errors."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path

from appset_bridge._cli.main import BAD_INPUT
from appset_bridge._core import names
from appset_bridge._core.problems import BadInput, Location, Problem, Problems
from appset_bridge._deploy.commands.lookup import find_ledger
from appset_bridge._deploy.failure import DeployFailure
from appset_bridge._deploy.ledger_store import LedgerDamaged, LedgerStore
from appset_bridge._deploy.objects import HubObjects
from appset_bridge._deploy.reader import reading
from appset_bridge._fleet.includes import gather
from appset_bridge._fleet.spec.fleet import FleetSettings
from appset_bridge._kube.client import Client
from appset_bridge._kube.connection import KubeError
from appset_bridge._project.project import Project

Command = Callable[[argparse.Namespace], int]


def reporting_failures(command: Command) -> Command:
    """These errors may come after a write, so they do not say that nothing was changed."""

    @wraps(command)
    def run(args: argparse.Namespace) -> int:
        try:
            return command(args)
        except LedgerDamaged as error:
            text = f"the ledger cannot be read: {error}. `appset-bridge restore` takes a backup"
        except (DeployFailure, KubeError) as error:
            text = str(error)
        print(f"error: {text}", file=sys.stderr)
        return BAD_INPUT

    return run


class CommandLog:
    def say(self, text: str, *, is_status: bool = False) -> None:
        print(text, file=sys.stderr, flush=True)

    def warn(self, text: str) -> None:
        self.say(f"warning: {text}")

    def check_running(self) -> None:
        """Nothing but a signal cancels the command."""


def deployed_names(args: argparse.Namespace, *addons: str) -> list[str]:
    """The hub knows a renamed add-on by its first name, which only the fleet file can tell."""
    with suppress(BadInput):
        project = Project.open(Path.cwd(), args.stack)
        if addons and project.has_fleet() and isinstance((root := project.fleet_file()).data, dict):
            renames = gather(root, project.scope(root, checked=False), project, Problems()).renames
            return [renames.deployed_name(name) for name in addons]
    return list(addons)


def open_hub(args: argparse.Namespace) -> tuple[Project, Client]:
    project = Project.open(Path.cwd(), args.stack)
    with reading(Location(f"stack {project.config.stack}")):
        return project, Client(project.connection())


def open_ledger(args: argparse.Namespace) -> LedgerStore:
    if args.namespace and (fault := names.namespace_fault(args.namespace)):
        at = Location("--namespace")
        raise BadInput(Problem("usage", at, f"a namespace {fault}", "give Argo CD's"))
    project, client = open_hub(args)
    config, namespace = project.config, args.namespace
    with suppress(BadInput):  # a broken fleet file must not keep anyone from stopping a rollout
        namespace = namespace or project.namespace()
    hub = HubObjects(client, namespace or FleetSettings().namespace)
    with reading(Location(f"stack {config.stack}")):
        return find_ledger(hub, config.project, config.stack, args.fleet)
