"""The state machine. Each step is one move, which a deploy may follow, which a fault may strike."""

from collections import Counter

from hypothesis import HealthCheck, Phase, Verbosity, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from simulation import edits, mishaps  # noqa: F401  They register their moves.
from simulation.moves import MOVES, writes
from simulation.run import FAULTS, Fault
from simulation.team import Team
from simulation.wiring import wired

# What follows a move: nothing, a deploy, or a deploy with a fault at one of its writes.
_SEQUELS = st.sampled_from(["up", "up", None, "quick up", "strict up"]) | st.tuples(
    st.sampled_from(FAULTS), writes
)


def step(team, name, then, /, **arguments):
    """In a "quick up" Argo CD acts after every write. A "strict up" allows nothing more."""
    if name:
        MOVES[name][0](team, **arguments)
    if then:
        fault = Fault(*then) if isinstance(then, tuple) else None
        is_quick = then == "quick up" or bool(fault and fault.at % 2)
        team.deploy(fault, consents=then != "strict up", is_argo_quick=is_quick)
    team.estate.settle()


def play(*story):
    """Take the steps that a failure has printed, and return the team."""
    with wired():
        team = Team()
        for name, then, arguments in story:
            step(team, name, then, **arguments)
    return team


def explore(*, sequences, steps, moves=None, start=0, shrinks=False):
    """Run the machine, the same way for the same ``start``. Returns counts of what happened."""
    counts = Counter()

    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.team, self.story = Team(), []

        @rule(chosen=st.one_of([_move(name) for name in moves or MOVES]), then=_SEQUELS)
        def take(self, chosen, then):
            name, arguments = chosen
            self.story.append((name, then, arguments))
            try:
                step(self.team, name, then, **arguments)
            except Exception as error:
                error.add_note("play(\n" + "".join(f"    {each},\n" for each in self.story) + ")")
                error.story = self.story
                raise

        def teardown(self):
            counts.update(steps=len(self.story), runs=len(self.team.runs))
            counts.update(run.outcome for run in self.team.runs)

    options = settings(
        max_examples=sequences,
        stateful_step_count=steps,
        phases=[Phase.generate, *[Phase.shrink] * shrinks],
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    with wired():
        run_state_machine_as_test(seed(start)(Machine), settings=options)
    return counts


def _move(name):
    return st.tuples(st.just(name), st.fixed_dictionaries(MOVES[name][1]))
