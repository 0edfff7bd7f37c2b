"""What the rules need to know of the Applications that a change leaves as they are.

Rendering all of them would cost too much. So each need is a set of words, and an Application can
meet it only if its source and its settings hold every one.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TypeAlias

from appset_bridge._core.marks import Manifest
from appset_bridge._fleet.kinds.pruning import is_hook
from appset_bridge._guard.objects.model import CRD, Contents, defined_kind, name_of
from appset_bridge._guard.objects.scopes import is_cluster_scoped
from appset_bridge._guard.objects.secret_writers import secret_made_by

Words: TypeAlias = frozenset[str]


def needed_of_neighbours(before: Contents | None, after: Contents) -> set[Words]:
    found, own_kinds = set(), {defined_kind(crd) for _, crd in after.of_kind(CRD)}
    for key, new in after.objects.items():
        old = before.objects.get(key) if before else None
        scope, namespace = is_cluster_scoped(*key[:2]), after.namespace_of(key)
        if old is None and not is_hook(new):  # another may deploy it too
            found.add(_words(key[1], name_of(key), namespace if scope is False else ""))
        if old is not None and _body(old) == _body(new):
            continue
        secret = secret_made_by(key, new)
        if secret and (old is None or secret != secret_made_by(key, old)):
            found.update(writers_of_secret(namespace, secret))
        if key[:2] == CRD:  # another may have resources of its kind
            found.add(frozenset(defined_kind(new)))
        elif scope is None and key[:2] not in own_kinds:  # another may define its kind
            found.add(frozenset((CRD[1], *key[:2])))
    return found


def writers_of_secret(namespace: str, name: str) -> Iterator[Words]:
    return (_words(kind, name, namespace) for kind in ("Secret", "Certificate"))


def _words(kind: str, name: str, namespace: str) -> Words:
    """The words of an object. A chart may put its name together from several places."""
    return frozenset({kind, namespace, *re.findall(r"[a-z]+", name)})


def _body(manifest: Manifest) -> Manifest:
    return {key: item for key, item in manifest.items() if key != "metadata"}
