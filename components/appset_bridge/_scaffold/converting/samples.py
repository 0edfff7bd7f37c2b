"""Make up clusters with labels that the fleet does not have yet, to test a conversion on them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from appset_bridge._core import names
from appset_bridge._core.marks import Value
from appset_bridge._core.problems import Location, Problems
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.clusters.registered import ClusterBuilder
from appset_bridge._fleet.inputs import Fragment, Inputs
from appset_bridge._fleet.model import FleetCluster
from appset_bridge._scaffold.converting.symbols import Symbols
from appset_bridge._scaffold.importing.draft import escaped

MAX_SAMPLES = 100


def sample_clusters(
    cases: Iterable[Mapping[str, str | None]],
    symbols: Symbols,
    models: Sequence[FleetCluster],
    bundle: Bundle,
    inputs: Inputs,
) -> list[FleetCluster]:
    """One sample cluster for each case. In a case, None is a label that the cluster lacks.

    Whatever the set reads and the case leaves open comes from the first of ``models`` that has it.
    """
    facts: dict[str, dict[str, Value]] = {"labels": {}, "annotations": {}, "info": {}}
    for kind, key in sorted(symbols.read):
        places = [kind, "info"] if kind == "annotations" else [kind]
        held = ((p, each.scope[p][key]) for each in models for p in places if key in each.scope[p])
        place, value = next(held, (kind, f"sample-{names.short_hash(key)}"))
        facts[place][key] = value
    fragments: list[Fragment] = []
    for case in cases:
        labels = {
            key: text for key, text in (facts["labels"] | dict(case)).items() if text is not None
        }
        name = f"sample-{len(fragments) + 1}"
        data = facts | {"name": name, "server": f"https://{name}.invalid", "labels": labels}
        if all(key in labels for kind, key in symbols.required if kind == "labels"):
            fragments.append(Fragment(escaped(data), Location(name)))
    builder = ClusterBuilder(bundle.name, bundle.settings, bundle.scope, inputs, Problems(), [])
    return list(builder.build(fragments[:MAX_SAMPLES]).values())
