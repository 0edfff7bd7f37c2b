"""Read what Argo CD's namespace holds. A listing that fails is an error, never an empty hub."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from appset_bridge._applications.application import App, cascades, marked
from appset_bridge._applications.resources import resources_of
from appset_bridge._applications.revisions import running_in
from appset_bridge._appsets.info_objects import INFO_API_VERSION, INFO_CONFIG_MAP, INFO_PLURAL
from appset_bridge._core import names
from appset_bridge._core.marks import Manifest
from appset_bridge._core.names import ARGO_API_VERSION
from appset_bridge._core.owner import Owner
from appset_bridge._core.problems import BadInput, Location, Problem
from appset_bridge._deploy.clock import Clock
from appset_bridge._deploy.ledger_store import LedgerDamaged, LedgerStore, head_in
from appset_bridge._deploy.normalize import owner_of, stored
from appset_bridge._deploy.objects import HubObjects, owning_set
from appset_bridge._engine.reads import generators_in
from appset_bridge._engine.versions import CONTROLLER_SELECTOR, Version, controller_version
from appset_bridge._engine.world import part
from appset_bridge._fleet.entries.addon_set import first_set_of
from appset_bridge._fleet.objects.manifests import key_of
from appset_bridge._fleet.objects.record import (
    LEDGER_KEY,
    RECORD_LABEL,
    Record,
    ledger_name,
    record_name,
)
from appset_bridge._kube.client import Client, KubeError
from appset_bridge._ledger.head import Head
from appset_bridge._ledger.ledger import Ledger
from appset_bridge._plan.deployed import (
    ApplicationMetadata,
    Deployed,
    OtherNamespaces,
    Stored,
    is_cluster,
)

Progress = Callable[[Iterable[Manifest], str], Iterable[Manifest]]

MANY = 500  # Applications, from which on they are listed only when a change needs it
_THREADS = 8
_FEW = 50  # Applications that are always cheaper to get one by one than to list


class ArgoCdMissing(BadInput):
    pass


@contextmanager
def reading(at: Location) -> Iterator[None]:
    """Turn a failed request into a problem."""
    try:
        yield
    except KubeError as error:
        fix = "check kubernetes:kubeconfig, kubernetes:context or KUBECONFIG, and the network"
        if error.status == 403:
            fix = "grant the rights that docs/security.md lists"
        elif error.status == 429:
            fix = "run again when the hub is less busy"
        elif error.status == 404:
            fix = "install Argo CD with its ApplicationSet controller first, or check the context"
        problem = Problem("hub", at, f"the hub cannot be read: {error}", fix)
        raise (ArgoCdMissing if error.status == 404 else BadInput)(problem) from None


def set_of(application: Manifest) -> str | None:
    """The set that owns an Application. An add-on's further sets count as its first."""
    name = owning_set(application)
    is_addons = names.FLEET_LABEL in (application["metadata"].get("labels") or ())
    return first_set_of(name)[0] if name and is_addons else name


def _metadata_by_name(applications: Iterable[Manifest]) -> dict[str, ApplicationMetadata]:
    return {
        each["metadata"]["name"]: ApplicationMetadata(set_of(each), cascades(each))
        for each in applications
        if not each["metadata"].get("deletionTimestamp")
    }


def _app(live: Manifest) -> App:
    from appset_bridge._engine.application import normalized

    text = json.dumps(normalized(live))  # a fraction of the memory, where 50,000 are read
    name, resources, running = live["metadata"]["name"], resources_of(live), running_in(live)
    return App(
        name, set_of(live), lambda: marked(json.loads(text)), resources=resources, running=running
    )


def _reads_cluster_info(application_set: Manifest) -> bool:
    found = (part(g, "clusterDecisionResource") for g in generators_in(application_set))
    return any(each.get("configMapRef") == INFO_CONFIG_MAP for each in found)


class Namespace:
    """Argo CD's namespace. Each kind is listed once, however many components ask."""

    def __init__(self, client: Client, name: str, progress: Progress) -> None:
        self.client = client
        self._progress = progress
        self.name = name

    def list(
        self, api_version: str, plural: str, selector: str = "", *, brief: bool = False
    ) -> Iterator[Manifest]:
        kind = {"secrets": "Secret", "applications": "Application"}.get(plural)
        for item in self.client.list(
            api_version, plural, self.name, selector=selector, metadata_only=brief
        ):
            yield item | {"apiVersion": api_version, "kind": kind} if brief else item

    @cached_property
    def secrets(self) -> Sequence[Manifest]:
        """The Secrets of clusters and repositories."""
        return [*self.list("v1", "secrets", names.SECRET_TYPE_LABEL)]

    @cached_property
    def other_secrets(self) -> Sequence[Manifest]:
        """All other Secrets but ledgers'. Only their metadata is read, unless a fleet owns them."""
        found = self.list(
            "v1", "secrets", f"!{names.SECRET_TYPE_LABEL},!{names.LEDGER_LABEL}", brief=True
        )
        return [
            (
                owner_of(each)
                and self.client.get("v1", "secrets", self.name, each["metadata"]["name"])
            )
            or each
            for each in found
        ]

    @cached_property
    def sets(self) -> Sequence[Manifest]:
        # A set's status lists all its Applications.
        return [each | {"status": None} for each in self.list(ARGO_API_VERSION, "applicationsets")]

    @cached_property
    def projects(self) -> Sequence[Manifest]:
        return [*self.list(ARGO_API_VERSION, "appprojects")]

    @cached_property
    def records(self) -> Sequence[Manifest]:
        return [*self.list("v1", "configmaps", RECORD_LABEL)]

    @cached_property
    def ledger_heads(self) -> Sequence[Manifest]:
        return [*self.list("v1", "configmaps", names.LEDGER_LABEL)]

    @cached_property
    def info_settings(self) -> Manifest | None:
        """The ConfigMap of clusterInfo, which shows whether any stack has used that."""
        return self.client.get("v1", "configmaps", self.name, INFO_CONFIG_MAP)

    @cached_property
    def argocd_version(self) -> Version | None:
        """The controller's version.

        It is None without the right to list Deployments, or if Argo CD runs somewhere else.
        """
        try:
            found = set(
                map(controller_version, self.list("apps/v1", "deployments", CONTROLLER_SELECTOR))
            )
        except KubeError:
            return None
        return found.pop() if len(found) == 1 else None

    @cached_property
    def infos(self) -> Sequence[Manifest]:
        try:
            return [*self.list(INFO_API_VERSION, INFO_PLURAL)]
        except KubeError as error:
            if error.status != 404:
                raise
        return []

    @cached_property
    def applications_metadata(self) -> dict[str, ApplicationMetadata]:
        if self.few_metadata is not None:
            return self.few_metadata
        found = self.list(ARGO_API_VERSION, "applications", brief=True)
        return _metadata_by_name(self._progress(found, "Applications on the hub"))

    @cached_property
    def few_metadata(self) -> dict[str, ApplicationMetadata] | None:
        """The metadata of every Application, or None if the hub has ``MANY`` or more."""
        first = [*islice(self.list(ARGO_API_VERSION, "applications", brief=True), MANY)]
        return _metadata_by_name(first) if len(first) < MANY else None

    def applications(self, wanted: Collection[str]) -> Iterator[Manifest]:
        few = MANY if self.few_metadata is None else _FEW
        if len(wanted) > few and len(wanted) > len(self.applications_metadata) // 10:
            found = self._progress(self.list(ARGO_API_VERSION, "applications"), "Applications read")
            yield from (each for each in found if each["metadata"]["name"] in wanted)
            return
        with ThreadPoolExecutor(_THREADS) as pool:
            yield from filter(None, pool.map(self._application, sorted(wanted)))

    def _application(self, name: str) -> Manifest | None:
        return self.client.get(ARGO_API_VERSION, "applications", self.name, name)


@dataclass(frozen=True)
class Claim:
    """The component that is reading the hub: its URN, and in ``former`` its aliases."""

    urn: str
    former: Sequence[str] = ()
    # The command cannot see the program, so it takes the stack's only fleet for its own.
    any_name: bool = False


class View:
    """The namespace as one component sees it: what is its own, and what is not."""

    def __init__(self, namespace: Namespace, claim: Claim, at: Location) -> None:
        self.namespace = namespace
        self._claim = claim
        self._at = at
        # Gets each Application that a comparison reads, with its status, and the name of its set.
        self.observer: Callable[[Manifest, str | None], None] | None = None

    @cached_property
    def _anchor(self) -> Manifest | None:
        """The fleet's record or, where no run has got as far as writing one, its ledger's head."""
        claim = self._claim
        with reading(self._at):
            found = [*self.namespace.ledger_heads, *self.namespace.records]
        by_owner = {owner_of(each) or "": each for each in found}
        own = [by_owner[urn] for urn in (claim.urn, *claim.former) if urn in by_owner]
        if not own and claim.any_name:
            stack = Owner.of(claim.urn)
            own = [each for urn, each in by_owner.items() if Owner.of(urn).same_stack(stack)]
            return own[0] if len(own) == 1 else None
        return own[0] if own else None

    @cached_property
    def record_name(self) -> str:
        """The name of the fleet's record. It never changes, since a rename would delete it."""
        if self._anchor is None:
            return record_name(self._claim.urn)
        return str(self._anchor["metadata"]["name"]).removesuffix(ledger_name(""))

    @cached_property
    def owners(self) -> list[str]:
        """The URNs that mark an object as this component's. It writes the first."""
        claim, recorded = self._claim, owner_of(self._anchor) if self._anchor else None
        urns = [recorded, claim.urn] if claim.any_name else [claim.urn, recorded]
        return list(dict.fromkeys(filter(None, [*urns, *claim.former])))

    @cached_property
    def ledger_store(self) -> LedgerStore:
        hub = HubObjects(self.namespace.client, self.namespace.name)
        return LedgerStore(hub, self.record_name, self.owners[0])

    def _stored(self, live: Manifest) -> Stored:
        return stored(live, self.owners, self.record_name)

    def foreign_clusters(self) -> list[Manifest]:
        """The cluster Secrets of other owners, without the metadata that this fleet added."""
        with reading(self._at):
            secrets = [each for each in self.namespace.secrets if is_cluster(each)]
        pairs = ((each, self._stored(each)) for each in secrets)
        return [
            live | {"metadata": {"name": live["metadata"]["name"], **found.kept}}
            for live, found in pairs
            if not found.ours
        ]

    def secret(self, name: str) -> Manifest | None:
        with reading(self._at):
            return next(
                (s for s in self.namespace.other_secrets if s["metadata"]["name"] == name), None
            )

    def deployed(self, *, uses_info: bool = False) -> Deployed:
        namespace = self.namespace
        ledger = self._read_ledger()  # first, so that a write after this read changes its head
        with reading(self._at), ThreadPoolExecutor(_THREADS) as pool:
            kinds = ("secrets", "other_secrets", "sets", "projects")
            few = pool.submit(getattr, namespace, "few_metadata")
            version = pool.submit(getattr, namespace, "argocd_version")
            found = [
                each
                for items in pool.map(lambda kind: getattr(namespace, kind), kinds)
                for each in items
            ]
            context = []
            if uses_info or any(_reads_cluster_info(each) for each in namespace.sets):
                found += namespace.infos
                context = [namespace.info_settings] if namespace.info_settings else []
            objects = {key_of(each): self._stored(each) for each in found}
            applications_metadata = few.result()
        record = self._named(namespace.records, self.record_name)
        has_ledger_in_record = LEDGER_KEY in (record.get("data") or () if record else ())
        return Deployed(
            objects,
            applications_metadata or {},
            {},
            ledger.record or self._read_record(record),
            context,
            is_listed=applications_metadata is not None,
            argocd_version=version.result(),
            ledger=ledger,
            has_ledger_in_record=has_ledger_in_record,
            has_lost_ledger=has_ledger_in_record and not ledger.is_stored,
            read_at=Clock().now(),
        )

    def awaited_sets(self) -> dict[str, str]:
        namespace = self.namespace
        with reading(self._at):
            present = {each["metadata"]["name"] for each in namespace.sets}
            return {
                resource["name"]: application["metadata"]["name"]
                for application in namespace.list(names.ARGO_API_VERSION, "applications")
                for resource in (application.get("status") or {}).get("resources") or ()
                if resource.get("kind") == "ApplicationSet" and not resource.get("requiresPruning")
                if resource.get("namespace") == namespace.name and resource["name"] not in present
                if resource.get("status") != "Synced"  # that one is on another cluster
            }

    def listing(self) -> dict[str, ApplicationMetadata]:
        with reading(self._at):
            return self.namespace.applications_metadata

    @staticmethod
    def _named(objects: Iterable[Manifest], name: str) -> Manifest | None:
        return next((each for each in objects if each["metadata"]["name"] == name), None)

    @property
    def ledger_head(self) -> Head:
        with self._reading_ledger():
            listed = self._named(self.namespace.ledger_heads, self.ledger_store.name)
            return head_in(listed) if listed else Head()

    def _read_ledger(self) -> Ledger:
        """The ledger, with the head as it was before anything else was read."""
        head = self.ledger_head
        with self._reading_ledger():
            return replace(self.ledger_store.read(), head=head) if head.parts else Ledger(head)

    @contextmanager
    def _reading_ledger(self) -> Iterator[None]:
        try:
            with reading(self._at):
                yield
        except LedgerDamaged as error:
            fix = (
                "run `appset-bridge restore` with a backup. Or delete ConfigMap "
                f"{self.ledger_store.name}, and set allowLostLedger: true"
            )
            raise BadInput(
                Problem("hub", self._at, f"the ledger cannot be read: {error}", fix)
            ) from None

    def _read_record(self, config_map: Manifest | None) -> Record | None:
        try:
            return Record.read(config_map) if config_map else None
        except ValueError:
            cause = f"ConfigMap {self.record_name}, the fleet's record on the hub, is damaged"
            fix = "delete it, and run `pulumi up`"
            raise BadInput(Problem("hub", self._at, cause, fix)) from None

    def read(self, names: Collection[str]) -> dict[str, App | None]:
        found: dict[str, App | None] = dict.fromkeys(names)
        with reading(self._at):
            for live in self.namespace.applications(found) if found else ():
                if self.observer:
                    self.observer(live, set_of(live))
                found[live["metadata"]["name"]] = _app(live)
        return found

    def other_namespaces(self) -> OtherNamespaces:
        client, own = self.namespace.client, self.namespace.name

        def elsewhere(plural: str) -> Iterator[Manifest]:
            # The metadata says where to look, so that Argo CD's namespace is not read whole.
            found = client.list(ARGO_API_VERSION, plural, None, metadata_only=True)
            for namespace in sorted({each["metadata"]["namespace"] for each in found} - {own}):
                items = client.list(ARGO_API_VERSION, plural, namespace)
                yield from (each for each in items if not each["metadata"].get("deletionTimestamp"))

        with reading(self._at):
            try:
                sets = [each | {"status": None} for each in elsewhere("applicationsets")]
                return OtherNamespaces([*map(_app, elsewhere("applications"))], sets)
            except KubeError as error:
                if error.status != 403:
                    raise
        return OtherNamespaces(is_forbidden=True)
