"""The resource kinds that the dynamic provider and the plugin serve, by their stored ``kind``."""

import sys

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


_TEARDOWN = TeardownKind(_warn)

KINDS: dict[str, Kind] = {
    "Deletions": RolloutKind(_warn),  # of format 2. It too has no object, and is only ever dropped
    "DestinationSecret": DestinationSecretKind(_warn, _TEARDOWN.fleets),
    "Rollout": RolloutKind(_warn),
    "SecretLabels": SecretLabelsKind(_warn),
    "SharedObject": SharedObjectKind(_warn),
    "Teardown": _TEARDOWN,
}
