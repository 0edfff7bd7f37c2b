"""Serves our resources to Python programs, in Pulumi's dynamic provider process."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from pulumi import contains_unknowns, dynamic

from appset_bridge._deploy.failure import DeployFailure
from appset_bridge._deploy.managed.kind import Kind, Properties
from appset_bridge._pulumi.provider.kinds import KINDS


class Provider(dynamic.ResourceProvider):
    def diff(self, claim: str, old: Properties, new: Properties) -> dynamic.DiffResult:
        unknown = {key for key, value in new.items() if contains_unknowns(value)}
        with _serving(new) as kind:
            change = kind.diff(claim, old, new, unknown)
        return dynamic.DiffResult(change.needed, list(change.replaces), delete_before_replace=False)

    def create(self, props: Properties) -> dynamic.CreateResult:
        with _serving(props) as kind:
            return dynamic.CreateResult(kind.create(props), props)

    def update(self, claim: str, old: Properties, new: Properties) -> dynamic.UpdateResult:
        with _serving(new) as kind:
            kind.write(claim, old, new)
        return dynamic.UpdateResult(new)

    def read(self, id_: str, props: Properties) -> dynamic.ReadResult:
        with _serving(props) as kind:
            live = kind.read(id_, props)
        return dynamic.ReadResult("", {}) if live is None else dynamic.ReadResult(id_, live)

    def delete(self, claim: str, old: Properties) -> None:
        with _serving(old) as kind:
            kind.delete(claim, old)


@contextmanager
def _serving(properties: Properties) -> Iterator[Kind]:
    try:
        yield KINDS[properties["kind"]]
    except DeployFailure as failure:
        sys.tracebacklimit = 0  # the host sends the user whatever `traceback` formats
        raise RuntimeError(str(failure)) from None
