"""The list of codes, in the manual and in the package, matches what the source raises."""

import re

import pytest

from appset_bridge._core.codes import ERROR_ONLY_CODES, WARNING_CODES
from support.paths import ROOT
from support.problem_codes import severities_by_code
from support.project import write_files

SEVERITY_OF_KIND = {"error": "error", "stop": "error", "warning": "warning"}


@pytest.fixture(scope="module")
def raised():
    return severities_by_code()


def test_the_page_has_one_row_for_each_code_with_the_right_kind(raised):
    page = (ROOT / "docs/reference/codes.md").read_text()
    rows = re.findall(r"^\| `([\w-]+)` \| ([\w, ]+) \| [^|]+ \| [^|]+ \|$", page, re.M)
    described = {
        code: {SEVERITY_OF_KIND[kind] for kind in kinds.lower().split(", ")} for code, kinds in rows
    }
    assert described == raised, "update docs/reference/codes.md"
    assert len(rows) == len(described)


def test_the_package_lists_each_code(raised):
    warnings = {code for code, severities in raised.items() if "warning" in severities}
    assert warnings == WARNING_CODES, "update _core/codes.py"
    assert raised.keys() - warnings == ERROR_ONLY_CODES, "update _core/codes.py"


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
    return severities_by_code(directory / "package")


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
