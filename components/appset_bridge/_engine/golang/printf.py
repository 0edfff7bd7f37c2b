"""Go's Sprintf, with the ``%!`` notes that it writes in place of errors."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from appset_bridge._engine.golang.fmt import show
from appset_bridge._engine.golang.strconv import quote, shortest_float
from appset_bridge._engine.golang.values import (
    Nil,
    Object,
    Uint8,
    Uint64,
    is_integer,
    to_bytes,
    type_name,
)
from appset_bridge._engine.run import Unpredictable, check_text_size

_INDEX = r"(\[[^\]]*\]|\[)?"
_DIRECTIVE = re.compile(
    rf"%([-+# 0]*){_INDEX}(\*|[0-9]*)(?:(\.)(?=.){_INDEX}(\*|[0-9]*))?(?:(?<!\]){_INDEX})?(.?)",
    re.DOTALL,
)
_BASES = {"d": "d", "v": "d", "b": "b", "o": "o", "O": "o", "x": "x", "X": "X"}
_WIDEST = 1_000_000


class _Spec(NamedTuple):
    verb: str
    flags: str
    width: int
    precision: int | None
    go_syntax: bool  # %#v

    def padded(self, text: str, *, zeros: bool = True) -> str:
        if "-" in self.flags:
            return text.ljust(self.width)
        return text.rjust(self.width, "0" if zeros and "0" in self.flags else " ")

    def sign(self, negative: bool) -> str:
        return "-" if negative else "+" if "+" in self.flags else " " * (" " in self.flags)

    @property
    def zero_filled(self) -> bool:
        return "0" in self.flags and "-" not in self.flags


def sprintf(layout: str, values: Sequence[Any]) -> str:
    return _Printer(values).print(layout)


class _Printer:
    def __init__(self, values: Sequence[Any]) -> None:
        self._values = values
        self._next = 0
        self._reordered = False
        self._good_index = True
        self._size = 0

    def print(self, layout: str) -> str:
        text = _DIRECTIVE.sub(self._directive, layout)
        if self._reordered or self._next >= len(self._values):
            return text
        extra = (
            "<nil>" if value is None else f"{type_name(value)}={show(value)}"
            for value in self._values[self._next :]
        )
        return f"{text}%!(EXTRA {', '.join(extra)})"

    def _seek(self, index: str | None, *, misplaced: bool = False) -> None:
        if index is None:
            return
        self._reordered = True
        if re.fullmatch(r"\[[0-9]{1,6}\]", index) and 0 < int(index[1:-1]) <= len(self._values):
            self._next = int(index[1:-1]) - 1
        else:
            self._good_index = False
        self._good_index &= not misplaced

    def _starred(self) -> int | None:
        if self._next >= len(self._values):
            return None
        self._next += 1
        value = self._values[self._next - 1]
        return value if is_integer(value) and abs(value) <= _WIDEST else None

    def _directive(self, found: re.Match[str]) -> str:
        flags, first, width_text, dot, second, precision_text, third, verb = found.groups()
        self._good_index, notes = True, ""
        self._seek(first, misplaced=width_text != "*" and bool(width_text or dot))
        check_text_size(int(width_text[:9]) if width_text.isdigit() else 0)
        width = self._starred() if width_text == "*" else int(width_text or 0)
        if width is None:
            width, notes = 0, "%!(BADWIDTH)"
        precision = None
        if dot:
            self._seek(second)
            precision = self._starred() if precision_text == "*" else int(precision_text[:9] or 0)
            if precision is None or precision < 0:
                precision, notes = None, notes + "%!(BADPREC)"
            check_text_size(precision or 0)
        self._seek(third)
        if not verb:
            return notes + "%!(NOVERB)"
        if verb == "%":
            return notes + "%"
        if not self._good_index:
            return f"{notes}%!{verb}(BADINDEX)"
        if self._next >= len(self._values):
            return f"{notes}%!{verb}(MISSING)"
        go_syntax = verb == "v" and "#" in flags
        if verb == "v":
            flags = flags.replace("#", "").replace("+", "")
        spec = _Spec(verb, flags + "-" * (width < 0), abs(width), precision, go_syntax)
        self._next += 1
        return notes + self._argument(self._values[self._next - 1], spec)

    def _argument(self, value: Any, spec: _Spec) -> str:
        if value is None:
            return spec.padded("<nil>") if spec.verb in "vT" else f"%!{spec.verb}(<nil>)"
        if spec.verb == "T":
            return spec.padded(type_name(value)[: spec.precision])
        if spec.verb == "p" and isinstance(value, (dict, list, Object)):
            raise Unpredictable("printf's %p prints an address in the controller's memory")
        if spec.verb == "w":
            return self._bad_verb(value, spec)
        return self._value(value, spec)

    def _bad_verb(self, value: Any, spec: _Spec) -> str:
        return f"%!{spec.verb}({type_name(value)}={self._value(value, spec._replace(verb='v'))})"

    def _value(self, value: Any, spec: _Spec) -> str:
        if value is None:
            return "interface {}(nil)" if spec.go_syntax else "<nil>"
        if isinstance(value, (dict, list)):
            return self._collection(value, spec)
        text = _scalar(value, spec)
        if text is None:
            return self._bad_verb(value, spec)
        self._size += len(text)
        check_text_size(self._size)
        return text

    def _collection(self, value: dict[str, Any] | list[Any], spec: _Spec) -> str:
        if isinstance(value, dict):
            items = [f"{self._value(k, spec)}:{self._value(value[k], spec)}" for k in sorted(value)]
        else:
            items = [self._value(item, spec) for item in value]
        if not spec.go_syntax:
            return f"{'map' * isinstance(value, dict)}[{' '.join(items)}]"
        return type_name(value) + ("(nil)" if isinstance(value, Nil) else f"{{{', '.join(items)}}}")


def _scalar(value: Any, spec: _Spec) -> str | None:
    """None where the verb does not suit the type."""
    if isinstance(value, str):
        return _string(value, spec)
    if isinstance(value, bool):
        return spec.padded(show(value)) if spec.verb in "tv" else None
    if isinstance(value, int):
        return _integer(value, spec)
    if isinstance(value, float):
        return _float(value, spec)
    if spec.go_syntax or spec.verb not in "vsqxX":
        raise Unpredictable(f"printf's %{spec.verb} of a {type_name(value)} is not modelled")
    return _string(str(value), spec)


def _string(text: str, spec: _Spec) -> str | None:
    verb, flags = spec.verb, spec.flags
    if verb in "xX":
        prefix = "0x" * ("#" in flags)
        pairs = [f"{byte:02x}" for byte in to_bytes(text)[: spec.precision]]
        text = prefix * bool(pairs) + (f" {prefix}" if " " in flags else "").join(pairs)
        return spec.padded(text.upper() if verb == "X" else text)
    text = text[: spec.precision]
    if verb == "q" and "#" in flags and not re.search("[\0-\x08\n-\x1f`\x7f\ufeff]", text):
        return spec.padded(f"`{text}`")
    if verb == "q" or spec.go_syntax:
        return spec.padded(quote(text, ascii_only="+" in flags))
    return spec.padded(text) if verb in "sv" else None


def _integer(number: int, spec: _Spec) -> str | None:
    if spec.go_syntax and isinstance(number, (Uint8, Uint64)):
        spec = spec._replace(verb="x", flags=spec.flags + "#")
    verb, sharp = spec.verb, "#" in spec.flags
    if verb in "cqU":
        return _character(number, spec)
    if verb not in _BASES:
        return None
    if spec.precision == 0 and number == 0:
        return " " * spec.width
    sign = spec.sign(number < 0)
    least = spec.precision or 0
    if spec.precision is None and spec.zero_filled:
        least = spec.width - len(sign)
    digits = format(abs(number), _BASES[verb]).rjust(least, "0")
    if sharp and verb in "bxX":
        digits = f"0{verb}{digits}"
    elif sharp and verb in "oO" and digits[0] != "0":
        digits = "0" + digits
    return spec.padded(sign + "0o" * (verb == "O") + digits, zeros=False)


def _character(number: int, spec: _Spec) -> str:
    valid = 0 <= number <= 0x10FFFF and not 0xD800 <= number <= 0xDFFF
    character = chr(number) if valid else "\ufffd"
    if spec.verb == "c":
        return spec.padded(character)
    if spec.verb == "q":
        return spec.padded(quote(character, "'", ascii_only="+" in spec.flags))
    shown = f" '{character}'" if "#" in spec.flags and valid and character.isprintable() else ""
    return spec.padded(f"U+{number % 2**64:0{max(4, spec.precision or 0)}X}{shown}", zeros=False)


def _float(number: float, spec: _Spec) -> str | None:
    verb = spec.verb
    if verb in "bxX" or (verb in "vgG" and "#" in spec.flags):
        raise Unpredictable(f"printf's %{spec.flags}{verb} of a float is not modelled")
    if verb not in "veEfFgG":
        return None
    sign = spec.sign(math.copysign(1, number) < 0 and not math.isnan(number))
    if not math.isfinite(number):
        text = sign + "NaN" if math.isnan(number) else (sign or "+") + "Inf"
        return spec.padded(text, zeros=False)
    if verb in "vgG" and spec.precision is None:
        digits = shortest_float(abs(number))
        digits = digits.upper() if verb == "G" else digits
    else:
        precision = 6 if spec.precision is None else spec.precision
        form = f"{'#' * ('#' in spec.flags)}.{precision}{'g' if verb == 'v' else verb}"
        digits = format(abs(number), form)
    if spec.zero_filled:
        digits = digits.rjust(spec.width - len(sign), "0")
    return spec.padded(sign + digits)
