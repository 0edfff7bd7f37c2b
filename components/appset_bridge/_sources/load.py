"""Load all of a fleet's sources in parallel."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor

from appset_bridge._core.memory import collector_paused
from appset_bridge._core.problems import Problem, Problems, suggestion
from appset_bridge._sources.access import WORKERS, Access, Loaded, SourceRequest
from appset_bridge._sources.objects import read_object
from appset_bridge._sources.repeats import with_repeats_marked
from appset_bridge._sources.states import PLAN_OPTION, StateSource
from appset_bridge._sources.values import load_values

__all__ = ["Access", "Loaded", "SourceRequest", "load_sources", "read_object"]


@collector_paused()
def load_sources(
    requests: Mapping[str, SourceRequest], access: Access, problems: Problems
) -> dict[str, Loaded]:
    """Load the sources. One that fails is left out, and ``problems`` says why."""
    problems.extend(_stray_plans(requests, access))
    own = [name for name, request in requests.items() if request.spec.stack and access.read_stack]
    # Two pools, because a source waits for its states.
    with ThreadPoolExecutor(WORKERS) as readers, ThreadPoolExecutor(WORKERS) as loaders:
        started = {
            name: loaders.submit(_load, name, request, access, readers)
            for name, request in requests.items()
            if name not in own
        }
        results = {name: _load(name, requests[name], access, readers) for name in own}
        results |= {name: future.result() for name, future in started.items()}
    loaded = {}
    for name in requests:
        source, found = results[name]
        problems.extend(sorted([*found.errors, *found.warnings], key=str))
        if source and not found.errors:
            loaded[name] = source
    return with_repeats_marked(loaded, requests, problems)


def _load(
    name: str, request: SourceRequest, access: Access, readers: Executor
) -> tuple[Loaded | None, Problems]:
    problems = Problems()
    with problems.caught():
        if request.spec.terraform is not None:
            return StateSource(name, request, access, problems).load(readers), problems
        return load_values(name, request, access, problems, readers), problems
    return None, problems


def _stray_plans(requests: Mapping[str, SourceRequest], access: Access) -> Iterator[Problem]:
    names = [name for name, request in requests.items() if request.spec.terraform is not None]
    for key in access.plans:
        if key not in names and key.partition("/")[0] not in names:
            fix = suggestion(key.partition("/")[0], names, "The Terraform sources")
            yield Problem("plan-source", PLAN_OPTION, f'there is no Terraform source "{key}"', fix)
