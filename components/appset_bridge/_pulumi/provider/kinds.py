"""The resource kinds that the dynamic provider and the plugin serve, by their stored ``kind``."""

import sys

from appset_bridge._deploy.managed.deletions import DeletionsKind
from appset_bridge._deploy.managed.destination_secret import DestinationSecretKind
from appset_bridge._deploy.managed.kind import Kind
from appset_bridge._deploy.managed.rollout import RolloutKind
from appset_bridge._deploy.managed.secret_labels import SecretLabelsKind
from appset_bridge._deploy.managed.shared_object import SharedObjectKind
from appset_bridge._deploy.managed.teardown import TeardownKind


def _warn(message: str) -> None:
    # Pulumi shows a provider's stderr among the stack's diagnostics.
    sys.stderr.write(f"warning: {message}\n")
    sys.stderr.flush()


_DESTINATION_SECRET = DestinationSecretKind(_warn)

KINDS: dict[str, Kind] = {
    "Deletions": DeletionsKind(_warn, _DESTINATION_SECRET),
    "DestinationSecret": _DESTINATION_SECRET,
    "Rollout": RolloutKind(_warn),
    "SecretLabels": SecretLabelsKind(_warn),
    "SharedObject": SharedObjectKind(_warn),
    "Teardown": TeardownKind(_warn),
}
