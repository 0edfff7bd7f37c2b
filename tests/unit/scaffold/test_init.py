"""`appset-bridge init` writes a project that works at once, or changes nothing."""

import json
import re
from pathlib import Path

import pytest

from appset_bridge._cli.main import main
from appset_bridge._core.yaml_read import read_yaml
from appset_bridge._scaffold.requirement import requirements_text, source_in


def tree(directory):
    return {
        str(path.relative_to(directory)): path.is_file() and path.read_bytes()
        for path in directory.rglob("*")
    }


@pytest.mark.parametrize(("stack", "count"), [("dev", 2), ("prod", 3)])
def test_apps_works_at_once(tmp_path, monkeypatch, capsys, stack, count):
    monkeypatch.chdir(tmp_path)
    assert main(["init"]) == 0
    capsys.readouterr()
    assert main(["apps", "-s", stack, "-o", "json"]) == 0
    out, err = capsys.readouterr()
    assert (len(json.loads(out)), err) == (count, "")
    assert (tmp_path / ".github/workflows/appset-bridge.yml").is_file()
    schema = (tmp_path / "fleet.yaml").read_text().splitlines()[0].partition("$schema=")[2]
    assert "addons" in json.loads((tmp_path / schema).read_text())["properties"]


@pytest.mark.parametrize("ci", ["github", "gitlab"])
@pytest.mark.parametrize("python", [False, True])
def test_the_workflows_run_the_program_of_a_python_project(tmp_path, ci, python):
    assert main(["init", str(tmp_path), "--ci", ci, *["--python"] * python]) == 0
    texts = [path.read_text() for path in tmp_path.rglob("*.yml")]
    assert all(read_yaml(text, "")[0].data and "#%" not in text for text in texts)
    commands = re.findall(r"appset-bridge (?:plan|status) -s.*", "".join(texts))
    assert {"--program" in each for each in commands} == {python}
    assert any("--tf-plan" in each for each in commands) == (tmp_path / "sample").exists() != python


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        pytest.param(["a/b/infra"], "infra", id="the directory's"),
        pytest.param(["My Infra: ü"], "My-Infra", id="made fit"),
        pytest.param(["pulumi"], "fleet", id="taken by Pulumi"),
        pytest.param(["1.10"], "1.10", id="stays text"),
        pytest.param(["x", "--name", "true"], "true", id="given"),
    ],
)
def test_the_name(tmp_path, monkeypatch, arguments, name):
    monkeypatch.chdir(tmp_path)
    assert main(["init", *arguments]) == 0
    monkeypatch.chdir(arguments[0])
    assert read_yaml(Path("Pulumi.yaml").read_text(), "")[0].data["name"] == name
    assert main(["apps", "-s", "dev"]) == 0


@pytest.mark.parametrize(
    ("prepare", "arguments", "said"),
    [
        pytest.param(lambda: Path("README.md").write_text("mine"), [], "README.md", id="a file"),
        pytest.param(lambda: Path("Pulumi.yml").touch(), [], "Pulumi.yml", id="a project"),
        pytest.param(
            lambda: Path("fleet.yaml").symlink_to("x"), [], "fleet.yaml", id="a dead link"
        ),
        pytest.param(lambda: Path("sample").touch(), [], "sample", id="a file for a folder"),
        pytest.param(lambda: Path("x").touch(), ["x"], "unwritable", id="DIR is a file"),
        pytest.param(lambda: None, ["--name", "a b"], "--name", id="a bad name"),
    ],
)
def test_a_refusal_changes_nothing(tmp_path, monkeypatch, capsys, prepare, arguments, said):
    monkeypatch.chdir(tmp_path)
    prepare()
    before = tree(tmp_path)
    assert main(["init", *arguments]) == 1
    assert said in capsys.readouterr().err
    assert tree(tmp_path) == before


GIT = {"vcs_info": {"vcs": "git", "commit_id": "abc", "requested_revision": "main"}}
SOURCES = {
    "git": ({"url": "https://h.test/r.git", **GIT}, "git+https://h.test/r.git@abc"),
    "token": ({"url": "https://tok@h.test/r.git", **GIT}, "git+https://h.test/r.git@abc"),
    "password": ({"url": "https://git:p@w@h.test:8/r", **GIT}, "git+https://h.test:8/r@abc"),
    "ssh": ({"url": "ssh://git@h.test/r.git", **GIT}, "git+ssh://git@h.test/r.git@abc"),
    "local git": ({"url": "file:///src/r", **GIT}, "git+file:///src/r@abc"),
    "subdirectory": (
        {"url": "https://h.test/r", "subdirectory": "py", **GIT},
        "git+https://h.test/r@abc#subdirectory=py",
    ),
    "signed wheel": ({"url": "https://h.test/a.whl?sig=s"}, "https://h.test/a.whl"),
    "directory": ({"url": "file:///my%20src", "dir_info": {}}, "file:///my%20src"),
    "damaged": ({"vcs_info": {}}, None),
}


@pytest.mark.parametrize(("record", "source"), SOURCES.values(), ids=SOURCES)
def test_the_requirement_names_the_source(record, source):
    text = requirements_text(source_in(json.dumps(record)))
    lines = [line for line in text.splitlines() if not line.startswith("#")]
    assert lines == ([f"pulumi-appset-bridge @ {source}"] if source else [])
    assert ("Add one line" in text) == (source is None)
