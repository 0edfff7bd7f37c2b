"""Find the backend type that a configuration declares. Its settings come from `terraform init`."""

import json
from collections.abc import Iterator
from typing import Any

from appset_bridge._sources.hcl import Block

_KEYWORDS = ("backend", "cloud", "state_store")


def declared_backends(name: str, text: str) -> set[str]:
    """The types of the backend blocks in one file. A cloud or state_store block gives that word."""
    return set(_in_json(text) if name.endswith(".json") else _in_hcl(text))


def _in_hcl(text: str) -> list[str]:
    if "terraform" not in text or not any(word in text for word in _KEYWORDS):
        return []
    file, found = Block.parse(text), []
    for settings in (each for each in file.blocks() if each.header == ["terraform"]):
        for block in settings.blocks():
            match block.header:
                case ["backend", kind] | ["cloud" | "state_store" as kind, *_]:
                    found.append(kind)
    if file.has_syntax_error and not found:
        raise ValueError("the syntax error may hide a backend")
    return found


def _in_json(text: str) -> Iterator[str]:
    for root in _objects(json.loads(text)):
        for block in _objects(root.get("terraform")):
            yield from block.keys() & {"cloud", "state_store"}
            for backend in _objects(block.get("backend")):
                yield from backend.keys() - {"//"}


def _objects(value: Any) -> list[dict[str, Any]]:
    """In Terraform's JSON syntax a block is an object, or a list of them."""
    return [item for item in (value if isinstance(value, list) else [value]) if type(item) is dict]
