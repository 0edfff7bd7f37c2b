"""Terraform states and plans, written from the resources and outputs before and after."""

from support.fleets import state


def _parts(address):
    *mode, kind, name = address.split(".")
    return {"mode": "data" if mode else "managed", "type": kind, "name": name}


def state_of(resources, **outputs):
    """``resources`` maps each address to its attributes."""
    listed = [_parts(a) | {"instances": [{"attributes": v}]} for a, v in resources.items()]
    return state(**outputs) | {"resources": listed}


def change(before, after=None, *actions, unknown=(), sensitive=()):
    return {
        "actions": list(actions) or ["delete" if after is None else "update"],
        "before": before,
        "after": after,
        "after_unknown": dict.fromkeys(unknown, True),
        "before_sensitive": dict.fromkeys(sensitive, True),
        "after_sensitive": dict.fromkeys(sensitive, True),
    }


def plan_of(prior, changes, **outputs):
    """A plan for the state ``prior``. An output that is ``...`` is known after apply."""
    resources = [
        each | {"values": each["instances"][0]["attributes"]} for each in prior["resources"]
    ]
    return {
        "format_version": "1.2",
        "planned_values": {},
        "prior_state": {
            "values": {"outputs": prior["outputs"], "root_module": {"resources": resources}}
        },
        "resource_changes": [_parts(a) | {"change": each} for a, each in changes.items()],
        "output_changes": {
            name: {"after_unknown": True} if value is ... else {"after": value}
            for name, value in outputs.items()
        },
    }
