"""Where versions of Argo CD generate different Applications from the same set."""

from __future__ import annotations

import re
from collections.abc import Iterable
from enum import Enum
from typing import TypeAlias

from appset_bridge._core.marks import Manifest

Version: TypeAlias = tuple[int, ...]  # major and minor, and the patch if that is known

CONTROLLER_SELECTOR = "app.kubernetes.io/component=applicationset-controller"
_VERSION = re.compile(r"v?([0-9]{1,9})\.([0-9]{1,9})(?:\.([0-9]{1,9}))?(?:[.+-].*)?")


class Behaviour(Enum):
    """A range of versions that agree with each other, newest first.

    They differ in how a matrix fills the ``values`` of its second child from the first child's
    row, and in whether a post-selector sees labels, annotations and ``values`` in Go mode.
    """

    CURRENT = "3.4.4 and later"  # fills each value whose keys the row has
    EARLY_3_4 = "3.4.0 to 3.4.3"  # fills none
    LATE_3_3 = "3.3 from 3.3.9"  # fills all, and its post-selectors see no map of strings
    OLDER = "3.3.8 and earlier"  # the same, and it crashes on a cluster decision that is not text

    @property
    def is_before_3_4(self) -> bool:
        return self in (Behaviour.LATE_3_3, Behaviour.OLDER)


_FIRST_VERSIONS = dict(zip(Behaviour, [(3, 4, 4), (3, 4, 0), (3, 3, 9), (0, 0, 0)], strict=True))


def parse_version(text: str) -> Version | None:
    found = _VERSION.fullmatch(text)
    return tuple(int(number) for number in found.groups() if number) if found else None


def behaviours(versions: Iterable[Version]) -> list[Behaviour]:
    """Every behaviour that one of the versions may have. With no version, all of them."""
    found: list[Behaviour] = []
    for version in versions:
        starts = _FIRST_VERSIONS.items()
        found += [each for each, first in starts if first[:2] == version]  # any patch of it
        found.append(next(each for each, first in starts if first <= (*version, 0)))
    return list(dict.fromkeys(found or Behaviour))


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
