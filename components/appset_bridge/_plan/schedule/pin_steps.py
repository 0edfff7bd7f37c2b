"""The schedule with which a command pins held entries. It changes nothing that is deployed."""

from __future__ import annotations

from collections.abc import Sequence

from appset_bridge._ledger.ledger import Ledger
from appset_bridge._plan.hub_entries import SetChange
from appset_bridge._plan.schedule.phases import Phase
from appset_bridge._plan.schedule.rights import rights_needed
from appset_bridge._plan.schedule.stages import (
    Begin,
    EndCommand,
    Move,
    Schedule,
    Stage,
    WriteEntries,
)


def pin_schedule(changes: Sequence[SetChange], ledger: Ledger) -> Schedule:
    moves = [Move(each) for each in changes if each.moved]
    writes = [WriteEntries(each) for each in changes]
    stages = (
        Stage(Phase.BEGIN, [Begin(rights_needed([*moves, *writes]), ledger)]),
        Stage(Phase.MOVING_SETS, moves),
        Stage(Phase.ADDONS, writes),
        Stage(Phase.END, [EndCommand()]),
    )
    return Schedule([each for each in stages if each.steps])
