"""Compare the objects that the two sides of an Application render."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from appset_bridge._core.copies import Secrets
from appset_bridge._core.literal_secrets import with_data_marked
from appset_bridge._core.marks import (
    Value,
    as_text,
)
from appset_bridge._core.problems import BadInput
from appset_bridge._core.yaml_read import read_yaml
from appset_bridge._fleet.explain import ABSENT
from appset_bridge._guard.objects.model import Key, Objects, shown_name
from appset_bridge._guard.objects.placeholders import GENERATED, NUMBER_STAND_INS, STAND_INS
from appset_bridge._guard.objects.scopes import is_cluster_scoped
from appset_bridge._render.failures import NotRendered
from appset_bridge._report.diff import Differ
from appset_bridge._report.model import Action, Category, PlannedChange

__all__ = ["Key", "Objects", "keyed", "objects_in", "rendered_changes", "steady"]

_STAND_INS = Secrets.in_use(map(str, (*STAND_INS, *NUMBER_STAND_INS)))


def objects_in(text: str, namespace: str) -> Objects:
    """The objects in what Helm or Kustomize printed."""
    try:
        return keyed((document.data for document in read_yaml(text, "")), namespace)
    except BadInput as error:
        raise NotRendered(f"the output cannot be read: {error.problems[0].cause}") from None


def keyed(documents: Iterable[Value], namespace: str) -> Objects:
    """Index objects by ``Key``. The name leaves out the namespace if it is the Application's."""
    found: Objects = {}
    waiting = list(documents)
    for data in waiting:
        if not isinstance(data, dict):
            continue
        if isinstance(data.get("items"), list) and str(data.get("kind")).endswith("List"):
            waiting += data["items"]
            continue
        metadata = data["metadata"] if isinstance(data.get("metadata"), dict) else {}
        name = as_text(metadata.get("name") or metadata.get("generateName") or "")
        own = metadata.get("namespace") or namespace
        group, kind = str(data.get("apiVersion")).rpartition("/")[0], str(data.get("kind"))
        if own != namespace and not is_cluster_scoped(group, kind):
            name = f"{as_text(own)}/{name}"
        found[group, kind, name] = data
    return found


def steady(first: Objects, second: Objects) -> Objects:
    """Merge two renderings of one input, with a placeholder wherever they differ.

    Such values are random or depend on the time.
    """
    return {key: _steady(data, second[key]) for key, data in first.items() if key in second}


def _steady(one: Value, other: Value) -> Value:
    if one == other:
        return one
    if isinstance(one, dict) and isinstance(other, dict):
        return {key: _steady(item, other[key]) for key, item in one.items() if key in other}
    if isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        return list(map(_steady, one, other))
    if isinstance(one, str) and isinstance(other, str):  # the other lines of a file still count
        lines = one.split("\n"), other.split("\n")
        if len(lines[0]) == len(lines[1]) and not one.startswith("-----BEGIN"):
            return "\n".join(a if a == b else GENERATED for a, b in zip(*lines, strict=True))
    return GENERATED


def rendered_changes(old: Objects, new: Objects, secrets: Secrets) -> Iterator[PlannedChange]:
    for key in sorted(old.keys() | new.keys()):
        kind, name = key[1], shown_name(key)
        before, after = (with_data_marked(side.get(key, ABSENT)) for side in (old, new))
        if before is ABSENT or after is ABSENT:
            action = Action.CREATE if before is ABSENT else Action.DELETE
            yield PlannedChange(Category.RENDERED, kind, name, action)
        elif fields := Differ(_STAND_INS).fields(before, after, secrets):
            yield PlannedChange(Category.RENDERED, kind, name, Action.CHANGE, fields=tuple(fields))
