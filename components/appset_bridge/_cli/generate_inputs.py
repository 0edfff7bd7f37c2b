"""Sort the manifests given to `generate` into ApplicationSets and the objects that they read."""

from __future__ import annotations

import binascii
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from appset_bridge._core.marks import SENSITIVE_TEXT, Manifest, Sensitive, Unknown, kind_of
from appset_bridge._core.names import ADDON_PREFIX, SECRET_TYPE_LABEL
from appset_bridge._core.problems import BadInput, Location, Problem, Problems, counted, warning
from appset_bridge._core.yaml_read import Document
from appset_bridge._engine.reads import generators_in
from appset_bridge._engine.versions import Version, controller_version
from appset_bridge._engine.world import Git, World, name_of, part, secret_entry, texts
from appset_bridge._selectors.parse import is_stock

_USUAL_NAMESPACE = "argocd"


class Inputs:
    """The manifests given to `generate`.

    Raises ``BadInput`` for a cluster Secret that the API server would refuse.
    """

    def __init__(self, documents: list[Document], git: Git, version: Version | None = None) -> None:
        self.problems = Problems()
        self._git = git
        found = (controller_version(each.data) for each in documents)
        self._versions = [version] if version else list(filter(None, found))
        self._documents = self._latest(documents)
        self.sets = [each for each in self._documents if each.data["kind"] == "ApplicationSet"]
        self._clusters = [each for each in self._documents if _is_cluster(each.data)]
        self._namespaces = {_namespace(each) for each in self._clusters} - {""}
        self._worlds: dict[str, World] = {}
        self._lacking: list[Problem] = []
        for secret in self._clusters:
            self.problems.extend(_secret_problems(secret))
        self.problems.check()

    def _latest(self, documents: list[Document]) -> list[Document]:
        """Drop each manifest that a later one of the same name replaces, as kubectl apply would."""
        found: dict[tuple[Any, ...], Document] = {}
        for position, document in enumerate(documents):
            kind, name = document.data["kind"], name_of(document.data)
            key = (kind, _namespace(document), name or position)
            earlier = found.get(key)
            if earlier and earlier.data != document.data and kind in ("ApplicationSet", "Secret"):
                cause = f'the {kind} "{name}" replaces the one at {earlier.at}'
                self.problems.add(warning("replaced", document.at, cause, "rename or remove one"))
            found[key] = document
            self.problems.extend(document.at.warnings)
        return list(found.values())

    def home(self, appset: Document) -> str:
        """Argo CD's namespace for a set.

        A set in another namespace still sees the clusters there.
        """
        own = _namespace(appset)
        if own and (own in self._namespaces or _USUAL_NAMESPACE not in self._namespaces):
            return own
        return min(self._namespaces) if len(self._namespaces) == 1 else _USUAL_NAMESPACE

    def prepared(self, appset: Document) -> tuple[Manifest, World]:
        """The set compiled for stock Argo CD, and the objects that it can read."""
        home = self.home(appset)
        if home not in self._worlds:
            self._worlds[home] = self._world(home)
        world = self._worlds[home]
        if not any(map(_has_our_forms, generators_in(appset.data))):
            return appset.data, world
        from appset_bridge._appsets.compiler import ClusterFacts, SetContext, compile_set

        facts = [
            ClusterFacts(each.name, each.server, each.labels, _info(each.annotations))
            for each in world.clusters
        ]
        self._lacking.clear()
        oldest = min(((major, minor) for major, minor, *_ in self._versions), default=None)
        context = SetContext(home, facts, self._data_of, argocd_version=oldest)
        compiled = compile_set(appset.data, appset.at, context)
        if self._lacking:
            raise BadInput(*self._lacking)
        self.problems.extend(compiled.warnings)
        if added := [*compiled.resources, *(manifest for _, manifest in compiled.shared)]:
            world = replace(world, objects=[*added, *world.objects])
        return compiled.manifest, world

    def cluster_names(self) -> dict[str, str]:
        """The names of the clusters that the prepared sets can see, by server."""
        return {
            server.rstrip("/"): name
            for world in self._worlds.values()
            for name, servers in world.servers_by_name.items()
            for server in servers
        }

    def _world(self, home: str) -> World:
        if strangers := [each for each in self._clusters if _namespace(each) not in ("", home)]:
            cause = f'Argo CD in "{home}" does not see {counted(len(strangers), "cluster Secret")}'
            at = strangers[0].at.child("metadata", "namespace")
            self.problems.add(warning("namespace", at, cause, f'move it to "{home}"'))
        visible = [each.data for each in self._documents if _namespace(each) in ("", home)]
        projects = {name_of(each) for each in visible if each["kind"] == "AppProject"}
        return World(
            secrets=[each for each in visible if each["kind"] == "Secret"],
            projects=frozenset(projects | {"default"}) if projects else None,
            objects=[each for each in visible if each["kind"] not in ("Secret", "ApplicationSet")],
            git=self._git,
            versions=self._versions,
        )

    def _data_of(self, kind: str, reference: str, at: Location) -> Mapping[str, Any] | Unknown:
        """The ConfigMap or Secret that a clusterInfo generator names."""
        namespace, _, name = reference.partition("/")
        for document in self._documents:
            data = document.data
            is_named = name_of(data) == name and _namespace(document) in ("", namespace)
            if is_named and data["kind"] == "ConfigMap" and kind == "configMap":
                return texts(data, "data")
            if is_named and data["kind"] == "Secret" and kind == "secret":
                keys = [*part(data, "data"), *part(data, "stringData")]
                return {
                    key: Sensitive(secret_entry(data, key), f"secret {reference}") for key in keys
                }
        cause = f"not predicted: the files do not hold the {kind} {reference}"
        self._lacking.append(warning("not-predicted", at, cause, "add its manifest to the files"))
        return Unknown(reference, pending=False)


def _namespace(document: Document) -> str:
    return str(part(document.data, "metadata").get("namespace") or "")


def _is_cluster(manifest: Manifest) -> bool:
    labels = part(manifest, "metadata", "labels")
    return manifest["kind"] == "Secret" and labels.get(SECRET_TYPE_LABEL) == "cluster"


def _info(annotations: Mapping[str, str]) -> dict[str, str]:
    ours = (ADDON_PREFIX, "appset-bridge/", "kubectl.kubernetes.io/")
    return {key: text for key, text in annotations.items() if not key.startswith(ours)}


def _secret_problems(secret: Document) -> Iterator[Problem]:
    for path in (("metadata", "labels"), ("metadata", "annotations"), ("stringData",), ("data",)):
        for key, value in part(secret.data, *path).items():
            if value is not None and not isinstance(value, str):
                cause = f"this must be text, not {kind_of(value)}"
                yield Problem("type", secret.at.child(*path, key), cause, "put it in quotes")
            elif (
                path == ("data",) and value not in (None, SENSITIVE_TEXT) and not _is_base64(value)
            ):
                fix = "encode it, or move it to stringData"
                yield Problem("base64", secret.at.child(*path, key), "this is not base64", fix)


def _is_base64(text: str) -> bool:
    try:
        binascii.a2b_base64(text.replace("\n", ""), strict_mode=True)
    except ValueError:
        return False
    return True


def _has_our_forms(generator: Manifest) -> bool:
    """Whether a generator uses our extensions. Stock sets skip the compiler and its slow import."""
    selectors = (generator.get("selector"), part(generator, "clusters").get("selector"))
    return "clusterInfo" in generator or not all(map(is_stock, selectors))
