"""Find the backend that a Terraform configuration declares, with the settings in its block."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from appset_bridge._core.problems import BadInput
from appset_bridge._core.text import decode
from appset_bridge._sources.files import Files
from appset_bridge._sources.hcl import Block
from appset_bridge._sources.hcl_values import Scope, Unevaluated, no_scope
from appset_bridge._terraform.faults import Unreadable

STATE_STORE = "state_store"

_KEYWORDS = ("backend", "cloud", STATE_STORE)
_CONFIGURATION = re.compile(r".*\.(tf|tofu)(\.json)?")
_VALUES = re.compile(r"(terraform|.*\.auto)\.tfvars(\.json)?")
_OVERRIDE = re.compile(r"(.*_)?override\.(tf|tofu)(\.json)?")


class Declared(NamedTuple):
    backend: str  # a cloud or state_store block gives that word
    settings: Mapping[str, Any]


def texts_in(directory: Path, files: Files) -> dict[str, str]:
    """The files that Terraform loads from a directory, by name."""
    texts = {}
    for path in files.glob(directory, "*"):
        if _CONFIGURATION.fullmatch(path.name) or _VALUES.fullmatch(path.name):
            with _reading(path.name):
                texts[path.name] = decode(files.read(path), path.name)
    return texts


def values_in(name: str, text: str) -> dict[str, Any]:
    """The values in a file of variables or of backend settings."""
    with _reading(name):
        return dict(json.loads(text)) if name.endswith(".json") else Block.parse(text).values()


def is_override(name: str) -> bool:
    return _OVERRIDE.fullmatch(name) is not None


class Module:
    """The configuration of one directory.

    ``environment`` gives the TF_VAR_ variables. With None, no variable's value is known.
    """

    def __init__(
        self,
        texts: Mapping[str, str],
        environment: Mapping[str, str] | None = None,
        *,
        for_terraform: bool = False,
    ) -> None:
        # Of a.tf and a.tofu, OpenTofu loads only the second, and Terraform only the first.
        own, other = (".tf", ".tofu") if for_terraform else (".tofu", ".tf")
        hidden = {name.replace(own, other) for name in texts if own in name}
        names = sorted(texts.keys() - hidden, key=lambda name: (is_override(name), name))
        self._code = {name: texts[name] for name in names if _CONFIGURATION.fullmatch(name)}
        self._texts, self._environment = texts, environment

    @property
    def is_empty(self) -> bool:
        return not self._code

    @cached_property
    def declared(self) -> Declared | None:
        """The backend block. One in an override file replaces any other."""
        found = None
        for name, text in self._code.items():
            with _reading(name):
                blocks = _in_json(text) if name.endswith(".json") else _in_hcl(text, self._value)
                found = next(blocks, found)
        return found

    def _value(self, kind: str, name: str) -> Any:
        """A local or a variable, which OpenTofu allows in a backend block."""
        if kind == "var":
            return self._variables.get(name, Unevaluated())
        blocks = (block for block in reversed(self._blocks) if block.header == ["locals"])
        holder = next((block for block in blocks if name in block.attributes()), None)
        return holder.value(name, self._value) if holder else Unevaluated()

    @cached_property
    def _blocks(self) -> list[Block]:
        texts = (text for name, text in self._code.items() if not name.endswith(".json"))
        return [block for text in texts for block in Block.parse(text).blocks()]

    @cached_property
    def _variables(self) -> dict[str, Any]:
        if self._environment is None:
            return {}
        values = {
            block.header[-1]: block.value("default", no_scope)
            for block in self._blocks
            if block.header[0] == "variable" and "default" in block.attributes()
        }
        for name, text in self._environment.items():
            if name.startswith("TF_VAR_"):
                is_collection = text.lstrip().startswith(("[", "{"))
                values[name.removeprefix("TF_VAR_")] = Unevaluated() if is_collection else text
        names = filter(_VALUES.fullmatch, self._texts)
        for name in sorted(names, key=lambda name: (".auto." in name, name)):
            values |= values_in(name, self._texts[name])
        return values


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (BadInput, TypeError, ValueError, RecursionError):
        cause = f"holds {name}, which cannot be read, so its backend is not known"
        raise Unreadable("configuration", cause, "repair that file") from None


def _in_hcl(text: str, scope: Scope) -> Iterator[Declared]:
    if "terraform" not in text or not any(word in text for word in _KEYWORDS):
        return
    file = Block.parse(text)
    for settings in (each for each in file.blocks() if each.header == ["terraform"]):
        for block in settings.blocks():
            match block.header:
                case ["backend", kind] | ["cloud" | "state_store" as kind, *_]:
                    yield Declared(kind, block.values(scope))
    if file.has_syntax_error:
        raise ValueError("the syntax error may hide a backend")


def _in_json(text: str) -> Iterator[Declared]:
    for root in _objects(json.loads(text)):
        for block in _objects(root.get("terraform")):
            own = {kind: block[kind] for kind in ("cloud", STATE_STORE) if kind in block}
            for backends in (own, *_objects(block.get("backend"))):
                for kind in backends.keys() - {"//"}:
                    yield Declared(kind, _from_json(next(iter(_objects(backends[kind])), {})))


def _from_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _from_json(item) for key, item in value.items() if key != "//"}
    if isinstance(value, list):
        return list(map(_from_json, value))
    return Unevaluated() if isinstance(value, str) and "${" in value else value


def _objects(value: Any) -> list[dict[str, Any]]:
    """In Terraform's JSON syntax a block is an object, or a list of them."""
    return [item for item in (value if isinstance(value, list) else [value]) if type(item) is dict]
