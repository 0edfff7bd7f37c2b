"""Evaluate the ``clusters`` entries."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from pydantic import BaseModel

from appset_bridge._core import names
from appset_bridge._core.marks import (
    JsonText,
    Manifest,
    Sensitive,
    Unknown,
    Value,
    as_text,
    declassified,
    marks_in,
)
from appset_bridge._core.problems import BadInput, Location, Problem, Problems, warning
from appset_bridge._core.validation import NotKnown, sensitive_problem, validate
from appset_bridge._expr.template import BROKEN, compile_tree
from appset_bridge._fleet.cluster_spec import Access, ClusterSpec, DiscoverSpec
from appset_bridge._fleet.evaluation import check_shape, compiled, evaluated, wrong_type
from appset_bridge._fleet.inputs import Entry, Inputs, Scope
from appset_bridge._fleet.kubeconfig import is_path, login_from
from appset_bridge._fleet.model import Cluster, Gap
from appset_bridge._fleet.secret_data import secret_config, secret_field
from appset_bridge._fleet.shards import shard_of
from appset_bridge._fleet.spec import FleetSettings
from appset_bridge._selectors.parse import parse_selector
from appset_bridge._selectors.surprises import surprises

MAX_CLUSTERS = 10_000


def given_fields(model: BaseModel) -> dict[str, Value]:
    """A model's data under the file's keys, with marks kept and nulls left out."""

    def data(value: Value) -> Value:
        if isinstance(value, list):
            return [data(item) for item in value]
        return given_fields(value) if isinstance(value, BaseModel) else value

    fields = type(model).model_fields
    return {fields[key].alias or key: data(value) for key, value in model if value is not None}


def info_annotations(info: Mapping[str, Value], at: Location) -> dict[str, Value]:
    """`info` as annotations: text as it is, anything else as JSON."""
    found = [
        sensitive_problem(mark, at.child(*path))
        for path, mark in marks_in(info)
        if isinstance(mark, Sensitive)
    ]
    for key in info:
        fault = names.annotation_key_fault(key)
        if key.startswith(("appset-bridge/", names.ADDON_PREFIX, "pulumi.com/")):
            fault = "is set by appset-bridge"
        if fault:
            cause = f'"{key}" becomes an annotation key, and that {fault}'
            found.append(
                Problem("name", at.child(key), cause, "rename it, or set annotateInfo: false")
            )
    if found:
        raise BadInput(*found)
    return {k: v if isinstance(v, str | Unknown) else JsonText(v) for k, v in info.items()}


@dataclass
class ClusterBuilder:
    fleet: str | None  # None for a cluster that stands alone
    settings: FleetSettings
    scope: Scope
    inputs: Inputs
    problems: Problems
    gaps: list[Gap]

    def build(self, entries: list[Entry]) -> dict[str, Cluster]:
        """By name, sorted."""
        clusters: dict[str, Cluster] = {}
        taken: dict[tuple[str, str], Cluster] = {}
        for entry in entries:
            for cluster in () if "discover" in entry.data else self._registered(entry):
                if self._is_new(cluster, taken):
                    clusters[cluster.name] = cluster
        discovered: dict[str, Cluster] = {}
        own_secrets = {cluster.secret_name for cluster in clusters.values()}
        for entry in entries:
            for cluster in self._discovered(entry, own_secrets) if "discover" in entry.data else ():
                earlier = discovered.get(cluster.secret_name)
                discovered[cluster.secret_name] = _joined(earlier, cluster) if earlier else cluster
        clusters |= {c.name: c for c in discovered.values() if self._is_new(c, taken)}
        return dict(sorted(clusters.items()))

    def _is_new(self, cluster: Cluster, taken: dict[tuple[str, str], Cluster]) -> bool:
        claims = (
            ("name", "name", cluster.name),
            ("server", "server", cluster.server),
            ("Secret name", "name", cluster.secret_name),
            ("name in Applications", "name", names.name_in_objects(cluster.name)),
        )
        for what, key, value in claims:
            if (
                isinstance(value, str)
                and (first := taken.setdefault((what, value), cluster)) is not cluster
            ):
                cause = (
                    f'clusters "{first.name}" ({first.entry.at}) and "{cluster.name}" '
                    f'have the same {what}, "{value}"'
                )
                at = cluster.entry.at.child(key)
                self.problems.add(Problem("duplicate", at, cause, f"give each its own {key}"))
                return what != "name"
        return True

    def _registered(self, entry: Entry) -> Iterator[Cluster]:
        check_shape(ClusterSpec, entry, self.problems)
        template = compiled(entry.without("forEach"), self.problems)
        for each in self._items(entry):
            errors: list[Problem] = []
            scope = self.scope if each is None else {**self.scope, "each": each}
            data = template.evaluate(scope, errors)
            cluster = None
            try:
                cluster = self._cluster(entry, data, each)
            except BadInput as error:
                errors += error.problems
            except NotKnown as error:
                self.gaps.append(Gap.of_clusters(error.at, error.unknown))
            name = data.get("name") if isinstance(data, dict) else None
            if errors and isinstance(name, str):
                errors = [replace(problem, clusters=(name,)) for problem in errors]
                cluster = cluster or _remains(entry, data, name)
            self.problems.extend(errors)
            if cluster:
                yield cluster

    def _items(self, entry: Entry) -> list[Value]:
        if "forEach" not in entry.data:
            return [None]
        source = entry.child("forEach")
        template = compile_tree(
            source.data, source.at, lazy=True
        )  # a state's resources stay unread
        self.problems.extend(template.problems)
        items = template.evaluate(self.scope, self.problems.errors)
        if isinstance(items, Sensitive) and isinstance(items.reveal(), Unknown):
            items = items.reveal()
        if isinstance(items, Unknown):
            self.gaps.append(Gap.of_clusters(source.at, items))
        elif not isinstance(items, Mapping | list):
            self.problems.add(wrong_type(items, source.at, "a map or a list"))
        elif len(items) > MAX_CLUSTERS:
            cause = f"this gives {len(items):,} clusters, and the limit is {MAX_CLUSTERS:,}"
            self.problems.add(Problem("too-large", source.at, cause, "split them over stacks"))
        else:
            if not items:
                fix = "check the source, if it should give some"
                self.problems.add(warning("empty", source.at, "this gives no clusters", fix))
            pairs = items.items() if isinstance(items, Mapping) else enumerate(items)
            return [{"key": key, "value": value} for key, value in pairs]
        return []

    def _cluster(self, entry: Entry, data: Value, each: Value) -> Cluster:
        data = self._with_login(entry, data)
        config = data.get("config") if isinstance(data, dict) else None
        if isinstance(declassified(config), Unknown):  # the cluster exists all the same
            data = data | {"config": {"bearerToken": config}}
        spec = validate(ClusterSpec, data, entry.at)
        assert spec.server is not None
        labels = {names.CLUSTER_NAME_LABEL: names.name_in_labels(spec.name), **spec.labels}
        labels[names.SECRET_TYPE_LABEL] = "cluster"
        if self.fleet:
            labels[names.FLEET_LABEL] = self.fleet
        fields = {
            "namespaces": ",".join(spec.namespaces) or None,
            "clusterResources": spec.cluster_resources,
            "project": spec.project,
            "shard": spec.controller_shard,
        }
        bare = Cluster(
            name=spec.name,
            server=spec.server,
            secret_name=spec.secret_name or f"cluster-{names.name_in_objects(spec.name)}",
            labels=labels,
            own_labels=labels,
            annotations={},
            config=given_fields(spec.config) if spec.config else {},
            data={key: as_text(value) for key, value in fields.items() if value is not None},
            access=None,
            discovered=False,
            preserve=None,
            scope=_scope(spec.name, spec.server, spec.project or "", labels, {}),
            entry=entry,
            each=each,
        )
        return self._described(bare, spec)

    def _with_login(self, entry: Entry, data: Value) -> Value:
        if not isinstance(data, dict):
            return data
        if data.get("kubeconfig") is None:
            if data.get("server") is None:
                if any(key not in _CLUSTER_KEYS for key in data):
                    return data  # one of them is probably `server`, misspelt
                fix = f"add server:, which is {names.IN_CLUSTER_SERVER} for the hub, or kubeconfig:"
                raise BadInput(
                    Problem("missing-key", entry.at.child("server"), "there is no address", fix)
                )
            return data
        at = entry.at.child("kubeconfig")
        if "server" in data or "config" in data:
            cause = "kubeconfig stands in place of server and config"
            raise BadInput(Problem("conflict", at, cause, "keep one of the two forms"))
        context = data.get("context") if isinstance(data.get("context"), str) else None
        return data | login_from(
            Entry(data["kubeconfig"], at, entry.directory), context, self.inputs
        )

    def _described(self, cluster: Cluster, spec: ClusterSpec | DiscoverSpec) -> Cluster:
        """Add what registered and discovered clusters have in common."""
        at = cluster.entry.at
        added = dict(spec.labels)
        shards = self.settings.shards
        if spec.shard is not None and shards is not None and spec.shard >= shards:
            cause = f"there is no shard {spec.shard}, since shards is {shards}"
            raise BadInput(Problem("shard", at.child("shard"), cause, f"use 0 to {shards - 1}"))
        if spec.shard is not None:
            added[names.SHARD_LABEL] = str(spec.shard)
        elif shards:
            added[names.SHARD_LABEL] = str(shard_of(cluster.name, shards))
        annotate = self.settings.annotate_info if spec.annotate_info is None else spec.annotate_info
        annotations = info_annotations(spec.info, at.child("info")) if annotate else {}
        labels = {**cluster.labels, **added}
        seen = {**cluster.scope["annotations"], **spec.annotations}
        return replace(
            cluster,
            labels=labels,
            own_labels={**cluster.own_labels, **added},
            annotations=annotations | spec.annotations,
            access=_anchored(spec.access, cluster.entry),
            preserve=spec.preserve_resources_on_deletion,
            scope={**cluster.scope, "labels": labels, "annotations": seen, "info": spec.info},
        )

    def _discovered(self, entry: Entry, own_secrets: set[str]) -> Iterator[Cluster]:
        check_shape(DiscoverSpec, entry, self.problems)
        template = compiled(entry.without("discover"), self.problems)
        source = entry.child("discover")
        with self.problems.caught():
            selector = parse_selector(evaluated(source, self.scope, self.problems), source.at)
            secrets = self.inputs.foreign_clusters(self.settings.namespace, source.at)
            if isinstance(secrets, Unknown):
                self.gaps.append(Gap.of_clusters(source.at, secrets))
                return
            found = [
                _foreign(s, entry) for s in secrets if s["metadata"]["name"] not in own_secrets
            ]
            if "secretName" in entry.data:
                wanted = evaluated(entry.child("secretName"), self.scope, self.problems)
                if isinstance(wanted, Unknown):
                    self.gaps.append(Gap.of_clusters(source.at, wanted))
                found = [cluster for cluster in found if cluster.secret_name == wanted]
            if not found:
                cause = "this matches nothing: the hub has no such cluster of another owner"
                self.problems.add(
                    warning("no-match", source.at, cause, "register the cluster first")
                )
                return
            self.problems.extend(surprises(selector, {c.name: c.labels for c in found}, source.at))
            for cluster in found:
                selected = selector.matches(cluster.labels)
                if selected is None:
                    unknown = Unknown("its selector")
                    self.gaps.append(Gap.of_clusters(source.at, unknown))
                elif selected:
                    with self.problems.caught(cluster.name):
                        errors: list[Problem] = []
                        data = template.evaluate({**self.scope, "cluster": cluster.scope}, errors)
                        if errors:
                            raise BadInput(*errors)
                        yield from self._labelled(cluster, data)

    def _labelled(self, cluster: Cluster, data: Value) -> Iterator[Cluster]:
        at = cluster.entry.at
        try:
            spec = validate(DiscoverSpec, {**data, "discover": None}, at)
        except NotKnown as error:
            self.gaps.append(Gap.of_clusters(error.at, error.unknown))
            return
        labelled = self._described(cluster, spec)
        for kind, ours in (("labels", labelled.own_labels), ("annotations", labelled.annotations)):
            for key, theirs in cluster.scope[kind].items():
                if isinstance(ours.get(key), str) and ours[key] != theirs:
                    cause = f'the Secret\'s owner has set "{key}" to another value'
                    fix = "use another key, or change it where the Secret is managed"
                    self.problems.add(
                        Problem(
                            "foreign", at.child(kind, key), cause, fix, clusters=(cluster.name,)
                        )
                    )
        yield labelled


_CLUSTER_KEYS = {info.alias or name for name, info in ClusterSpec.model_fields.items()}


def _scope(
    name: str, server: Value, project: str, labels: Value, annotations: Value
) -> dict[str, Value]:
    return {
        "name": name,
        "nameNormalized": names.name_in_objects(name),
        "server": server,
        "project": project,
        "labels": labels,
        "annotations": annotations,
        "info": {},
    }


def _anchored(access: Access | None, entry: Entry) -> Access | None:
    if access and isinstance(path := access.kubeconfig, str) and is_path(path) and path[0] != "~":
        return access.model_copy(update={"kubeconfig": entry.path(path)})
    return access


def _foreign(secret: Manifest, entry: Entry) -> Cluster:
    metadata = secret["metadata"]
    server = secret_field(secret, "server").rstrip("/")
    name = secret_field(secret, "name") or server
    theirs = metadata.get("labels") or {}
    ours = (
        {}
        if names.CLUSTER_NAME_LABEL in theirs
        else {names.CLUSTER_NAME_LABEL: names.name_in_labels(name)}
    )
    labels = theirs | ours
    annotations = metadata.get("annotations") or {}
    return Cluster(
        name=name,
        server=server,
        secret_name=metadata["name"],
        labels=labels,
        own_labels=ours,
        annotations={},
        config=secret_config(secret),
        data={},
        access=None,
        discovered=True,
        preserve=None,
        scope=_scope(name, server, secret_field(secret, "project"), labels, annotations),
        entry=entry,
    )


def _joined(earlier: Cluster, later: Cluster) -> Cluster:
    """A cluster that two `discover` entries select gets what both give."""
    labels = {**earlier.labels, **later.labels}
    merged = {key: earlier.scope[key] | later.scope[key] for key in ("annotations", "info")}
    return replace(
        later,
        labels=labels,
        own_labels={**earlier.own_labels, **later.own_labels},
        annotations={**earlier.annotations, **later.annotations},
        access=later.access or earlier.access,
        preserve=earlier.preserve if later.preserve is None else later.preserve,
        scope={**later.scope, "labels": labels, **merged},
    )


def _remains(entry: Entry, data: dict[str, Value], name: str) -> Cluster:
    """What can be kept of a faulty cluster, so that the same run finds the add-ons' problems."""
    server = data["server"].rstrip("/") if isinstance(data.get("server"), str) else BROKEN
    given = data["labels"] if isinstance(data.get("labels"), dict) else {}
    labels = {key: value if isinstance(value, str) else BROKEN for key, value in given.items()}
    labels[names.CLUSTER_NAME_LABEL] = names.name_in_labels(name)
    scope = _scope(name, server, "", BROKEN, BROKEN) | {"info": BROKEN}
    return Cluster(
        name, server, f"cluster-{name}", labels, {}, {}, {}, {}, None, False, None, scope, entry
    )
