"""Mark a secret of one source wherever that source or another repeats it without the mark."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice

from appset_bridge._core.copies import Secrets
from appset_bridge._core.marks import Sensitive, Value, marks_in
from appset_bridge._core.problems import Location, Problem, Problems, dotted, warning
from appset_bridge._fleet.explain import lookup
from appset_bridge._sources.access import Loaded, SourceRequest
from appset_bridge._terraform.lost_marks import (
    Member,
    declared_public,
    members_of,
    secrets_of,
    whole_outputs,
    with_copies_marked,
)

_MOST_WARNINGS = 20  # for one state; the rest show once these are settled


def with_repeats_marked(
    loaded: Mapping[str, Loaded], requests: Mapping[str, SourceRequest], problems: Problems
) -> dict[str, Loaded]:
    """The sources with a mark on each copy of a secret, and a warning for a state's own copies."""
    members = {name: members_of(each.value, is_glob=each.is_glob) for name, each in loaded.items()}
    own = {
        (name, match): [
            *whole_outputs(member),
            *secrets_of(member),
            *loaded[name].resource_secrets.get(match, {}).items(),
        ]
        for name in members
        for match, member in members[name].items()
    }
    public = {
        text
        for name, match in own
        for text in declared_public(members[name][match], requests[name].spec.nonsensitive)
    }
    secrets = Secrets((pair for pairs in own.values() for pair in pairs), public=public)
    if not secrets:
        return dict(loaded)
    result = {}
    for name, source in loaded.items():
        marked = {match: with_copies_marked(each, secrets) for match, each in members[name].items()}
        value = source.value | marked if source.is_glob else marked.get("", source.value)
        result[name] = replace(source, value=value)
        for match in source.resource_secrets:  # which only Terraform's states have
            before, key = members[name][match], f"{name}/{match}".removesuffix("/")
            if marked[match]["outputs"] is not before["outputs"]:
                of_state = Secrets(own[name, match], public=public)
                found = _warnings(before, of_state, key, requests[name].at)
                problems.extend(islice(found, _MOST_WARNINGS))
    return result


def _warnings(state: Member, secrets: Secrets, key: str, at: Location) -> Iterator[Problem]:
    for output, value in state["outputs"].items():
        for path, mark in islice(_new_marks(value, secrets.marked(value)), 1):
            name = dotted((output, *path))
            cause = (
                f'output {name} of state "{key}" is not marked, but holds a secret of '
                f"{mark.origin}, so it counts as sensitive"
            )
            entry = json.dumps([name], ensure_ascii=False)
            fix = f"give the source sensitive: {entry}, or nonsensitive: {entry} if it is no secret"
            yield warning("unmarked-secret", at, cause, fix)


def _new_marks(before: Value, after: Value) -> Iterator[tuple[tuple[str | int, ...], Value]]:
    for path, mark in marks_in(after) if after is not before else ():
        if isinstance(mark, Sensitive) and isinstance(lookup(before, path), str):
            yield path, mark
