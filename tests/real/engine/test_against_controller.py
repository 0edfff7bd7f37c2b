"""Our engine and the real controller get the same sets, and must give equal results."""

import json
import re
from typing import NamedTuple

import pytest

from appset_bridge._engine.generate import Generated, generate, normalized
from appset_bridge._engine.world import World
from appset_bridge._sandbox.manifests import CONTROLLER
from appset_bridge._sources.git_checkout import local_checkouts
from support.argocd import version
from support.engine_cases import DECISIONS, OWN, cases, make_repository
from support.engine_random import random_set
from support.engine_sets import CLUSTERS
from support.hub import Hub

SEEDS = range(100)
WORLD = World(
    CLUSTERS, frozenset({"default"}), DECISIONS, local_checkouts({}, None), versions=[version()]
)
RBAC = "rbac.authorization.k8s.io"
ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
CHOICES = {
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "choices.engine.test"},
    "spec": {
        "group": "engine.test",
        "scope": "Namespaced",
        "names": {"kind": "Choice", "plural": "choices"},
        "versions": [
            {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": ANYTHING}}
        ],
    },
}
READ_CHOICES = [
    {
        "kind": "Role",
        "metadata": {"name": "choices"},
        "rules": [{"apiGroups": ["engine.test"], "resources": ["choices"], "verbs": ["list"]}],
    },
    {
        "kind": "RoleBinding",
        "metadata": {"name": "choices"},
        "roleRef": {"apiGroup": RBAC, "kind": "Role", "name": "choices"},
        "subjects": [{"kind": "ServiceAccount", "name": CONTROLLER, "namespace": "argocd"}],
    },
]
STOPPING_REASONS = {"ApplicationGenerationFromParamsError", "RenderTemplateParamsError"}


class Verdict(NamedTuple):
    applications: list
    outcome: str  # fine, skips, stopped or crashed
    message: str


def named(appset, name):
    appset = json.loads(json.dumps(appset).replace(OWN, name))
    return appset | {"metadata": appset["metadata"] | {"name": name}}


def outcome_of(result: Generated):
    if any(problem.code == "controller-crash" for problem in result.problems):
        return "crashed"
    return "stopped" if result.stopped else "skips" if result.errors else "fine"


def install(hub):
    hub.sandbox.start_repo_server()
    hub.apply(CHOICES, *READ_CHOICES, *CLUSTERS)
    hub.wait_for(lambda: "Established" in str(hub.get(CHOICES["kind"], "choices.engine.test")))
    for manifest in DECISIONS:
        addressed = manifest | {"metadata": manifest["metadata"] | {"namespace": "argocd"}}
        hub.client.apply(addressed, manifest["kind"].lower() + "s", manager="test", force=True)


def outcomes(hub, log_start):
    """For each set that the controller has been through: how that ended, and its message."""
    log = hub.sandbox.log()[log_start:].splitlines()
    panics = (re.search(r"\b(set-\d+)", line) for line in log if "panic" in line)
    found = {name[1]: ("crashed", "") for name in panics if name}
    for appset in hub.list("ApplicationSet"):
        conditions = {c["type"]: c for c in appset.get("status", {}).get("conditions", [])}
        error = conditions.get("ErrorOccurred", {})
        if error.get("status") == "True":
            outcome = "stopped" if error["reason"] in STOPPING_REASONS else "skips"
            found[appset["metadata"]["name"]] = (outcome, error["message"])
        elif conditions.get("ResourcesUpToDate", {}).get("status") == "True":
            found[appset["metadata"]["name"]] = ("fine", "")
    return found


def judge(hub, sets):
    log_start = len(hub.sandbox.log())
    hub.apply(*sets)
    last = sets[-1]["metadata"]["name"]
    hub.wait_for(lambda: last in hub.sandbox.log()[log_start:], timeout=500)  # a cheaper poll
    hub.wait_for(lambda: len(outcomes(hub, log_start)) == len(sets), timeout=500)
    hub.wait_for(hub.is_idle)  # an error shows before the valid Applications are made
    verdicts = {name: Verdict([], *ending) for name, ending in outcomes(hub, log_start).items()}
    for _, application in sorted(hub.applications().items()):
        owner = application["metadata"]["ownerReferences"][0]["name"]
        verdicts[owner].applications.append(normalized(application))
    return verdicts


@pytest.fixture(scope="module")
def judged(sandbox, tmp_path_factory):
    """Each set, and the controller's verdict on it, by the case's name or seed."""
    hub, url = Hub(sandbox).wiped(), make_repository(tmp_path_factory.mktemp("repository"))
    install(hub)
    written = cases(url) | {seed: random_set(seed, url) for seed in SEEDS}
    sets = {key: named(appset, f"set-{n}") for n, (key, appset) in enumerate(written.items())}
    verdicts = judge(hub, list(sets.values()))
    hub.wiped()
    return {key: (appset, verdicts[appset["metadata"]["name"]]) for key, appset in sets.items()}


@pytest.mark.parametrize("case", [*cases(""), *SEEDS])
def test_the_same_applications_and_the_same_outcome(judged, case):
    appset, verdict = judged[case]
    result = generate(appset, WORLD)
    assert result.not_predicted is None
    assert outcome_of(result) == verdict.outcome, (result.errors, verdict.message)
    assert list(result.applications) == verdict.applications


@pytest.mark.parametrize("cases_of_a_kind", [cases(""), SEEDS], ids=["table", "random"])
def test_the_cases_reach_every_outcome(judged, cases_of_a_kind):
    verdicts = [judged[case][1] for case in cases_of_a_kind]
    assert {verdict.outcome for verdict in verdicts} == {"fine", "skips", "stopped", "crashed"}
    assert sum(bool(verdict.applications) for verdict in verdicts) > len(verdicts) / 3
