"""Compare the keys that give no object, and decide how and whether a change goes out.

They are the keys of the models that are not listed here, so a new key is compared by default.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache

from pydantic import BaseModel

from appset_bridge._core.copies import Secrets
from appset_bridge._core.marks import Value, mark_sensitive, masked, same, to_json
from appset_bridge._core.problems import BadInput, Location, Problem, dotted
from appset_bridge._core.secret_texts import is_secret_key
from appset_bridge._core.validation import NotKnown, keys_of, validate
from appset_bridge._expr.template import compile_tree, has_expression
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.evaluation import given_fields
from appset_bridge._fleet.explain import ABSENT, Path, leaves, lookup
from appset_bridge._fleet.inputs import Fragment, Scope
from appset_bridge._fleet.known_secrets import known_secrets
from appset_bridge._fleet.spec.addon import AddonSpec, Settings
from appset_bridge._fleet.spec.fleet import FleetSpec
from appset_bridge._fleet.spec.source import SourceSpec
from appset_bridge._report.diff import Differ, hidden, texts_in
from appset_bridge._report.model import Action, Field

# A change to one of these shows on the objects that it gives.
_GIVE_OBJECTS = {
    *("name", "namespace", "shards", "annotateInfo", "valuesRepo", "manifestsChart", "argocd"),
    *("include", "vars", "sources", "clusters", "defaults", "addons", "projects", "repositories"),
    *("applicationSets", "externalApplicationSets"),
}
_GIVE_APPLICATIONS = {
    *keys_of(Settings),
    *("select", "exclude", "forEach", "overrides", "sets", "renamedFrom"),
    *("ignoreApplicationDifferences", "preservedFields"),
}
_KEYS: Mapping[type[BaseModel], list[str]] = {
    FleetSpec: [key for key in keys_of(FleetSpec) if key not in _GIVE_OBJECTS],
    AddonSpec: [key for key in keys_of(AddonSpec) if key not in _GIVE_APPLICATIONS],
    # A source's other keys are addresses and logins.
    SourceSpec: ["sensitive", "nonsensitive", "accept", "requires", "onUnreadable"],
}
# These may hold a login under any name, even where it is written out.
_NEVER_SHOWN = ("webhook", "url", "headers", "run", "env")

_Section = tuple[type[BaseModel], list[Fragment]]


def safety_changes(old: Bundle, new: Bundle) -> dict[str, list[Field]]:
    """The changes by their subject: the fleet, its defaults, an add-on or a source."""

    @cache
    def known() -> list[tuple[str, str]]:
        return [*known_secrets(old), *known_secrets(new)]

    before, after = _sections(old), _sections(new)
    found = {}
    # An add-on's new name in `dependsOn` stands for the same dependency.
    is_same_order = old.rollout_policy.dependencies == new.rollout_policy.dependencies
    for subject, (model, fragments) in after.items():
        if subject in before:  # the rules of what comes or goes are part of that change
            sides = (before[subject][1], old.scope), (fragments, new.scope)
            keys = [key for key in _KEYS[model] if not (key == "dependsOn" and is_same_order)]
            if fields := [f for key in keys for f in _of_key(model, key, sides, known)]:
                found[subject] = fields
    return found


def _sections(bundle: Bundle) -> dict[str, _Section]:
    parts = bundle.parts
    return {
        "the fleet": (FleetSpec, parts.files),
        "the defaults": (AddonSpec, [parts.defaults] if parts.defaults else []),
        **{name: (AddonSpec, [each]) for name, each in parts.named["addons"].items()},
        **{f"source {n}": (SourceSpec, [each]) for n, each in parts.named["sources"].items()},
    }


def _of_key(
    model: type[BaseModel],
    key: str,
    sides: Iterable[tuple[list[Fragment], Scope]],
    known: Callable[[], list[tuple[str, str]]],
) -> Iterator[Field]:
    (old, was_at), (new, at) = (_given(model, key, *side) for side in sides)
    if same(old, new):
        return
    differ = Differ(Secrets(known()))
    own = Secrets.in_use(_credentials(model, key, old) | _credentials(model, key, new))
    cause = str(at) if at else f"it was at {was_at}"
    for path, one, other in _differences(old, new, (key,)):
        if parts := differ.fields(one, other, own):
            action = Action.CREATE if one is ABSENT else Action.CHANGE
            was, now = (None if side is ABSENT else to_json(masked(side)) for side in (one, other))
            field = Field(path, Action.DELETE if other is ABSENT else action, was, now, cause=cause)
            yield hidden(field) if any(part.sensitive for part in parts) else field


def _given(
    model: type[BaseModel], key: str, fragments: list[Fragment], scope: Scope
) -> tuple[Value, Location | None]:
    """A key's value and place. The lists of several files are joined."""
    found = [each.child(key) for each in fragments if each.data.get(key) is not None]
    values = [_concealed(_evaluated(each.data, scope), key) for each in found]
    if not values:
        defaults = (f.default for name, f in model.model_fields.items() if key in (name, f.alias))
        return next((each for each in defaults if isinstance(each, int | str)), ABSENT), None
    if all(isinstance(each, list) for each in values):
        return [item for each in values for item in each], found[0].at
    return values[-1], found[-1].at


def _evaluated(data: Value, scope: Scope) -> Value:
    """Evaluate what needs no cluster. The rest stays as written, beside the vars that it reads."""
    if isinstance(data, str) and has_expression(data):
        template, problems = compile_tree(data, Location("")), list[Problem]()
        value = template.evaluate(scope, problems)
        if problems:
            paths = (p for p in template.references(scope) if p[:1] in (("vars",), ("secrets",)))
            reads = {dotted(p): found for p in paths if (found := lookup(scope, p)) is not ABSENT}
            value = {"expression": data, **reads} if reads else data
        return value
    if isinstance(data, dict):
        return {name: _evaluated(item, scope) for name, item in data.items()}
    return [_evaluated(item, scope) for item in data] if isinstance(data, list) else data


def _concealed(value: Value, key: str) -> Value:
    if key == "select":  # its keys are labels
        return value
    if key in _NEVER_SHOWN or (isinstance(value, str) and key != "secrets" and is_secret_key(key)):
        return mark_sensitive(value, key)
    if isinstance(value, dict):
        return {name: _concealed(item, name) for name, item in value.items()}
    return [_concealed(item, key) for item in value] if isinstance(value, list) else value


def _credentials(model: type[BaseModel], key: str, value: Value) -> set[str]:
    """The texts that are marked, and those that the model takes for credentials."""
    found = texts_in(value)
    with suppress(BadInput, NotKnown):
        found |= texts_in(given_fields(validate(model, {key: value}, Location(""))))
    return found


def _differences(old: Value, new: Value, path: Path) -> Iterator[tuple[Path, Value, Value]]:
    """Pair up what differs: maps by key, waves and rules by name, and other items as wholes."""
    given = [side for side in (old, new) if side is not ABSENT]
    if all(isinstance(side, dict) for side in given):
        one: Value = {} if old is ABSENT else old
        other: Value = {} if new is ABSENT else new
        for key in one | other:
            yield from _differences(one.get(key, ABSENT), other.get(key, ABSENT), (*path, key))
    elif all(isinstance(side, list) for side in given):
        yield from _items(*([] if side is ABSENT else side for side in (old, new)), path=path)
    else:
        yield path, old, new


def _items(
    old: list[Value], new: list[Value], *, path: Path
) -> Iterator[tuple[Path, Value, Value]]:
    one, other = (
        {name: item for item in side if isinstance(name := lookup(item, ("name",)), str)}
        for side in (old, new)
    )
    if (len(one), len(other)) == (len(old), len(new)):
        for name in one | other:
            if name in one and name in other:
                yield from _differences(one[name], other[name], (*path, name))
            else:
                yield (*path, name), one.get(name, ABSENT), other.get(name, ABSENT)
        if path != ("rules",):
            yield path, [n for n in one if n in other], [n for n in other if n in one]
    elif len(path) > 1:  # the order may matter, as in a command
        yield path, old or ABSENT, new or ABSENT
    else:
        was, now = ({tuple(map(_hashable, leaves(i))): i for i in side} for side in (old, new))
        yield from ((path, item, ABSENT) for key, item in was.items() if key not in now)
        yield from ((path, ABSENT, item) for key, item in now.items() if key not in was)


def _hashable(leaf: tuple[Path, Value]) -> tuple[Path, Value]:
    return leaf[0], repr(leaf[1]) if isinstance(leaf[1], dict | list) else leaf[1]
