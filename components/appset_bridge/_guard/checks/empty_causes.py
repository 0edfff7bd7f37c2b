"""Tell a loss that the fleet spells out from one that an input has caused."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from appset_bridge._core.emptiness import Loss, Path, is_empty
from appset_bridge._core.marks import first_sensitive
from appset_bridge._core.problems import Location, dotted
from appset_bridge._expr.template import has_expression
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.explain import ABSENT, Origin
from appset_bridge._fleet.filled import nodes, output_name, outputs_of
from appset_bridge._guard.checks.empty_arrivals import Arrival

_EMPTY = r"""(?:''|""|\[\s*\]|\{\s*\}|\b(?:none|None|null)\b|~\s*$)"""
# An empty literal that a line gives itself, as opposed to the fallback of a look-up.
_GIVES_EMPTY = re.compile(rf"(?:\belse|:|^\s*-|%\}})\s*{_EMPTY}|{_EMPTY}\s+if\b")


class Cause(NamedTuple):
    """The line that gives an unwanted loss, and the inputs behind it."""

    at: Location
    empty_inputs: list[Path]
    inputs: list[Path]


class Causes:
    def __init__(self, bundle: Bundle, inputs_before: Mapping[str, bool] | None) -> None:
        self._root = bundle.at
        self._outputs = outputs_of(bundle)
        self._output_paths = {_in_any_case(path): path for path in self._outputs}
        self._before = inputs_before

    def of(self, arrival: Arrival) -> Cause | None:
        """The cause of a loss, or None if it is an ordinary change."""
        for origin in arrival.origins():
            if origin.written is ABSENT:  # the fleet has dropped it
                continue
            ends, newly_empty = list(origin.ends()), list(self._newly_empty(origin))
            empty = [end.name for end in ends if is_empty(end.value)]
            if not self._is_accident(origin, arrival, bool(empty), bool(newly_empty)):
                continue
            by_result = arrival.lost.loss in (Loss.EMPTY, Loss.PART_EMPTY)
            named = [path for path in newly_empty if path]
            named = list(dict.fromkeys([*empty, *named] if by_result else named or empty))
            return Cause(origin.at or self._root, named, [end.name for end in ends])
        return None

    def _is_accident(
        self, origin: Origin, arrival: Arrival, reads_empty: bool, reads_newly_empty: bool
    ) -> bool:
        loss = arrival.lost.loss
        if loss is Loss.GONE and arrival.path[0] not in ("values", "manifests"):
            # A field that is null is left out, though the fleet still writes it.
            is_written = origin.at is not None and origin.at.path[-1:] == arrival.path[-1:]
            gives_nothing = reads_empty or is_empty(origin.written)
            return is_written and gives_nothing and not self._spells_out(origin)
        if loss in (Loss.GONE, Loss.SHORTER) or (arrival.path == ("values",) and _is_j2(origin)):
            return reads_newly_empty  # the result alone looks like an ordinary change
        return not self._spells_out(origin)

    def _spells_out(self, origin: Origin) -> bool:
        if origin.at is None or origin.written is ABSENT or self._output_at(origin) is not None:
            return False
        if first_sensitive(origin.written) is not None:
            return False
        empty = [read for read in origin.reads if read.value is ABSENT or is_empty(read.value)]
        if empty:
            return all(map(self._spells_out, empty))
        lines = origin.written if _is_j2(origin) else [origin.written]
        texts = (t for t in lines if isinstance(t, str) and (_is_j2(origin) or has_expression(t)))
        return not any(origin.ends()) or any(map(_GIVES_EMPTY.search, texts))

    def _newly_empty(self, origin: Origin) -> Iterator[Path]:
        """The inputs that were not empty before. An Output, which has no name, is ``()``."""
        if (before := self._before) is None:
            return
        output = self._output_at(origin)
        if output is not None and self._outputs[output] and before.get(output_name(output), True):
            yield ()
        for read in origin.reads:
            if read.at is not None:
                yield from self._newly_empty(read)
            elif is_empty(read.value):
                yield from [read.name] if before.get(dotted(read.name), True) else []
            elif read.name[0] != "sources":
                below = (path for path, v in nodes(read.value, read.name) if is_empty(v))
                yield from (path for path in below if before.get(dotted(path), path[0] == "inputs"))

    def _output_at(self, origin: Origin) -> Path | None:
        """The path of the program's Output that gave what is written there, if one did."""
        if origin.at is None or origin.at.file != self._root.file:
            return None
        path = _in_any_case(origin.at.path)
        above = (self._output_paths.get(path[:end]) for end in range(len(path), -1, -1))
        if (found := next((each for each in above if each is not None), None)) is not None:
            return found
        if not is_empty(origin.written):
            return None
        below = self._output_paths.items()  # as in a list of Outputs that are all empty
        return next((given for each, given in below if each[: len(path)] == path), None)


def _in_any_case(path: Path) -> Path:
    """A path that is the same whether a program writes its keys in snake_case or in camelCase."""
    return tuple(s.replace("_", "").lower() if isinstance(s, str) else s for s in path)


def _is_j2(origin: Origin) -> bool:
    return origin.at is not None and origin.at.file.endswith(".j2")
