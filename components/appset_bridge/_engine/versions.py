"""Where versions of Argo CD generate different Applications from the same set."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from enum import Enum
from itertools import groupby
from typing import TypeAlias

from appset_bridge._core.marks import Manifest

Version: TypeAlias = tuple[int, ...]  # major and minor, and the patch if that is known

CONTROLLER_SELECTOR = "app.kubernetes.io/component=applicationset-controller"
_VERSION = re.compile(r"v?([0-9]{1,9})\.([0-9]{1,9})(?:\.([0-9]{1,9}))?(?:[.+-].*)?")


class Behaviour(Enum):
    """A range of versions that generate alike, by its first version. The newest comes first."""

    V3_4_4 = (3, 4, 4)  # a matrix fills each of its second child's values whose keys it has
    V3_4 = (3, 4, 0)  # it fills none, and post-selectors see into maps of strings
    V3_3_9 = (3, 3, 9)  # a cluster decision may hold more than text
    V3_3 = (3, 3, 0)  # a server may end in a slash, and a Go template is named "base"
    V3_2 = (3, 2, 0)  # no Application of a duplicate name is made, and empty lists give no row
    OLDER = (0, 0, 0)


NEWEST = Behaviour.V3_4_4
_OLDEST_ASSUMED = Behaviour.V3_3  # an older hub has to be stated or seen


def parse_version(text: str) -> Version | None:
    found = _VERSION.fullmatch(text)
    return tuple(int(number) for number in found.groups() if number) if found else None


def behaviours(versions: Iterable[Version]) -> list[Behaviour]:
    """Every behaviour that one of the versions may have, or with none, that a hub may have."""
    found: list[Behaviour] = []
    for version in versions:
        found += [each for each in Behaviour if each.value[:2] == version]  # any patch of it
        found.append(next(each for each in Behaviour if each.value <= (*version, 0)))
    assumed = (each for each in Behaviour if each.value >= _OLDEST_ASSUMED.value)
    return list(dict.fromkeys(found or assumed))


def described(chosen: Collection[Behaviour]) -> str:
    """The versions in words, such as "at least 3.3.0 but before 3.4.4"."""
    ranges, end = [], ""
    for is_chosen, group in groupby(Behaviour, chosen.__contains__):
        *_, oldest = group
        start = "" if oldest is Behaviour.OLDER else ".".join(map(str, oldest.value))
        if is_chosen and start and end:
            ranges.append(f"at least {start} but before {end}")
        elif is_chosen:
            ranges.append(f"{start} or later" if start else f"before {end}")
        end = start
    return ", or ".join(ranges)


def controller_version(deployment: Manifest) -> Version | None:
    """The version in the image's tag, if this is the ApplicationSet controller's Deployment."""
    key, _, component = CONTROLLER_SELECTOR.partition("=")
    match deployment:
        case {
            "metadata": {"labels": dict(labels)},
            "spec": {"template": {"spec": {"containers": [{"image": str(image)}, *_]}}},
        } if labels.get(key) == component:
            version = parse_version(image.partition("@")[0].rpartition(":")[2])
            # A vendor's image may be tagged with a version of the vendor's own, such as 1.15.
            return version if version and version[0] in (2, 3) else None
    return None
