"""The component that owns an object, as its Pulumi URN names it."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Owner:
    project: str
    stack: str
    resource: str

    @classmethod
    def of(cls, urn: str) -> Owner:
        stack, project, _, resource = [*urn.removeprefix("urn:pulumi:").split("::", 3), "", "", ""][
            :4
        ]
        return cls(project, stack, resource)

    def same_stack(self, other: Owner) -> bool:
        return (self.project, self.stack) == (other.project, other.stack)

    @property
    def on_secrets(self) -> str:
        """How the Secrets on destination clusters name their owner."""
        return f"{self.project}/{self.stack}/{self.resource}"

    def __str__(self) -> str:
        return f'"{self.resource}" in stack {self.project}/{self.stack}'
