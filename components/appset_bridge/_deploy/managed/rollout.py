"""The resource that stands for a rollout in Pulumi's preview and state."""

from collections.abc import Set

from appset_bridge._deploy.managed.kind import Kind, Properties, ResourceDiff


class RolloutKind(Kind):
    """A marker: the program runs a rollout only if Pulumi has updated this resource in that run.

    So `--target`, `--exclude` and a refresh hold a rollout back as they do any other write.
    """

    fields = ("addons", "run")

    def diff(self, claim: str, old: Properties, new: Properties, unknown: Set[str]) -> ResourceDiff:
        return ResourceDiff(bool(new.get("addons")))

    def write(self, claim: str, old: Properties | None, new: Properties) -> None:
        """Do nothing. The program runs the rollout, as it has the entries and can log progress."""

    def delete(self, claim: str, old: Properties) -> None:
        """Do nothing, since this resource has no object on the hub."""
