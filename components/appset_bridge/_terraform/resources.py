"""A state's resources by address. An instance is prepared when something first asks for it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

from appset_bridge._core.marks import Value
from appset_bridge._core.problems import BadInput, Location, Step
from appset_bridge._terraform.faults import Unreadable, damaged, too_deep
from appset_bridge._terraform.masks import Mask, below, check_depth, covers_any, marked

_ESCAPES = {
    "\n": r"\n",
    "\r": r"\r",
    "\t": r"\t",
    '"': r"\"",
    "\\": r"\\",
    "${": "$${",
    "%{": "%%{",
}
_DATA_SOURCE = re.compile(r"(?:^|(?<!module)\.)data\.[\w-]+\.[\w-]+$")
_LARGEST_COUNT = 1_000_000
_ESCAPED = re.compile("|".join(map(re.escape, _ESCAPES)))


class Instance(NamedTuple):
    resource: str  # the address without the key
    key: Step | None  # count, for_each or neither; [0] is not ["0"]
    attributes: dict[str, Any]
    sensitive: Mask
    unknown: Mask = False

    @property
    def address(self) -> str:
        return instance_address(self.resource, self.key)

    @property
    def is_managed(self) -> bool:
        """False for a data source."""
        return "data." not in self.resource or not _DATA_SOURCE.search(self.resource)

    @property
    def type(self) -> str:
        return self.resource.rsplit(".", 2)[-2]


def resource_address(module: str | None, resource: Mapping[str, Any]) -> str:
    mode = "data" if resource["mode"] == "data" else None
    return ".".join(filter(None, (module, mode, resource["type"], resource["name"])))


def instance_address(resource: str, key: Step | None) -> str:
    """An instance's address, as `terraform state list` prints it."""
    if isinstance(key, str):
        return f'{resource}["{_ESCAPED.sub(lambda found: _ESCAPES[found[0]], key)}"]'
    return resource if key is None else f"{resource}[{key:d}]"


@contextmanager
def checked_shape() -> Iterator[None]:
    """Turn the exceptions that JSON of the wrong shape causes into an error about the state."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError):
        raise damaged("a part of it does not have the shape that Terraform writes") from None
    except RecursionError:
        raise too_deep() from None


class Resources(Mapping[str, Value]):
    """Maps an instance's address to its attributes, and a resource's to all its instances."""

    def __init__(self, instances: Callable[[], Iterable[Instance]], origin: str) -> None:
        self.list_instances = instances
        self._origin = origin
        self._prepared: dict[str, Value] = {}
        self._prepare: Callable[[str], Value] | None = None

    def __getitem__(self, address: str) -> Value:
        if address in self._instances:
            return self._attributes(address)
        members = self._groups[address]
        values = {key: self._attributes(member) for key, member in members.items()}
        if not all(isinstance(key, int) and 0 <= key < _LARGEST_COUNT for key in values):
            return {str(key): value for key, value in values.items()}
        # After a targeted apply a count can have gaps, and an instance must keep its index.
        return [values.get(index) for index in range(max(map(int, values)) + 1)]

    def __contains__(self, address: object) -> bool:
        return address in self._instances or address in self._groups

    def __iter__(self) -> Iterator[str]:
        return iter(sorted({*self._instances, *self._groups}))

    def __len__(self) -> int:
        return len({*self._instances, *self._groups})

    def __repr__(self) -> str:
        return self._origin

    def members(self, address: str) -> Mapping[Step, str]:
        """The address of each instance of a resource that has count or for_each."""
        return self._groups.get(address, {})

    def of_types(self, types: Iterable[str]) -> Iterator[tuple[str, Value]]:
        """The address and the attributes of each managed instance of these types."""
        addresses = (address for each in types for address in self._by_type.get(each, ()))
        return ((address, self._attributes(address)) for address in addresses)

    def unmarked(self) -> Iterator[dict[str, Any]]:
        """Each managed instance's attributes with no marks: to compare, and never to show."""
        return (each.attributes for each in self._instances.values() if each.is_managed)

    def replacing(self, attributes: Mapping[str, Value]) -> Resources:
        """A copy in which some instances, by address, have other attributes."""
        copy = Resources(self._instances.values, self._origin)
        copy._prepared = {**self._prepared, **attributes}
        return copy

    def changing(self, change: Callable[[str, Value], Value]) -> Resources:
        """A copy that passes an instance's address and attributes through ``change`` when read."""
        copy = Resources(lambda: self._instances.values(), self._origin)
        copy._prepare = lambda address: change(address, self._attributes(address))
        return copy

    @cached_property
    def _instances(self) -> dict[str, Instance]:
        with self._reported():
            return {instance.address: instance for instance in self.list_instances()}

    @cached_property
    def _groups(self) -> dict[str, dict[Step, str]]:
        groups: dict[str, dict[Step, str]] = {}
        for address, instance in self._instances.items():
            if instance.key is not None:
                groups.setdefault(instance.resource, {})[instance.key] = address
        return groups

    @cached_property
    def _by_type(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for address, instance in self._instances.items():
            if instance.is_managed:
                found.setdefault(instance.type, []).append(address)
        return found

    def _attributes(self, address: str) -> Value:
        if address not in self._prepared and self._prepare:
            self._prepared[address] = self._prepare(address)
        elif address not in self._prepared:
            instance = self._instances[address]
            _, _, attributes, sensitive, unknown = instance
            with self._reported():
                check_depth(attributes)
                if instance.type == "terraform_data" and isinstance(sensitive, dict):
                    sensitive = {**sensitive, "output": _mask_of_copy(sensitive)}
                origin = below(self._origin, address)
                self._prepared[address] = marked(attributes, origin, sensitive, unknown)
        return self._prepared[address]

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            with checked_shape():
                yield
        except Unreadable as fault:
            raise BadInput(fault.problem("the state", Location(self._origin))) from None


def _mask_of_copy(mask: dict[str, Mask]) -> Mask:
    """The mask for terraform_data's output, which copies the input but loses its marks."""
    return True if covers_any(mask.get("output")) else mask.get("input")
