"""``appset-bridge values``: an add-on's final Helm values on one cluster, and their origins."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator

from appset_bridge._cli.common import built, open_project
from appset_bridge._cli.output import print_json, printable
from appset_bridge._core.marks import Sensitive, Value, masked, to_json
from appset_bridge._core.problems import BadInput, Location, Problem, dotted, listed, suggestion
from appset_bridge._core.yaml_write import write_yaml
from appset_bridge._fleet.addons.addon import Addon
from appset_bridge._fleet.addons.membership import Membership
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.explain import Explained, Origin, Path, leaves
from appset_bridge._fleet.model import Cluster, Release

_WIDEST = 60  # comments line up, except after a longer line


def run(args: argparse.Namespace) -> int:
    bundle = built(open_project(args))
    addon, release = _find(bundle, args.addon, args.cluster)
    if not args.explain:
        if args.output == "json":
            print_json(release.values)
        else:
            sys.stdout.write(write_yaml(masked(release.values)))
        return 0
    explained = Explained(addon, release.cluster)
    if args.output == "json":
        found = (pair for pair in leaves(release.values) if pair[0])
        print_json([_as_data(path, leaf, _origin(explained, path)) for path, leaf in found])
        return 0
    rows = list(_rows(release.values, (), explained)) or [("{}", "")]
    width = max((len(text) for text, note in rows if note and len(text) <= _WIDEST), default=0)
    for text, note in rows:
        print(f"{text:{width}}  # {printable(note)}" if note else text)
    return 0


def _find(bundle: Bundle, addon_name: str, cluster_name: str) -> tuple[Addon, Release]:
    problems = []
    if addon_name not in bundle.addons:
        fix = suggestion(addon_name, bundle.addons, "The add-ons")
        cause = f'there is no add-on "{addon_name}"'
        problems.append(Problem("unknown-addon", Location("ADDON"), cause, fix))
    if cluster_name not in bundle.clusters:
        fix = suggestion(cluster_name, bundle.clusters, "The clusters")
        cause = f'there is no cluster "{cluster_name}"'
        if bundle.undecided_parts:
            cause += " among those that are known here"
        problems.append(Problem("unknown-cluster", Location("CLUSTER"), cause, fix))
    if problems:
        raise BadInput(*problems)
    addon = bundle.addons[addon_name]
    if cluster_name not in addon.releases:
        raise BadInput(_not_selected(addon, bundle.clusters[cluster_name]))
    return addon, addon.releases[cluster_name]


def _not_selected(addon: Addon, cluster: Cluster) -> Problem:
    refusal = Membership(addon).refusal(cluster)
    if refusal is None:
        cause = f'what add-on "{addon.name}" gives {cluster.name} rests on a value out of reach'
        fix = "make that available; for a stack secret, set PULUMI_CONFIG_PASSPHRASE"
        return Problem("not-known", addon.fragment.at, cause, fix)
    why = f'it is excluded by "{refusal.rule}"'
    if refusal.key == "select":
        labels = masked(dict(cluster.labels))
        has = (f"{key}={labels[key]}" if key in labels else f"no {key}" for key in refusal.labels)
        why = f"it does not match {refusal.rule} (it has {listed(has) or 'other labels'})"
    cause = f'add-on "{addon.name}" does not select {cluster.name}: {why}'
    fix = f"name a cluster that it selects: {listed(addon.releases) or 'there is none'}"
    return Problem("not-selected", refusal.fragment.at, cause, fix)


def _origin(explained: Explained, path: Path) -> Origin:
    """The only values that no layer gives are those of restartOnRotation."""
    found = explained.value(path) or explained.setting(("restartOnRotation",))
    return found or Origin(path, None, explained.addon.fragment.at)


def _as_data(path: Path, leaf: Value, origin: Origin) -> Value:
    def described(each: Origin) -> Value:
        place = {"file": each.at.file, "line": each.at.line} if each.at else {}
        return {**place, "from": [{"name": dotted(r.name), **described(r)} for r in each.reads]}

    sensitive = isinstance(leaf, Sensitive)
    return {"path": dotted(path), "value": leaf, "sensitive": sensitive, **described(origin)}


def _rows(value: Value, path: Path, explained: Explained) -> Iterator[tuple[str, str]]:
    """YAML with one leaf a line, and each leaf's trail."""
    indent = "  " * len(path)
    items = value.items() if isinstance(value, dict) else enumerate(value)
    for step, item in items if isinstance(value, dict | list) else [("", value)]:
        label = "-" if isinstance(step, int) else f"{_scalar(step)}:" if step or path else ""
        if isinstance(item, dict | list) and item:
            yield indent + label, ""
            yield from _rows(item, (*path, step), explained)
        else:
            trail = _trail(_origin(explained, (*path, step)))
            yield f"{indent}{label} {_scalar(masked(item))}", trail


def _scalar(value: Value) -> str:
    written = write_yaml([value])[2:-1]
    is_bare = written.isprintable() and not written.startswith('"')
    return written if is_bare else to_json(value)


def _trail(origin: Origin, *, named: bool = False) -> str:
    """As in ``a.yaml:3 <- cluster.info.x (fleet.yaml:9) <- sources.eks.outputs.x``."""
    text = str(origin.at)
    if named:
        text = dotted(origin.name) + (f" ({origin.at})" if origin.at else "")
    reads = [_trail(read, named=True) for read in origin.reads]
    if len(reads) > 1:
        return f"{text} <- [{', '.join(reads)}]"
    return " <- ".join([text, *reads])
