"""The generated files are current, and their types let strict mypy find mistakes."""

import re
import sys

import pytest

from support.pages import blocks
from support.paths import ROOT
from support.project import run, write_files
from tools.generate import GENERATED

CHART = '{"repo": "https://charts.test", "name": "web", "version": "1.0.0"}'
MISTAKES = [
    f'Fleet("f", addons={{"a": {{"chrat": {CHART}}}}})',
    'Fleet("f", clusters=[{"name": "a", "server": 5}])',
    'Fleet("f", clusters=[42])',
    'Fleet("f", clusters=[{"server": "https://a"}])',
    'Fleet("f", addons={"a": {"chart": {"version": 1.10}}})',
    'Fleet("f", addons={"a": {"sync_policy": {"automated": {"prune": "yes"}}}})',
    'Fleet("f", addons={"a": {"overrides": [{"select": {"matchLabel": {"a": "b"}}}]}})',
    'Fleet("f", clusters=[{"name": "a", "server": pulumi.Output.from_input(5)}])',
    'Fleet("f", repositories={"r": {"url": "https://a", "type": "svn"}})',
    'Fleet("f", sources={"s": {"terrafrom": "a.tfstate"}})',
    'Fleet("f", hub={"contxt": "a"})',
    'Cluster("c", config={"bearer_tokn": "a"})',
    'Cluster("c", labels={"a": ["b"]})',
    'ApplicationSet("s", spec={"generators": [{"lsit": {}}], "template": template})',
]
SOUND = [
    'Cluster("c", config={"bearer_token": text, "tls_client_config": {"ca_data": text}})',
    'Cluster("c", config={"bearerToken": text, "tlsClientConfig": {"caData": text}})',
    'Fleet("f", clusters=[{"discover": "a=b"}, {"name": text, "shard": expression("${{ 1 }}")}])',
    f'Fleet("f", addons={{"a": {{"chart": {CHART}, "values_files": ["a", {{"path": "b"}}]}}}})',
    'Fleet("f", addons={"a": {"secrets": {"s": {"k": text}, "t": None}, "values": {"a": [1]}}})',
    'Fleet("f", defaults={"select": {"not": "a=b"}}, allow_delete=[text])',
    'Fleet("f", addons={"a": {"select": text, "chart": text.apply(lambda t: {"repo": t})}})',
]
HEAD = """\
import pulumi
from appset_bridge import ApplicationSet, Cluster, Fleet
from appset_bridge.inputs import TemplateArgsDict, expression
text: pulumi.Output[str]
template: TemplateArgsDict
"""


@pytest.mark.parametrize("path", GENERATED, ids=lambda path: path.name)
def test_a_generated_file_is_current(path):
    is_current = path.read_text("utf-8") == GENERATED[path]()
    assert is_current, f"{path.name} is out of date: run `./dev generate`, and commit the result"


def test_strict_mypy_finds_each_mistake_and_nothing_else(tmp_path):
    programs = {
        "calls.py": HEAD + "\n".join([*MISTAKES, *SOUND]),
        "manual.py": "\n".join(blocks("docs/reference/python.md", "python")),
    }
    for path in ROOT.glob("examples/*/*.py"):
        main = f"example_{path.parent.name.replace('-', '_')}.py"  # never the name of a library
        programs[main if path.stem == "__main__" else path.name] = path.read_text()
    write_files(tmp_path, programs)
    # With the project's own settings and cache, the package is not analysed a second time.
    command = (sys.executable, "-m", "mypy")
    result = run(*command, *tmp_path.iterdir(), cwd=ROOT, env={"MYPYPATH": str(tmp_path)})
    errors = re.findall(r"(\w+\.py):(\d+): error: (.*)", result.stdout)
    errors = [each for each in errors if each[0] in programs.keys() - {"cloud.py"}]  # no fleet
    first = HEAD.count("\n") + 1
    expected = {("calls.py", str(first + index)) for index in range(len(MISTAKES))}
    assert {each[:2] for each in errors} == expected, result.stdout + result.stderr
