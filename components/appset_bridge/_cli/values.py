"""``appset-bridge values``: an add-on's final values or manifests on one cluster, with origins."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable, Iterator
from functools import partial

from appset_bridge._cli.common import built, open_project
from appset_bridge._cli.names import unknown_addons, unknown_cluster
from appset_bridge._cli.output import print_json
from appset_bridge._core.literal_secrets import concealed
from appset_bridge._core.marks import Sensitive, Value, masked, to_json
from appset_bridge._core.problems import (
    BadInput,
    Location,
    Problem,
    dotted,
    listed,
    printable,
    suggestion,
)
from appset_bridge._core.yaml_write import write_yaml
from appset_bridge._fleet.addons.addon import Addon
from appset_bridge._fleet.addons.parameters import parameters_of, with_parameters
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.explain import Explained, Origin, Path, leaves
from appset_bridge._fleet.kinds.manifests_source import objects_in, split_sources
from appset_bridge._fleet.model import FleetCluster, Release
from appset_bridge._report.absence import absence_of
from appset_bridge._report.origins import origin_data, trail_of

_WIDEST = 60  # comments line up, except after a longer line


def run(args: argparse.Namespace) -> int:
    bundle = built(open_project(args))
    addon, releases = _find(bundle, args.addon, args.cluster)
    release = _instance_among(releases, args.instance)
    explained, source = Explained(addon, release), release.options.source
    origin_of = partial(_origin, explained)
    data = concealed(with_parameters(release.values, source), release.entry.sources)
    documents = [data]
    if args.manifests:
        origin_of = partial(_object_origin, explained)
        data = concealed(objects_in(split_sources(release.entry.sources)[1]), release.entry.sources)
        documents = list(data.values())
    if not args.explain:
        if args.output == "json":
            print_json(documents if args.manifests else data)
        else:
            sys.stdout.write(write_yaml(*map(masked, documents)))
        return 0
    if args.output == "json":
        found = (pair for pair in leaves(data) if pair != ((), {}))
        print_json([_as_data(path, leaf, origin_of(path)) for path, leaf in found])
        return 0
    rows = list(_rows(data, (), origin_of)) or [("{}", "")]
    width = max((len(text) for text, note in rows if note and len(text) <= _WIDEST), default=0)
    for text, note in rows:
        print(f"{text:{width}}  # {printable(note)}" if note else text)
    return 0


def _find(bundle: Bundle, addon_name: str, cluster_name: str) -> tuple[Addon, list[Release]]:
    problems = [
        *unknown_addons([addon_name], bundle),
        *unknown_cluster(cluster_name, bundle),
    ]
    if problems:
        raise BadInput(*problems)
    addon = bundle.addons[bundle.renames.deployed_name(addon_name)]
    if cluster_name not in addon.by_cluster:
        raise BadInput(_not_selected(addon, bundle.clusters[cluster_name]))
    return addon, addon.by_cluster[cluster_name]


def _instance_among(releases: list[Release], key: str | None) -> Release:
    by_key = {each.instance.key if each.instance else None: each for each in releases}
    if key in by_key:
        return by_key[key]
    at, keys = Location("--instance"), [each for each in by_key if each is not None]
    if not keys:
        raise BadInput(Problem("usage", at, "the add-on has no forEach", "leave --instance out"))
    cause = f'there is no instance "{key}" there' if key else "the add-on has instances"
    fix = suggestion(key, keys, "Its instances") if key else f"name one of {listed(keys)}"
    raise BadInput(Problem("unknown-instance", at, cause, fix))


def _not_selected(addon: Addon, cluster: FleetCluster) -> Problem:
    absence, others = absence_of(addon, cluster), listed(addon.by_cluster) or "there is none"
    if absence.key == "forEach":
        cause = f'add-on "{addon.written_name}" has no instance on {cluster.name}'
        return Problem("not-selected", absence.at, cause, f"name a cluster that has one: {others}")
    if absence.key is None:
        cause = (
            f'what add-on "{addon.written_name}" gives {cluster.name} rests on a value out of reach'
        )
        fix = "make that available; for a stack secret, set PULUMI_CONFIG_PASSPHRASE"
        return Problem("not-known", absence.at, cause, fix)
    cause = f'add-on "{addon.written_name}" does not select {cluster.name}: {absence.why}'
    return Problem("not-selected", absence.at, cause, f"name a cluster that it selects: {others}")


def _origin(explained: Explained, path: Path) -> Origin:
    """The origin of a value. One that no layer sets comes from `restartOnRotation`."""
    is_parameter = any(path[: len(p)] == p for p in parameters_of(explained.release.options.source))
    found = explained.setting(("helm", "parameters"), ("helm",)) if is_parameter else None
    found = found or explained.value(path) or explained.setting(("restartOnRotation",))
    return found or Origin(path, None, explained.addon.fragment.at)


def _object_origin(explained: Explained, path: Path) -> Origin:
    found = explained.in_object(str(path[0]), path[1:])
    return found or Origin(path, None, explained.addon.fragment.at)


def _as_data(path: Path, leaf: Value, origin: Origin) -> Value:
    sensitive = isinstance(leaf, Sensitive)
    return {"path": dotted(path), "value": leaf, "sensitive": sensitive, **origin_data(origin)}


def _rows(
    value: Value, path: Path, origin_of: Callable[[Path], Origin]
) -> Iterator[tuple[str, str]]:
    """YAML lines with one leaf each, paired with the leaf's chain of origins."""
    indent = "  " * len(path)
    if not isinstance(value, dict | list):  # a marked value decided the shape of all the values
        yield _scalar(masked(value)), trail_of(origin_of(path))
        return
    for step, item in value.items() if isinstance(value, dict) else enumerate(value):
        label = "-" if isinstance(step, int) else f"{_scalar(step)}:"
        if isinstance(item, dict | list) and item:
            yield indent + label, ""
            yield from _rows(item, (*path, step), origin_of)
        else:
            trail = trail_of(origin_of((*path, step)))
            yield f"{indent}{label} {_scalar(masked(item))}", trail


def _scalar(value: Value) -> str:
    written = write_yaml([value])[2:-1]
    is_bare = written.isprintable() and not written.startswith('"')
    return written if is_bare else to_json(value)
