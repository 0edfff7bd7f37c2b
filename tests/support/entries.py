"""Random add-ons of every shape that an entry can take, with text that is awkward to carry."""

from appset_bridge._core.marks import JsonText
from appset_bridge._fleet.entries.addon_set import AddonSet
from appset_bridge._fleet.entries.entry import Entry, ValuesInGit
from support.hub import cluster_secret

TEXTS = [
    *("", "{{ .x }}", "}}", '`"\\', "a\nb\r\n\t", "😀\u2028\x7f\ufeff", ',"values":', "<&>"),
    *(
        "012345678901",
        "null",
        "a common start 1 and a common end",
        "a common start 2 and a common end",
    ),
]
KEYS = ["a", "b", "values", 'q"values', "{{ k }}", "é"]


def random_value(rng, depth=3):
    kind = rng.randrange(6 if depth else 3)
    if kind < 3:
        return rng.choice([TEXTS, TEXTS, [None, True, 1, 1.5, 10**20, -0.0]][kind])
    if kind == 3:
        return [random_value(rng, depth - 1) for _ in range(rng.randrange(3))]
    return {key: random_value(rng, depth - 1) for key in rng.sample(KEYS, rng.randrange(4))}


def random_set(rng, name="f-a"):
    shared = {key: random_value(rng) for key in KEYS[:3]}
    entries = [_random_entry(rng, f"c{n}", shared, name) for n in range(rng.randrange(6))]
    return AddonSet(name, "argocd", "f", "a", {each.name: each for each in entries})


def _random_entry(rng, cluster, shared, set_name):
    def maybe(value, otherwise):
        return value if rng.random() < 0.3 else otherwise

    values = maybe(None, shared | {rng.choice(KEYS): random_value(rng)})
    source = {"repoURL": "https://r.test", "targetRevision": rng.choice(["1.10", "main"])}
    source |= maybe({"path": "p"}, {"chart": "c"})
    if values is None:
        source |= maybe({"directory": {"recurse": True}}, {"kustomize": {"namePrefix": "{{ x"}})
    else:
        more = maybe({"skipCrds": True, "valueFiles": ["own.yaml"]}, {})
        source["helm"] = {"releaseName": maybe("other", "a"), **more}
    helm = {"releaseName": "m", "values": JsonText({"objects": random_value(rng)}, for_helm=True)}
    return Entry(
        name=f"{set_name}-{cluster}",
        cluster=cluster,
        server=f"https://{cluster}.test",
        namespace=maybe("other", "a"),
        project=maybe("team", "default"),
        source=source,
        values=values,
        labels={"appset-bridge/fleet": "f", **maybe({"values": cluster}, {})},
        annotations=maybe({"a": rng.choice(TEXTS), "values": "x"}, {}),
        settings=maybe({"syncPolicy": {"automated": {}}, "revisionHistoryLimit": 3}, {}),
        preserve=maybe(True, False),
        values_repo=values and maybe(ValuesInGit("https://g.test", "main", ("$values/v",)), None),
        further_sources=maybe(({"repoURL": "https://g.test", "path": "m", "helm": helm},), ()),
        by_name=maybe(True, False),
    )


def secrets_for(*addon_sets):
    """The Secrets of these sets' clusters."""
    return list(map(cluster_secret, sorted({n for each in addon_sets for n in each.by_cluster})))
