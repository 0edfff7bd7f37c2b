"""The codes that the source raises are found, and the manual's index lists them."""

import re

import pytest

from appset_bridge._core.codes import ERROR_ONLY_CODES, WARNING_CODES
from support.paths import ROOT
from support.project import write_files
from tools.problem_codes import find_codes


def test_the_index_has_each_code_once_and_tells_which_can_be_silenced():
    page = (ROOT / "docs/reference/codes.md").read_text()

    def listed(kinds):
        lines = "".join(re.findall(rf"^- (?:{kinds}): (.*)", page, re.M))
        return sorted(re.findall(r"`([\w-]+)`", lines))

    assert listed("Errors") == sorted(ERROR_ONLY_CODES)
    assert listed("Warnings|Either") == sorted(WARNING_CODES)


MAKERS = """
class Problem:
    code: str
    severity: str = "error"
class Passing(Problem): ...
def warning(code: str): return Problem(code, "warning")
def refuse(cause: str, code: str = "usual"): raise Problem(code)
"""


def scanned(directory, text):
    imports = "from package.problems import Passing, Problem, refuse, warning\n"
    write_files(directory / "package", {"problems.py": MAKERS, "check.py": imports + text})
    return {name: code.severities for name, code in find_codes(directory / "package").items()}


def test_codes_are_found_however_they_reach_a_problem(tmp_path):
    text = """
def check(doubt):
    code, cause = ("one" if doubt else "other"), "cause"
    return Problem(code), Passing("sub"), warning("mild"), Problem("either", doubt), refuse(cause)
"""
    assert scanned(tmp_path, text) == {
        **{code: {"error"} for code in ("one", "other", "sub", "usual")},
        "mild": {"warning"},
        "either": {"error", "warning"},
    }


def test_a_computed_code_is_not_passed_over(tmp_path):
    with pytest.raises(AssertionError, match="write the code as a literal"):
        scanned(tmp_path, "def check(what): return Problem('no-' + what)")
