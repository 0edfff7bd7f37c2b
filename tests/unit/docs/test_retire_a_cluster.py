"""docs/how-to/retire-a-cluster.md shows what the command really prints."""

import re
import shlex
from pathlib import Path

import yaml

from support.pages import blocks

PAGE = "docs/how-to/retire-a-cluster.md"
FLEET = blocks(PAGE, "yaml")[0]


def output_of(workspace, command):
    """The edits are made in Python, since macOS spells `sed -i` otherwise."""
    file = Path("fleet.yaml")
    match shlex.split(command):
        case ["appset-bridge", *words]:
            return workspace.run(*words).output
        case ["sed", "-i", script, "fleet.yaml"]:
            file.write_text(re.sub(rf".*{script.split('/')[1]}.*\n", "", file.read_text()))
        case ["echo", line, ">>", "fleet.yaml"]:
            file.write_text(f"{file.read_text()}{line}\n")
        case words:
            assert words == ["git", "checkout", "-q", "fleet.yaml"]
            file.write_text(FLEET)
    return ""


def test_the_sessions(workspace):
    workspace.plan(FLEET, FLEET).ok()
    sessions = blocks(PAGE, "console")
    assert len(sessions) == 3
    for session in sessions:
        commands = re.findall(r"^\$ (.*)", session, re.M)
        printed = "".join(f"$ {each}\n{output_of(workspace, each)}" for each in commands)
        # On the page, a line with only "…" stands for lines that are left out.
        pattern = r"(?:.*\n)+".join(map(re.escape, session.split("…\n")))
        assert re.fullmatch(pattern, printed), printed


def test_a_preserved_cluster_keeps_its_workloads_and_still_needs_allow_delete(workspace):
    before = yaml.safe_load(FLEET)
    before["clusters"][1]["preserveResourcesOnDeletion"] = True
    done = workspace.plan(before, before | {"clusters": before["clusters"][:1]})
    assert done.code == 3 and "the workloads would stay" in done.output
