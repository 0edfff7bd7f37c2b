"""A new chart version on every cluster. Each write makes Pulumi write its whole state again."""

import json
from collections.abc import Iterator
from dataclasses import replace

from appset_bridge._core.marks import Manifest
from appset_bridge._core.names import ADDON_PREFIX
from benchmarks.fleet import Shape
from benchmarks.measure import Result
from benchmarks.stacks import deployed

_MOST_CHECKPOINTED = 250  # clusters; the time grows with their square


def run(clusters: int = 100) -> Iterator[Result]:
    shape = Shape(clusters)
    with deployed(shape) as pair:
        secret = next(each for each in pair.objects() if each["kind"] == "Secret")
        work = f"A cluster Secret with {shape.addons} add-ons; peer: their Helm values alone"
        yield Result(work, _kib(secret), _kib(_values(secret)), "KiB")

        modes = {" with no checkpoints": False, "": True}
        for patch, (mode, checkpoints) in enumerate(modes.items(), start=1):
            if checkpoints and clusters > _MOST_CHECKPOINTED:
                continue
            bumped = replace(shape, version=f"1.4.{patch}")
            ours, peer = pair.up(bumped, updates=clusters, checkpoints=checkpoints)
            work = f"A version bump on {clusters:,} clusters{mode}; peer: a bare program"
            yield Result(work, ours.seconds, peer.seconds, "s")
        work = "Pulumi's state after it; peer: the objects themselves"
        yield Result(work, pair.ours.state_mib(), _kib(pair.objects()) / 1024, "MiB")


def _values(secret: Manifest) -> list[str]:
    annotations = secret["metadata"]["annotations"].items()
    entries = (json.loads(text) for key, text in annotations if key.startswith(ADDON_PREFIX))
    return [_compact(entry["values"]) for entry in entries]


def _kib(data: object) -> float:
    return len(_compact(data)) / 1024


def _compact(data: object) -> str:
    return json.dumps(data, separators=(",", ":"))
