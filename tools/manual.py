"""Fill the generated blocks of the manual from the models, the parser and the source.

A block starts at one of these lines, and ends at `<!-- end -->`:

    <!-- keys: MODEL -->                 the keys of a model in _fleet/spec, with their docstrings
    <!-- keys: MODEL without BASE -->    the same, less the keys that BASE has
    <!-- commands -->                    the commands, with their arguments
    <!-- codes -->                       the error and warning codes, by topic

To link a key or a command to its page, write the link in the block. It is kept.
"""

import argparse
import inspect
import pkgutil
import re
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from pydantic import BaseModel

from appset_bridge._cli.main import make_parser
from appset_bridge._core.field_docs import field_docs
from appset_bridge._fleet import spec
from tools.code_index import code_index
from tools.python import ROOT

_START = re.compile(r"^<!-- (keys: .*|commands|codes) -->\n", re.MULTILINE)
_BLOCK = re.compile(_START.pattern + r"((?:(?!<!--).*\n)*)<!-- end -->", re.MULTILINE)
_SHARED_OPTIONS = {"--help", "--stack", "--program", "--fleet"}


def pages_with_blocks() -> list[Path]:
    pages = sorted(ROOT.glob("docs/**/*.md"))
    return [page for page in pages if _START.search(page.read_text("utf-8"))]


def filled_page(page: Path) -> str:
    text = page.read_text("utf-8")
    filled, count = _BLOCK.subn(_filled_block, text)
    if count != len(_START.findall(text)):
        raise ValueError(f"a block in {page} has no <!-- end -->")
    return filled


def _filled_block(block: re.Match[str]) -> str:
    links = dict(re.findall(r"\[`([\w-]+)`\]\((\S+?)\)", block[2]))
    match block[1].split():
        case ["codes"]:
            body = code_index()
        case ["commands"]:
            body = _table(("Command", "What it does", "Arguments"), _commands(), links)
        case ["keys:", model]:
            body = _table(("Key", "Meaning"), _keys(_model(model), BaseModel), links)
        case ["keys:", model, "without", base]:
            body = _table(("Key", "Meaning"), _keys(_model(model), _model(base)), links)
        case _:
            raise ValueError(f"write `keys: MODEL` or `keys: MODEL without BASE`, not `{block[1]}`")
    return f"<!-- {block[1]} -->\n{body}\n<!-- end -->"


def _table(head: tuple[str, ...], rows: Iterable[tuple[str, ...]], links: dict[str, str]) -> str:
    def line(*cells: str) -> str:
        return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |\n"

    return (line(*head) + "|---" * len(head) + "|\n") + "".join(
        line(f"[`{name}`]({links[name]})" if name in links else f"`{name}`", *cells)
        for name, *cells in rows
    )


def _model(name: str) -> type[BaseModel]:
    for module in pkgutil.iter_modules(spec.__path__, f"{spec.__name__}."):
        model: type[BaseModel] | None = getattr(import_module(module.name), name, None)
        if model:
            return model
    raise ValueError(f"there is no model {name} in _fleet/spec")


def _keys(model: type[BaseModel], base: type[BaseModel]) -> Iterable[tuple[str, str]]:
    """A model's own keys come first, and then those that it inherits."""
    docs = field_docs(model)
    declared = (name for each in model.__mro__ for name in inspect.get_annotations(each))
    for name in dict.fromkeys(declared):
        if name in model.model_fields and (base is BaseModel or name not in base.model_fields):
            meaning = re.sub(r"(?<!`)\$\{\{.*?\}\}", r"`\g<0>`", " ".join(docs[name].split()))
            yield model.model_fields[name].alias or name, meaning


def _commands() -> Iterable[tuple[str, str, str]]:
    [commands] = (
        action
        for action in make_parser()._actions
        if isinstance(action, argparse._SubParsersAction)
    )
    for name, parser in commands.choices.items():
        own = [each for each in parser._actions if _SHARED_OPTIONS.isdisjoint(each.option_strings)]
        own.sort(key=lambda action: bool(action.option_strings))
        summary = parser.description
        yield name, summary[0].upper() + summary[1:], " ".join(f"`{_usage(each)}`" for each in own)


def _usage(action: argparse.Action) -> str:
    choices = "|".join(action.choices or ())
    if action.option_strings:
        return f"{action.option_strings[0]} {choices}".strip()
    name = choices or str(action.metavar)
    if isinstance(action.nargs, int):
        return " ".join([name] * action.nargs)
    return {"?": f"[{name}]", "*": f"[{name}…]", "+": f"{name}…"}.get(action.nargs or "", name)
