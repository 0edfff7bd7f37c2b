"""The key of an object in Argo CD's namespace."""

from __future__ import annotations


class ObjectKey(str):
    """KIND/NAME. It is text, so it is stored, sorted, printed and matched by patterns as such."""

    __slots__ = ()

    @classmethod
    def of(cls, kind: str, name: str) -> ObjectKey:
        return cls(f"{kind}/{name}")

    @property
    def kind(self) -> str:
        return self.partition("/")[0]

    @property
    def name(self) -> str:
        return self.partition("/")[2]
