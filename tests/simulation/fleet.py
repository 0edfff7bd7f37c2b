"""What the operator has written: a small fleet, its Terraform state, and what the two ask for."""

from dataclasses import dataclass, field

SECRET = "CANARY"  # in every sensitive value
OPEN_HOURS = range(9, 17)  # of a window, in UTC


@dataclass
class Addon:
    version: str = "1.0.0"
    colour: str = "colour-0"  # a value
    tier: str | None = None  # it selects the clusters with this label
    pins: dict = field(default_factory=dict)  # overrides of the version, by cluster
    has_waves: bool = True
    until: str | None = None
    on_failure: str = "halt"
    keys: tuple = ()  # of its Secret on each cluster
    secrets_in_waves: bool = False
    soaks_a_day: bool = False  # which `maxWait` leaves to a later run
    has_window: bool = False  # of prod
    sets: int | None = None
    needs: str | None = None
    inlines_secret: bool = False


@dataclass(frozen=True)
class Freeze:
    cluster: str | None = None
    ring: str | None = None
    addon: str | None = None


@dataclass(frozen=True)
class State:
    serial: int = 1
    endpoint: str = "db-1"
    password: str = f"{SECRET}-1"

    def file(self):
        outputs = {
            "endpoint": {"value": self.endpoint, "type": "string"},
            "password": {"value": self.password, "type": "string", "sensitive": True},
        }
        head = {"version": 4, "serial": self.serial, "lineage": "one"}
        return head | {"outputs": outputs, "resources": []}


class SimulatedSite:
    """Where the clusters and the chart are. The real ``World`` has the same two methods."""

    def cluster(self, name, **labels):
        config = {"bearerToken": f"{SECRET}-of-{name}"}
        return {"name": name, "server": f"https://{name}.test", "labels": labels, "config": config}

    def addon(self, version, **keys):
        chart = {"repo": "https://charts.test", "name": "workload", "version": version}
        return {"chart": chart, "namespace": "${{ cluster.name }}"} | keys


@dataclass
class Fleet:
    clusters: dict  # by name: its labels, which are `ring` and `tier`
    addons: dict
    name: str | None = None
    freezes: tuple = ()
    waits: bool = False
    allowed: dict = field(default_factory=dict)  # allowDelete and the like, for one run

    def selected(self, addon):
        tier = self.addons[addon].tier
        return [name for name, labels in self.clusters.items() if tier in (None, labels["tier"])]

    def canaries(self, addon):
        return [name for name in self.selected(addon) if self.clusters[name]["ring"] == "canary"]

    def caught_by(self, freeze):
        return {
            name
            for name, labels in self.clusters.items()
            if freeze.cluster in (None, name) and freeze.ring in (None, labels["ring"])
        }

    def waits_for(self, addon):
        own = self.addons[addon]
        is_needed = any(each.needs == addon for each in self.addons.values())
        return self.waits or own.has_waves or own.needs is not None or is_needed

    def wanted(self, state):
        """By (add-on, cluster): the version and the values that it is to run."""
        return {
            (name, cluster): {
                "version": addon.pins.get(cluster, addon.version),
                "colour": addon.colour,
                "endpoint": state.endpoint,
                "password": state.password if addon.inlines_secret else None,
            }
            for name, addon in self.addons.items()
            for cluster in self.selected(name)
        }

    def files(self, state, site):
        fleet = {
            "name": self.name,
            "wait": "30s" if self.waits else None,
            "sources": {"infra": {"terraform": "infra.tfstate"}},
            "clusters": [site.cluster(name, **labels) for name, labels in self.clusters.items()],
            "addons": {name: _addon(name, each, site) for name, each in self.addons.items()},
            "freeze": [_freeze(each) for each in self.freezes],
        }
        return {"fleet.yaml": _given(fleet) | self.allowed, "infra.tfstate": state.file()}


def _addon(name, addon, site):
    password = "${{ sources.infra.outputs.password }}"
    window = {"schedule": f"0 {OPEN_HOURS.start} * * *", "duration": f"{len(OPEN_HOURS)}h"}
    waves = [
        {"name": "canary", "select": "ring=canary", "soak": "1d" if addon.soaks_a_day else "2s"},
        _given({"name": "prod", "batch": 1, "window": addon.has_window and window}),
    ]
    rollout = {"waves": waves, "timeout": "30s", "onFailure": addon.on_failure}
    rollout |= {"until": addon.until, "secrets": addon.secrets_in_waves and "inWaves"}
    rollout |= {"maxWait": addon.soaks_a_day and "15m"}
    data = {"colour": addon.colour, "endpoint": "${{ sources.infra.outputs.endpoint }}"}
    keys = {
        "values": {"data": _given(data | {"password": addon.inlines_secret and password})},
        "inlineSensitive": addon.inlines_secret,
        "select": addon.tier and f"tier={addon.tier}",
        "overrides": [{"clusters": [c], "version": v} for c, v in addon.pins.items()],
        "rollout": addon.has_waves and _given(rollout),
        "secrets": addon.keys and {f"{name}-login": dict.fromkeys(addon.keys, password)},
        "sets": addon.sets,
        "dependsOn": addon.needs and [addon.needs],
    }
    return site.addon(addon.version, **_given(keys))


def _freeze(freeze):
    keys = {
        "clusters": freeze.cluster and [freeze.cluster],
        "select": freeze.ring and f"ring={freeze.ring}",
        "addons": freeze.addon and [freeze.addon],
    }
    return _given(keys) | {"reason": "an incident"}


def _given(keys):
    return {key: value for key, value in keys.items() if value}
