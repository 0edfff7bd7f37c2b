"""The instances that an add-on's `forEach` gives on one cluster."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from appset_bridge._core import names
from appset_bridge._core.marks import Sensitive, Unknown, Value, kind_of
from appset_bridge._core.problems import BadInput, Location, Problem, Problems, Step, warning
from appset_bridge._core.validation import NotKnown
from appset_bridge._fleet.evaluation import compiled
from appset_bridge._fleet.inputs import Fragment, Scope
from appset_bridge._fleet.kinds.manifests_source import objects_in
from appset_bridge._fleet.model import Instance, Release


class Instances:
    """Evaluates an add-on's `forEach`, only once if it does not read `cluster`."""

    def __init__(self, fragment: Fragment, problems: Problems) -> None:
        self.fragment = fragment
        self.template = compiled(fragment, problems)
        self._everywhere: list[Instance] | None = None

    def count(self, scope: Scope) -> int:
        """The number of instances on a cluster. Errors are left for ``on`` to report."""
        given = self.template.evaluate(scope, [])
        return len(given) if isinstance(given, dict | list) else 0

    def on(self, scope: Scope) -> list[Instance]:
        """The instances on a cluster, sorted by name. Raises ``BadInput`` or ``NotKnown``."""
        if self._everywhere is not None:
            return self._everywhere
        problems = Problems()
        given = self.template.evaluate(scope, problems.errors)
        problems.check()
        by_name: dict[str, Instance] = {}
        for instance in _instances(given, self.fragment.at, problems):
            first = by_name.setdefault(instance.name, instance)
            if first is not instance:
                cause = f'"{first.key}" and "{instance.key}" give the same name, "{first.name}"'
                at = self.fragment.at.child(instance.step)
                problems.add(Problem("duplicate", at, cause, "rename one of the two"))
        problems.check()
        instances = [by_name[name] for name in sorted(by_name)]
        if "cluster" not in self.template.names:
            self._everywhere = instances
        return instances


def overlaps(releases: Sequence[Release], at: Location) -> Iterator[Problem]:
    """Warn of two instances on one cluster that would take turns overwriting the same objects."""
    owners: dict[tuple[str | Unknown, str], Release] = {}
    for release in releases:
        for what in _deployed_by(release):
            first = owners.setdefault((release.options.namespace, what), release)
            if first is not release:
                cause = f"several instances deploy {what} to the same namespace"
                fix = "make it differ, as with namespace: ${{ each.key }}"
                yield warning("shared-objects", at, cause, fix)
                return


def _deployed_by(release: Release) -> Iterator[str]:
    entry, kind = release.entry, release.options.kind
    if kind == "chart":
        yield f'the Helm release "{entry.source["helm"]["releaseName"]}"'
    elif kind and kind not in entry.source and isinstance(entry.source["path"], str):
        yield f'the directory "{entry.source["path"]}"'  # with no option that could rename it
    for source in entry.sources:
        yield from objects_in(source)


def _instances(given: Value, at: Location, problems: Problems) -> Iterator[Instance]:
    if isinstance(given, Unknown):
        raise NotKnown(given, at)
    if isinstance(given, Sensitive):
        raise BadInput(_sensitive_key(given, at))
    if not isinstance(given, dict | list):
        cause = f"forEach needs a map or a list, but this is {kind_of(given)}"
        fix = "give a map or a list; if none is right for some clusters, add | default({}, true)"
        raise BadInput(Problem("type", at, cause, fix))
    for step, value in given.items() if isinstance(given, dict) else enumerate(given):
        with problems.caught():
            key = _key(step, value, at.child(step))
            yield Instance(key, names.name_in_objects(key), value, step)


def _key(step: Step, value: Value, at: Location) -> str:
    """An instance's key: its key in a map, or in a list the item or its `name`.

    A list's index is not used, because it would shift when an earlier item is removed.
    """
    key = step if isinstance(step, str) else value.get("name") if isinstance(value, dict) else value
    if isinstance(key, Unknown):
        raise NotKnown(key, at)
    if isinstance(key, Sensitive):
        raise BadInput(_sensitive_key(key, at))
    if type(key) not in (str, int) or not str(key).strip():
        cause = "an instance needs a name, and this item has none"
        fix = "list names, or maps that each have a name; or give a map, whose keys are the names"
        raise BadInput(Problem("type", at, cause, fix))
    return str(key)


def _sensitive_key(mark: Sensitive, at: Location) -> Problem:
    cause = f"this names Applications, but it comes from {mark.origin}, which is sensitive"
    return Problem("sensitive", at, cause, "add | nonsensitive if the names are no secret")
