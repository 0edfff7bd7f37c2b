"""The lines that CI wrappers print around Terraform's output."""

import pytest

from appset_bridge._terraform.ci_lines import without_ci_lines


def test_they_are_dropped_and_line_numbers_stay():
    text = "[command]/usr/bin/tofu output\n\n{}\n::debug::exit 0\n::set-output name=a::b\n"
    assert without_ci_lines(text) == "\n\n{}\n"


@pytest.mark.parametrize("text", ["", "\n", "[command]", "::1: a\n", "{\n::debug::x\n}\n"])
def test_content_is_kept(text):
    assert without_ci_lines(text) == text
