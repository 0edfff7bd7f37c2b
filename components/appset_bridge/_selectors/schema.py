"""The JSON Schema of a selector."""

from typing import Any

from appset_bridge._selectors.parse import EXCLUDING_KEYS, OPERATORS

_TEXT = {"type": ["string", "number", "boolean"]}
_TEXTS = {"type": ["array", "string"], "items": _TEXT}  # any field may be a ${{ }} string

_EXPRESSION = {
    "type": ["object", "string"],
    "required": ["key", "operator"],
    "additionalProperties": False,
    "not": {"type": "object", "required": ["values", "valuesString"]},
    "properties": {
        "key": {**_TEXT, "description": "The label to test."},
        "operator": {
            "description": "NotIn also matches a cluster that lacks the label.",
            "anyOf": [{"enum": list(OPERATORS)}, {"type": "string", "pattern": r"\$\{\{"}],
        },
        "values": {**_TEXTS, "description": "The values of In or NotIn."},
        "valuesString": {
            **_TEXT,
            "description": "The values as one string, separated by commas. It may hold ${{ }}, "
            "or {{ }} from a matrix's first child.",
        },
    },
}

_EXCLUDING = {
    "description": "A cluster that has any of these labels is left out. A value may be a list.",
    "type": ["object", "string"],
    "additionalProperties": {"anyOf": [_TEXT, _TEXTS]},
}


def _selector(inner: dict[str, Any]) -> dict[str, Any]:
    several = {"type": ["array", "string"], "items": inner}
    return {
        "description": 'A kubectl string such as "env in (prod,staging),tier!=edge,gpu,!legacy", '
        "or a map whose parts must all hold.",
        "type": ["string", "object"],
        "additionalProperties": False,
        "properties": {
            "matchLabels": {
                "description": 'Labels that must all be there. A value "!v" excludes v instead.',
                "type": ["object", "string", "null"],
                "additionalProperties": _TEXT,
            },
            "matchExpressions": {
                "description": "Tests that must all hold.",
                "type": ["array", "string", "null"],
                "items": _EXPRESSION,
            },
            **dict.fromkeys(EXCLUDING_KEYS, _EXCLUDING),
            "anyOf": {**several, "description": "At least one of these selectors must match."},
            "allOf": {**several, "description": "Each of these selectors must match."},
            "not": {**inner, "description": "This selector must not match."},
        },
    }


# Two levels are spelt out. With no $ref, the schema can stand anywhere, and more than once.
SELECTOR_SCHEMA = _selector(_selector({"type": ["string", "object"]}))
