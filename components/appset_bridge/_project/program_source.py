"""Find out, without running a Pulumi program, what it declares beyond the fleet file."""

from __future__ import annotations

import ast
import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from pydantic.alias_generators import to_camel

from appset_bridge._core.marks import Value
from appset_bridge._core.problems import BadInput
from appset_bridge._engine.world import part
from appset_bridge._project.project import Project
from appset_bridge._project.stack_config import ProjectFiles

_PACKAGE = "appset_bridge"
_LONE_COMPONENTS = {"Cluster", "ClusterLabels", "ApplicationSet"}
_SOURCE_PATTERNS = {
    "nodejs": ("*.ts", "*.js", "*.mts", "*.mjs", "src/**/*.ts", "src/**/*.js"),
    "go": ("*.go",),
    "dotnet": ("*.cs", "*.fs", "*.vb"),
    "java": ("src/**/*.java",),
}


@dataclass(frozen=True, slots=True)
class Program:
    """What a program's source shows. By default, that it deploys the fleet file and no more."""

    file: str = ""
    builds_fleet: bool = False  # itself, so that the fleet file is at most a part of the fleet
    fleet_keys: frozenset[str] = frozenset()  # those that it is seen to give, as a file spells them
    components: frozenset[str] = frozenset()  # the kinds that it declares beside the fleet
    source: Value = None  # to tell whether the program has changed


def read_program(project: Project) -> Program:
    files = ProjectFiles(project.root or project.directory, project.files)
    settings = files.document.data if files.document else {}
    runtime = part(settings, "runtime").get("name") or settings.get("runtime") or "python"
    if runtime == "python":
        return _python(files.program.name, project)
    if runtime == "yaml" and files.document:
        return _yaml(files.document.at.file, settings)
    patterns = _SOURCE_PATTERNS.get(str(runtime), ())
    texts = {
        path: _text(path, project) or "" for each in patterns for path in project.glob("", each)
    }
    reads_file = any(re.search("fromStack", text, re.IGNORECASE) for text in texts.values())
    return Program("the program", builds_fleet=not reads_file, source=texts)


def _text(path: str, project: Project) -> str | None:
    try:
        return project.text(path)
    except BadInput:  # what cannot be read shows nothing, and is the program's own concern
        return ""


def _yaml(file: str, settings: Mapping[str, Value]) -> Program:
    declared = [
        (kind.rpartition(":")[2], part(each, "properties"))
        for each in map(part, part(settings, "resources").values())
        if (kind := str(each.get("type"))).startswith("appset-bridge:")
    ]
    fleets = [given for kind, given in declared if kind == "Fleet"]
    built = [given for given in fleets if given.get("fromStack") is not True]
    keys = frozenset(key for given in built for key in given)
    components = {kind for kind, _ in declared} & _LONE_COMPONENTS
    return _program(file, len(built) < len(fleets), bool(built), keys, components, settings)


def _python(main: str, project: Project) -> Program:
    modules = _modules(main, project)
    if not modules:
        return Program()
    calls = [call for tree in modules.values() for call in _calls(tree)]
    fleets = [keywords for name, keywords in calls if name == "Fleet"]
    keys = frozenset(to_camel(key) for keywords in fleets for key in keywords)
    nodes = (node for tree in modules.values() for node in ast.walk(tree))
    reads_file = any(isinstance(n, ast.Attribute) and n.attr == "from_stack" for n in nodes)
    components = {name for name, _ in calls} & _LONE_COMPONENTS
    source = {path: ast.dump(tree) for path, tree in modules.items()}
    return _program(main, reads_file, bool(fleets), keys, components, source)


def _program(
    file: str,
    reads_file: bool,
    has_own_fleet: bool,
    keys: frozenset[str],
    components: set[str],
    source: Value,
) -> Program:
    if not reads_file:
        return Program(file, True, keys, frozenset(components), source)
    beside = components | ({"Fleet"} if has_own_fleet else set())
    return Program(file, components=frozenset(beside), source=source)


def _modules(main: str, project: Project) -> dict[str, ast.Module]:
    """The main module, and the project's own modules that it imports at any depth, by path."""
    found: dict[str, ast.Module] = {}
    pending = [main]
    for path in pending:
        if path not in found and (text := _text(path, project)) is not None:
            found[path] = ast.Module([], [])
            with suppress(SyntaxError, ValueError, RecursionError):
                found[path] = ast.parse(text)
            pending += _imported_files(found[path], path)
    return found


def _imported_files(tree: ast.Module, path: str) -> Iterator[str]:
    for node in ast.walk(tree):
        start, names = "", []
        if isinstance(node, ast.Import):
            names = [each.name for each in node.names]
        elif isinstance(node, ast.ImportFrom):
            start = posixpath.join(path, *[".."] * node.level) if node.level else ""
            names = [f"{node.module or ''}.{each.name}" for each in node.names]
        for name in names:
            module = PurePosixPath(posixpath.normpath(posixpath.join(start, *name.split("."))))
            for stem in (module, *module.parents[:-1]):
                yield from (f"{stem}.py", f"{stem}/__init__.py")


def _calls(tree: ast.Module) -> Iterator[tuple[str, list[str]]]:
    """Each of this package's names that a module calls or subclasses, with the call's keywords."""
    ours: dict[str, str] = {}  # by the module's own spelling
    components = ("Fleet", *_LONE_COMPONENTS)
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module == _PACKAGE:
            for each in node.names:
                names = components if each.name == "*" else [each.name]
                ours |= {each.asname or name: name for name in names}
        elif isinstance(node, ast.Import):
            for each in (each for each in node.names if each.name.split(".")[0] == _PACKAGE):
                ours |= {f"{each.asname or _PACKAGE}.{name}": name for name in components}
    for node in ast.walk(tree) if ours else ():
        if isinstance(node, ast.Call) and (called := ours.get(ast.unparse(node.func))):
            yield called, [each.arg for each in node.keywords if each.arg]
        elif isinstance(node, ast.ClassDef):
            yield from ((ours[base], []) for base in map(ast.unparse, node.bases) if base in ours)
