"""CONTRIBUTING.md names only files and functions that exist."""

import re

from support.paths import ROOT
from tools.problem_codes import PACKAGE

PAGE = (ROOT / "CONTRIBUTING.md").read_text()


def located(path):
    return (PACKAGE if path.startswith("_") else ROOT) / path


def test_every_path_exists():
    quoted = re.findall(r"`([\w.-]+/[\w./-]*|[\w-]+\.(?:py|json|toml|md))`", PAGE)
    in_commands = re.findall(r"pytest (\S+)", PAGE)
    assert quoted and in_commands
    assert [path for path in quoted + in_commands if not located(path).exists()] == []


def test_every_name_is_in_the_file_that_is_given_for_it():
    named = re.findall(r"`(\w+)`\s+(?:protocol\s+)?in\s+`([\w/]+\.py)`", PAGE)
    assert named
    for name, path in named:
        assert re.search(rf"\b{name}\b", located(path).read_text()), f"{name} in {path}"
