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

from appset_bridge._engine.golang.values import from_bytes, to_bytes
from appset_bridge._engine.run import Rejected, Run, Unpredictable, check_text_size
from appset_bridge._engine.template.functions.table import Function, Table

table = Table()

_SIGNATURES = {
    ("str",): [
        *("title", "untitle", "initials", "swapcase", "snakecase", "camelcase"),
        *("kebabcase", "adler32sum", "b32enc", "b32dec"),
    ],
    ("int", "str"): ["abbrev", "wrap"],
    ("int", "int", "str"): ["abbrevboth"],
    ("str", "str"): ["decryptAES"],
}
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
    except (ArithmeticError, LookupError, TypeError, ValueError):
        raise Rejected("it does not accept these arguments") from None


def _borrow(name: str, kinds: tuple[str, ...]) -> None:
    table[name] = Function(
        lambda run, *given: _call(run, name, *given), kinds, None, takes_run=True
    )


for _kinds, _names in _SIGNATURES.items():
    for _name in _names:
        _borrow(_name, _kinds)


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
