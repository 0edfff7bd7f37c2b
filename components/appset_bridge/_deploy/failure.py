"""The error with which a write to a cluster stops."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from appset_bridge._kube.connection import KubeError


class DeployFailure(Exception):
    """An operation failed for a reason that the user can repair. It quotes no secret."""


@contextmanager
def failing_with(what: str) -> Iterator[None]:
    try:
        yield
    except KubeError as error:
        raise DeployFailure(f"{what}: {error}") from None
