"""The kinds that both adapters serve, by the name that a resource stores as its ``kind``."""

import sys

from appset_bridge._hub.managed.destination_secret import DestinationSecret
from appset_bridge._hub.managed.kind import Kind
from appset_bridge._hub.managed.secret_labels import SecretLabels
from appset_bridge._hub.managed.shared_object import SharedObject


def _warn(message: str) -> None:
    # Pulumi shows a provider's stderr among the stack's diagnostics.
    sys.stderr.write(f"warning: {message}\n")
    sys.stderr.flush()


KINDS: dict[str, Kind] = {
    "DestinationSecret": DestinationSecret(_warn),
    "SecretLabels": SecretLabels(_warn),
    "SharedObject": SharedObject(_warn),
}
