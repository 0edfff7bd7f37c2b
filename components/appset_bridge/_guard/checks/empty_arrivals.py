"""Find what a change empties in values, manifests, Secrets and logins, as they are deployed.

Only what has changed is entered. Whether a loss is the fleet's own wish is decided elsewhere.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial, reduce

from appset_bridge._core.emptiness import Loss, Lost, Path, empty_form, is_empty, losses
from appset_bridge._core.marks import JsonText, Manifest, Value
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._expr.merge import merge_values
from appset_bridge._fleet.addons.addon import Addon
from appset_bridge._fleet.addons.values import Piece
from appset_bridge._fleet.entries.entry import Entry
from appset_bridge._fleet.explain import ABSENT, Explained, Origin, lookup, of_cluster, trace
from appset_bridge._fleet.filled import secret_texts
from appset_bridge._fleet.kinds.manifests_source import objects_in, split_sources
from appset_bridge._fleet.model import DestinationSecret, FleetCluster, Release
from appset_bridge._fleet.objects.manifests import HubObject, Role
from appset_bridge._plan.transition import Transition

_SETTINGS = ("helm", "kustomize", "sources")
_FILLED = "filled"  # stands for a Secret's earlier content, which only its cluster has


@dataclass(frozen=True, slots=True)
class Arrival:
    """One place that loses content, or may do so."""

    owners: tuple[str, ...]  # as KIND/NAME: the object that holds it, and then that object's set
    path: Path  # within the object, starting with what it is part of, such as values or secrets
    lost: Lost
    origins: Callable[[], Sequence[Origin]]  # the lines that give it; finding them is slow
    is_new: bool = False  # its cluster is compared with the others, having no past of its own


def arrivals(transition: Transition, *, inputs_emptied: bool) -> Iterator[Arrival]:
    """``inputs_emptied`` tells that some input is newly empty, which calls for a closer look."""
    bundle = transition.bundle
    for addon in bundle.addons.values():
        yield from _AddonArrivals(transition, addon, inputs_emptied).all()
    yield from _cluster_logins(transition)
    for item in bundle.others:
        if (change := transition.changes.get(item.key)) and change.before:
            yield from _in_object(item, change.before, bundle.scope)


def _compared_with_all(peers: Callable[[], Iterator[Value]], new: Value) -> Iterator[Lost]:
    """What ``new`` lacks although each of its peers has it. Peers may differ in their keys."""
    for lost in losses(next(peers(), new), new):
        others = (lookup(each, lost.path) for each in peers())
        if lost.loss is not Loss.GONE and all(
            other is not ABSENT and any(losses(other, lost.after)) for other in others
        ):
            yield lost


class _AddonArrivals:
    def __init__(self, transition: Transition, addon: Addon, inputs_emptied: bool) -> None:
        self._addon = addon
        self._inputs_emptied = inputs_emptied
        self._wanted = transition.bundle.addon_sets[addon.set_name].entries
        self._before = transition.entries_before(addon.set_name) or {}
        self._held_secrets = transition.bundle.held_secrets
        record = transition.deployed.record
        self._filled_keys = record.filled_keys if record else {}
        self._wanted_parts = cache(lambda name: self._parts(self._releases[name]))
        self._releases = {release.name: release for release in addon.releases.values()}

    def all(self) -> Iterator[Arrival]:
        for name, release in self._releases.items():
            old = self._before.get(name)
            if release.secrets:
                yield from self._in_secrets(release, is_new=old is None)
            is_held = self._wanted.get(name) is not release.entry
            if old is release.entry or is_held or not self._before:
                continue
            if old is None:
                found = _compared_with_all(
                    partial(self._parts_of_peers, release), self._wanted_parts(name)
                )
            else:
                found = losses(self._parts(release, old), self._parts(release))
            for lost in found:
                is_plain = lost.loss in (Loss.EMPTY, Loss.PART_EMPTY) or lost.path[0] in _SETTINGS
                if is_plain or self._inputs_emptied:
                    origins = partial(_origins, self._addon, release, lost)
                    yield Arrival(self._owners(release), lost.path, lost, origins, old is None)

    def _owners(self, release: Release) -> tuple[str, str]:
        return ObjectKey.of("Application", release.name), ObjectKey.of(
            "ApplicationSet", self._addon.set_name
        )

    @cached_property
    def _deployed_by_instance(self) -> dict[str | None, list[Release]]:
        found: dict[str | None, list[Release]] = {}
        for name in filter(self._before.__contains__, self._releases):
            found.setdefault(self._releases[name].key[1], []).append(self._releases[name])
        return found

    def _peers(self, release: Release) -> Sequence[Release]:
        """The same add-on, or the same instance of it, on the clusters that have it already."""
        return self._deployed_by_instance.get(release.key[1], ())

    def _parts_of_peers(self, release: Release) -> Iterator[Manifest]:
        return (self._wanted_parts(each.name) for each in self._peers(release))

    def _parts(self, release: Release, deployed: Entry | None = None) -> Manifest:
        """What a release deploys, or what its ``deployed`` entry does, under the fleet's keys."""
        entry = deployed or release.entry
        own, carrier = split_sources(entry.sources)
        content: Manifest = {"manifests": objects_in(carrier)}
        if release.options.kind and own:
            main, *own = own
            helm = dict(main.get("helm") or {})
            helm.pop("valueFiles", None)
            if isinstance(helm.pop("values", None), JsonText):
                content["values"] = self._with_files(release, entry) if deployed else release.values
            content |= {"helm": helm, "kustomize": main.get("kustomize") or {}}
        # By position, but without the source that valuesRepo adds.
        further = own[1:] if entry.values_repo else own
        return content | {"sources": further}

    def _with_files(self, release: Release, deployed: Entry) -> Value:
        """A deployed entry's values, over the files that it leaves in Git as they are now."""
        files = map(self._addon.context.files.get, release.files if deployed.values_repo else ())
        layers = [each.data for each in files if isinstance(each, Piece)]
        return reduce(merge_values, [*layers, deployed.values])

    def _in_secrets(self, release: Release, *, is_new: bool) -> Iterator[Arrival]:
        for secret in release.secrets:
            if secret.key in self._held_secrets:
                continue
            filled = self._filled_keys.get(secret.key)
            for key, text in secret_texts(secret).items():
                if is_empty(text):
                    loss = Loss.EMPTY
                elif self._inputs_emptied:
                    loss = Loss.SHORTER  # perhaps, which its inputs will tell
                else:
                    continue
                if filled is not None:
                    was_filled = key in filled
                else:
                    was_filled = is_new and self._all_peers_fill(release, secret, key, loss)
                if was_filled:
                    path = ("secrets", secret.name, key)
                    yield Arrival(
                        self._owners(release),
                        path,
                        Lost(path, loss, _FILLED, text),
                        partial(_secret_origins, self._addon, release, secret.name, key),
                        is_new=filled is None,
                    )

    def _all_peers_fill(
        self, release: Release, secret: DestinationSecret, key: str, loss: Loss
    ) -> bool:
        found = False
        for peer in self._peers(release):
            twin = next((each for each in peer.secrets if each.name == secret.name), None)
            if twin is None or is_empty(secret_texts(twin).get(key)):
                return False
            if loss is Loss.SHORTER:  # its origin decides, so one peer is enough
                return True
            found = True
        return found


def _origins(addon: Addon, release: Release, lost: Lost) -> list[Origin]:
    explained, (part, *rest) = Explained(addon, release), lost.path
    path = tuple(rest)
    if part in _SETTINGS:
        found = [explained.setting(lost.path)] if path else []
        return [each for each in found if each]
    if part == "manifests":
        found = [explained.in_object(str(path[0]), path[1:])] if path else []
        return [each for each in found if each]
    if lost.loss is Loss.GONE:  # a layer that has become an empty map may have given it
        return [
            explained.in_piece(index, path[:end], whole_file=not end)
            for index, piece in enumerate(explained.pieces)
            for end in range(len(path))
            if empty_form(lookup(piece.data, path[:end])) == "{}"
        ]
    index = explained.giver(path)
    if index is None:
        return []
    origin = explained.in_piece(index, path)
    if explained.pieces[index].j2 and (not path or str(origin.written[0]).rstrip().endswith(":")):
        origin = explained.in_piece(index, path, whole_file=True)  # the lines below gave nothing
    return [origin]


def _secret_origins(addon: Addon, release: Release, name: str, key: str) -> list[Origin]:
    forms = [("secrets", name, form) for form in ("stringData", "data")]
    places = [("secrets", name, key), *((*form, key) for form in forms), *forms]
    explained = Explained(addon, release)
    origin = explained.setting(*places) or explained.setting(("secrets",))  # a computed name
    return [origin] if origin else []


def _cluster_logins(transition: Transition) -> Iterator[Arrival]:
    bundle = transition.bundle
    clusters = {
        ObjectKey.of("Secret", c.secret_name): c
        for c in bundle.clusters.values()
        if not c.discovered
    }

    def peers() -> Iterator[Value]:
        return (each.config for key, each in clusters.items() if key in transition.before)

    for key, cluster in clusters.items():
        if (change := transition.changes.get(key)) is None:
            continue
        if change.before:
            found = losses((change.before.get("stringData") or {}).get("config"), cluster.config)
        else:
            found = _compared_with_all(peers, cluster.config)
        for lost in found:
            path = ("config", *lost.path)
            origins = partial(_cluster_origins, cluster, bundle.scope, path)
            yield Arrival((key,), path, lost, origins, is_new=not change.before)


def _cluster_origins(cluster: FleetCluster, scope: Mapping[str, Value], path: Path) -> list[Origin]:
    return [of_cluster(cluster, scope, path)]


def _in_object(item: HubObject, before: Manifest, scope: Mapping[str, Value]) -> Iterator[Arrival]:
    """The losses of a repository's login, or of a hand-written set's spec."""
    if (written := item.written) is None:
        return
    inside: Path = ("stringData",) if item.role is Role.REPOSITORY else ("spec",)
    for lost in losses(lookup(before, inside), lookup(item.manifest, inside)):
        path = lost.path if item.role is Role.REPOSITORY else (*inside, *lost.path)
        origin = trace(path, lost.after, written, path, scope)
        yield Arrival((item.key,), path, lost, partial(list, [origin]))
