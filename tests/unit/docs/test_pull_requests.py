"""docs/reference/pull-requests.md shows what the command really prints."""

import re
import shlex
from pathlib import Path

import pytest

from support.fleets import addon, cluster, own_project
from support.paths import ROOT
from support.plans import commit

PAGE = (ROOT / "docs/reference/pull-requests.md").read_text()
SESSIONS = re.findall(r"```console\n(.*?)```", PAGE, re.DOTALL)


def replayed(workspace, session):
    own_project(workspace.directory)
    commit(workspace.directory)
    text = ""
    for command in re.findall(r"^\$ (.*)", session, re.MULTILINE):
        program, *words = shlex.split(command)
        text += f"$ {command}\n"
        if program == "sed":  # in Python, since macOS spells -i otherwise
            (_, old, new, _), file = words[1].split("/"), Path(words[2])
            assert old in file.read_text()
            file.write_text(file.read_text().replace(old, new.replace("\\n", "\n")))
        else:
            text += workspace.run(*words).output
    return text


@pytest.mark.parametrize("number", range(3))
def test_session(workspace, number):
    assert len(SESSIONS) == 3
    assert replayed(workspace, SESSIONS[number]) == SESSIONS[number]


def test_the_json_shape(workspace):
    before = {"clusters": [cluster("eu")], "addons": {"a": addon(), "b": addon(values={"k": 1})}}
    plan = workspace.plan(
        before, before | {"addons": {"b": addon(values={"k": 2})}}, "-ojson"
    ).json()
    change = plan["applications"][1]
    tables = PAGE[PAGE.index("## JSON") :].split("\n| Key")[1:]
    for table, found in zip(
        tables, (plan, change, change["fields"][0], plan["stops"][0]), strict=True
    ):
        cells = "".join(re.findall(r"^\| (`.*?) \|", table, re.MULTILINE))
        assert re.findall(r"`(\w+)`", cells) == list(found)
