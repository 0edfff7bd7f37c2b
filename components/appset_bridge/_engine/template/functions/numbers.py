"""Sprig's arithmetic. Whatever is not a number counts as 0."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from appset_bridge._engine.golang.fmt import show
from appset_bridge._engine.golang.strconv import (
    fits_int64,
    parse_digits,
    parse_float,
    parse_integer,
)
from appset_bridge._engine.golang.values import Int64, Ints, wrapped
from appset_bridge._engine.run import Rejected, SetEvaluation, Unpredictable
from appset_bridge._engine.template.functions.table import Deep, Table

if TYPE_CHECKING:
    from fractions import Fraction

table = Table()

_QUOTIENT_SCALE = 10**16  # Sprig's decimals divide to 16 places


@table.add("int")
def to_int(value: Any) -> int:
    if isinstance(value, str):
        number = parse_integer(re.sub(r"\.0+\Z", "", value)) or 0
        return number if fits_int64(number) else 0
    if isinstance(value, float):
        if not (math.isfinite(value) and fits_int64(int(value))):
            raise Unpredictable("a float that no integer holds converts differently on each CPU")
        return int(value)
    return wrapped(value) if isinstance(value, int) else 0


@table.add("int64")
def _to_int64(value: Any) -> Int64:
    return Int64(to_int(value))


@table.add("float64")
def _to_float(value: Any) -> float:
    if isinstance(value, str):
        number = parse_float(value)
        return 0.0 if number is None else number
    return float(value) if isinstance(value, (int, float)) else 0.0


@table.add("atoi")
def _atoi(text: str) -> int:
    return max(-(2**63), min(parse_digits(text) or 0, 2**63 - 1))


@table.add("toDecimal")
def _from_octal(value: Deep) -> Int64:
    number = parse_digits(show(value), 8) or 0
    return Int64(number if fits_int64(number) else 0)


@table.add("add")
def _add(*values: Any) -> Int64:
    return Int64(wrapped(sum(map(to_int, values))))


@table.add("add1")
def _add_one(value: Any) -> Int64:
    return _add(value, 1)


@table.add("sub")
def _subtract(left: Any, right: Any) -> Int64:
    return Int64(wrapped(to_int(left) - to_int(right)))


@table.add("mul")
def _multiply(first: Any, *others: Any) -> Int64:
    return Int64(wrapped(math.prod(map(to_int, (first, *others)))))


@table.add("div")
def _divide(left: Any, right: Any) -> Int64:
    dividend, divisor = to_int(left), to_int(right)
    if divisor == 0:
        raise Rejected("division by zero")
    size = abs(dividend) // abs(divisor)
    return Int64(wrapped(size if (dividend < 0) == (divisor < 0) else -size))


@table.add("mod")
def _remainder(left: Any, right: Any) -> Int64:
    return Int64(wrapped(to_int(left) - _divide(left, right) * to_int(right)))


@table.add("max", "biggest")
def _max(first: Any, *others: Any) -> Int64:
    return Int64(max(map(to_int, (first, *others))))


@table.add("min")
def _min(first: Any, *others: Any) -> Int64:
    return Int64(min(map(to_int, (first, *others))))


def _extreme(choose: Callable[..., float], values: Iterable[Any]) -> float:
    numbers = list(map(_to_float, values))
    return math.nan if any(map(math.isnan, numbers)) else choose(numbers)


@table.add("maxf")
def _max_float(first: Any, *others: Any) -> float:
    return _extreme(max, (first, *others))


@table.add("minf")
def _min_float(first: Any, *others: Any) -> float:
    return _extreme(min, (first, *others))


def _whole(towards: Callable[[float], int], number: float) -> float:
    return math.copysign(towards(number), number) if math.isfinite(number) else number


@table.add("floor")
def _floor(value: Any) -> float:
    return _whole(math.floor, _to_float(value))


@table.add("ceil")
def _ceil(value: Any) -> float:
    return _whole(math.ceil, _to_float(value))


@table.add("round")
def _round(value: Any, places: int, *threshold: float) -> float:
    if abs(places) > 22:
        raise Unpredictable("round to more than 22 places is not modelled")
    scale = 10.0**places if places >= 0 else 1 / 10.0**-places
    scaled = scale * _to_float(value)
    goes_up = math.modf(scaled)[0] >= (threshold[0] if threshold else 0.5)
    return _whole(math.ceil if goes_up else math.floor, scaled) / scale


def _exactly(combine: Callable[[Any, Any], Fraction], first: Any, others: Iterable[Any]) -> float:
    """Work on the decimal digits of each float, so that 0.1 + 0.2 is 0.3."""
    from fractions import Fraction

    numbers = [_to_float(value) for value in (first, *others)]
    if not all(map(math.isfinite, numbers)):
        raise Rejected("infinity and NaN have no decimal form")
    result = Fraction(repr(numbers[0]))
    for number in numbers[1:]:
        result = combine(result, Fraction(repr(number)))
    try:
        return float(result)
    except OverflowError:
        return math.inf if result > 0 else -math.inf


def _quotient(dividend: Fraction, divisor: Fraction) -> Fraction:
    if not divisor:
        raise Rejected("division by zero")
    exact = dividend / divisor
    size = (abs(exact) * _QUOTIENT_SCALE * 2 + 1) // 2
    return type(exact)(size if exact > 0 else -size, _QUOTIENT_SCALE)


@table.add("addf")
def _add_floats(*values: Any) -> float:
    return _exactly(operator.add, 0, values)


@table.add("add1f")
def _add_one_float(value: Any) -> float:
    return _add_floats(value, 1)


@table.add("subf")
def _subtract_floats(first: Any, *others: Any) -> float:
    return _exactly(operator.sub, first, others)


@table.add("mulf")
def _multiply_floats(first: Any, *others: Any) -> float:
    return _exactly(operator.mul, first, others)


@table.add("divf")
def _divide_floats(first: Any, *others: Any) -> float:
    return _exactly(_quotient, first, others)


@table.add("untilStep")
def _until_step(run: SetEvaluation, start: int, stop: int, step: int) -> Ints:
    if step == 0:
        return Ints()
    run.spend(max(0, (stop - start) // step))
    return Ints(range(start, stop, step))


@table.add("until")
def _until(run: SetEvaluation, count: int) -> Ints:
    return _until_step(run, 0, count, -1 if count < 0 else 1)


@table.add("seq")
def _sequence(run: SetEvaluation, *bounds: int) -> str:
    if not 1 <= len(bounds) <= 3:
        return ""
    start, end = bounds[0] if len(bounds) > 1 else 1, bounds[-1]
    direction = -1 if end < start else 1
    step = bounds[1] if len(bounds) == 3 else direction
    return " ".join(map(str, _until_step(run, start, wrapped(end + direction), step)))
