"""The kinds that both adapters serve, by the name that a resource stores as its ``kind``."""

import sys

from appset_bridge._hub.managed.deletions import Deletions
from appset_bridge._hub.managed.destination_secret import DestinationSecret
from appset_bridge._hub.managed.kind import Kind
from appset_bridge._hub.managed.rollout import Rollout
from appset_bridge._hub.managed.secret_labels import SecretLabels
from appset_bridge._hub.managed.shared_object import SharedObject
from appset_bridge._hub.managed.teardown import Teardown


def _warn(message: str) -> None:
    # Pulumi shows a provider's stderr among the stack's diagnostics.
    sys.stderr.write(f"warning: {message}\n")
    sys.stderr.flush()


_DESTINATION_SECRET = DestinationSecret(_warn)

KINDS: dict[str, Kind] = {
    "Deletions": Deletions(_warn, _DESTINATION_SECRET),
    "DestinationSecret": _DESTINATION_SECRET,
    "Rollout": Rollout(_warn),
    "SecretLabels": SecretLabels(_warn),
    "SharedObject": SharedObject(_warn),
    "Teardown": Teardown(_warn),
}
