"""The state machine. Each step is one move, which a deploy may follow, which a fault may strike."""

from collections import Counter
from itertools import compress

from hypothesis import HealthCheck, Phase, Verbosity, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from simulation import commands, edits, mishaps  # noqa: F401  They register their moves.
from simulation.moves import MOVES, writes
from simulation.run import FAULTS, Fault
from simulation.team import Team
from simulation.wiring import wired

# What follows a move: nothing, a deploy, or a deploy with a fault at one of its writes.
_SEQUELS = st.sampled_from(["up", "up", None, "quick up", "strict up"]) | st.tuples(
    st.sampled_from(FAULTS), writes
)
# What a fleet may have from the start, so that short sequences reach these too.
_FEATURES = [
    ("toggle_dependency", {}),
    ("secret_keys", {"addon": "dns", "keys": ("one", "two")}),
    ("toggle_secrets_in_waves", {"addon": "dns"}),
    ("toggle_rollback", {"addon": "dns"}),
    ("split", {"addon": "dns", "sets": 2}),
    ("toggle_inline_secret", {"addon": "mesh"}),
    ("add_or_remove_cluster", {"cluster": "d", "ring": "canary"}),
]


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


def explore(*, sequences, steps, moves=None, start=0, shrinks=False, is_plain=False):
    """Run the machine, the same way for the same ``start``. Returns counts of what happened.

    With ``is_plain`` the fleet starts with no features, and no fault strikes a deploy.
    """
    counts = Counter()

    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.team, self.setup, self.story = Team(), [], []

        @initialize(features=st.tuples(*[st.booleans()] * len(_FEATURES)))
        def start(self, features):
            for name, arguments in () if is_plain else compress(_FEATURES, features):
                self.setup.append((name, None, arguments))
                step(self.team, name, None, **arguments)

        def take(self, name, then, arguments):
            self.story.append((name, then, arguments))
            try:
                step(self.team, name, then, **arguments)
            except Exception as error:
                error.story = self.setup + self.story
                error.add_note("play(\n" + "".join(f"    {each},\n" for each in error.story) + ")")
                raise

        def teardown(self):
            counts.update(steps=len(self.story), runs=len(self.team.runs))
            counts.update(run.outcome for run in self.team.runs)

    for name in moves or MOVES:  # with a rule each, every sequence draws on only some of them
        setattr(Machine, name, _rule(name, st.sampled_from(["up", None]) if is_plain else _SEQUELS))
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


def _rule(name, sequels):
    def take(machine, then, arguments):
        machine.take(name, then, arguments)

    take.__name__ = name
    return rule(then=sequels, arguments=st.fixed_dictionaries(MOVES[name][1]))(take)
