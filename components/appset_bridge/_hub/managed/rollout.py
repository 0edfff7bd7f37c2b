"""The resource that stands for a rollout in Pulumi's preview and state."""

from collections.abc import Set

from appset_bridge._hub.managed.kind import Kind, Properties, ResourceDiff


class RolloutKind(Kind):
    """It does nothing itself. The program rolls out only in a run in which Pulumi has updated it.

    So `--target`, `--exclude` and a refresh hold a rollout back as they do any other write.
    """

    fields = ("addons", "run")

    def diff(self, claim: str, old: Properties, new: Properties, unknown: Set[str]) -> ResourceDiff:
        return ResourceDiff(bool(new.get("addons")))

    def write(self, claim: str, old: Properties | None, new: Properties) -> None:
        """The program does the work, since it has the entries and can report its progress."""

    def delete(self, claim: str, old: Properties) -> None:
        """It has nothing on the hub."""
