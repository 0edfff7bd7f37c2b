"""Find secrets that lost their mark, as they do through ``terraform_remote_state``."""

from collections.abc import Iterator, Sequence

from appset_bridge._core.marks import Sensitive, Value, content_type, revealed
from appset_bridge._core.problems import Step
from appset_bridge._terraform.masks import children, levels
from appset_bridge._terraform.rules import SensitivityRule
from appset_bridge._terraform.state import State

# Shorter texts, such as "admin" and "true", are alike by chance.
SHORTEST_EQUAL = 6
SHORTEST_INSIDE = 8
# Secrets times characters of output. Past it, only whole words are compared.
_MOST_SEARCHED = 200_000_000
_SEPARATORS = str.maketrans(dict.fromkeys("\0:@=;,&?\"'", " "))


def unmarked_copies(
    state: State, rules: Sequence[SensitivityRule]
) -> Iterator[tuple[tuple[Step, ...], str]]:
    """For each output with an unmarked copy of a secret: where it is, and where it is marked."""
    secrets, texts = dict(state.resource_secrets), []
    for level in levels(state.outputs, has_marks=True):
        for node in level:
            if type(node) is str:
                texts.append(node)
            elif type(node) is Sensitive and content_type(node) is str:
                secrets[revealed(node)] = node.origin
    secrets = {text: where for text, where in secrets.items() if len(text) >= SHORTEST_EQUAL}
    inside = found_inside([text for text in secrets if len(text) >= SHORTEST_INSIDE], texts)
    if not inside and set(secrets).isdisjoint(texts):
        return
    for name, value in state.outputs.items():
        for path, text in _texts(value, (name,)):
            secret = text if text in secrets else next((s for s in inside if s in text), None)
            if secret and not any(not rule.sensitive and rule.covers(path) for rule in rules):
                yield path, secrets[secret]
                break


def found_inside(secrets: list[str], texts: list[str]) -> list[str]:
    """The secrets that one of the texts holds."""
    joined = "\0".join(texts)
    if len(joined) * len(secrets) > _MOST_SEARCHED:
        return sorted(set(secrets).intersection(joined.translate(_SEPARATORS).split()))
    return [secret for secret in secrets if secret in joined]


def _texts(value: Value, path: tuple[Step, ...]) -> Iterator[tuple[tuple[Step, ...], str]]:
    if isinstance(value, str):
        yield path, value
    for step, item in children(value):
        yield from _texts(item, (*path, step))
