"""Gather an add-on's `manifests` and `externalSecrets` for one cluster, layer by layer."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from appset_bridge._core.marks import Manifest, Unknown, Value, masked
from appset_bridge._core.problems import BadInput, Location, Problem, Problems, Step
from appset_bridge._core.validation import NotKnown, validate
from appset_bridge._expr.template import Template, compile_tree
from appset_bridge._fleet.addons.layers import Layer
from appset_bridge._fleet.addons.values import rounding_warnings
from appset_bridge._fleet.evaluation import given_fields, refuse_sensitive, wrong_type
from appset_bridge._fleet.includes import matching_files, read_fragments
from appset_bridge._fleet.inputs import Fragment, Inputs, Scope
from appset_bridge._fleet.kinds.external_secrets import external_secret
from appset_bridge._fleet.kinds.sync_order import api_group
from appset_bridge._fleet.misread_values import lost_digits
from appset_bridge._fleet.model import DestinationSecret
from appset_bridge._fleet.spec.addon import Settings
from appset_bridge._fleet.spec.manifest import ObjectHeader, text_data_warnings

KEYS = ("manifests", "externalSecrets")
# Argo CD reads each rendered object a second time, as YAML in which these are no longer escaped.
_UNREADABLE = re.compile("[\x7f-\x9f\ufeff\ufffe\uffff]")


@dataclass(frozen=True, slots=True)
class DeclaredObject:
    """A checked object, and where it is written."""

    manifest: Manifest
    written: Fragment  # before evaluation
    path: tuple[Step, ...]  # within that
    is_verbatim: bool = True  # False for an ExternalSecret, whose fields are written otherwise

    @property
    def at(self) -> Location:
        return self.written.at.child(*self.path)


@dataclass(slots=True)
class Gathered:
    objects: dict[str, DeclaredObject] = field(default_factory=dict)
    patterns: list[tuple[str, str]] = field(default_factory=list)  # a directory, a file or glob


def object_key(manifest: Manifest, namespace: str | Unknown) -> str:
    """KIND.GROUP/NAME, with the namespace before the name if it is not the add-on's."""
    metadata, group = manifest["metadata"], api_group(manifest)
    kind = f"{manifest['kind']}.{group}" if group else manifest["kind"]
    own = metadata.get("namespace")
    return "/".join([kind, *([own] if own and own != namespace else []), metadata["name"]])


class ManifestFiles:
    """Finds, reads and compiles each file once for the whole fleet."""

    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs
        self._matches: dict[tuple[str, str], list[str]] = {}
        self._documents: dict[str, list[tuple[Fragment, Template]]] = {}

    def matching(self, pattern: str, named: Fragment) -> list[str]:
        key = (named.directory, pattern)
        if key not in self._matches:
            self._matches[key] = matching_files(pattern, named, self._inputs)
        return self._matches[key]

    def matched(self, directory: str, pattern: str) -> list[str]:
        """The files that a pattern gave when a release was built."""
        return self._matches[directory, pattern]

    def templates_in(self, path: str) -> list[Template]:
        """The compiled documents of a file that a release was built from."""
        return [template for _, template in self._documents[path]]

    def documents(self, path: str, named_at: Location) -> list[tuple[Fragment, Template]]:
        if path not in self._documents:
            fragments = read_fragments(path, self._inputs, named_at)
            self._documents[path] = [(each, compile_tree(each.data, each.at)) for each in fragments]
        if not (documents := self._documents[path]):
            fix = "restore its objects, or delete it"
            raise BadInput(Problem("empty-file", named_at, f'"{path}" is empty', fix))
        if faults := [problem for _, template in documents for problem in template.problems]:
            raise BadInput(*faults)
        return documents


class Manifests:
    """Evaluates an add-on's objects. One without expressions is checked once for all clusters."""

    def __init__(self, files: ManifestFiles) -> None:
        self._files = files
        # By the id of the evaluated data, which it holds so that no id is used again.
        self._checked: dict[int, tuple[Value, Manifest]] = {}

    def gather(
        self, layers: Sequence[Layer], scope: Scope, namespace: str | Unknown, problems: Problems
    ) -> Gathered:
        """The objects of all layers on one cluster. Raises ``NotKnown``.

        A later layer replaces an object of the same kind and name.
        """
        gathered = Gathered()
        external: dict[str, DeclaredObject | None] = {}
        for layer in layers:
            if "externalSecrets" in layer.templates:
                external.update(self._external_secrets(layer, scope, problems))
            if "manifests" in layer.templates:
                own: dict[str, DeclaredObject] = {}
                for each in self._of_layer(layer, scope, gathered, problems):
                    _add(each, own, namespace, problems)
                gathered.objects |= own
        for each in filter(None, external.values()):
            _add(each, gathered.objects, namespace, problems)
        return gathered

    def _of_layer(
        self, layer: Layer, scope: Scope, gathered: Gathered, problems: Problems
    ) -> Iterator[DeclaredObject]:
        written = layer.fragment.child("manifests")
        given = layer.templates["manifests"].evaluate(scope, problems.errors)
        seen: set[str] = set()
        for path, item in _items(given, ()):
            if not isinstance(item, str):
                yield from self._object(item, written, path, problems)
                continue
            named = Fragment(item, written.at.child(*path), written.directory)
            gathered.patterns.append((named.directory, item))
            with problems.caught():
                files = [file for file in self._files.matching(item, named) if file not in seen]
                seen.update(files)
                for file in files:
                    yield from self._of_file(file, named.at, scope, problems)

    def _of_file(
        self, file: str, named_at: Location, scope: Scope, problems: Problems
    ) -> Iterator[DeclaredObject]:
        with problems.caught():
            for document, template in self._files.documents(file, named_at):
                for path, item in _items(template.evaluate(scope, problems.errors), ()):
                    yield from self._object(item, document, path, problems)

    def _object(
        self, data: Value, written: Fragment, path: tuple[Step, ...], problems: Problems
    ) -> Iterator[DeclaredObject]:
        if id(data) not in self._checked:
            at = written.at.child(*path)
            with problems.caught():
                self._checked[id(data)] = (data, _checked(data, at))
                problems.add(*rounding_warnings(data, at), *text_data_warnings(data, at))
                problems.extend(lost_digits(data | {"metadata": None}, at))  # that is kept as typed
        if id(data) in self._checked:
            yield DeclaredObject(self._checked[id(data)][1], written, path)

    def _external_secrets(
        self, layer: Layer, scope: Scope, problems: Problems
    ) -> Iterator[tuple[str, DeclaredObject | None]]:
        written = layer.fragment.child("externalSecrets")
        given = layer.templates["externalSecrets"].evaluate(scope, problems.errors)
        if isinstance(given, Unknown):
            raise NotKnown(given, written.at)
        if not isinstance(given, dict):
            problems.add(wrong_type(given, written.at, "a map"))
            return
        for name, data in given.items():
            with problems.caught():
                refuse_sensitive(data, written.at.child(name))
                checked = validate(Settings, {"externalSecrets": {name: data}}, layer.fragment.at)
                spec = (checked.external_secrets or {})[name]
                if spec is None:
                    yield name, None
                else:
                    manifest = external_secret(name, spec, written.at.child(name))
                    yield name, DeclaredObject(manifest, written, (name,), is_verbatim=False)


def written_twice(
    objects: Iterable[DeclaredObject],
    secrets: Sequence[DestinationSecret],
    namespace: str | Unknown,
) -> Iterator[Problem]:
    """Report each Secret that both `secrets` and one of the add-on's objects would write."""
    for each in objects if secrets else ():
        metadata, name = each.manifest["metadata"], each.manifest["metadata"]["name"]
        if not each.is_verbatim:
            name = each.manifest["spec"].get("target", {}).get("name", name)
        elif each.manifest["kind"] != "Secret":
            continue
        for secret in secrets:
            if (secret.namespace, secret.name) == (metadata.get("namespace", namespace), name):
                cause = f'Secret "{name}" is written from here and from {secret.at}'
                fix = "keep one of the two, or rename one"
                yield Problem("duplicate", each.at, cause, fix)


def _items(data: Value, path: tuple[Step, ...]) -> Iterator[tuple[tuple[Step, ...], Value]]:
    """Each file name or object, out of nested lists and Kubernetes' own List."""
    if isinstance(data, list):
        for index, item in enumerate(data):
            yield from _items(item, (*path, index))
    elif isinstance(data, dict) and data.get("kind") == "List" and "items" in data:
        yield from _items(data["items"], (*path, "items"))
    elif data is not None:
        yield path, data


def _checked(data: Value, at: Location) -> Manifest:
    """The object, with a bare number in a name, label or annotation as the text that was typed."""
    if isinstance(data, Unknown):
        raise NotKnown(data, at)
    if not isinstance(data, dict):
        raise BadInput(wrong_type(data, at, "a Kubernetes object"))
    refuse_sensitive(data, at)
    if data.get("apiVersion") == "kustomize.config.k8s.io/v1beta1":
        cause = "this is a kustomization, which is no object that a cluster takes"
        raise BadInput(Problem("kind", at, cause, "deploy its directory with kustomize:"))
    if found := _UNREADABLE.search(json.dumps(masked(data), ensure_ascii=False)):
        cause = f"the object holds the control character U+{ord(found[0]):04X}"
        fix = "remove it, since Argo CD cannot read it; or add | b64encode to that value"
        raise BadInput(Problem("control-character", at, cause, fix))
    header = validate(ObjectHeader, data, at)
    metadata = data["metadata"] | given_fields(header.metadata)
    return data | {"apiVersion": header.api_version, "kind": header.kind, "metadata": metadata}


def _add(
    new: DeclaredObject,
    objects: dict[str, DeclaredObject],
    namespace: str | Unknown,
    problems: Problems,
) -> None:
    key = object_key(new.manifest, namespace)
    if (first := objects.setdefault(key, new)) is not new:
        cause = f"{key} is written here and at {first.at}"
        problems.add(Problem("duplicate", new.at, cause, "keep one of the two, or rename one"))
