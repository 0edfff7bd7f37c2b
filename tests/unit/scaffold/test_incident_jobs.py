"""The jobs that run `stop`, `rollback` and `resume` by hand keep what a user types as text."""

import os

import pytest

from appset_bridge._cli.main import make_parser
from support.project import run
from support.workflows import github_step, gitlab_script

REASON = '-x "it\'s" $(touch ran) `touch ran`; *\nnext line'
SCRIPTS = {
    "github": lambda: github_step("github-incident.yml", "Run the command")["run"],
    "gitlab": lambda: gitlab_script("appset-bridge-incident"),
}


@pytest.mark.parametrize("script", SCRIPTS.values(), ids=SCRIPTS)
@pytest.mark.parametrize(
    ("command", "addons", "expected"),
    [
        ("stop", "", {"addons": [], "reason": REASON}),
        ("stop", "dns  * --fleet=x", {"addons": ["dns", "*", "--fleet=x"], "fleet": None}),
        ("rollback", "dns", {"addon": "dns", "reason": REASON}),
        ("resume", "", {"addons": []}),
    ],
)
def test_the_arguments(tmp_path, script, command, addons, expected):
    (tmp_path / "appset-bridge").write_text('#!/bin/sh\nprintf "%s\\0" "$@"\n')
    (tmp_path / "appset-bridge").chmod(0o755)
    typed = {"STACK": "prod", "COMMAND": command, "ADDONS": addons, "REASON": REASON}
    env = typed | {f"INCIDENT_{name}": text for name, text in typed.items()}
    env["PATH"] = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    words = run("bash", "-ec", script(), cwd=tmp_path, env=env).ok().stdout.split("\0")[:-1]
    parsed = vars(make_parser().parse_args(words))
    assert parsed == parsed | expected | {"module": command, "stack": "prod"}
    assert not (tmp_path / "ran").exists()
