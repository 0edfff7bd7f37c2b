"""The team that operates a simulated fleet: it commits, deploys, and does as the guard advises."""

import re
from copy import deepcopy
from dataclasses import replace
from itertools import count

import yaml

from simulation.estate import Estate
from simulation.fleet import Addon, Fleet, State
from simulation.judge import Judge
from simulation.run import Run
from simulation.stack import Stack

_ADVICE = re.compile(r"^ *(allow(?:Delete|Empty|LostLedger): .*)$", re.MULTILINE)


class Team:
    """Moves edit ``fleet`` and ``state`` in place. Each deploy takes a copy."""

    def __init__(self):
        self.judge = Judge("dev")
        self.estate = self.judge.estate = Estate(self.judge.observe)
        self.stack = Stack("dev", self.estate)
        rings = {"a": "canary", "b": "prod", "c": "prod"}
        clusters = {name: {"ring": ring, "tier": "x"} for name, ring in rings.items()}
        self.fleet, self.state = Fleet(clusters, {"dns": Addon()}), State()
        self.commits = [deepcopy(self.fleet)]  # a commit's number is its index
        self.runs = []
        self._accepted = deepcopy(self.fleet)
        self._numbers = count(2)

    def fresh(self):
        """A number that no version or value has had."""
        return next(self._numbers)

    def addon(self, name):
        """The add-on of that name, or else another."""
        return self.fleet.addons.get(name) or next(iter(self.fleet.addons.values()), Addon())

    def deploy(self, fault=None, *, consents=True, is_argo_quick=False, allowed=None):
        """Commit and deploy. A refused edit is allowed if the team ``consents``, or taken back."""
        allowed = dict(allowed or {})
        while True:
            if (fleet := replace(deepcopy(self.fleet), allowed=dict(allowed))) != self.commits[-1]:
                self.commits.append(fleet)
            run = self.up(len(self.commits) - 1, fault, is_argo_quick=is_argo_quick)
            if run.outcome != "refused":
                self._accepted = replace(deepcopy(fleet), allowed={})
                return run
            advice = yaml.safe_load("\n".join(_ADVICE.findall(run.text))) or {}
            if not consents or allowed | advice == allowed:
                self.fleet = deepcopy(self._accepted)
                return run
            allowed |= advice

    def up(self, commit, fault=None, *, is_argo_quick=False):
        run = Run(self.stack.name, self.commits[commit], self.state, commit, fault, is_argo_quick)
        return self.finish(self.stack, run)

    def command(self, name, work, fault=None):
        """Call ``work`` with the project and the run, which is its log."""
        run = Run(self.stack.name, self.fleet, self.state, 0, fault, command=name)
        self.runs.append(run)
        self.stack.perform(run, lambda project: work(project, run))
        self.judge.ended(run)
        return run

    def finish(self, stack, run):
        self.runs.append(run)
        run.started = self.estate.now
        stack.up(run)
        self.judge.ended(run)
        return run

    def by_hand(self, edit):
        self.estate.actor = "hand"
        edit()
        self.estate.actor = None
