"""Find a Secret that has two writers: ExternalSecrets and their like, a chart, or `secrets:`."""

from __future__ import annotations

from collections.abc import Iterator

from appset_bridge._core.marks import Manifest
from appset_bridge._guard.objects.model import (
    EXTERNAL_SECRET,
    SECRET,
    ClusterContents,
    Finding,
    Key,
    Member,
    described,
    name_of,
)
from appset_bridge._guard.objects.placeholders import has_placeholder
from appset_bridge._guard.objects.secret_writers import creation_policy, secret_made_by
from appset_bridge._guard.objects.syncing import turn_of

_FIX = "keep one of the two, or give one another Secret"


def contested_secrets(cluster: ClusterContents) -> Iterator[tuple[Member, Finding]]:
    writers: dict[tuple[str, str], tuple[Member, Key, Manifest]] = {}
    for member in cluster.members:
        for key, manifest in member.contents.objects.items():
            name = secret_made_by(key, manifest)
            if name is None or _is_left_to_fill(key, manifest) or turn_of(manifest) is None:
                continue
            place = member.contents.namespace_of(key), name
            if has_placeholder(place):
                continue
            first, first_key, first_manifest = writers.setdefault(place, (member, key, manifest))
            twice = f"would write Secret {name} from {described(key)}"
            if place in cluster.secrets:
                yield member, Finding("two-owners", f"{twice}, as secrets: does", _FIX, key=key)
            elif (*first_key[:2], name_of(first_key)) != (*key[:2], name_of(key)):
                cause = f"{twice}, as {described(first_key)} of {first.owner} does"
                if _owns(key, manifest) and _owns(first_key, first_manifest):
                    fix = f"{_FIX}; or give one target.creationPolicy: Merge"
                    yield member, Finding("two-owners", cause, fix, key=key)
                else:
                    yield member, Finding("two-owners", cause, _FIX, "warning", key)


def _is_left_to_fill(key: Key, manifest: Manifest) -> bool:
    """Whether it is a Secret with no value, as charts make for an operator to fill."""
    parts = (manifest.get(name) for name in ("data", "stringData"))
    return key[:2] == SECRET and not any(isinstance(p, dict) and any(p.values()) for p in parts)


def _owns(key: Key, manifest: Manifest) -> bool:
    return key[:2] == EXTERNAL_SECRET and creation_policy(manifest) == "Owner"
