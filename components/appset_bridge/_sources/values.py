"""Load a source that is no Terraform state: stacks, Secrets or ConfigMaps."""

from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

from appset_bridge._core.marks import Sensitive, Unknown, Value
from appset_bridge._core.problems import Problem, Problems, warning
from appset_bridge._sources.access import Access, Loaded, SourceRequest
from appset_bridge._sources.marking import Marking
from appset_bridge._sources.members import Members, joined
from appset_bridge._sources.objects import Kind, out_of_reach, read_object
from appset_bridge._sources.stacks import StackOutOfReach, matching_stacks, read_stack
from appset_bridge._terraform.masks import below


def load_values(
    name: str, request: SourceRequest, access: Access, problems: Problems, workers: Executor
) -> Loaded:
    members, marking = Members(name, request, access, problems), Marking(request)
    requests = _listed(members, access, problems)
    if requests is None:
        return Loaded(Unknown(members.origin(""), pending=False))
    part = "outputs" if request.spec.stack else "data"
    origins = {key: below(members.origin(key), part) for key in requests}
    each_of = map if request.spec.stack and access.read_stack else workers.map
    results = each_of(partial(_read, access), requests.values(), origins.values())
    read, names = {}, set[str]()
    for key, (values, found) in zip(requests, access.progress(results, len(requests)), strict=True):
        problems.extend(found.warnings)
        if found.errors:
            members.failed(key, found.errors[0])
        elif isinstance(values, Unknown):
            unknown = Sensitive(values, origins[key]) if request.spec.secret else values
            read[key] = {part: marking.on_values(unknown, origins[key])}
        elif members.is_ready(key, values):
            read[key] = {part: marking.on_values(values, origins[key])}
            names.update(values)
    loaded = members.loaded(Loaded(read))
    if names and not loaded.unread:
        problems.extend(marking.unmatched(names))
    return loaded


def _listed(
    members: Members, access: Access, problems: Problems
) -> dict[str, SourceRequest] | None:
    """What to read for each member. None if this run cannot know which there are."""
    found: dict[str, SourceRequest] = {}
    unmatched = []
    for prefix, item in members.items.items():
        pattern, at = item.spec.stack or "", item.at.child("stack")
        if "*" not in pattern:
            found[prefix] = item
            continue
        if access.isolated:
            cause = "no stacks are listed under Pulumi's mocks, so their values are unknown"
            problems.add(warning("source-unknown", at, cause, "name the stacks with forEach"))
            return None
        try:
            stacks = access.once(
                ("stacks", pattern), partial(matching_stacks, pattern, item.directory)
            )
        except StackOutOfReach as error:
            cause = f"the stacks that match {pattern} cannot be listed: {error}"
            problem = out_of_reach(cause, "log in to their backend", at, access)
            if not access.strict:
                problems.add(problem)
                return None
            members.not_listed(prefix, problem)
            continue
        unmatched += [] if stacks else [(pattern, at)]
        for match, stack in stacks.items():
            spec = item.spec.model_copy(update={"stack": stack})
            found[joined(prefix, match)] = replace(item, spec=spec)
    for pattern, at in unmatched[:1] if len(unmatched) == len(members.items) else ():
        fix = "compare it with `pulumi stack ls --all -Q`; a * does not match a /"
        problems.add(Problem("glob-no-match", at, f"{pattern} matches no stack", fix))
    return {key: found[key] for key in sorted(found) if not members.excludes(key)}


def _read(
    access: Access, request: SourceRequest, origin: str
) -> tuple[dict[str, Value] | Unknown, Problems]:
    spec, problems = request.spec, Problems()
    if spec.stack:
        return read_stack(request, origin, access, problems), problems
    kind: Kind = "secret" if spec.secret else "configMap"
    reference, at = str(spec.secret or spec.config_map), request.at.child(kind)
    return read_object(kind, reference, at, access, problems, origin), problems
