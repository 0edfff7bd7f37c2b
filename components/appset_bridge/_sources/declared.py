"""Which backend a configuration declares. Its settings come from `terraform init`."""

import json
import re
from collections.abc import Iterator
from typing import Any

_TOKEN = re.compile(
    r"""(?P<skip> \#[^\n]* | //[^\n]* | /\*.*?\*/ | <<-?(?P<tag>\w+)\n.*?^[ \t]*(?P=tag)[ \t]*$ )
      | "(?:\\.|[^"\\\n])*" | [\w-]+ | [{}=\n]""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)


def declared_backends(name: str, text: str) -> set[str]:
    """The types of the backend blocks in one file. A cloud or state_store block gives that word."""
    return set(_in_json(text) if name.endswith(".json") else _in_hcl(text))


def _in_hcl(text: str) -> Iterator[str]:
    blocks: list[list[str]] = []
    header: list[str] = []
    for token in _TOKEN.finditer(text) if "terraform" in text else ():
        if token["skip"]:
            continue
        if token[0] not in ("{", "}", "\n"):
            header.append(token[0].strip('"'))
            continue
        if token[0] == "{":
            # Quotes within an interpolation can hide a brace, so the depth is not relied on.
            match blocks[-1:], header:
                case [["terraform"]], ["backend", kind] | ["cloud" | "state_store" as kind, *_]:
                    yield kind
            blocks.append(header)
        elif token[0] == "}":
            del blocks[-1:]
        header = []


def _in_json(text: str) -> Iterator[str]:
    for root in _objects(json.loads(text)):
        for block in _objects(root.get("terraform")):
            yield from block.keys() & {"cloud", "state_store"}
            for backend in _objects(block.get("backend")):
                yield from backend.keys() - {"//"}


def _objects(value: Any) -> list[dict[str, Any]]:
    """In Terraform's JSON syntax a block is an object, or a list of them."""
    return [item for item in (value if isinstance(value, list) else [value]) if type(item) is dict]
