"""Find every error and warning code in the package by reading its syntax trees.

A maker is a function or class that takes `code: str`, such as `Problem`, `warning` or `invalid`.
The codes are the literals that calls pass to makers, so a new maker needs no entry here.
"""

import ast
from collections import defaultdict
from dataclasses import dataclass

from support.paths import ROOT

PACKAGE = ROOT / "components/appset_bridge"

# Their `code` is an expression's text, a colour, or only the choice of a later problem.
NOT_MAKERS = {"Symbol", "Flag", "computed", "painted", "lines", "_Loss"}

# The codes that are put together at run time, by the expression that does it.
COMPUTED = {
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
REGRADED = {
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

    def argument(self, call, name):
        given = dict(zip(self.parameters, call.args, strict=False))
        return (given | {each.arg: each.value for each in call.keywords}).get(name)


def severities_by_code(package=PACKAGE):
    """Each code, with whether it can be an "error", a "warning" or both."""
    trees = {path: ast.parse(path.read_text()) for path in sorted(package.rglob("*.py"))}
    defined = {path: _makers_in(tree) for path, tree in trees.items()}
    found = defaultdict(set)
    for path, tree in trees.items():
        defined[path] = _with_imports_and_subclasses(tree, defined[path], defined, package)
    for path, tree in trees.items():  # a second pass finds the subclasses that others import
        makers = _with_imports_and_subclasses(tree, defined[path], defined, package)
        for call, scopes in _calls(tree, ()):
            name = getattr(call.func, "id", None) or getattr(call.func, "attr", None)
            if maker := makers.get(name):
                given = maker.argument(call, "code") or maker.default_code
                codes = _codes(given, scopes, f"{path.name}:{call.lineno}")
                severities = _severities(name, maker.argument(call, "severity"))
                for code in codes:
                    found[code] |= severities
                regrades = not codes and severities == BOTH
            else:
                regrades = name == "replace" and any(k.arg == "severity" for k in call.keywords)
            if regrades:
                assert path.name in REGRADED, f"add what {path.name} regrades to REGRADED"
                for code in REGRADED[path.name]:
                    found[code] |= BOTH
    return dict(found)


def _statements(node):
    """Like ast.walk, but several times faster, since it does not enter expressions."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield child
            yield from _statements(child)


def _makers_in(tree):
    makers = {}
    for node in _statements(tree):
        match node:
            case ast.FunctionDef(name=name) if name != "__init__":
                makers[name] = _from_signature(node.args)
            case ast.ClassDef(name=name, body=body):
                fields = [each for each in body if isinstance(each, ast.AnnAssign)]
                if any(ast.unparse(each) == "code: str" for each in fields):
                    makers[name] = Maker([each.target.id for each in fields])
                for each in body:
                    if isinstance(each, ast.FunctionDef) and each.name == "__init__":
                        makers[name] = _from_signature(each.args)
    return {name: maker for name, maker in makers.items() if maker and name not in NOT_MAKERS}


def _from_signature(signature):
    parameters = [*signature.args, *signature.kwonlyargs]
    if not any(ast.unparse(each) == "code: str" for each in parameters):
        return None
    names = [each.arg for each in parameters if each.arg != "self"]
    defaults = signature.defaults + signature.kw_defaults
    return Maker(names, dict(zip(names[::-1], defaults[::-1], strict=False)).get("code"))


def _with_imports_and_subclasses(tree, own, defined, package):
    makers = dict(own)
    for node in _statements(tree):
        if isinstance(node, ast.ImportFrom) and node.module:
            theirs = defined.get(package.parent / f"{node.module.replace('.', '/')}.py", {})
            makers |= {n.asname or n.name: theirs[n.name] for n in node.names if n.name in theirs}
    for node in tree.body:
        for base in map(ast.unparse, getattr(node, "bases", ())):
            if base in makers:
                makers.setdefault(node.name, makers[base])
    return makers


def _calls(node, scopes):
    """Each call, with the functions around it from the innermost out, and then its module."""
    if isinstance(node, ast.Call):
        yield node, scopes
    elif isinstance(node, ast.Module | ast.FunctionDef):
        scopes = (node, *scopes)
    for child in ast.iter_child_nodes(node):
        yield from _calls(child, scopes)


def _codes(node, scopes, where):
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


def _assigned(scope, name):
    for node in scope.body if isinstance(scope, ast.Module) else ast.walk(scope):
        if isinstance(node, ast.Assign):
            targets, values = (getattr(n, "elts", [n]) for n in (node.targets[0], node.value))
            for target, value in zip(targets, values, strict=False):
                if getattr(target, "id", None) == name:
                    yield value


def _severities(maker_name, given):
    if given is None:
        return {"warning" if maker_name == "warning" else "error"}
    return {given.value} if isinstance(given, ast.Constant) else BOTH
