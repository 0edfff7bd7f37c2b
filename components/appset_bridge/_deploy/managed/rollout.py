"""The resource that stands for all that `execute` will do, in Pulumi's preview and state."""

from collections.abc import Set

from appset_bridge._deploy.managed.kind import Kind, Properties, ResourceDiff


class RolloutKind(Kind):
    """The program writes nothing unless Pulumi has stored this resource in the same run.

    So a policy, a saved plan, `--target`, `--exclude` and a refresh all stop it beforehand.
    """

    fields = ("run",)

    def diff(self, claim: str, old: Properties, new: Properties, unknown: Set[str]) -> ResourceDiff:
        return ResourceDiff("run" in unknown or bool(new.get("run")))

    def write(self, claim: str, old: Properties | None, new: Properties) -> None:
        """Do nothing. The program does the work, as it has the entries and can log progress."""

    def delete(self, claim: str, old: Properties) -> None:
        """Do nothing, since this resource has no object on the hub."""
