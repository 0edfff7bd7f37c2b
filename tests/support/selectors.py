"""Random selectors, a plain reading of them to compare with, and small ApplicationSets."""

import itertools

from appset_bridge._appsets.compiler import ClusterFacts, SetContext, compile_set
from appset_bridge._core.problems import Location

AT = Location("test.yaml")
NAME = "argocd.argoproj.io/cluster-name"
CHOICES = {"env": ["prod", "dev", ""], "tier": ["edge", "core"], "example.com/gpu": ["1"]}
EVERY_LABEL_SET = [
    {key: value for key, value in zip(CHOICES, values, strict=True) if value is not None}
    for values in itertools.product(*([None, *values] for values in CHOICES.values()))
]


def random_selector(rng, choices=CHOICES, depth=2):
    """A selector in any form, and a function of labels that says what it should mean."""
    form = rng.choice(["leaf", "anyOf", "anyOf", "allOf", "not", "not"] if depth else ["leaf"])
    if form == "leaf":
        return _random_leaf(rng, choices)
    if form == "not":
        data, holds = random_selector(rng, choices, depth - 1)
        return {"not": data}, lambda labels: not holds(labels)
    parts = [
        random_selector(rng, choices, depth - 1) for _ in range(rng.choice([0, 1, *[2, 3] * 6]))
    ]
    join = any if form == "anyOf" else all
    return {form: [data for data, _ in parts]}, lambda labels: join(h(labels) for _, h in parts)


def _random_leaf(rng, choices):
    as_string, data, checks = rng.random() < 0.3, {}, []
    for key in rng.sample(list(choices), rng.choice([1, 1, 2])):
        negated = rng.random() < 0.5
        pool = [value for value in choices[key] if value]
        values = rng.choice([None, [rng.choice(choices[key])], rng.sample(pool, min(2, len(pool)))])
        checks.append((key, values, negated))
        if not as_string:
            _add_rule(rng, data, key, values, negated)

    def holds(labels):
        return all(
            (key in labels and (values is None or labels[key] in values)) != negated
            for key, values, negated in checks
        )

    return ",".join(itertools.starmap(_requirement, checks)) if as_string else data, holds


def _requirement(key, values, negated):
    if values is None:
        return f"!{key}" if negated else key
    if len(values) == 1:
        return f"{key}{'!=' if negated else '='}{values[0]}"
    return f"{key} {'notin' if negated else 'in'} ({', '.join(values)})"


def _add_rule(rng, data, key, values, negated):
    if values and negated and rng.random() < 0.3:
        alias = rng.choice(["notMatchLabels", "unMatchLabels", "ignoreLabels"])
        data.setdefault(alias, {})[key] = values if len(values) > 1 else values[0]
    elif values and len(values) == 1 and rng.random() < 0.6:
        data.setdefault("matchLabels", {})[key] = "!" * negated + values[0]
    else:
        rule = {"key": key, "operator": "DoesNotExist" if negated else "Exists"}
        if values:
            joined = all(values) and rng.random() < 0.5
            rule |= {"valuesString": " , ".join(values)} if joined else {"values": values}
            rule["operator"] = "NotIn" if negated else "In"
        data.setdefault("matchExpressions", []).append(rule)


def application_set(*generators, name="demo", app="{{.name}}", go=True, notes=None, **spec):
    """Its Applications are called ``<name>.<app>``, and have ``notes`` as annotations."""
    metadata = {"name": f"{name}.{app}", **({"annotations": notes} if notes else {})}
    source = {"repoURL": "https://git.test/apps", "path": "app"}
    destination = {"server": "{{.server}}" if go else "{{server}}", "namespace": "apps"}
    template = {"project": "default", "source": source, "destination": destination}
    return {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "ApplicationSet",
        "metadata": {"name": name, "namespace": "argocd"},
        "spec": {
            "goTemplate": go,
            "generators": list(generators),
            "template": {"metadata": metadata, "spec": template},
            **spec,
        },
    }


def facts(name, labels=None, **info):
    return ClusterFacts(name, f"https://{name}.test", labels or {}, info)


def compiled(manifest, *clusters, objects=None, **settings):
    """``objects`` holds the data of each ConfigMap and Secret, by ``ns/name``."""
    context = SetContext("argocd", clusters, lambda kind, name, at: objects[name], **settings)
    return compile_set(manifest, AT, context)


def matrix(*children, **fields):
    return {"matrix": {"generators": list(children)}, **fields}


def merge(*children, keys=("server",), **fields):
    return {"merge": {"mergeKeys": list(keys), "generators": list(children)}, **fields}


def clusters(selector, **fields):
    return {"clusters": {"selector": selector, **fields}}


def rows(*elements):
    return {"list": {"elements": list(elements)}}


def comma_list(key, text, operator="In"):
    return {"matchExpressions": [{"key": key, "operator": operator, "valuesString": text}]}
