"""Filters that work on plain data: our own, and Jinja2's with size checks added."""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Callable, Mapping
from functools import partial

from jinja2 import Environment
from jinja2.filters import FILTERS as JINJA_FILTERS
from jinja2.nodes import EvalContext

from appset_bridge._core.marks import Value, to_json
from appset_bridge._core.problems import BadInput
from appset_bridge._core.yaml_read import read_yaml
from appset_bridge._core.yaml_write import Style, portable_text, write_yaml
from appset_bridge._expr.failures import MAX_DEPTH, check_bits, check_text, wrong_type
from appset_bridge._expr.operators import TEXT_METHODS, percent, replace
from appset_bridge._expr.runtime import text_of
from appset_bridge._expr.truth import to_bool

ENVIRONMENT = Environment(keep_trailing_newline=True)
LIBRARY: Mapping[str, Callable[..., Value]] = JINJA_FILTERS

_CONTEXT = EvalContext(ENVIRONMENT)


def _bytes(text: Value) -> bytes:
    return text_of(text).encode(errors="surrogateescape")


def _b64decode(text: Value) -> str:
    try:
        content = base64.b64decode("".join(text_of(text).split()), validate=True)
    except ValueError:
        fix = "check that it is encoded at all: a Secret source's data is decoded already"
        raise wrong_type("b64decode was given text that is not base64", fix) from None
    return content.decode(errors="surrogateescape")


def _sorted_json(data: Value) -> Value:
    """The data with its keys in order, as Helm and Jinja2 write them."""
    text = json.dumps(data, sort_keys=True, ensure_ascii=False)
    check_text(len(text))
    try:
        return json.loads(text.encode())
    except UnicodeEncodeError:
        raise wrong_type("binary data cannot be JSON or YAML", "add | b64encode") from None


def _tojson(data: Value, indent: int | None = None) -> str:
    data = _sorted_json(data)
    text = to_json(data)
    if indent is None:
        return text
    check_text(int(indent) * MAX_DEPTH)
    length = 0
    for chunk in (encoder := json.JSONEncoder(indent=int(indent), ensure_ascii=False)).iterencode(
        data
    ):
        check_text(length := length + len(chunk))
    return encoder.encode(data)


def _toyaml(data: Value) -> str:
    """Data as YAML. As in Helm it has no final line break, unless the last value ends in one."""
    last = data = _sorted_json(data)
    while last and isinstance(last, dict | list):
        last = last[next(reversed(last))] if isinstance(last, dict) else last[-1]
    text = write_yaml(data, style=Style(text=portable_text))
    if text.endswith("\n...\n"):
        text = text.removesuffix("...\n")
    return text if isinstance(last, str) and last.endswith("\n") else text.removesuffix("\n")


def _fromyaml(text: Value) -> Value:
    try:
        documents = read_yaml(text_of(text), "")
    except BadInput as error:
        problem = error.problems[0]
        raise ValueError(f"on line {problem.at.line}, {problem.cause}") from None
    return documents[0].data if documents else None


def _format(template: Value, /, *args: Value, **kwargs: Value) -> Value:
    if args and kwargs:
        raise ValueError("it takes values by position or by name, not both")
    return percent(text_of(template), kwargs or list(args))


def _indent(text: Value, width: int | str = 4, first: bool = False, blank: bool = False) -> Value:
    text = text_of(text)
    check_text((len(text.splitlines()) + 1) * (len(width) if isinstance(width, str) else width))
    return LIBRARY["indent"](text, width, first, blank)


def _replace(text: Value, old: Value, new: Value, count: int | None = None) -> str:
    return replace(text_of(text), text_of(old), text_of(new), -1 if count is None else count)


def _round(number: Value, precision: int = 0, method: str = "common") -> Value:
    check_bits(abs(precision) * 4)
    if method not in ("common", "ceil", "floor"):
        raise ValueError("its method is common, ceil or floor")
    return LIBRARY["round"](number, precision, method)


def _wordwrap(
    text: Value,
    width: int = 79,
    break_long_words: bool = True,
    wrapstring: str = "\n",
    break_on_hyphens: bool = True,
) -> Value:
    text = text_of(text)
    # Breaking a long word copies the rest of it for each line.
    check_text(
        len(text) * max(len(wrapstring), max(map(len, text.split()), default=0) // (64 * width))
    )
    options = (width, break_long_words, wrapstring, break_on_hyphens)
    return LIBRARY["wordwrap"](ENVIRONMENT, text, *options)


def _on_text(function: Callable[..., Value]) -> Callable[..., Value]:
    return lambda text, /, *args, **kwargs: function(text_of(text), *args, **kwargs)


_ON_TEXT = "capitalize e escape forceescape lower safe string striptags title trim upper wordcount"

DATA_FILTERS: dict[str, Callable[..., Value]] = {
    **{
        name: LIBRARY[name]
        for name in ("abs", "filesizeformat", "float", "int", "pprint", "urlencode")
    },
    **{name: _on_text(LIBRARY[name]) for name in _ON_TEXT.split()},
    "center": lambda text, width=80: TEXT_METHODS["center"](text_of(text), width),
    "format": _format,
    "indent": _indent,
    "replace": _replace,
    "round": _round,
    "truncate": _on_text(partial(LIBRARY["truncate"], ENVIRONMENT)),
    "wordwrap": _wordwrap,
    "xmlattr": partial(LIBRARY["xmlattr"], _CONTEXT),
    "b64decode": _b64decode,
    "b64encode": lambda text: base64.b64encode(_bytes(text)).decode(),
    "bool": to_bool,
    "fromjson": lambda text: json.loads(text_of(text)),
    "fromyaml": _fromyaml,
    "sha256": lambda text: hashlib.sha256(_bytes(text)).hexdigest(),
    "tojson": _tojson,
    "toyaml": _toyaml,
}
