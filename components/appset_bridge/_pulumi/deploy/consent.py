"""The inputs of the resource that stands for all that `execute` will do, for Pulumi to judge."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Iterator

from appset_bridge._core.literal_secrets import concealed
from appset_bridge._core.marks import UNKNOWN_TEXT, Unknown, Value, first_unknown, masked, revealed
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.entries.entry import Entry
from appset_bridge._plan.schedule import stages
from appset_bridge._plan.schedule.stages import Schedule, Step


def addon_versions(bundle: Bundle) -> Value:
    """For each add-on as the run will leave it: its chart, and each version's count of clusters."""
    found: dict[str, Value] = {}
    for each in bundle.addon_sets.values():
        firsts = [entries[0] for entries in each.by_cluster.values()]
        sources = {id(entry.source): entry for entry in firsts}
        unknown = first_unknown(
            [each.undecided, *([*_chart(e), _version(e)] for e in sources.values())]
        )
        if unknown is not None:
            found[each.addon] = unknown
        elif firsts:
            charts = {masked(concealed("/".join(masked(_chart(e))))) for e in sources.values()}
            pairs = {(entry.cluster, _version(entry)) for entry in each.entries.values()}
            versions = Counter(version for _, version in pairs)
            found[each.addon] = {
                "chart": ", ".join(sorted(charts)),
                "versions": dict(sorted(versions.items())),
            }
    return found


def work_digest(schedule: Schedule, bundle: Bundle) -> str | Unknown:
    """A hash of the steps. It covers sensitive values, so it must be stored as a secret."""
    work = [each for step in schedule.steps() for each in _work(step, bundle)]
    text = json.dumps(revealed(work), sort_keys=True)
    if bundle.undecided_parts or UNKNOWN_TEXT in text:
        return Unknown("the run's work")
    return hashlib.sha256(text.encode()).hexdigest()


def _chart(entry: Entry) -> list[Value]:
    return [entry.source[key] for key in ("repoURL", "chart", "path") if key in entry.source]


def _version(entry: Entry) -> Value:
    return entry.source["targetRevision"]


def _work(step: Step, bundle: Bundle) -> Iterator[Value]:
    match step:
        case stages.Write(stages.StepTarget.HUB, key, True):  # it may have to be put back
            yield bundle.objects[key].manifest
        case stages.WriteEntries(change):
            yield from (part.manifest for part in change.after.parts)
        case stages.WriteSecret(secret):
            yield [
                secret.key,
                secret.type,
                secret.data,
                secret.labels,
                secret.annotations,
                step.trims,
            ]
        case stages.Adopt(manifest):
            yield ["adopt", manifest["kind"], manifest["metadata"]["name"]]
        case stages.Move(change):
            yield ["move", change.name, change.after.set_count]
        case stages.RollOut(delivery):
            for order in delivery.orders.values():
                waves = [
                    [w.name, w.batches, w.soak, w.max_failures, w.check_names] for w in order.waves
                ]
                yield [order.name, [*order.unordered], waves, [*order.depends_on], order.rolls_back]
        case stages.Orphan() | stages.Delete() | stages.DeleteSecret() | stages.Disown():
            yield repr(step)
