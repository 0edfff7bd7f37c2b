"""Move Applications between the sets of one add-on, so that each keeps its uid.

A set deletes any Application of its own that it no longer generates. So the new set gets the entry
first, then the Application, and the old set loses the entry once the controller has seen that.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial

from appset_bridge._core.marks import Manifest
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._deploy.hand_over import reconcile
from appset_bridge._deploy.objects import owning_set
from appset_bridge._deploy.run import Run
from appset_bridge._deploy.set_writes import write_sets
from appset_bridge._fleet.entries.addon_set import AddonSet
from appset_bridge._plan.hub_entries import SetChange


def move(change: SetChange, run: Run) -> None:
    """Each step leaves every entry in some set, so a run that is killed loses none."""
    placed = change.placed
    homes = {name: part.name for part in placed.parts for name in part.entries}
    found = _places(change.layout, run)
    places = {name: found.get(name, home) for name, home in homes.items()}

    def holding(set_name: str, also: Collection[str] = ()) -> AddonSet:
        own = {n: e for n, e in placed.entries.items() if places[n] == set_name or n in also}
        return replace(placed, name=set_name, entries=own, set_count=1)

    for source in change.layout:
        going: dict[str, set[str]] = {}
        for name in (n for n, place in places.items() if place == source != homes[n]):
            going.setdefault(homes[name], set()).add(name)
        if going:
            write_sets([holding(target, own) for target, own in going.items()], run)
            _give(going, run)
            places |= {name: target for target, own in going.items() for name in own}
            write_sets([holding(source)], run)
    write_sets([holding(name) for name in dict.fromkeys([*homes.values(), *change.layout])], run)
    run.entries[change.addon] = placed


def _places(layout: Mapping[str, Collection[str]], run: Run) -> dict[str, str]:
    """The set of each entry. One that a killed move left in two is where its Application is."""
    places = {name: set_name for set_name, own in layout.items() for name in own}
    doubled = {name for set_name, own in layout.items() for name in own if places[name] != set_name}
    for _, live in run.hub.get_many(
        [ObjectKey.of("Application", name) for name in doubled], brief=True
    ):
        if (owner := owning_set(live)) and owner in layout:
            places[live["metadata"]["name"]] = owner
    return places


def _give(going: Mapping[str, Collection[str]], run: Run) -> None:
    for target, applications in going.items():
        owner = run.hub.get(ObjectKey.of("ApplicationSet", target))
        assert owner
        run.check()
        edit = partial(run.hub.edit, changes_to=partial(_owned_by, owner))
        run.hub.side_by_side(
            edit, [ObjectKey.of("Application", name) for name in sorted(applications)]
        )
    reconcile(run.hub, [ObjectKey.of("ApplicationSet", target) for target in going], run.clock)


def _owned_by(application_set: Manifest, live: Manifest) -> Manifest:
    reference = {
        **{key: application_set[key] for key in ("apiVersion", "kind")},
        **{key: application_set["metadata"][key] for key in ("name", "uid")},
        "controller": True,
    }
    others = [
        r for r in live["metadata"].get("ownerReferences") or () if r["kind"] != "ApplicationSet"
    ]
    return {"metadata": {"ownerReferences": [*others, reference]}}
