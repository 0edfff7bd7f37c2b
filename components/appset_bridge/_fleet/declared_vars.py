"""Check a stack's vars against those that the fleet declares, and add the defaults."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from difflib import get_close_matches

from appset_bridge._core.marks import Value, as_unknown, content_type, has_type, kind_of
from appset_bridge._core.problems import Location, Problem, Problems, dotted, suggestion
from appset_bridge._fleet.evaluation import resolved
from appset_bridge._fleet.inputs import Fragment, Scope
from appset_bridge._fleet.spec.var import TypeName, Vars, VarSpec

# What each name allows, and how a message says it.
_TYPES: dict[TypeName, tuple[tuple[type, ...], str]] = {
    "string": ((str,), "text"),
    "integer": ((int,), "a whole number"),
    "number": ((int, float), "a number"),
    "boolean": ((bool,), "true or false"),
    "array": ((list,), "a list"),
    "object": ((dict,), "a map"),
    "null": ((type(None),), "null"),
}


def declares_vars(fleet: Value) -> bool:
    return isinstance(fleet, dict) and fleet.get("vars") is not None


def with_declared_vars(
    root: Fragment, scope: Scope, given_at: Location, problems: Problems
) -> dict[str, Value]:
    """The scope with the defaults among its vars. ``given_at`` is where the stack sets them."""
    given = scope["vars"]
    if not declares_vars(root.data) or not isinstance(given, dict):  # one secret may hold them all
        return dict(scope)
    others = {name: value for name, value in scope.items() if name != "vars"}
    found = resolved(Vars, root.only("vars"), others, problems)
    declared, at = found.vars if found else None, root.at.child("vars")
    if declared is None:
        return dict(scope)
    problems.extend(_name_problems(declared, at, given, given_at, scope["stack"]))
    defaults = {name: spec.default for name, spec in declared.items() if not spec.is_required}
    for name, spec in declared.items():
        if spec.default is not None:
            problems.extend(_type_problems(spec, spec.default, at.child(name, "default"), ""))
        may_be_null = spec.default is None and not spec.is_required
        if name in given and not (may_be_null and given[name] is None):
            where = f" ({at.child(name)})"
            problems.extend(_type_problems(spec, given[name], given_at.child(name), where))
    return {**scope, "vars": dict(sorted((defaults | given).items()))}


def _name_problems(
    declared: Mapping[str, VarSpec],
    at: Location,
    given: Mapping[str, Value],
    given_at: Location,
    stack: str,
) -> Iterator[Problem]:
    unset = {name.lower(): name for name in declared if name not in given}
    for name in (name for name in given if name not in declared):
        fix = suggestion(name, declared, "The vars") + f" To add one, declare it at {at}."
        yield Problem("unknown-var", given_at.child(name), f'there is no var "{name}"', fix)
        for meant in get_close_matches(name.lower(), unset, n=1):
            del unset[meant]  # one mistake gives one error
    for name in unset.values():
        if (spec := declared[name]).is_required:
            cause = f'stack "{stack}" does not set the var "{name}"'
            cause += f": {spec.description}" if spec.description else ""
            key = dotted(("vars", name))
            fix = f"run `pulumi config set --path {key} VALUE`, or give it a default"
            yield Problem("missing-var", at.child(name), cause, fix)


def _type_problems(spec: VarSpec, value: Value, at: Location, where: str) -> Iterator[Problem]:
    if spec.type is None or as_unknown(value) is not None:
        return
    kind = content_type(value)
    if isinstance(value, float) and value.is_integer():  # Pulumi passes 3.0 on as 3
        kind = int
    if any(kind in _TYPES[name][0] for name in spec.type):
        return
    wanted = " or ".join(_TYPES[name][1] for name in spec.type)
    fix = f"give {wanted}"
    if "string" in spec.type and has_type(value, int | float):
        fix = "put it in quotes"
    elif has_type(value, str) and not isinstance(value, str):
        fix = "a secret is always text: declare a string, and convert it where it is read"
    elif isinstance(value, str) and {"integer", "number", "boolean"} & {*spec.type}:
        fix += ", with no quotes"
    cause = f"this var is declared as {wanted}{where}, but it is {kind_of(value)}"
    yield Problem("type", at, cause, fix)
