"""Small builders of ApplicationSets, and the clusters that the engine's tests share."""

from support.hub import cluster_secret

LOCAL = "https://kubernetes.default.svc"
CLUSTERS = [
    cluster_secret(
        "prod-eu",
        labels={"env": "prod", "region": "eu", "gpu": "true"},
        annotations={"team": "a", "json": '{"n": 1000000, "l": [1, "x"]}', "envs": "prod,dev"},
    ),
    cluster_secret("prod-us", labels={"env": "prod", "region": "us"}, project="default"),
    cluster_secret(
        "Dev_1.X", "https://dev.test/", {"env": "dev", "region": "eu"}, {"team": "b"}, "cluster-dev"
    ),
    cluster_secret("bare"),
]


def template(name="app", metadata=None, **spec):
    spec = {"project": "default", "destination": {"server": LOCAL}} | spec
    return {"metadata": {"name": name} | (metadata or {}), "spec": spec}


def showing(*texts, name="app", **more):
    """A template that carries each text in its info."""
    info = [{"name": str(position), "value": text} for position, text in enumerate(texts)]
    return template(name, info=info, **more)


def appset(generators, body, go=True, name="set", **spec):
    generators = generators if isinstance(generators, list) else [generators]
    return {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "ApplicationSet",
        "metadata": {"name": name, "namespace": "argocd"},
        "spec": {"goTemplate": go, "generators": generators, "template": body} | spec,
    }


def rows(*elements, **more):
    return {"list": {"elements": list(elements)} | more}


def clusters(values=None, flat=False, **labels):
    settings = {"selector": {"matchLabels": labels}, "values": values, "flatList": flat}
    return {"clusters": {key: value for key, value in settings.items() if value}}


def matrix(*children):
    return {"matrix": {"generators": list(children)}}


def merge(keys, *children):
    return {"merge": {"mergeKeys": keys.split(), "generators": list(children)}}


def rule(key, operator, *values):
    return {"matchExpressions": [{"key": key, "operator": operator, "values": list(values)}]}


# One row with a value of every type that a template can be given.
PARAMETERS = {
    "text": "Hello, World_x",
    "empty": "",
    "unicode": "héllo wörld ß 日本 😀",
    "lines": "one\n  two\n",
    "n": 3,
    "zero": 0,
    "half": 2.5,
    "negative": -7,
    "million": 1000000,
    "big": 123456789012,
    "yes": True,
    "no": False,
    "null": None,
    "list": ["b", "a"],
    "mixed": [1, "x", None, True, {"k": "v"}, [2]],
    "none": [],
    "map": {"b": 1, "a": {"x": "y", "z": None}, "c": [1, 2]},
    "hollow": {},
    "dashed-key": "d",
}


def expression_set(*texts, options=()):
    """The texts, rendered against PARAMETERS and the cluster prod-eu."""
    source = matrix(rows(PARAMETERS), clusters({"v": "1"}, gpu="true"))
    return appset(source, showing(*texts), goTemplateOptions=list(options))


def shown(application):
    return [entry.get("value", "") for entry in application["spec"]["info"]]
