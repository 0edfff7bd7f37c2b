"""Declare template functions. A function's annotations are its Go signature."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, TypeVar

from appset_bridge._engine.run import SetEvaluation

Deep: TypeAlias = Any  # any value, which the function walks, so that its size is paid for
Map: TypeAlias = dict[str, Any]  # map[string]any and no other map
F = TypeVar("F", bound=Callable[..., Any])

_HAS_VARARGS = 0x04  # inspect.CO_VARARGS; that module is slow to import


class Function(NamedTuple):
    body: Callable[..., Any]
    fixed: tuple[str, ...]  # the annotation of each parameter
    rest: str | None  # that of *rest
    takes_run: bool  # the first parameter is a SetEvaluation, which the template does not pass

    @classmethod
    def of(cls, body: Callable[..., Any]) -> Function:
        kinds = [kind for name, kind in body.__annotations__.items() if name != "return"]
        rest = kinds.pop() if body.__code__.co_flags & _HAS_VARARGS else None
        takes_run = kinds[:1] == [SetEvaluation.__name__]
        return cls(body, tuple(kinds[takes_run:]), rest, takes_run)

    def kinds_for(self, count: int) -> tuple[str, ...] | None:
        """The kind of each argument, or None if the function cannot take that many."""
        extra = count - len(self.fixed)
        if extra > 0 and self.rest:
            return self.fixed + (self.rest,) * extra
        return None if extra else self.fixed


class Table(dict[str, Function]):
    def add(self, *names: str) -> Callable[[F], F]:
        def register(body: F) -> F:
            self.update(dict.fromkeys(names, Function.of(body)))
            return body

        return register
