"""The resource that carries out the deletions that the guard allowed in one run."""

import json
from collections.abc import Callable, Set

from appset_bridge._deploy.hand_over import disown
from appset_bridge._deploy.managed.destination_secret import DestinationSecretKind
from appset_bridge._deploy.managed.kind import Kind, Properties, ResourceDiff, hub_of, refusing
from appset_bridge._deploy.removal import Removal


class DeletionsKind(Kind):
    """The resource stays in the stack between runs, and changes only when there is work to do."""

    fields = ()

    def __init__(self, warn: Callable[[str], None], secrets: DestinationSecretKind) -> None:
        super().__init__(warn)
        self._secrets = secrets

    def diff(self, claim: str, old: Properties, new: Properties, unknown: Set[str]) -> ResourceDiff:
        return ResourceDiff(bool(new.get("stages") or new.get("secrets")))

    def write(self, claim: str, old: Properties | None, new: Properties) -> None:
        with refusing("cannot delete from the hub"):
            hub = hub_of(new)
            removal = Removal(hub, new["owners"], self.warn)
            for stage in new.get("stages") or ():
                removal.wait_until_gone(stage.get("wait") or ())
                removal.delete(stage.get("delete") or ())
                for key in stage.get("disown") or ():
                    disown(hub, key, new["owners"])
        for secret in json.loads(new.get("secrets") or "[]"):
            self._secrets.delete(None, secret)

    def delete(self, claim: str, old: Properties) -> None:
        """Do nothing, since the deletions were made when the resource was written."""
