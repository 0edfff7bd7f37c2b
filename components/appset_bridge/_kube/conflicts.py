"""Try a write again when another writer got ahead of it."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from appset_bridge._kube.connection import KubeError

T = TypeVar("T")

CONFLICT = 409
# No live object has this version, so an apply that carries it can create but not overwrite.
ONLY_IF_ABSENT = {"resourceVersion": "1"}

_ATTEMPTS = 20  # Argo CD keeps writing a busy set's status


def despite_conflicts(attempt: Callable[[], T]) -> T:
    """Call ``attempt``, which reads an object and then writes it, until it meets no conflict."""
    for _ in range(_ATTEMPTS - 1):
        try:
            return attempt()
        except KubeError as error:
            if error.status != CONFLICT:
                raise
    return attempt()
