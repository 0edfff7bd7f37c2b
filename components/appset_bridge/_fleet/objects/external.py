"""Read `externalApplicationSets`: sets that something else deploys, which are never written."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from appset_bridge._core import names
from appset_bridge._core.marks import Unknown, Value, first_sensitive
from appset_bridge._core.problems import Problem, warning
from appset_bridge._core.validation import NotKnown, sensitive_problem
from appset_bridge._fleet.addons.context import BuildContext
from appset_bridge._fleet.evaluation import evaluated, must_be_known, wrong_type
from appset_bridge._fleet.includes import matching_files, read_fragments
from appset_bridge._fleet.inputs import Fragment
from appset_bridge._fleet.objects.manifests import HubObject, Role


def external_sets(
    fragments: list[Fragment], own_keys: Collection[str], context: BuildContext
) -> list[HubObject]:
    """Read the external sets. ``own_keys`` are the KIND/NAME of those that the fleet writes."""
    found: dict[str, HubObject] = {}
    for fragment in _manifests(fragments, context):
        if (item := _application_set(fragment, context)) is None:
            continue
        if item.key in own_keys:
            cause = f"the fleet itself writes {item.key}, so nothing else can deploy it"
            fix = "take it out of externalApplicationSets, or rename the fleet's"
            context.problems.add(Problem("duplicate", item.at, cause, fix))
        elif (first := found.setdefault(item.key, item)) is not item:
            cause = f"{item.key} is given here and at {first.at}"
            context.problems.add(Problem("duplicate", item.at, cause, "keep one of the two"))
    return list(found.values())


def _manifests(fragments: list[Fragment], context: BuildContext) -> Iterator[Fragment]:
    """Each external manifest, inline or from a file.

    A file is read as Argo CD would read it: ${{ is plain text, and other kinds are skipped.
    """
    problems, seen = context.problems, set[str]()
    for fragment in fragments:
        data = evaluated(fragment, context.scope, problems)
        if isinstance(data, Unknown):
            problems.extend(must_be_known(NotKnown(data, fragment.at)))
        elif (secret := first_sensitive(data)) is not None:
            problems.add(sensitive_problem(secret, fragment.at))
        elif not isinstance(data, str):
            yield Fragment(data, fragment.at)
        else:
            with problems.caught():
                paths = matching_files(data, fragment, context.inputs)
                by_path = {p: [*_sets_in_file(p, fragment, context)] for p in paths}
                if not any(by_path.values()):
                    cause = f'"{data}" holds no ApplicationSet'
                    fix = "correct the path, or remove it"
                    problems.add(Problem("no-sets", fragment.at, cause, fix))
                yield from (each for p in paths if p not in seen for each in by_path[p])
                seen.update(paths)


def _sets_in_file(path: str, named_by: Fragment, context: BuildContext) -> Iterator[Fragment]:
    pending = read_fragments(path, context.inputs, named_by.at)
    for document in pending:
        data: Value = document.data
        if not isinstance(data, dict):
            continue
        if data.get("kind") == "ApplicationSet":
            yield document
        elif data.get("kind") in ("List", "ApplicationSetList") and type(data.get("items")) is list:
            pending += map(document.child("items").child, range(len(data["items"])))


def _application_set(fragment: Fragment, context: BuildContext) -> HubObject | None:
    data, at, namespace = fragment.data, fragment.at, context.settings.namespace
    if not isinstance(data, dict):
        context.problems.add(wrong_type(data, at, "a path or an ApplicationSet manifest"))
        return None
    metadata = data["metadata"] if isinstance(data.get("metadata"), dict) else {}
    if not (
        data.get("kind") == "ApplicationSet"
        and isinstance(metadata.get("name"), str)
        and isinstance(data.get("spec"), dict)
    ):
        cause = "this is not an ApplicationSet with a name and a spec"
        fix = "copy it again, with kubectl get applicationset NAME -o yaml"
        context.problems.add(Problem("manifest", at, cause, fix))
        return None
    if (metadata.get("namespace") or namespace) != namespace:
        cause = f'the set is not in the fleet\'s namespace, "{namespace}", so it is not guarded'
        at = at.child("metadata", "namespace")
        context.problems.add(warning("namespace", at, cause, "leave this set out"))
        return None
    manifest = {
        "apiVersion": names.ARGO_API_VERSION,
        "kind": "ApplicationSet",
        "metadata": {"name": metadata["name"], "namespace": namespace},
        "spec": data["spec"],
    }
    return HubObject(Role.SET, manifest, at)
