"""Only `private_api` goes beyond the documented interface of Pulumi's SDK."""

import ast
import importlib
import re

import pulumi
import pytest

from support.paths import ROOT

PACKAGE = ROOT / "components/appset_bridge"
PRIVATE_API = PACKAGE / "_pulumi/private_api.py"

DOCUMENTED_MODULES = ("pulumi", "pulumi.dynamic", "pulumi.log", "pulumi.provider", "pulumi.runtime")
# The SDK's source calls these methods of an Output private, though they have no underscore.
OUTPUT_INTERNALS = {"future", "is_known", "is_secret", "resources"}
OF_NAMED_TUPLES = {"_asdict", "_fields", "_replace"}


def is_documented(path):
    """Whether a dotted path leads to a documented module, or to a name that one exports."""
    module = max((m for m in DOCUMENTED_MODULES if f"{path}.".startswith(f"{m}.")), key=len)
    name = path.removeprefix(module).removeprefix(".").partition(".")[0]
    loaded = importlib.import_module(module)
    exported = getattr(loaded, "__all__", dir(loaded))
    return not name or (name in exported and not isinstance(getattr(loaded, name), type(pulumi)))


def is_private(name):
    return bool(re.fullmatch(r"_+[a-zA-Z]\w*(?<!__)", name)) and name not in OF_NAMED_TUPLES


def sdk_paths(tree):
    """Each dotted path into the SDK that the module imports or spells out."""
    bound = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                if (path := prefix + alias.name).startswith("pulumi"):
                    bound[alias.asname or alias.name] = path
                    yield path
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            first, _, rest = ast.unparse(node).partition(".")
            if first in bound and "(" not in rest:
                yield f"{bound[first]}.{rest}"


def defined_names(tree):
    for node in ast.walk(tree):
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                yield node.name
            case ast.Attribute(attr=name, ctx=ast.Store()) | ast.AnnAssign(ast.Name(id=name)):
                yield name


def private_uses(source):
    tree = ast.parse(source)
    for path in sdk_paths(tree):
        if path.partition(".")[0] != "pulumi" or not is_documented(path):
            yield path
    own = set(defined_names(tree))
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(attr=name) | ast.Constant(value=str(name)) if is_private(name):
                if name not in own:
                    yield name
            case ast.Call(func=ast.Attribute(attr=name)) if name in OUTPUT_INTERNALS:
                yield name
            case ast.Call(func=ast.Name(id="Output") | ast.Attribute(attr="Output")):
                yield "Output()"


def test_no_other_module_uses_a_private_name():
    """An import contract keeps Pulumi out of the modules that are not read here."""
    paths = {PACKAGE / "inputs.py", *(PACKAGE / "_pulumi").rglob("*.py")} - {PRIVATE_API}
    found = {str(path): set(private_uses(path.read_text())) for path in paths}
    assert {path: names for path, names in found.items() if names} == {}


@pytest.mark.parametrize(
    "source",
    [
        "from pulumi.runtime.sync_await import _sync_await",
        "from pulumi.runtime import rpc",
        "from pulumi.runtime import settings",
        "import pulumi.output",
        "import pulumi as p; p.runtime.settings.get_monitor()",
        "from pulumi import runtime; runtime.proto",
        "import pulumi_kubernetes",
        "opts.parent._providers",
        "class Ours(Resource):\n def f(self): return self._providers",
        "getattr(resource, '_childResources')",
        "vars(resource)['_providers']",
        "resource.urn.future()",
        "import pulumi; pulumi.Output(a, b, c)",
    ],
)
def test_each_way_to_a_private_name_is_found(source):
    assert list(private_uses(source))
