"""What the record remembers of emptiness, where the hub cannot show it to a later run.

Stored format. It holds names and keys, which are never sensitive, and no value.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from appset_bridge._core.emptiness import Path, is_empty
from appset_bridge._core.marks import Value, as_unknown, transformed
from appset_bridge._core.problems import dotted
from appset_bridge._expr.usage import sources_in
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.model import DestinationSecret
from appset_bridge._fleet.objects.secret_data import decoded
from appset_bridge._fleet.source_use import parts_in_use

FILE = "file "  # starts the name of a values file among the inputs


def input_states(bundle: Bundle, earlier: Mapping[str, bool] | None = None) -> dict[str, bool]:
    """Whether each input is filled, by its name.

    That covers all vars, secrets and values files. Of the source values in use and a program's
    Outputs and inputs, which may be many, only the empty ones are listed. While a hold keeps a
    change back, what was filled ``earlier`` still counts as filled, so that the held part is judged
    in its turn.
    """
    found = {
        dotted(path): not is_empty(value)
        for root in ("vars", "secrets")
        for path, value in nodes(bundle.scope.get(root, {}), (root,))
    }
    if sources := sources_in(bundle.scope):
        found |= {dotted(path): False for path, part in parts_in_use(sources) if part.is_empty}
    found |= {output_name(path): False for path, empty in outputs_of(bundle).items() if empty}
    if "inputs" in bundle.scope:
        given = nodes(bundle.scope["inputs"], ("inputs",))
        found |= {dotted(path): False for path, value in given if is_empty(value)}
    if earlier and _holds_back(bundle):
        found |= {name: True for name in found if earlier.get(name)}
    for addon in list(bundle.addons.values())[:1]:  # they all share their files
        found |= {FILE + path: filled for path, filled in addon.context.files.filled.items()}
    return dict(sorted(found.items()))


def _holds_back(bundle: Bundle) -> bool:
    return bool(bundle.held_secrets) or any(
        bundle.addon_sets[addon.set_name].entries.get(release.name) is not release.entry
        for addon in bundle.addons.values()
        for release in addon.releases.values()
    )


def nodes(value: Value, path: Path) -> Iterator[tuple[Path, Value]]:
    """A value and all that its maps hold, each with its path."""
    yield path, value
    for key, item in value.items() if type(value) is dict else ():
        yield from nodes(item, (*path, key))


def outputs_of(bundle: Bundle) -> Mapping[Path, bool]:
    """Where a program's Outputs stand in its fleet, each with whether it is empty."""
    return (bundle.at.layout and bundle.at.layout.outputs) or {}


def output_name(path: Path) -> str:
    return f"the Output at {dotted(path)}"


def secret_texts(secret: DestinationSecret) -> dict[str, Value]:
    """A Secret's data as sensitive text, or nothing if its keys are unknown."""
    if not isinstance(secret.data, dict):
        return {}
    return {
        key: value if as_unknown(value) is not None else transformed(value, decoded)
        for key, value in secret.data.items()
    }


def filled_keys(secret: DestinationSecret) -> list[str]:
    return sorted(key for key, text in secret_texts(secret).items() if not is_empty(text))
