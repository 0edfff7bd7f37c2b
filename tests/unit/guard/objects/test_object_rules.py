"""Each rule on objects, with what it must catch and the sound twins that it must let be."""

import random

import pytest

from appset_bridge._guard.objects.model import Contents
from appset_bridge._guard.objects.placeholders import GENERATED, STAND_INS
from appset_bridge._guard.objects.review import Placed, Review
from appset_bridge._render.objects import keyed
from support.fleets import places, replaced
from support.objects import CLAIM, OPTIONS, edited, job, made, stateful, widgets, workload

PRUNE = {"syncPolicy": {"automated": {"prune": True}}}
FORCE, ANEW = {OPTIONS: "Force=true"}, {OPTIONS: "Force=true, Replace=true"}
PRE_HOOK = {"helm.sh/hook": "pre-install,pre-upgrade"}
WAVE = "argocd.argoproj.io/sync-wave"
KEPT = made("ConfigMap", "kept")
VOLUME = made("PersistentVolumeClaim", spec=CLAIM)
SELECTOR = {"spec.selector.matchLabels.tier": "b"}
GROWN = {"spec.volumeClaimTemplates.0.spec.resources.requests.storage": "2Gi"}
LARGE = made("ConfigMap", data={"a": "x" * 270_000})
BUDGET = made("PodDisruptionBudget") | {"apiVersion": "policy/v1beta1"}
RANDOM = made("Secret", data={"password": GENERATED})
CERTIFICATE = made("Secret", data={"tls.crt": GENERATED, "tls.key": GENERATED})
WEBHOOK = made("Configuration", webhooks=[{"clientConfig": {"caBundle": GENERATED}}])
READS_DB = {"envFrom": [{"secretRef": {"name": "db"}}]}
STOP, WARN = "error will-not-sync", "warning will-not-sync"


def options(*names, **spec):
    return {"syncPolicy": {"syncOptions": list(names)}, **spec}


def ignoring(kind, group="", respected=True, **paths):
    rules = [{"group": group, "kind": kind, **paths}]
    return options(*["RespectIgnoreDifferences=true"] * respected, ignoreDifferences=rules)


def contents(objects, spec=None, minor=33, namespace="own", **fields):
    return Contents(keyed(objects, namespace), spec or {}, namespace, minor, **fields)


class Application:
    release = None

    def __init__(self, name):
        self.name = self.set_name = name


def findings(*sides, secrets=()):
    """``sides`` has the contents of each Application of a cluster, before and after."""
    placed = [Placed(Application(f"app{i}"), *pair) for i, pair in enumerate(sides)]
    review = Review()
    return [
        f for _, f in (*review.of_applications(placed), *review.of_cluster(placed, (), secrets))
    ]


def codes(*sides, secrets=()):
    return ", ".join(f"{f.severity} {f.code}" for f in findings(*sides, secrets=secrets))


def update(old, changes, spec=None):
    return [old], [edited(old, changes)], spec


def drop(old):
    return [old, KEPT], [KEPT], PRUNE


def add(*objects, spec=None):
    return None, objects, spec


def custom(kind, **spec):
    return made("Widget", spec=spec) | {"kind": kind}


def retaining(**policy):
    return {"persistentVolumeClaimRetentionPolicy": policy}


def external(name="db", annotations=None, **spec):
    return made("ExternalSecret", name, annotations, spec=spec)


CHANGES = {
    "a claim goes": (drop(VOLUME), "error pruned"),
    "a claim goes, with no pruning": (([VOLUME, KEPT], [KEPT], None), ""),
    "a StatefulSet with no claims goes": (drop(workload("StatefulSet")), ""),
    "a resource with a claim goes": (
        drop(custom("Prometheus", storage={"volumeClaimTemplate": {"spec": CLAIM}})),
        "error pruned",
    ),
    "a resource with a size goes": (drop(custom("Db", storage={"size": "5Gi"})), "error pruned"),
    "a resource in memory goes": (drop(custom("Prometheus", storage={"emptyDir": {}})), ""),
    "a resource with its storage off goes": (
        drop(custom("Db", persistence={"enabled": False, "size": "5Gi"})),
        "",
    ),
    "a template of claims goes": (drop(custom("WorkflowTemplate", volumeClaimTemplates=[1])), ""),
    "a claim is forced": (
        update(VOLUME, {"metadata.annotations": ANEW}),
        "error pruned",
    ),
    "a forced claim grows": (
        update(
            made("PersistentVolumeClaim", "x", FORCE, spec=CLAIM),
            {"spec.resources.requests.storage": "2Gi"},
        ),
        "",
    ),
    "a StatefulSet that owns its claims is forced": (
        update(stateful("x", FORCE, **retaining(whenDeleted="Delete")), GROWN),
        "error pruned",
    ),
    "a StatefulSet that keeps its claims is forced": (update(stateful("x", ANEW), GROWN), ""),
    "replicas go with their claims": (
        update(stateful(replicas=3, **retaining(whenScaled="Delete")), {"spec.replicas": 1}),
        "error pruned",
    ),
    "replicas go and leave their claims": (update(stateful(replicas=3), {"spec.replicas": 1}), ""),
    "a selector": (update(workload("Deployment"), SELECTOR), STOP),
    "a selector, replaced": (
        update(workload("Deployment"), SELECTOR, options("Replace=true")),
        STOP,
    ),
    "a selector, made anew": (update(workload("Deployment", "x", ANEW), SELECTOR), ""),
    "a selector, forced": (update(workload("Deployment", "x", FORCE), SELECTOR), ""),
    "a selector, forced in server-side apply": (
        update(workload("Deployment", "x", FORCE), SELECTOR, options("ServerSideApply=true")),
        STOP,
    ),
    "a selector that is not known": (
        update(workload("Deployment"), {"spec.selector.matchLabels.app": "(known after apply)"}),
        "",
    ),
    "claims that a sync leaves alone": (
        update(
            stateful(),
            GROWN,
            ignoring("StatefulSet", "apps", jqPathExpressions=[".spec.volumeClaimTemplates[]?"]),
        ),
        "",
    ),
    "claims that only the diff leaves alone": (
        update(stateful(), GROWN, ignoring("*", "*", False, jsonPointers=["/spec"])),
        STOP,
    ),
    "a Job": (update(job(), {"spec.template.spec.containers.0.image": "b"}), STOP),
    "a hook": (update(job("x", PRE_HOOK), {"spec.template.spec.containers.0.image": "b"}), ""),
    "a large object": (add(LARGE), STOP),
    "a large object, server-side": (add(LARGE, spec=options("ServerSideApply=true")), ""),
    "a large object, replaced": (add(edited(LARGE, {"metadata.annotations": ANEW})), ""),
    "a large object that opts out": (
        add(
            edited(LARGE, {"metadata.annotations": {OPTIONS: "ServerSideApply=false"}}),
            spec=options("ServerSideApply=true"),
        ),
        STOP,
    ),
    "an object that was too large already": (update(LARGE, {"data.b": "x" * 9000}), WARN),
    "more than a ConfigMap holds": (
        add(made("ConfigMap", data={"a": "x" * 1_100_000}), spec=options("ServerSideApply=true")),
        STOP,
    ),
    "a removed API": (add(BUDGET), STOP),
    "a removed API in a test": (
        add(edited(BUDGET, {"metadata.annotations": {"helm.sh/hook": "test"}})),
        "",
    ),
    "a removed API that was there": (([BUDGET], [BUDGET, KEPT], None), WARN),
    "a hook before its Secret": (
        add(job("x", PRE_HOOK, **READS_DB), external()),
        "warning sync-deadlock",
    ),
    "a hook before its account": (
        add(
            edited(job("x", PRE_HOOK), {"spec.template.spec.serviceAccountName": "a"}),
            made("ServiceAccount", "a"),
        ),
        "warning sync-deadlock",
    ),
    "a workload before its Secret's wave": (
        add(job(**READS_DB), external("a", {WAVE: "1"}, target={"name": "db"})),
        "warning sync-deadlock",
    ),
    "a resource before its CRD": (
        add(made("Widget", "x", PRE_HOOK), widgets({})),
        "warning sync-deadlock",
    ),
    "a hook beside its Secret": (add(job("x", PRE_HOOK, **READS_DB), external("db", PRE_HOOK)), ""),
    "a hook after its Secret": (
        add(job("x", {"helm.sh/hook": "post-install"}, **READS_DB), external()),
        "",
    ),
    "a hook whose Secret is optional": (
        add(
            job("x", PRE_HOOK, envFrom=[{"secretRef": {"name": "db", "optional": True}}]),
            external(),
        ),
        "",
    ),
    "a hook whose Secret is there": (
        ([external()], [job("x", PRE_HOOK, **READS_DB), external()], None),
        "",
    ),
    "nothing": (([KEPT], [], None), "warning renders-nothing"),
    "nothing, as before": (([], [], None), ""),
    "a random password": (add(RANDOM), "warning random-secret"),
    "a random password that is kept": (
        add(RANDOM, spec=ignoring("Secret", jsonPointers=["/data"])),
        "",
    ),
    "a random password beside one that is kept": (
        add(RANDOM, spec=ignoring("Secret", jsonPointers=["/data/other"])),
        "warning random-secret",
    ),
    "a random certificate": (add(CERTIFICATE), "warning random-secret"),
    "a webhook's random certificate": (add(CERTIFICATE, WEBHOOK), ""),
    "a key leaves stringData": (
        update(made("Secret", stringData={"a": "1", "b": "2"}), {"stringData.b": None}),
        "warning key-stays",
    ),
    "a key leaves data": (
        update(made("Secret", data={"a": "eA==", "b": "eA=="}), {"data.b": None}),
        "",
    ),
    "a key moves to data": (
        update(made("Secret", stringData={"a": "x"}), {"stringData": None, "data.a": "eA=="}),
        "",
    ),
    "Force on an Application": (add(KEPT, spec=options("Force=true")), "warning sync-option"),
    "a misspelt option": (add(KEPT, spec=options("Prune=False")), "warning sync-option"),
    "a misspelt option on an object": (
        add(made("Pod", "x", {OPTIONS: "Prun=false"})),
        "warning sync-option",
    ),
    "a misspelt annotation": (
        add(made("Pod", "x", {OPTIONS[:-1]: "Prune=false"})),
        "warning sync-option",
    ),
    "a misspelt hook": (
        add(job("x", {"argocd.argoproj.io/hook": "Presync"})),
        "warning sync-option",
    ),
    "options at their defaults, and other annotations": (
        add(
            made(
                "Pod", "x", {"argocd.argoproj.io/compare-options": "IgnoreExtraneous", WAVE: "-5"}
            ),
            spec=options("Validate=true", "Prune=confirm", "PrunePropagationPolicy=orphan"),
        ),
        "",
    ),
    "an interval in days": (add(external(refreshInterval="1d")), STOP),
    "a misspelt policy": (add(external(target={"deletionPolicy": "Keep"})), STOP),
    "a sound ExternalSecret": (
        add(external(refreshInterval="0", target={"creationPolicy": "Orphan"})),
        "",
    ),
}


@pytest.mark.parametrize(("change", "expected"), CHANGES.values(), ids=CHANGES)
def test_one_application(change, expected):
    old, new, spec = change
    before = None if old is None else contents(old, spec, is_rendered=True)
    assert codes((before, contents(new, spec, is_rendered=True))) == expected


@pytest.mark.parametrize(
    ("was", "now", "expected"), [(24, 25, STOP), (23, 24, ""), (None, None, WARN)]
)
def test_only_the_version_of_kubernetes_changes(was, now, expected):
    assert codes((contents([BUDGET], minor=was), contents([BUDGET], minor=now))) == expected


@pytest.mark.parametrize(
    ("settings", "is_idle"),
    [
        ({"images": ["registry.example/ap:2"]}, True),
        ({"images": [{"name": "app", "newTag": "2"}]}, True),
        ({"images": ["registry.example/app:1"]}, False),
        ({"images": ["localhost:5000/app=registry.example/app@sha256:00"]}, False),
        ({"images": [{"name": "a", "newName": "b"}, "b=registry.example/app:1"]}, False),
        ({"patches": [{"target": {"kind": "Deployment", "name": "wbe"}}]}, True),
        ({"patches": [{"target": {"kind": "StatefulSet"}}]}, True),
        ({"patches": [{"target": {"labelSelector": "app=b"}}]}, True),
        ({"patches": [{"target": {"group": "apps", "kind": "Deployment", "name": "web"}}]}, False),
        ({"patches": [{"target": {"kind": "Deployment|Job", "name": "w.*"}}]}, False),
        ({"patches": [{"target": {"kind": "Job"}, "patch": "$patch: delete"}]}, False),
    ],
)
def test_kustomize_settings(settings, is_idle):
    after = contents([workload("Deployment", "prod-web")], kustomizations=[settings])
    assert codes((None, after)) == "warning no-effect" * is_idle


FILLED = made("Secret", "db", data={"a": "eA=="})
WRITERS = {
    "a role, from two namespaces": (made("ClusterRole"), made("ClusterRole"), "other", "warning"),
    "one ConfigMap": (KEPT, KEPT, "own", "warning"),
    "one ConfigMap, from another namespace": (
        KEPT,
        edited(KEPT, {"metadata.namespace": "own"}),
        "other",
        "warning",
    ),
    "a ConfigMap in each namespace": (KEPT, KEPT, "other", None),
    "hooks of one name": (job("x", PRE_HOOK), job("x", PRE_HOOK), "own", None),
    "two owners of a Secret": (external(), external("b", target={"name": "db"}), "own", "error"),
    "an owner and a merger": (
        external(),
        external("b", target={"name": "db", "creationPolicy": "Merge"}),
        "own",
        None,
    ),
    "a chart's Secret and an operator": (FILLED, external(), "own", "warning"),
    "an empty Secret for an operator": (
        made("Secret", "db"),
        made("Certificate", spec={"secretName": "db"}),
        "own",
        None,
    ),
}


@pytest.mark.parametrize(
    ("first", "second", "namespace", "severity"), WRITERS.values(), ids=WRITERS
)
def test_two_writers(first, second, namespace, severity):
    there = contents([first])
    found = codes((there, there), (None, contents([second], namespace=namespace)))
    assert found == (f"{severity} two-owners" if severity else "")


def test_a_secret_of_the_fleet_has_no_other_writer():
    there = contents([FILLED])
    assert codes((there, there), secrets={("own", "db")}) == "error two-owners"
    assert codes((there, there), secrets={("other", "db")}) == ""


def test_a_clash_that_the_change_does_not_touch_is_not_reported():
    first, second = contents([KEPT]), contents([KEPT])
    assert codes((first, first), (second, second), (None, contents([VOLUME]))) == ""


SIZE = {"properties": {"size": {"type": "integer"}}}
SCHEMAS = {
    "another type": ({"properties": {"size": {"type": "string"}}}, STOP),
    "a new limit": ({"properties": {"size": {"type": "integer", "maximum": 2}}}, STOP),
    "a new field that is required": (
        {"properties": SIZE["properties"] | {"a": {"type": "string"}}, "required": ["a"]},
        STOP,
    ),
    "a new field that has a default": (
        {
            "properties": SIZE["properties"] | {"a": {"type": "string", "default": "b"}},
            "required": ["a"],
        },
        "",
    ),
    "a field goes": ({"properties": {"sizes": {"type": "integer"}}}, "warning no-effect"),
    "any field": ({"x-kubernetes-preserve-unknown-fields": True}, ""),
    "a number or a text": ({"properties": {"size": {"x-kubernetes-int-or-string": True}}}, ""),
}


@pytest.mark.parametrize(("schema", "expected"), SCHEMAS.values(), ids=SCHEMAS)
def test_a_crd_changes_under_another_applications_resource(schema, expected):
    user = contents([made("Widget", spec={"size": 3, "unset": None})])
    assert codes((contents([widgets(SIZE)]), contents([widgets(schema)])), (user, user)) == expected


def test_resources_against_their_crd():
    schema = {"properties": {"name": {"type": "string", "pattern": r"^\pL+$"}}}
    operator = contents([widgets(schema)])

    def of(resource, spec=None):
        return codes((operator, operator), (None, contents([resource], spec)))

    assert of(made("Widget", spec={"name": "é"})) == ""
    assert of(made("Widget", spec={"name": "1"})) == STOP
    assert of(made("Widget", spec={"name": STAND_INS[0]})) == ""
    assert of(made("Widget") | {"apiVersion": "shop.example/v1beta1"}) == STOP
    assert of(made("Widget", spec={"nmae": "a"}), options("ServerSideApply=true")) == STOP


def test_no_rule_fails_on_an_object_of_any_shape():
    chance = random.Random(24)
    every = [each for (_, new, _), _ in CHANGES.values() for each in new if len(str(each)) < 9000]
    for _ in range(1500):
        sound = chance.choice(every)
        odd = replaced(
            sound,
            chance.choice(list(places(sound))),
            chance.choice([None, "a", 1, [1], {"a": 1}, [], [{}]]),
        )
        others = [widgets(SIZE), made("Widget", "w"), job("j", PRE_HOOK)]
        sides = [contents([each, *others], PRUNE) for each in (sound, odd)] + [contents([], PRUNE)]
        before, after = chance.sample(sides, 2)
        assert all(each.cause and each.fix for each in findings((before, after)))
