"""Check a state's lineage and serial against those of the state that was deployed last."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from appset_bridge._core.problems import Location, Problem


@dataclass(frozen=True, slots=True)
class Stamp:
    lineage: str
    serial: int

    def __str__(self) -> str:
        return f"{self.lineage}@{self.serial}"


def check_history(
    key: str, recorded: Stamp, current: Stamp, accept: Sequence[str], at: Location
) -> Problem | None:
    """Report a state that has another lineage, or a lower serial, than the one deployed last.

    An entry of ``accept`` names one exact version, so a forgotten entry lets no other pass.
    """
    if str(current) in accept:
        return None
    if current.lineage != recorded.lineage:
        code, doubt = "state-lineage", "check the address and the workspace; if it was recreated"
        cause = f"has lineage {current.lineage}, but the one deployed last had {recorded.lineage}"
    elif current.serial < recorded.serial:
        code, doubt = "state-stale", "fetch the current state; if it was rolled back on purpose"
        cause = f"has serial {current.serial}, but serial {recorded.serial} is already deployed"
    else:
        return None
    line = f"accept: {json.dumps([*accept, str(current)])}"
    return Problem(
        code, at, f'state "{key}" {cause}', f"{doubt}, give the source this line:\n{line}"
    )
