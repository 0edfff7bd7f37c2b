"""The register of moves. A move is a function of the team, with a strategy for each argument."""

from hypothesis import strategies as st

from simulation.estate import CLUSTERS

MOVES = {}  # by name: the function, and its strategies

addons = st.sampled_from(["dns", "mesh"])
clusters = st.sampled_from(CLUSTERS[:4])
requests = st.integers(1, 80)  # the number of a request within its run
writes = st.integers(0, 36)  # the number of a write within its run


def move(**strategies):
    def register(function):
        MOVES[function.__name__] = function, strategies
        return function

    return register
