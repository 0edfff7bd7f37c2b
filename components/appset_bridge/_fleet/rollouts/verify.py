"""Evaluate a wave's `verify` for each of its clusters."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping

from appset_bridge._core.marks import Value
from appset_bridge._core.problems import BadInput, Location, Problem, Problems
from appset_bridge._core.validation import NotKnown, validate
from appset_bridge._expr.expression import OPEN
from appset_bridge._expr.template import BROKEN, has_expression
from appset_bridge._fleet.evaluation import compiled, must_be_known, wrong_type
from appset_bridge._fleet.inputs import Fragment, Scope
from appset_bridge._fleet.model import FleetCluster
from appset_bridge._fleet.rollouts.checks import Check, CommandCheck, MetricCheck
from appset_bridge._fleet.rollouts.promql import Query
from appset_bridge._fleet.spec.rollout import seconds_in
from appset_bridge._fleet.spec.verify import CheckSpec

_LONGEST_DEFAULT_INTERVAL, _DEFAULT_TIMEOUT = 60.0, 300.0  # seconds
_KEYS_OF = {"prometheus": ("min", "max", "interval", "failureLimit"), "run": ("timeout",)}


class Verify:
    """One wave's `verify`, which the add-ons of a fleet may share."""

    def __init__(self, fragment: Fragment, problems: Problems) -> None:
        self._at, self._problems = fragment.at, problems
        self._template = compiled(fragment, problems)
        self._queries = {} if self._template.problems else dict(_queries(fragment))
        self._known: dict[tuple[object, ...], tuple[Check, ...]] = {}

    def by_cluster(
        self, clusters: Collection[FleetCluster], scope: Scope, soak: float
    ) -> dict[str, tuple[Check, ...]]:
        """``scope`` is an add-on's. With no cluster, it still reports what is wrong for any."""
        reads, found = self._template.names, {}
        scopes: dict[str | None, Value] = {each.name: each.scope for each in clusters}
        for name, cluster in (scopes or {None: BROKEN}).items():
            own = name if "cluster" in reads else None
            key = (soak, own, scope["addon"]["name"] if "addon" in reads else None)
            if key not in self._known:
                self._known[key] = ()
                with self._problems.caught(own):
                    self._known[key] = self._checks({**scope, "cluster": cluster}, soak)
            if name and self._known[key]:
                found[name] = self._known[key]
        return found

    def _checks(self, scope: Scope, soak: float) -> tuple[Check, ...]:
        found = Problems()
        items = self._template.evaluate(scope, found.errors)
        found.check()
        if items is BROKEN or items is None:
            return ()
        if not isinstance(items, list):
            raise BadInput(wrong_type(items, self._at, "a list"))
        items = list(items)
        for index, query in self._queries.items():
            prometheus = items[index]["prometheus"] | {"query": query.evaluate(scope, found.errors)}
            items[index] = items[index] | {"prometheus": prometheus}
        found.check()
        return checks_of(items, self._at, soak)


def checks_of(items: list[Value], at: Location, soak: float) -> tuple[Check, ...]:
    """Validate a `verify` that is evaluated. Raises ``BadInput``."""
    found, checks = Problems(), dict[str, Check]()
    for index, item in enumerate(items):
        here = at.child(index)
        try:
            with found.caught():
                check = _check(validate(CheckSpec, item, here), here, soak)
                if checks.setdefault(check.name, check) is not check:
                    cause = f'two checks are named "{check.name}"'
                    found.add(Problem("duplicate", here.child("name"), cause, "rename one of them"))
        except NotKnown as error:
            found.extend(must_be_known(error))
    found.check()
    return tuple(checks.values())


def _queries(verify: Fragment) -> Iterator[tuple[int, Query]]:
    """The queries that hold an expression, by the number of their check."""
    for index, item in enumerate(verify.data if isinstance(verify.data, list) else ()):
        match item:
            case {"prometheus": {"query": str(text)}} if has_expression(text):
                yield index, Query(text, verify.at.child(index, "prometheus", "query"))


def _check(spec: CheckSpec, at: Location, soak: float) -> Check:
    if problems := list(_problems(spec, at)):
        raise BadInput(*problems)
    if spec.prometheus is None:
        timeout = seconds_in(spec.timeout) if spec.timeout else _DEFAULT_TIMEOUT
        return CommandCheck(spec.name, spec.run or (), timeout)
    usual = min(max(soak // 10, 1), _LONGEST_DEFAULT_INTERVAL)
    return MetricCheck(
        name=spec.name,
        url=spec.prometheus.url,
        query=spec.prometheus.query,
        headers=spec.prometheus.headers or {},
        least=-math.inf if spec.min is None else spec.min,
        most=math.inf if spec.max is None else spec.max,
        interval=seconds_in(spec.interval) if spec.interval else usual,
        failure_limit=spec.failure_limit or 0,
    )


def _problems(spec: CheckSpec, at: Location) -> Iterator[Problem]:
    given: Mapping[str, Value] = {
        CheckSpec.model_fields[name].alias or name: it for name, it in spec if it is not None
    }
    kinds = [kind for kind in _KEYS_OF if kind in given]
    if not kinds:
        yield Problem("missing-key", at, "this checks nothing", "add prometheus or run")
    elif len(kinds) > 1:
        yield Problem("conflict", at, "this has both prometheus and run", "make two checks of it")
    else:
        for kind in _KEYS_OF.keys() - kinds:
            for key in (key for key in _KEYS_OF[kind] if key in given):
                yield Problem("conflict", at.child(key), f"{key} is only for {kind}", "remove it")
    for key in ("interval", "timeout"):
        if key in given and not _lasts_a_second(given[key]):
            cause = "this is not a length of time of a second or more"
            yield Problem("duration", at.child(key), cause, "write one such as 30s or 5m")
    if spec.run and _is_blank(spec.run[0]):
        yield Problem("empty", at.child("run", 0), "this is empty", "name a program")
    if spec.prometheus is None:
        return
    query, here = spec.prometheus.query, at.child("prometheus", "query")
    if _is_blank(query):
        yield Problem("empty", here, "this is empty", "write a query in PromQL")
    elif isinstance(query, str) and OPEN in query:
        cause = "a ${{ }} in a var or an Output is not evaluated, so this query would match nothing"
        yield Problem("value", here, cause, "write the query out here")
    if spec.min is None and spec.max is None:
        yield Problem("missing-key", at, "any value would pass this check", "add min or max")
    elif spec.min is not None and spec.max is not None and spec.min > spec.max:
        yield Problem("conflict", at.child("min"), "min is above max", "swap or correct them")


def _lasts_a_second(text: str) -> bool:
    try:
        return seconds_in(text) >= 1
    except ValueError:
        return False


def _is_blank(text: Value) -> bool:
    return isinstance(text, str) and not text.strip()
