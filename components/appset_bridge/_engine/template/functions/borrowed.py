"""The Sprig functions whose bodies come from gotpl.

It takes a quarter of a second to import, so that waits for the first call, and the functions that
most templates use are written out in the other modules.
"""

from __future__ import annotations

import binascii
import re
from collections.abc import Callable
from functools import cache
from typing import Any

from appset_bridge._engine.golang.values import NilStrings, Strings, from_bytes, to_bytes
from appset_bridge._engine.run import Rejected, Run, Unpredictable, check_text_size
from appset_bridge._engine.template.functions.table import Function, Table

table = Table()

_SIGNATURES = {
    ("str",): [
        *("title", "untitle", "initials", "swapcase", "snakecase", "camelcase"),
        *("kebabcase", "adler32sum", "b32enc", "b32dec", "regexQuoteMeta"),
    ],
    ("int", "str"): ["abbrev", "wrap"],
    ("int", "int", "str"): ["abbrevboth"],
    ("str", "str"): ["decryptAES"],
}
_PATTERN_PIECE = (
    r"(?s)\\[dswDSW]-"
    r"|(?P<kept>\\Q.*?(?:\\E|\Z)|\\[pPx]\{[^}]*\}|\\.|\{[0-9]+(?:,[0-9]*)?\})"
    r"|[{}]"
)
_STEPS_PER_KEY_DERIVATION = 100_000


@cache
def _bodies() -> dict[str, Callable[..., Any]]:
    from gotpl.funcs.sprig import text_func_map

    return text_func_map()


def _call(run: Run, name: str, *arguments: Any) -> Any:
    from gotpl import FunctionResult

    # These bodies go through text one character at a time.
    run.spend(sum(len(text) for text in arguments if isinstance(text, str)) // 4)
    try:
        result = _bodies()[name](*arguments)
        if not isinstance(result, FunctionResult):
            return result
        if result.error is None:
            return result.value
        raise result.error
    except re.error as error:
        raise Rejected(f"the pattern is not one that Go accepts: {error.msg}") from None
    except (ArithmeticError, LookupError, TypeError, ValueError):
        raise Rejected("it does not accept these arguments") from None


def _borrow(name: str, kinds: tuple[str, ...], body: Callable[..., Any] = _call) -> None:
    table[name] = Function(lambda run, *given: body(run, name, *given), kinds, None, takes_run=True)


def _match(run: Run, name: str, pattern: str, *arguments: Any) -> Any:
    """Go takes a lone brace, and the dash in [\\w-.], as plain characters. gotpl refuses them."""
    return _call(run, name, re.sub(_PATTERN_PIECE, _plainly, pattern), *arguments)


def _plainly(found: re.Match[str]) -> str:
    return found[0] if found["kept"] else f"{found[0][:-1]}\\{found[0][-1]}"


def _find_all(run: Run, name: str, pattern: str, text: str, count: int) -> Strings:
    found = _match(run, name, pattern, text, count)
    return Strings(found) if found else NilStrings()


def _split(run: Run, name: str, pattern: str, text: str, count: int) -> Strings:
    parts = _match(run, name, pattern, text, count)
    return Strings([""] if pattern and not text else parts) if count else NilStrings()


def _replace_all(run: Run, name: str, pattern: str, text: str, replacement: str) -> Any:
    check_text_size(len(text) * len(replacement) // 4)
    return _match(run, name, pattern, text, replacement)


for _kinds, _names in _SIGNATURES.items():
    for _name in _names:
        _borrow(_name, _kinds)
for _prefix in ("regex", "mustRegex"):
    _borrow(f"{_prefix}Match", ("str", "str"), _match)
    _borrow(f"{_prefix}Find", ("str", "str"), _match)
    _borrow(f"{_prefix}FindAll", ("str", "str", "int"), _find_all)
    _borrow(f"{_prefix}Split", ("str", "str", "int"), _split)
    _borrow(f"{_prefix}ReplaceAll", ("str", "str", "str"), _replace_all)
    _borrow(f"{_prefix}ReplaceAllLiteral", ("str", "str", "str"), _replace_all)


@table.add("nospace")
def _no_space(text: str) -> str:
    """Sprig looks at bytes. If it drops any, each of the others becomes a character."""
    data = to_bytes(text)
    kept = data.translate(None, b" \t\n\v\f\r\x85\xa0")
    return text if kept == data else kept.decode("latin-1")


@table.add("b64dec")
def _from_base64(run: Run, text: str) -> Any:
    joined = text.replace("\n", "").replace("\r", "")
    if len(joined) % 4 == 0 and re.fullmatch(r"[A-Za-z0-9+/]*={0,2}", joined):
        return from_bytes(binascii.a2b_base64(joined))
    return _call(run, "b64dec", text)  # Go's error message, which Sprig gives as the result


@table.add("wrapWith")
def _wrap_with(run: Run, width: int, separator: str, text: str) -> Any:
    check_text_size(len(separator) * len(text) // max(width, 1))
    return _call(run, "wrapWith", width, separator, text)


@table.add("derivePassword")
def _derive_password(run: Run, counter: int, form: str, password: str, user: str, site: str) -> Any:
    run.spend(_STEPS_PER_KEY_DERIVATION)
    return _call(run, "derivePassword", counter, form, password, user, site)


@table.add("buildCustomCert")
def _build_custom_certificate(certificate: str, key: str) -> Any:
    raise Unpredictable("certificates are not modelled")
