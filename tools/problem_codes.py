"""Find every error and warning code in the package by reading its syntax trees.

A maker is a function or class that takes `code: str`, such as `Problem`, `warning` or `invalid`.
The codes are the literals that calls pass to makers, so a new maker needs no entry here.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tools.python import ROOT

PACKAGE = ROOT / "components/appset_bridge"

# Their `code` is an expression's text, a colour, or only the choice of a later problem.
NOT_MAKERS = {"Symbol", "Flag", "computed", "painted", "lines", "_Loss"}

# The codes that are put together at run time, by the expression that does it.
COMPUTED: dict[str, set[str]] = {
    "f'unknown-{kind}'": {"unknown-filter", "unknown-test"},
    "unknown-{key.removesuffix('s')}": {"unknown-output", "unknown-resource"},
    "context['code']": set(),  # passed on from invalid()
}

# The codes whose severity a file changes after they were raised, as with replace(severity=…).
_FAULTS_OF_A_SET = {
    "controller-crash",
    "invalid-application",
    "invalid-set",
    "set-stopped",
    "too-large",
}
REGRADED: dict[str, set[str]] = {
    "forecast.py": _FAULTS_OF_A_SET,
    "prediction.py": _FAULTS_OF_A_SET,
    "refusals.py": {"cluster-object", "source"},
    "review.py": {"will-not-sync", "two-owners"},
    "verdicts.py": set(),
    "rules.py": {"rule"},
    "preflight.py": {"older-commit"},
    "missing_parameters.py": {"unfilled"},
    "yaml_read.py": {"duplicate-key"},
}

BOTH = frozenset({"error", "warning"})


@dataclass(frozen=True)
class Maker:
    parameters: list[str]
    default_code: ast.expr | None = None

    def argument(self, call: ast.Call, name: str) -> ast.expr | None:
        given: dict[str | None, ast.expr] = dict(zip(self.parameters, call.args, strict=False))
        return (given | {each.arg: each.value for each in call.keywords}).get(name)


@dataclass
class Code:
    severities: set[str] = field(default_factory=set)
    """It can be an "error", a "warning" or both."""
    files: list[str] = field(default_factory=list)
    """The file of each call that raises it, relative to the package."""


_Makers = dict[str, Maker]
_Scopes = tuple[ast.Module | ast.FunctionDef, ...]


def find_codes(package: Path = PACKAGE) -> dict[str, Code]:
    trees = {path: ast.parse(path.read_text()) for path in sorted(package.rglob("*.py"))}
    defined = {path: _makers_in(tree) for path, tree in trees.items()}
    found: dict[str, Code] = defaultdict(Code)
    for path, tree in trees.items():
        defined[path] = _with_imports_and_subclasses(tree, defined[path], defined, package)
    for path, tree in trees.items():  # a second pass finds the subclasses that others import
        makers = _with_imports_and_subclasses(tree, defined[path], defined, package)
        for call, scopes in _calls(tree, ()):
            name = getattr(call.func, "id", "") or getattr(call.func, "attr", "")
            if maker := makers.get(name):
                given = maker.argument(call, "code") or maker.default_code
                codes = _codes(given, scopes, f"{path.name}:{call.lineno}")
                severities = _severities(name, maker.argument(call, "severity"))
                for code in codes:
                    found[code].severities |= severities
                    found[code].files.append(path.relative_to(package).as_posix())
                regrades = not codes and severities == BOTH
            else:
                regrades = name == "replace" and any(k.arg == "severity" for k in call.keywords)
            if regrades:
                assert path.name in REGRADED, f"add what {path.name} regrades to REGRADED"
                for code in REGRADED[path.name]:
                    found[code].severities |= BOTH
    return dict(found)


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Like ast.walk, but several times faster, since it does not enter expressions."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield child
            yield from _statements(child)


def _makers_in(tree: ast.Module) -> _Makers:
    makers: dict[str, Maker | None] = {}
    for node in _statements(tree):
        match node:
            case ast.FunctionDef(name=name) if name != "__init__":
                makers[name] = _from_signature(node.args)
            case ast.ClassDef(name=name, body=body):
                fields = [each for each in body if isinstance(each, ast.AnnAssign)]
                if any(ast.unparse(each) == "code: str" for each in fields):
                    makers[name] = Maker([ast.unparse(each.target) for each in fields])
                for each in body:
                    if isinstance(each, ast.FunctionDef) and each.name == "__init__":
                        makers[name] = _from_signature(each.args)
    return {name: maker for name, maker in makers.items() if maker and name not in NOT_MAKERS}


def _from_signature(signature: ast.arguments) -> Maker | None:
    parameters = [*signature.args, *signature.kwonlyargs]
    if not any(ast.unparse(each) == "code: str" for each in parameters):
        return None
    names = [each.arg for each in parameters if each.arg != "self"]
    defaults = signature.defaults + signature.kw_defaults
    return Maker(names, dict(zip(names[::-1], defaults[::-1], strict=False)).get("code"))


def _with_imports_and_subclasses(
    tree: ast.Module, own: _Makers, defined: dict[Path, _Makers], package: Path
) -> _Makers:
    makers = dict(own)
    for node in _statements(tree):
        if isinstance(node, ast.ImportFrom) and node.module:
            theirs = defined.get(package.parent / f"{node.module.replace('.', '/')}.py", {})
            makers |= {n.asname or n.name: theirs[n.name] for n in node.names if n.name in theirs}
    for node in tree.body:
        if isinstance(node, ast.ClassDef):
            for base in map(ast.unparse, node.bases):
                if base in makers:
                    makers.setdefault(node.name, makers[base])
    return makers


def _calls(node: ast.AST, scopes: _Scopes) -> Iterator[tuple[ast.Call, _Scopes]]:
    """Each call, with the functions around it from the innermost out, and then its module."""
    if isinstance(node, ast.Call):
        yield node, scopes
    elif isinstance(node, ast.Module | ast.FunctionDef):
        scopes = (node, *scopes)
    for child in ast.iter_child_nodes(node):
        yield from _calls(child, scopes)


def _codes(node: ast.expr | None, scopes: _Scopes, where: str) -> set[str]:
    match node:
        case ast.Constant(value=str(code)):
            return {code}
        case ast.IfExp(body=first, orelse=second):
            return _codes(first, scopes, where) | _codes(second, scopes, where)
        case ast.Attribute(attr="code"):  # passed on from another maker
            return set()
        case ast.Name(id=name):
            for scope in scopes:
                if values := list(_assigned(scope, name)):
                    return {code for value in values for code in _codes(value, scopes, where)}
                is_maker = isinstance(scope, ast.FunctionDef) and _from_signature(scope.args)
                if is_maker and name == "code":  # it passes its own on
                    return set()
    text = ast.unparse(node) if node else ""
    known = [codes for expression, codes in COMPUTED.items() if expression in text]
    assert known, f"{where}: write the code as a literal, or add {text} to COMPUTED"
    return known[0]


def _assigned(scope: ast.Module | ast.FunctionDef, name: str) -> Iterator[ast.expr]:
    for node in scope.body if isinstance(scope, ast.Module) else ast.walk(scope):
        if isinstance(node, ast.Assign):
            targets, values = (getattr(n, "elts", [n]) for n in (node.targets[0], node.value))
            for target, value in zip(targets, values, strict=False):
                if getattr(target, "id", None) == name:
                    yield value


def _severities(maker_name: str, given: ast.expr | None) -> frozenset[str]:
    if given is None:
        return frozenset({"warning" if maker_name == "warning" else "error"})
    return frozenset({str(given.value)}) if isinstance(given, ast.Constant) else BOTH
