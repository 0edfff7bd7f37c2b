"""Read a stack's ApplicationSets and the hub's clusters without building the fleet."""

from __future__ import annotations

from collections.abc import Iterator

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest
from appset_bridge._core.owner import Owner
from appset_bridge._core.problems import Location
from appset_bridge._deploy.normalize import owner_of
from appset_bridge._deploy.reader import reading
from appset_bridge._fleet.objects.secret_data import secret_field
from appset_bridge._kube.connection import KubeError
from appset_bridge._project.project import Project


def stack_sets(project: Project, *, brief: bool = False) -> Iterator[Manifest]:
    """The ApplicationSets of every component in the stack. ``brief`` gives only their metadata."""
    view = project.view(project.namespace())
    stacks = [Owner.of(urn) for urn in view.owners]
    with reading(Location(f"stack {project.config.stack}")):
        for each in view.namespace.list(names.ARGO_API_VERSION, "applicationsets", brief=brief):
            if any(map(Owner.of(owner_of(each) or "").same_stack, stacks)):
                yield each


def registered_clusters(project: Project) -> dict[str, str]:
    """The name of every cluster on the hub, by server, if this user may read their Secrets."""
    namespace = project.view(project.namespace()).namespace
    found = {names.IN_CLUSTER_SERVER: "in-cluster"}
    with reading(Location(f"stack {project.config.stack}")):
        try:
            for secret in namespace.list("v1", "secrets", f"{names.SECRET_TYPE_LABEL}=cluster"):
                found[secret_field(secret, "server").rstrip("/")] = secret_field(secret, "name")
        except KubeError as error:
            if error.status != 403:
                raise
    return found
