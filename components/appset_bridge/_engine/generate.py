"""The Applications that Argo CD makes of one ApplicationSet."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from appset_bridge._core.marks import Manifest, as_text
from appset_bridge._core.problems import Location, Problem, counted, dotted, warning
from appset_bridge._engine.application import normalized, without_false_flags
from appset_bridge._engine.controller import Controller
from appset_bridge._engine.generators.clusters import selected
from appset_bridge._engine.missing_parameters import Gap
from appset_bridge._engine.reads import generators_in
from appset_bridge._engine.run import (
    Halt,
    OverLimit,
    Panic,
    Path,
    Rejected,
    SetEvaluation,
    Unpredictable,
)
from appset_bridge._engine.schema import CHILD, SET_SPEC
from appset_bridge._engine.shapes import Reader
from appset_bridge._engine.tag_prefix import (
    FIRST_VERSION,
    has_tag_prefix,
    ignored_prefix,
    without_tag_prefix,
)
from appset_bridge._engine.validation import application_fault
from appset_bridge._engine.versions import NEWEST, Behaviour, behaviours, described
from appset_bridge._engine.world import World, name_of, part

__all__ = ["Generated", "clusters_used", "generate", "normalized"]

_NOT_PREDICTED = "not-predicted"


@dataclass(frozen=True, slots=True)
class Generated:
    applications: tuple[Manifest, ...] = ()  # what Argo CD would create or update, by name
    skipped: frozenset[str] = frozenset()  # duplicate or invalid: neither updated nor deleted
    stopped: bool = False  # nothing is created, updated or deleted
    # Why the result cannot be known here. There are no applications then, unless only their
    # content is left to chance: in that case they are one of the possible results.
    not_predicted: str | None = None
    problems: tuple[Problem, ...] = ()  # the errors, the warnings and that reason, located
    gaps: tuple[Gap, ...] = ()  # parameters that the Applications ask for and do not get
    # Where the version is not known exactly: the results that differ from this one.
    on_other_versions: Mapping[Behaviour, Generated] = field(default_factory=dict)

    @property
    def errors(self) -> tuple[str, ...]:
        return tuple(_line(p) for p in self.problems if p.severity == "error")

    @property
    def warnings(self) -> tuple[str, ...]:
        others = (p for p in self.problems if p.code != _NOT_PREDICTED)
        return tuple(_line(p) for p in others if p.severity == "warning")


def _line(problem: Problem) -> str:
    cluster = f" (cluster {problem.clusters[0]})" if problem.clusters else ""
    return f"{dotted(problem.at.path) or 'spec'}: {problem.cause}{cluster}"


def generate(appset: Manifest, world: World, at: Location | None = None) -> Generated:
    """Predict a set's Applications. Errors are part of the result and are never raised.

    The Applications share their constant parts, so do not change them in place.
    """
    at = at or Location(f"ApplicationSet {name_of(appset)}")
    try:
        result = _with_known_fields(_generate(appset, world, at), world, at)
        if all(each.value < Behaviour.V3_4.value for each in behaviours(world.versions)):
            return replace(
                result, applications=tuple(map(without_false_flags, result.applications))
            )
        return result
    except (MemoryError, RecursionError):
        return _halted(OverLimit("templates or values are nested over the limit of depth"), at)
    except OverflowError:
        return _halted(OverLimit("a number is over the limit of a 64-bit float"), at)
    except Exception as error:  # a fault of ours must not pass for "no Applications"
        cause = f"appset-bridge failed on it with {type(error).__name__}"
        return _halted(Unpredictable(cause, "report this as a bug, with the ApplicationSet"), at)


def _with_known_fields(result: Generated, world: World, at: Location) -> Generated:
    """The result without `tagPrefix`, if the hub is known to be too old for that."""
    if not any(map(has_tag_prefix, result.applications)):
        return result
    running = world.running_version()
    versions = [running] if running else world.versions
    if not versions or max(versions) >= FIRST_VERSION:
        return result
    return replace(
        result,
        applications=tuple(map(without_tag_prefix, result.applications)),
        problems=(*result.problems, ignored_prefix(at.child("spec", "template", "spec"))),
    )


def _generate(appset: Manifest, world: World, at: Location) -> Generated:
    reader = Reader(stored=True)
    spec = reader.read(SET_SPEC, part(appset).get("spec"), ("spec",))
    notes = _warnings(reader.unknown, at)
    if reader.errors:
        refusals = (_error("invalid-set", error, at) for error in reader.errors)
        return Generated(stopped=True, problems=(*refusals, *notes))
    namespace = as_text(part(appset, "metadata").get("namespace") or "")

    def attempt(run: SetEvaluation) -> Generated:
        try:
            applications = Controller(spec, namespace, world, run).applications()
            return _validated(applications, world, run, at)
        except Halt as halt:
            return _halted(halt, at)

    def evaluate(behaviour: Behaviour) -> tuple[Generated, Path | None]:
        result = attempt(run := SetEvaluation(0, behaviour))
        if run.doubt and not result.not_predicted:
            others = [
                attempt(SetEvaluation(shuffle, behaviour))
                for shuffle in range(1, SetEvaluation.SHUFFLES)
            ]
            if any(_outcome(other) != _outcome(result) for other in others):
                settled = all(_names(other) == _names(result) for other in others)
                result = replace(_halted(run.doubt, at), applications=result.applications * settled)
        problems = (*result.problems, *notes, *_warnings(run.warnings.values(), at))
        made = set(_names(result)) if run.gaps.found else set()
        gaps = tuple(gap for gap in run.gaps.found if gap.application in made)
        return replace(result, problems=problems, gaps=gaps), run.versions_differ_at

    newest, path = evaluate(NEWEST)
    if path is None:
        return newest
    running = world.running_version()
    results = {
        each: newest if each is NEWEST else evaluate(each)[0]
        for each in behaviours([running] if running else world.versions)
    }
    result = next(iter(results.values()))
    differing = {k: each for k, each in results.items() if _outcome(each) != _outcome(result)}
    if not differing:
        return result
    cause = (
        f"a version of Argo CD {described(differing)} would make other Applications of this set. "
        f"What is shown is for {described(results.keys() - differing.keys())}"
    )
    fix = "state the hub's version, such as 3.4.5, in argocd.version, or with --argocd-version"
    note = warning("argocd-version", at.child(*path), cause, fix)
    return replace(result, problems=(*result.problems, note), on_other_versions=differing)


def _outcome(result: Generated) -> tuple[Any, ...]:
    return result.applications, result.skipped, result.stopped, result.not_predicted


def _names(result: Generated) -> list[str]:
    return [name_of(application) for application in result.applications]


def _error(code: str, halt: Halt, at: Location) -> Problem:
    clusters = (halt.cluster,) if halt.cluster else ()
    fix = halt.fix or "repair the template, or the parameters that it is given"
    return Problem(code, at.child(*halt.path), halt.cause, fix, clusters=clusters)


def _warnings(notes: Iterable[Halt], at: Location) -> list[Problem]:
    return [warning("surprise", at.child(*note.path), note.cause, note.fix) for note in notes]


def _halted(halt: Halt, at: Location) -> Generated:
    if isinstance(halt, OverLimit):
        return Generated(not_predicted=halt.cause, problems=(_error("too-large", halt, at),))
    if isinstance(halt, Unpredictable):
        fix = halt.fix or "ask a running Argo CD, with argocd appset generate"
        note = warning(_NOT_PREDICTED, at.child(*halt.path), f"not predicted: {halt.cause}", fix)
        return Generated(not_predicted=halt.cause, problems=(note,))
    if isinstance(halt, Panic):
        halt.cause += ". The controller crashes on that: it makes nothing and shows no error"
    code = "controller-crash" if isinstance(halt, Panic) else "set-stopped"
    return Generated(stopped=True, problems=(_error(code, halt, at),))


def _validated(
    applications: list[Manifest], world: World, run: SetEvaluation, at: Location
) -> Generated:
    names = [application["metadata"].get("name", "") for application in applications]
    firsts, copies = dict(zip(names[::-1], applications[::-1], strict=True)), Counter(names)
    valid, skipped = [], []
    faults: dict[tuple[Any, ...], tuple[Rejected, list[str]]] = {}
    for name in sorted(firsts):
        fault = application_fault(firsts[name], world, run)
        is_made = fault is None
        if copies[name] > 1:
            fix = "put a parameter that differs between the rows into the name"
            path = ("spec", "template", "metadata", "name")
            fault = Rejected("has a duplicate name: several rows yield it", fix, path)
            is_made = is_made and run.is_before(Behaviour.V3_2, path)  # from its first row
        if is_made:
            valid.append(firsts[name])
        else:
            skipped.append(name)
        if fault:
            faults.setdefault((fault.cause, fault.path), (fault, []))[1].append(name)
    problems = tuple(_skipping(fault, affected, at) for fault, affected in faults.values())
    return Generated(tuple(valid), frozenset(skipped), problems=problems)


def _skipping(fault: Rejected, names: list[str], at: Location) -> Problem:
    more = f", and {counted(len(names) - 1, 'other')} like it" if names[1:] else ""
    cause = f'the Application "{names[0]}" {fault.cause}. Argo CD skips it{more}'
    return Problem("invalid-application", at.child(*fault.path), cause, fault.fix)


def clusters_used(appset: Manifest, world: World) -> frozenset[str]:
    """The clusters that the set's generators may select. A templated rule excludes none."""
    names: set[str] = set()
    for written in generators_in(appset):
        generator = Reader().read(CHILD, written)
        if "clusterDecisionResource" in generator:
            names.update(cluster.name for cluster in world.clusters)
        if "clusters" in generator:
            selector = part(generator, "clusters", "selector")
            pairs, rules = part(selector, "matchLabels"), selector.get("matchExpressions", ())
            certain = {
                "matchLabels": {k: v for k, v in pairs.items() if "{{" not in k + v},
                "matchExpressions": [rule for rule in rules if "{{" not in repr(rule)],
            }
            try:
                names.update(cluster.name for cluster in selected(world, certain, ()))
            except Rejected:
                names.update(cluster.name for cluster in world.clusters)
    return frozenset(names)
