"""Find the clusters that someone else registered, for the `discover` entries."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from appset_bridge._core import names
from appset_bridge._core.marks import (
    Manifest,
    Unknown,
)
from appset_bridge._core.problems import BadInput, Problem, Problems, warning
from appset_bridge._core.validation import NotKnown, validate
from appset_bridge._expr.template import Template
from appset_bridge._fleet.clusters.common import cluster_scope, described
from appset_bridge._fleet.evaluation import (
    check_shape,
    compiled,
    evaluated,
    wrong_type,
)
from appset_bridge._fleet.inputs import Fragment, Inputs, Scope
from appset_bridge._fleet.model import FleetCluster, UndecidedPart
from appset_bridge._fleet.objects.secret_data import secret_config, secret_field
from appset_bridge._fleet.spec.cluster import DiscoverSpec
from appset_bridge._fleet.spec.fleet import FleetSettings
from appset_bridge._selectors.parse import parse_selector
from appset_bridge._selectors.surprises import surprises


@dataclass
class Discovery:
    settings: FleetSettings
    scope: Scope
    inputs: Inputs
    problems: Problems
    undecided_parts: list[UndecidedPart]

    def clusters(self, fragments: list[Fragment], own_secrets: set[str]) -> list[FleetCluster]:
        found: dict[str, FleetCluster] = {}
        for fragment in fragments:
            check_shape(DiscoverSpec, fragment, self.problems)
            template = compiled(fragment.without("discover"), self.problems)
            for bare in self._selected(fragment, own_secrets):
                with self.problems.caught(bare.name), self._noting_undecided():
                    cluster = self._labelled(bare, template)
                    earlier = found.get(cluster.secret_name)
                    found[cluster.secret_name] = _joined(earlier, cluster) if earlier else cluster
        return list(found.values())

    @contextmanager
    def _noting_undecided(self) -> Iterator[None]:
        try:
            yield
        except NotKnown as error:
            self.undecided_parts.append(UndecidedPart.of_clusters(error.at, error.unknown))

    def _selected(self, fragment: Fragment, own_secrets: set[str]) -> list[FleetCluster]:
        at = fragment.at.child("discover")
        with self.problems.caught(), self._noting_undecided():
            data = evaluated(fragment.only("discover", "secretName"), self.scope, self.problems)
            selector = parse_selector(data["discover"], at)
            wanted = validate(DiscoverSpec, data, fragment.at).secret_name
            if selector.unknown is not None:
                raise NotKnown(selector.unknown, at)
            secrets = self.inputs.foreign_clusters(self.settings.namespace, at)
            if isinstance(secrets, Unknown):
                raise NotKnown(secrets, at)
            found = [
                _foreign(secret, fragment)
                for secret in secrets
                if (name := secret["metadata"]["name"]) not in own_secrets
                and wanted in (None, name)
            ]
            if found:
                self.problems.extend(surprises(selector, {c.name: c.labels for c in found}, at))
            else:
                cause = "this matches nothing: the hub has no such cluster of another owner"
                self.problems.add(warning("no-match", at, cause, "register the cluster first"))
            return [cluster for cluster in found if selector.matches(cluster.labels)]
        return []

    def _labelled(self, cluster: FleetCluster, template: Template) -> FleetCluster:
        at = cluster.fragment.at
        errors: list[Problem] = []
        data = template.evaluate({**self.scope, "cluster": cluster.scope}, errors)
        if errors:
            raise BadInput(*errors)
        if not isinstance(data, dict):
            raise BadInput(wrong_type(data, at, "a map"))
        labelled = described(
            cluster, validate(DiscoverSpec, {**data, "discover": None}, at), self.settings
        )
        for kind, ours in (("labels", labelled.own_labels), ("annotations", labelled.annotations)):
            for key, theirs in cluster.scope[kind].items():
                if isinstance(ours.get(key), str) and ours[key] != theirs:
                    cause = f'the Secret\'s owner has set "{key}" to another value'
                    fix = "use another key, or change it where the Secret is managed"
                    errors.append(Problem("foreign", at.child(kind, key), cause, fix))
        if errors:
            raise BadInput(*errors)
        return labelled


def _foreign(secret: Manifest, fragment: Fragment) -> FleetCluster:
    metadata = secret["metadata"]
    server = secret_field(secret, "server").rstrip("/")
    name = secret_field(secret, "name") or server
    theirs = metadata.get("labels") or {}
    # An equal label is shared, not left to its setter: that may be a fleet which is about to go.
    label = names.name_in_labels(name)
    is_free = theirs.get(names.CLUSTER_NAME_LABEL, label) == label
    ours = {names.CLUSTER_NAME_LABEL: label} if is_free else {}
    labels = theirs | ours
    annotations = metadata.get("annotations") or {}
    return FleetCluster(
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
        scope=cluster_scope(name, server, secret_field(secret, "project"), labels, annotations),
        fragment=fragment,
    )


def _joined(earlier: FleetCluster, later: FleetCluster) -> FleetCluster:
    """Merge the settings of a cluster that two `discover` entries select."""
    labels = {**earlier.labels, **later.labels}
    merged = {key: earlier.scope[key] | later.scope[key] for key in ("annotations", "info")}
    return replace(
        later,
        labels=labels,
        own_labels={**earlier.own_labels, **later.own_labels},
        annotations={**earlier.annotations, **later.annotations},
        access=later.access or earlier.access,
        preserve=earlier.preserve if later.preserve is None else later.preserve,
        scope={**earlier.scope, **later.scope, "labels": labels, **merged},
    )
