"""Read the docstrings under a pydantic model's fields from its source.

Pydantic can read them itself, but only while it defines each class, which would slow the start of
every command. Only the schemas need them.
"""

from __future__ import annotations

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise


def field_docs(model: type) -> dict[str, str]:
    """The docstring of each field, inherited ones included, by the field's Python name."""
    docs: dict[str, str] = {}
    for base in reversed(model.__mro__):
        if base.__module__.startswith("appset_bridge."):
            docs |= _docs_in(base.__module__).get(base.__name__, {})
    return docs


@cache
def _docs_in(module: str) -> dict[str, dict[str, str]]:
    docs: dict[str, dict[str, str]] = {}
    for node in ast.parse(inspect.getsource(sys.modules[module])).body:
        if isinstance(node, ast.ClassDef):
            for pair in pairwise(node.body):
                match pair:
                    case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                        docs.setdefault(node.name, {})[name] = inspect.cleandoc(text)
    return docs
