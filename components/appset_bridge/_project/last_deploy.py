"""What the hub has of a fleet, in the form that a build can keep."""

from appset_bridge._fleet.inputs import LastDeploy, Written
from appset_bridge._plan.deployed import Deployed, Stored


def last_deploy(deployed: Deployed) -> LastDeploy:
    objects = {key: _written(each) for key, each in deployed.objects.items() if each.ours}
    filled = deployed.record.filled if deployed.record else None
    return LastDeploy(objects, filled.states if filled else {})


def _written(stored: Stored) -> Written:
    """The object without the labels and annotations that others have added."""
    metadata = stored.manifest["metadata"]
    ours = {
        kind: {key: text for key, text in metadata[kind].items() if key not in theirs}
        for kind, theirs in stored.kept.items()
    }
    return Written(stored.manifest | {"metadata": metadata | ours}, stored.digest or "")
