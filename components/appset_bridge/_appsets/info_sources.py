"""Read the information on clusters that a clusterInfo generator names."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from appset_bridge._appsets.conform import as_typed
from appset_bridge._appsets.context import ObjectKind, SetContext, refuse
from appset_bridge._core.marks import Manifest, Unknown, Value, first_unknown, kind_of, revealed
from appset_bridge._core.names import name_in_labels, namespace_fault, object_name_fault
from appset_bridge._core.problems import BadInput, Location, Problems, suggestion
from appset_bridge._core.yaml_read import read_yaml

Info: TypeAlias = Mapping[str, Value] | Unknown

_NOUNS = {"configMap": "ConfigMap", "secret": "Secret"}


@dataclass(frozen=True, slots=True)
class InfoSource:
    kind: ObjectKind | None  # None: the clusters' own info
    reference: str
    keys: tuple[str, ...] | None  # None: all of them

    def __str__(self) -> str:
        return f"{_NOUNS[self.kind]} {self.reference}" if self.kind else "the clusters' info"


def source_of(body: Manifest, at: Location) -> InfoSource:
    if "configMap" in body and "secret" in body:
        refuse("cluster-info", at, "this names both a configMap and a secret", "keep one of them")
    kind: ObjectKind | None = (
        "secret" if "secret" in body else "configMap" if "configMap" in body else None
    )
    wanted, other = ("nonsensitive", "keys") if kind == "secret" else ("keys", "nonsensitive")
    if other in body:
        cause = f"{other} goes only with {'a configMap or info' if kind == 'secret' else 'secret'}"
        refuse("cluster-info", at.child(other), cause, f"list the keys under {wanted}")
    if kind == "secret" and wanted not in body:
        cause = "a Secret's content is sensitive, and parameters are stored and logged in clear"
        fix = "list the keys that are safe to copy: nonsensitive: [root_ca]"
        refuse("sensitive", at.child("secret"), cause, fix)
    if body.get(wanted) == []:
        refuse("cluster-info", at.child(wanted), "the list is empty", "name the keys to copy")
    if kind:
        namespace, _, name = body[kind].partition("/")
        if namespace_fault(namespace) or object_name_fault(name):
            cause = f"this is not the namespace and name of a {_NOUNS[kind]}"
            refuse("cluster-info", at.child(kind), cause, "write namespace/name")
    keys = tuple(sorted(set(body[wanted]))) if wanted in body else None
    return InfoSource(kind, body[kind] if kind else "", keys)


def read_info(source: InfoSource, at: Location, context: SetContext) -> dict[str, Info] | Unknown:
    """The chosen keys of each cluster's information, by the cluster's name."""
    if source.kind is None:
        found: dict[str, Info] | Unknown = {each.name: each.info for each in context.clusters}
    else:
        found = _from_object(source, source.kind, at.child(source.kind), context)
    if isinstance(found, Unknown) or source.keys is None:
        return found
    known = [info for info in found.values() if not isinstance(info, Unknown)]
    present = {key for info in known for key in info}
    if known and len(known) == len(found) and (absent := sorted(set(source.keys) - present)):
        hidden = source.kind == "secret"  # even its keys are not ours to show
        fix = "check its spelling" if hidden else suggestion(absent[0], present, "The keys")
        here = at.child("nonsensitive" if hidden else "keys")
        refuse("cluster-info", here, f'no cluster has the key "{absent[0]}" in {source}', fix)
    return {
        name: info if isinstance(info, Unknown) else {k: info[k] for k in source.keys if k in info}
        for name, info in found.items()
    }


def _from_object(
    source: InfoSource, kind: ObjectKind, at: Location, context: SetContext
) -> dict[str, Info] | Unknown:
    data = context.read_object(kind, source.reference, at)
    if isinstance(data, Unknown):
        return data
    if not data:
        fix = "give it a key for each cluster's name, holding a YAML map"
        refuse("cluster-info", at, f"{source} is empty", fix)
    # An ARN cannot be a key, so such a cluster goes by the value of its cluster-name label.
    real_names = {name_in_labels(name): name for name in context.labels}
    problems = Problems()
    found: dict[str, Info] = {}
    for key, content in data.items():
        with problems.caught():
            text = revealed(content, keep_unknown=True)
            found[real_names.get(key, key)] = _parsed(text, f'the key "{key}" of {source}', at)
    problems.check()
    return found


def _parsed(text: Value, what: str, at: Location) -> Info:
    if (unknown := first_unknown(text)) is not None:
        return unknown
    fix = "each key is a cluster's name and holds one YAML map, such as region: eu"
    try:
        documents = [each for each in read_yaml(text, what) if each.data is not None]
    except BadInput as error:  # its cause may quote the content
        line = error.problems[0].at.line
        refuse("cluster-info", at, f"{what} is not valid YAML, at its line {line or 1}", fix)
    if not documents:
        return {}
    data = documents[0].data
    if len(documents) > 1 or not isinstance(data, dict):
        held = "several documents" if len(documents) > 1 else kind_of(data)
        refuse("cluster-info", at, f"{what} holds {held}", fix)
    # A parameter is always text, so a bare 1.10 stays 1.10.
    return {
        key: as_typed(value, documents[0].at.child(key)) if type(value) in (int, float) else value
        for key, value in data.items()
    }
