"""Find the Terraform output that a value on the hub came from."""

from __future__ import annotations

import json
import keyword
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from appset_bridge._core.marks import Sensitive, Value, as_text, has_type, revealed
from appset_bridge._core.problems import Step

_SHORTEST = 6  # below this, equal texts are a coincidence unless their names agree too
_COMMON = re.compile(r"default|(en|dis)abled|latest|unknown|production|staging|[0-9.]{1,8}")
_MEANINGLESS = ("", "true", "false", "null", "[]", "{}")


@dataclass(frozen=True, slots=True)
class Output:
    path: tuple[Step, ...]  # below `sources`
    sensitive: bool
    filter: str = ""

    @property
    def state(self) -> tuple[Step, ...]:
        return self.path[: self.path.index("outputs", 1)]

    @property
    def words(self) -> set[str]:
        return {_word(str(step)) for step in self.path}

    @property
    def expression(self) -> str:
        return f"sources{''.join(map(step_text, self.path))}{self.filter}"


class Outputs:
    """The outputs of some sources, by the text that each one gives."""

    def __init__(self, sources: Mapping[str, Value], clusters: Iterable[str]) -> None:
        self._clusters = set(map(_word, clusters))
        self._by_text: dict[str, list[Output]] = {}
        for name, source in sources.items():
            for path, state in _states(source, (name,)):
                for key, value in state["outputs"].items():
                    for text, output in _texts(value, (*path, "outputs", key)):
                        self._by_text.setdefault(text, []).append(output)

    def of_annotations(self, annotations: Mapping[str, str], cluster: str) -> dict[str, str]:
        """For each annotation whose text an output gives, the expression for that output."""
        found = {key: self._candidates(key, text, cluster) for key, text in annotations.items()}
        # With a state for each cluster, a shared value is taken from the cluster's own.
        votes = Counter(state for each in found.values() for state in {o.state for o in each})

        def best(key: str) -> str:
            output = max(
                found[key],
                key=lambda o: (
                    not o.sensitive,
                    _word(cluster) in o.words,
                    votes[o.state],
                    _word(key) in o.words,
                    -len(o.path),
                ),
            )
            return output.expression + " | nonsensitive" * output.sensitive

        return {key: best(key) for key in found if found[key]}

    def of_credential(self, key: str, text: str, cluster: str) -> str | None:
        found = [output for output in self._candidates(key, text, cluster) if output.sensitive]
        best = max(found, key=lambda o: (_word(cluster) in o.words, -len(o.path)), default=None)
        return best.expression if best else None

    def _candidates(self, key: str, text: str, cluster: str) -> list[Output]:
        if text.strip().lower() in _MEANINGLESS:
            return []
        telling = len(text) >= _SHORTEST and not _COMMON.fullmatch(text)
        own = _word(cluster)
        return [
            output
            for output in self._by_text.get(text, ())
            if telling or _word(key.rpartition("/")[2]) in output.words
            # What stands under another cluster's name will change with that cluster.
            if own in output.words or output.sensitive or self._clusters.isdisjoint(output.words)
        ]


def _states(source: Value, path: tuple[Step, ...]) -> Iterator[tuple[tuple[Step, ...], Value]]:
    """Each state of a source, with its path. A source with a * is a map of states."""
    if "outputs" in source and "resources" in source:
        yield path, source
    else:
        for key, inner in source.items():
            yield from _states(inner, (*path, key))


def _texts(value: Value, path: tuple[Step, ...]) -> Iterator[tuple[str, Output]]:
    if isinstance(value, Sensitive):
        if has_type(value, str):
            yield revealed(value), Output(path, True)
    elif isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(item, (*path, step))
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            yield as_text(value), Output(path, False, " | tojson")
            if len(value) > 1:
                yield ",".join(value), Output(path, False, " | join(',')")
    elif isinstance(value, str | int):
        yield as_text(value), Output(path, False)


def _word(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def step_text(step: Step) -> str:
    """One step of a path in an expression, such as .key or [0]."""
    if isinstance(step, int):
        return f"[{step}]"
    if re.fullmatch(r"[A-Za-z]\w*", step, re.ASCII) and not keyword.iskeyword(step):
        return f".{step}"
    return f"['{step}']" if re.fullmatch(r"[\w./:-]+", step) else f"[{json.dumps(step)}]"
