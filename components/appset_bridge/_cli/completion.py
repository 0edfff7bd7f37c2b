"""``appset-bridge completion``: a shell's completion script, made from the parser."""

import argparse

import shtab

from appset_bridge._cli.main import make_parser

_PATHS = {"FILE": shtab.FILE, "PATH_OR_URL": shtab.FILE, "DIR": shtab.DIRECTORY}


def run(args: argparse.Namespace) -> int:
    parser = make_parser()
    _mark_paths(parser)
    print(shtab.complete(parser, args.shell))
    return 0


def _mark_paths(parser: argparse.ArgumentParser) -> None:
    for action in parser._actions:
        if isinstance(action.choices, dict):
            for command in action.choices.values():
                _mark_paths(command)
        elif isinstance(action.metavar, str) and action.metavar in _PATHS:
            vars(action)["complete"] = _PATHS[action.metavar]
