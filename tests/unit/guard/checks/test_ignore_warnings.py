"""An entry of `ignoreWarnings` that can silence nothing is reported."""

import pytest

FLEET = """\
clusters: [{name: eu, server: "https://eu.example.com"}]
ignoreWarnings:
  - no-match
  - %s
"""


@pytest.mark.parametrize(
    ("entry", "text"),
    [
        pytest.param("login-plugn", 'did you mean "login-plugin"?', id="misspelt"),
        pytest.param("DRIFT", 'did you mean "drift"?', id="capitals"),
        pytest.param("warning[drift]", "as it stands in warning[CODE]", id="pasted whole"),
        pytest.param('"*"', 'no warning has the code "*"', id="a glob"),
        pytest.param("removal", '"removal" is only ever an error', id="an error"),
    ],
)
def test_an_entry_that_is_no_warning(workspace, entry, text):
    workspace.write(FLEET % entry)
    output = workspace.run("apps").ok().stderr
    assert "fleet.yaml:4: warning[unknown-warning] at ignoreWarnings[1]" in output
    assert text in output and output.count("warning[unknown-warning]") == 1


def test_a_code_that_is_sometimes_a_warning_is_accepted(workspace):
    workspace.write(FLEET % "unfilled")
    assert "unknown-warning" not in workspace.run("apps").ok().output
