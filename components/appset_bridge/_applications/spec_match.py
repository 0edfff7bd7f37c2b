"""Whether a live Application has the spec that we predicted."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence

from appset_bridge._applications.application import is_unknown
from appset_bridge._core.marks import Manifest, Value, revealed

_EVERY = "[]"
_JQ_STEP = re.compile(r'\.([A-Za-z_]\w*)|\.?\[(\d+)\]|\.?\["([^"\\]*)"\]|\."([^"\\]*)"|\.?(\[\])')
_JQ_SELECTION = re.compile(r"\|\s*select\((?:[^()]|\([^()]*\))*\)")


def differing_fields(live: Manifest, wanted: Manifest, ignored: Sequence[Manifest]) -> list[str]:
    """The spec's fields that differ from the wanted ones. An unknown value matches anything.

    ``ignored`` is the ApplicationSet's ``ignoreApplicationDifferences``.
    """
    specs = [live.get("spec") or {}, revealed(wanted["spec"])]
    if specs[0] == specs[1]:
        return []
    from appset_bridge._engine.application import normalized

    trees = [{"spec": normalized({"spec": spec})["spec"]} for spec in specs]
    for path in _ignored_paths(ignored, live["metadata"]["name"]):
        trees = [_without(tree, path) for tree in trees]
    has, wants = (tree.get("spec", {}) for tree in trees)
    return [key for key in {**wants, **has} if not _matches(has.get(key), wants.get(key), key)]


def _matches(live: Value, wanted: Value, key: str = "") -> bool:
    if live == wanted:
        return True
    if isinstance(wanted, str) and is_unknown(wanted):
        if key != "values":
            return True
        try:
            return _matches(json.loads(live), json.loads(wanted))
        except (ValueError, TypeError):
            return True
    if isinstance(live, dict) and isinstance(wanted, dict):
        return all(_matches(live.get(k), wanted.get(k), k) for k in {**live, **wanted})
    if isinstance(live, list) and isinstance(wanted, list):
        return len(live) == len(wanted) and all(map(_matches, live, wanted))
    if key in ("syncPolicy", "helm", "kustomize", "directory"):
        return _matches(live or {}, wanted or {})  # Argo CD drops these when they are empty
    # Before version 3.4 it also drops these when they are false.
    return key in ("prune", "selfHeal", "allowEmpty") and not live and not wanted


def _ignored_paths(rules: Sequence[Manifest], name: str) -> Iterator[list[str]]:
    for rule in rules:
        if rule.get("name") in (None, "", name):
            for pointer in rule.get("jsonPointers") or ():
                steps = pointer.split("/")[1:]
                yield [step.replace("~1", "/").replace("~0", "~") for step in steps]
            yield from map(_jq_path, rule.get("jqPathExpressions") or ())


def _jq_path(expression: str) -> list[str]:
    """The path in a jq expression, as if each ``select`` chose every item. Empty if it has none."""
    text = re.sub(r"\s*\|\s*", "", _JQ_SELECTION.sub("", expression)).strip()
    if _JQ_STEP.sub("", text).strip():
        return []
    return ["".join(groups) for groups in _JQ_STEP.findall(text)]


def _without(data: Value, path: Sequence[str]) -> Value:
    if not path or not isinstance(data, dict | list):
        return data
    step, rest = path[0], path[1:]
    kept = {
        key: _without(item, rest) if step in (str(key), _EVERY) else item
        for key, item in (data.items() if isinstance(data, dict) else enumerate(data))
        if rest or step not in (str(key), _EVERY)
    }
    return kept if isinstance(data, dict) else list(kept.values())
