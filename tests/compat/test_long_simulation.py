"""The simulation of tests/simulation, for 100,000 steps. `-n` spreads them over processes."""

import pytest

from simulation.machine import explore

PARTS, STEPS = 50, 2_000


@pytest.mark.parametrize("part", range(PARTS))
def test_the_laws_hold(part):
    steps, start = 0, 1_000 * (part + 1)
    while steps < STEPS:
        steps += explore(sequences=25, steps=40, start=(start := start + 1), shrinks=True)["steps"]
