"""What the commands that work on a project share."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable
from pathlib import Path

from appset_bridge._cli.options import named_paths
from appset_bridge._cli.output import print_problems
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._project.project import Project


def open_project(args: argparse.Namespace) -> Project:
    project = Project.open(Path.cwd(), args.stack, live=getattr(args, "live", False))
    project.plans = named_paths(getattr(args, "tf_plan", []), "--tf-plan", "SOURCE=FILE")
    project.repositories = named_paths(getattr(args, "repo", []), "--repo", "URL=DIR")
    return project


def built(project: Project) -> Bundle:
    bundle = project.bundle()
    print_problems(bundle.warnings)
    return bundle


def print_unpredicted(sentences: Iterable[str]) -> None:
    for sentence in sentences:
        print(f"warning: {sentence}", file=sys.stderr)
