"""Stacks of one project on a simulated hub, for stories of windows and promotion."""

from datetime import datetime
from types import SimpleNamespace

from simulation.estate import Estate
from simulation.fleet import SimulatedSite
from simulation.run import Run
from simulation.stack import Stack

HOUR = 3600
CLUSTERS = {"staging": "ab", "prod": "cde"}
SITE = SimulatedSite()


class Stacks:
    """``addon`` and ``files`` are what Git has. ``own`` has each stack's further keys of `shop`."""

    def __init__(self):
        self.estate = Estate(lambda *_: None)
        self.clusters = dict(CLUSTERS)
        self.stacks = {name: Stack(name, self.estate) for name in CLUSTERS}
        self.version, self.addon, self.keys = "1.0.0", {}, {"wait": "30s"}
        self.own = {"staging": {}, "prod": {}}
        self.files, self.addons = {}, {"staging": ["shop"], "prod": ["shop"]}
        self.at("2030-01-07T10:00")  # a Monday

    def at(self, time):
        self.estate.now = datetime.fromisoformat(f"{time}Z").timestamp()

    def up(self, stack="prod", outcome="ok", fault=None):
        addon = SITE.addon(self.version) | self.addon | self.own[stack]
        fleet = {
            "name": stack,
            "clusters": [SITE.cluster(name) for name in self.clusters[stack]],
            "addons": dict.fromkeys(self.addons[stack], addon),
        }
        files = self.files | {"fleet.yaml": fleet | self.keys}
        run = Run(stack, SimpleNamespace(files=lambda *_: files), None, 1, fault)
        self.stacks[stack].up(run)
        self.estate.settle()
        assert outcome in (None, run.outcome), run.text
        return run

    def held(self, stack="prod"):
        """What a run says, after which the next must write nothing."""
        said = self.up(stack).text
        assert self.up(stack).writes == []
        return said

    def versions(self, stack="prod"):
        """The major version on each cluster, such as "211"."""
        running = (self.estate.apps.workloads.get(f"shop-{name}") for name in self.clusters[stack])
        return "".join(each.version[0] if each else "-" for each in running)

    def data(self, cluster="c"):
        return self.estate.apps.workloads[f"shop-{cluster}"].data
