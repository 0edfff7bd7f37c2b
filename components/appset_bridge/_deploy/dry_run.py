"""Ask one cluster whether it would accept the objects that a change writes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, partial

from appset_bridge._applications.application import App
from appset_bridge._core.marks import UNKNOWN_TEXT, Manifest, Value, map_leaves
from appset_bridge._deploy.destinations import Destinations, OutOfReach
from appset_bridge._fleet.kinds.pruning import is_hook
from appset_bridge._guard.objects.model import (
    CRD,
    SECRET,
    Contents,
    Key,
    defined_kind,
    field,
    map_at,
    name_of,
)
from appset_bridge._guard.objects.placeholders import GENERATED, has_placeholder
from appset_bridge._guard.objects.review import Placed
from appset_bridge._guard.objects.scopes import is_cluster_scoped
from appset_bridge._guard.objects.syncing import (
    has_option,
    is_always_recreated,
    is_recreated_if_refused,
    keeps_live_value,
    turn_of,
)
from appset_bridge._kube.client import Client, KubeError
from appset_bridge._kube.dry_run import DryRunClient, ServedKind

_ARGO_CD = "argocd-controller"  # its field manager
_API_VERSION = re.compile(r"([a-z0-9][a-z0-9.-]*/)?[a-z0-9]+")
_ANY_TEXT = "Z2VuZXJhdGVk"  # fits where a random value stood: as base64, as a label or as text
_ABSENT = re.compile(r'"([^"]+)" not found|with name (\S+) was found')


class Outcome(Enum):
    REFUSED = auto()
    NOT_SERVED = auto()  # a custom kind that the cluster lacks, and an operator may yet bring
    NOT_ASKED = auto()


@dataclass(frozen=True, slots=True)
class Answer:
    """Why an object was not accepted. The reason may quote what the cluster has."""

    app: App
    key: Key
    outcome: Outcome
    reason: str


class ClusterDryRun:
    def __init__(self, destinations: Destinations, name: str, placed: Sequence[Placed]) -> None:
        self._ask = partial(destinations.ask, name)
        self._placed = placed
        self._kinds = cache(self._served_kinds)
        # What the change itself brings or alters, which the cluster cannot know yet.
        written = [(key, new) for each in placed for key, _, new in _writes(each)]
        self._coming_kinds = {defined_kind(new) for key, new in written if key[:2] == CRD}
        self._coming_names = {name_of(key) for key, _ in written}
        self._coming_namespaces = {name_of(key) for key, _ in written if key[1] == "Namespace"}
        creating = (each.after for each in placed if has_option(each.after, {}, "CreateNamespace"))
        self._coming_namespaces.update(each.namespace for each in creating)

    def answers(self) -> Iterator[Answer]:
        """Raises ``OutOfReach``."""
        for each in self._placed:
            for key, old, new in _writes(each):
                if refusal := self._refusal(each.after, key, old, new):
                    yield Answer(each.app, key, *refusal)

    def _served_kinds(self, api_version: str) -> dict[str, ServedKind]:
        def request(client: Client) -> dict[str, ServedKind]:
            assert isinstance(client, DryRunClient)
            return client.served_kinds(api_version)

        return self._ask(request) if _API_VERSION.fullmatch(api_version) else {}

    def _refusal(
        self, contents: Contents, key: Key, old: Manifest | None, new: Manifest
    ) -> tuple[Outcome, str] | None:
        api_version = str(new.get("apiVersion"))
        try:
            if kind := self._kinds(api_version).get(key[1]):
                self._ask(partial(_write, contents, key, kind, old, new))
            elif key[:2] not in self._coming_kinds:
                is_custom = is_cluster_scoped(*key[:2]) is None
                reason = f"it does not serve {key[1]} in {api_version}"
                return Outcome.NOT_SERVED if is_custom else Outcome.REFUSED, reason
        except OutOfReach:
            raise
        except KubeError as error:
            return self._judged(error, key, new)
        return None

    def _judged(self, error: KubeError, key: Key, new: Manifest) -> tuple[Outcome, str] | None:
        # The address and the path differ by cluster, and would keep equal answers apart.
        reason = re.sub(r"^\S+ answered \d+ to \w+ \S+: ", "", str(error))
        absent = {name for found in _ABSENT.findall(reason) for name in found}
        is_invalid = any(error.fields)  # a policy names no field
        coming = self._coming_namespaces if reason.startswith("namespaces ") else self._coming_names
        if absent & coming or (is_invalid and key[:2] in self._coming_kinds):
            return None
        if " is forbidden: User " in reason or "attempting to grant RBAC" in reason:
            return Outcome.NOT_ASKED, f"the login may not create and patch a {key[1]}"
        if error.status not in (400, 403, 404, 413, 422) or "dry run" in reason:
            return Outcome.NOT_ASKED, reason
        # A policy seldom judges a secret's value, unless it is in a Secret.
        reads_values = is_invalid or error.status == 400 or key[:2] == SECRET
        if UNKNOWN_TEXT in str(new) or has_placeholder(_sendable(new) if reads_values else reason):
            return Outcome.NOT_ASKED, f"with stand-ins for sensitive or unknown values, {reason}"
        return Outcome.REFUSED, reason


def _writes(placed: Placed) -> Iterator[tuple[Key, Manifest | None, Manifest]]:
    for key, new in placed.after.objects.items() if placed.changes else ():
        old = placed.before.objects.get(key) if placed.before else None
        if new != old and turn_of(new):
            yield key, old, new


def _write(
    contents: Contents,
    key: Key,
    kind: ServedKind,
    old: Manifest | None,
    new: Manifest,
    client: Client,
) -> None:
    """Patch what changes, or create the object if the cluster lacks it. Raises ``KubeError``."""
    namespace = contents.namespace_of(key) if kind.is_namespaced else None
    whole = _sendable(new | {"metadata": map_at(new, "metadata") | {"namespace": namespace}})
    name, deployed = field(new, "metadata", "name"), old or {}
    is_new_each_time = is_hook(new) or is_always_recreated(contents, key, deployed, new)
    if name and not is_new_each_time and field(old, "spec", "ttlSecondsAfterFinished") is None:
        try:
            changes = _sendable(_merge_patch(contents, key, deployed, new, ()))
            address = str(new["apiVersion"]), kind.plural, namespace, str(name)
            client.patch(*address, changes, manager=_ARGO_CD)
        except KubeError as error:
            is_remade = error.status == 422 and is_recreated_if_refused(contents, deployed, new)
            if error.status != 404 and not is_remade:
                raise
        else:
            return
    try:
        client.create(whole, kind.plural, manager=_ARGO_CD)
    except KubeError as error:
        if error.status != 409:  # that it exists is found only after it has been admitted
            raise


def _merge_patch(
    contents: Contents, key: Key, old: Manifest, new: Manifest, path: tuple[str, ...]
) -> Manifest:
    patch: Manifest = {}
    for name in old | new:
        was, now, here = old.get(name), new.get(name), (*path, name)
        if was == now or here == ("metadata", "namespace"):
            continue
        if isinstance(now, dict) or (isinstance(was, dict) and here[:1] == ("metadata",)):
            inner = _merge_patch(contents, key, map_at(was), map_at(now), here)
            patch |= {name: inner} if inner or was is None else {}
        elif not keeps_live_value(contents, key, here):
            patch[name] = now
    return patch


def _sendable(data: Value) -> Value:
    return map_leaves(data, lambda leaf: _ANY_TEXT if leaf == GENERATED else leaf)
