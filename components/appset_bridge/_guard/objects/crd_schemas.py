"""Hold a custom resource against its CRD's schema, as the API server would."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Any

import re2

from appset_bridge._core.marks import Manifest, Value
from appset_bridge._core.open_model import similar_key
from appset_bridge._core.problems import Step, dotted, suggestion
from appset_bridge._guard.objects.model import field, map_at
from appset_bridge._guard.objects.placeholders import has_placeholder

_OF_EVERY_OBJECT = ("apiVersion", "kind", "metadata", "status")


class Fit:
    """How one object fits one schema. No text here quotes a value of the object."""

    def __init__(self, manifest: Manifest, schema: Manifest) -> None:
        self.unknown: list[tuple[str, str]] = []  # the fields that the schema lacks, with a fix
        body = {key: item for key, item in manifest.items() if key not in _OF_EVERY_OBJECT}
        stored = self._stored(body, schema, ())
        self.faults = sorted(set(_faults(stored, schema)))  # each a clause and a fix

    def _stored(self, data: Value, schema: Manifest, path: tuple[Step, ...]) -> Value:
        """The data without unknown fields and nulls, and with defaults, as it is validated."""
        if isinstance(data, list):
            items = map_at(schema, "items")
            return [self._stored(item, items, (*path, i)) for i, item in enumerate(data)]
        if not isinstance(data, dict) or schema.get("type") != "object":
            return data
        known, others = map_at(schema, "properties"), schema.get("additionalProperties")
        found = {key: each["default"] for key, each in known.items() if "default" in map_at(each)}
        is_open = others or schema.get("x-kubernetes-preserve-unknown-fields")
        for key, item in data.items():
            if item is None:
                if field(known, key, "nullable"):
                    found[key] = None
            elif key in known or is_open:
                found[key] = self._stored(item, map_at(known.get(key, others)), (*path, key))
            elif not (schema.get("x-kubernetes-embedded-resource") and key in _OF_EVERY_OBJECT):
                near = similar_key(str(key), known)
                fix = f'did you mean "{near}"?' if near else "remove it, or use a CRD that has it"
                self.unknown.append((dotted((*path, key)), fix))
        return found


def _faults(data: Value, schema: Manifest) -> Iterator[tuple[str, str]]:
    for error in _validator()(schema).iter_errors(data):
        path, rule, wanted = tuple(error.absolute_path), error.validator, error.validator_value
        is_leaf = not isinstance(error.instance, dict | list)
        if error.instance is None or (is_leaf and has_placeholder(error.instance)):
            continue
        if rule == "required":
            for name in wanted:
                if name not in error.instance and (path or name not in _OF_EVERY_OBJECT):
                    yield f"lacks {dotted((*path, name))}", "add it"
        elif rule == "enum":
            fix = suggestion(str(error.instance), map(str, wanted))
            yield f"has a {dotted(path)} that is none of the choices", fix
        elif rule not in ("anyOf", "oneOf", "not") or not has_placeholder(error.instance):
            limit = f"{rule}: {wanted}" if isinstance(wanted, str | int | float) else rule
            yield f"has a {dotted(path) or 'form'} that breaks the rule {limit}", "correct it"


@cache
def _validator() -> Any:
    import jsonschema  # slow to import, and few plans need it

    def pattern(_validator: object, wanted: str, given: Value, _schema: object) -> Iterator[Any]:
        if isinstance(given, str) and not re2.search(wanted, given):  # Go's syntax, not Python's
            yield jsonschema.ValidationError("")

    base = jsonschema.Draft4Validator
    types = base.TYPE_CHECKER.redefine(
        "integer", lambda _, given: type(given) in (int, float) and given % 1 == 0
    )
    # Kubernetes allows no $ref, and following one would be a request to wherever it points.
    rules = {"pattern": pattern, "$ref": lambda *_: iter(())}
    extend: Any = jsonschema.validators.extend
    return extend(base, rules, type_checker=types)
