"""The laws hold after every write, whatever the operator does and whatever goes wrong."""

import ast
from pathlib import Path

import pytest

from simulation.machine import explore

HOLDS = ["bad_version", "good_version", "new_value", "freeze_cluster", "freeze_ring", "unfreeze"]
AROUND_THE_CANARY = ["pin", "relabel", "toggle_waves", "add_or_remove_cluster", "rename_fleet"]


@pytest.mark.parametrize(
    ("moves", "sequences"),
    [
        pytest.param(None, 20, id="every move"),
        pytest.param([*HOLDS, *AROUND_THE_CANARY, "secret_keys", "recover"], 10, id="holds"),
    ],
)
def test_the_laws_hold(moves, sequences):
    counts = explore(sequences=sequences, steps=25, moves=moves)
    assert counts["ok"] > counts["steps"] / 3
    assert all(counts[outcome] for outcome in ("refused", "failed", "killed"))


def test_the_judge_imports_nothing_of_the_product():
    waiting, read = ["judge"], set()
    while waiting:
        read.add(name := waiting.pop())
        tree = ast.parse(Path(__file__).with_name(f"{name}.py").read_text())
        assert "appset_bridge" not in ast.dump(tree), name
        modules = [each.module for each in ast.walk(tree) if isinstance(each, ast.ImportFrom)]
        own = {each.removeprefix("simulation.") for each in modules if "simulation." in each}
        waiting += own - read
    assert "memory" in read
