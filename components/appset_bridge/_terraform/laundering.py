"""Find secrets that lost their mark, as they do through ``terraform_remote_state``."""

from collections.abc import Iterator, Sequence

from appset_bridge._core.marks import Sensitive, Value
from appset_bridge._core.problems import Step
from appset_bridge._terraform.masks import children, leaves
from appset_bridge._terraform.rules import Rule
from appset_bridge._terraform.state import State

# Shorter texts, such as "admin" and "true", are alike by chance.
SHORTEST_EQUAL = 6
SHORTEST_INSIDE = 8
# Secrets times characters of output. Past it, only whole values are compared.
_MOST_SEARCHED = 200_000_000


def laundered(state: State, rules: Sequence[Rule]) -> Iterator[tuple[tuple[Step, ...], str]]:
    """For each output with an unmarked copy of a secret: where it is, and where it is marked."""
    secrets = dict(state.resource_secrets)
    texts: dict[str, list[str]] = {}
    for name, value in state.outputs.items():
        found = leaves(value)
        texts[name] = [leaf for leaf in found if type(leaf) is str]
        for mark in [leaf for leaf in found if type(leaf) is Sensitive]:
            if isinstance(mark.reveal(), str):
                secrets[mark.reveal()] = mark.origin
    secrets = {text: where for text, where in secrets.items() if len(text) >= SHORTEST_EQUAL}
    if not secrets:
        return

    size = sum(sum(map(len, each)) for each in texts.values())
    affordable = size * len(secrets) <= _MOST_SEARCHED
    searched = [text for text in secrets if len(text) >= SHORTEST_INSIDE] if affordable else []
    for name, value in state.outputs.items():
        joined = "\0".join(texts[name]) if searched else ""
        inside = [text for text in searched if text in joined]
        if not inside and secrets.keys().isdisjoint(texts[name]):
            continue
        for path, text in _texts(value, (name,)):
            secret = text if text in secrets else next((s for s in inside if s in text), None)
            if secret and not any(not rule.sensitive and rule.covers(path) for rule in rules):
                yield path, secrets[secret]
                break


def _texts(value: Value, path: tuple[Step, ...]) -> Iterator[tuple[tuple[Step, ...], str]]:
    if isinstance(value, str):
        yield path, value
    for step, item in children(value):
        yield from _texts(item, (*path, step))
