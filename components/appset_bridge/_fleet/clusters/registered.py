"""Evaluate the ``clusters`` entries."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from appset_bridge._core import names
from appset_bridge._core.marks import Unknown, Value, as_text, has_type
from appset_bridge._core.problems import BadInput, Problem, Problems
from appset_bridge._core.validation import NotKnown, keys_of, validate
from appset_bridge._expr.template import BROKEN
from appset_bridge._fleet.clusters.common import cluster_scope, described
from appset_bridge._fleet.clusters.discovered import Discovery
from appset_bridge._fleet.clusters.items import LackingOutputs, half_applied, is_wanted, items_of
from appset_bridge._fleet.clusters.kubeconfig import login_from
from appset_bridge._fleet.evaluation import (
    check_shape,
    compiled,
    given_fields,
)
from appset_bridge._fleet.inputs import Fragment, Inputs, LastDeploy, Scope
from appset_bridge._fleet.misread_values import lost_digits
from appset_bridge._fleet.model import FleetCluster, UndecidedPart
from appset_bridge._fleet.spec.cluster import ClusterSpec
from appset_bridge._fleet.spec.fleet import FleetSettings
from appset_bridge._fleet.unread import is_out_of_reach, kept_clusters

# The entries that read an unreadable member, by their cluster's name, or None if that is unknown.
_Unread = dict[str | None, Fragment]


@dataclass
class ClusterBuilder:
    fleet: str | None  # None for a cluster that stands alone
    settings: FleetSettings
    scope: Scope
    inputs: Inputs
    problems: Problems
    undecided_parts: list[UndecidedPart]
    last_deploy: LastDeploy | None = None  # given if a source holds what it cannot read

    def build(self, fragments: list[Fragment]) -> dict[str, FleetCluster]:
        """All registered and discovered clusters, by name and in sorted order."""
        clusters: dict[str, FleetCluster] = {}
        taken: dict[tuple[str, str], FleetCluster] = {}
        unread: _Unread = {}
        for fragment in fragments:
            for cluster in (
                () if "discover" in fragment.data else self._registered(fragment, unread)
            ):
                if self._is_new(cluster, taken):
                    clusters[cluster.name] = cluster
        for cluster in kept_clusters(self.last_deploy, unread) if self.last_deploy else ():
            if cluster.name not in clusters and self._is_new(cluster, taken):
                clusters[cluster.name] = cluster
        own_secrets = {cluster.secret_name for cluster in clusters.values()}
        discovery = Discovery(
            self.settings, self.scope, self.inputs, self.problems, self.undecided_parts
        )
        found = discovery.clusters(
            [each for each in fragments if "discover" in each.data], own_secrets
        )
        clusters |= {each.name: each for each in found if self._is_new(each, taken)}
        return dict(sorted(clusters.items()))

    def _is_new(self, cluster: FleetCluster, taken: dict[tuple[str, str], FleetCluster]) -> bool:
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
                    f'clusters "{first.name}" ({first.fragment.at}) and "{cluster.name}" '
                    f'have the same {what}, "{value}"'
                )
                at = cluster.fragment.at.child(key)
                self.problems.add(Problem("duplicate", at, cause, f"give each its own {key}"))
                return what != "name"
        return True

    def _registered(self, fragment: Fragment, unread: _Unread) -> Iterator[FleetCluster]:
        check_shape(ClusterSpec, fragment, self.problems)
        template = compiled(fragment.without("forEach", "where"), self.problems)
        condition = Fragment(fragment.data.get("where", True), fragment.at.child("where"))
        where = compiled(condition, self.problems)
        for key in fragment.data.keys() & {"info", "forEach"}:
            self.problems.extend(lost_digits(fragment.data[key], fragment.at.child(key)))
        items, incomplete = [], []
        with self._noting_undecided(fragment, unread):
            items = items_of(fragment, self.scope, self.problems)
        for each in items:
            errors: list[Problem] = []
            scope = self.scope if each is None else {**self.scope, "each": each}
            cluster = data = None
            try:
                with self._noting_undecided(fragment, unread):
                    if is_wanted(where, fragment, scope, errors):
                        data = template.evaluate(scope, errors)
                        if self.last_deploy and not errors and is_out_of_reach(data):
                            unread[_name_in(data)] = fragment
                        else:
                            cluster = self._cluster(fragment, data, each)
            except BadInput as error:
                errors += error.problems
            if errors and (lacking := LackingOutputs.of([where, template], scope, errors)):
                incomplete.append(lacking)
                errors = []
            if errors and data and (name := _name_in(data)):
                errors = [replace(problem, clusters=(name,)) for problem in errors]
                cluster = cluster or _remains(fragment, data, name)
            self.problems.extend(errors)
            if cluster:
                yield cluster
        self.problems.extend(half_applied(incomplete, fragment))

    @contextmanager
    def _noting_undecided(self, fragment: Fragment, unread: _Unread) -> Iterator[None]:
        try:
            yield
        except NotKnown as error:
            if self.last_deploy and not error.unknown.pending:
                unread[None] = fragment
            else:
                self.undecided_parts.append(UndecidedPart.of_clusters(error.at, error.unknown))

    def _cluster(self, fragment: Fragment, data: Value, each: Value) -> FleetCluster:
        data = self._with_login(fragment, data)
        config = data.get("config") if isinstance(data, dict) else None
        if has_type(config, Unknown):  # the cluster exists all the same
            data = data | {"config": {"bearerToken": config}}
        spec = validate(ClusterSpec, data, fragment.at)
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
        bare = FleetCluster(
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
            scope=cluster_scope(spec.name, spec.server, spec.project or "", labels, {}),
            fragment=fragment,
            each=each,
        )
        return described(bare, spec, self.settings)

    def _with_login(self, fragment: Fragment, data: Value) -> Value:
        if not isinstance(data, dict):
            return data
        if data.get("kubeconfig") is None:
            if data.get("server") is None:
                if any(key not in _CLUSTER_KEYS for key in data):
                    return data  # one of them is probably `server`, misspelt
                fix = f"add server:, which is {names.IN_CLUSTER_SERVER} for the hub, or kubeconfig:"
                raise BadInput(
                    Problem("missing-key", fragment.at.child("server"), "there is no address", fix)
                )
            return data
        at = fragment.at.child("kubeconfig")
        if "server" in data or "config" in data:
            cause = "kubeconfig stands in place of server and config"
            raise BadInput(Problem("conflict", at, cause, "keep one of the two forms"))
        context = data.get("context") if isinstance(data.get("context"), str) else None
        return data | login_from(
            Fragment(data["kubeconfig"], at, fragment.directory), context, self.inputs
        )


_CLUSTER_KEYS = keys_of(ClusterSpec)


def _name_in(data: Value) -> str | None:
    name = data.get("name") if isinstance(data, dict) else None
    return name if isinstance(name, str) else None


def _remains(fragment: Fragment, data: dict[str, Value], name: str) -> FleetCluster:
    """A stand-in for an invalid cluster, so that the same run still finds the add-ons' problems."""
    server = data["server"].rstrip("/") if isinstance(data.get("server"), str) else BROKEN
    given = data["labels"] if isinstance(data.get("labels"), dict) else {}
    labels = {key: value if isinstance(value, str) else BROKEN for key, value in given.items()}
    labels[names.CLUSTER_NAME_LABEL] = names.name_in_labels(name)
    scope = cluster_scope(name, server, "", BROKEN, BROKEN) | {"info": BROKEN}
    return FleetCluster(
        name, server, f"cluster-{name}", labels, {}, {}, {}, {}, None, False, None, scope, fragment
    )
