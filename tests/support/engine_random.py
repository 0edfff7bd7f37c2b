"""Seeded random ApplicationSets over the clusters of ``engine_sets``."""

from random import Random

from support.engine_cases import OWN
from support.engine_sets import appset, clusters, matrix, merge, rows, rule, showing

_KEYS = ("a", "b", "name", "values")
_TEXTS = ("x", "y", "prod", "dev", "prod-eu", "bare", "")
_GO_TEXTS = (
    "{{ .a }}",
    "{{ .name | default `none` | upper }}",
    "{{ .values.a }}",
    "{{ toYaml .b }}",
    '{{ dig "b" "a" "d" . }}',
    "{{ with .metadata }}{{ .labels.env }}{{ end }}",
    "{{ range $k, $v := .values }}{{ $k }}={{ $v }},{{ end }}",
    '{{ printf "%v-%q" .a .b }}',
)
_LEGACY_TEXTS = ("{{a}}", "{{ name }}", "{{values.a}}", "{{b}}-{{metadata.labels.env}}", "{{path}}")


def random_set(seed, url):
    return _Maker(Random(seed), url).appset()


class _Maker:
    def __init__(self, random, url):
        self.random, self.url = random, url
        self.go = random.random() < 0.7
        self.texts = _GO_TEXTS if self.go else _LEGACY_TEXTS
        self.serial = 0

    def chance(self, probability):
        return self.random.random() < probability

    def appset(self):
        if self.go:
            name, texts = "{{ toJson . | sha1sum | trunc 10 }}", ["{{ toJson . }}"]
        else:
            name, texts = self.random.choice(["{{id}}", "{{nameNormalized}}"]), list(self.texts)
        body = showing(*texts, self.random.choice(self.texts), name=f"{OWN}-{name}")
        spec = {}
        if self.chance(0.2):
            spec["templatePatch"] = f"metadata:\n  annotations:\n    a: '{self.texts[0]}'"
        if self.go and self.chance(0.2):
            spec["goTemplateOptions"] = [
                self.random.choice(["missingkey=zero", "missingkey=error"])
            ]
        generators = [self.generator(0) for _ in range(self.random.choice([1, 1, 2]))]
        return appset(generators, body, self.go, **spec)

    def generator(self, depth):
        kinds = [self.list, self.list, self.clusters, self.clusters, self.git]
        if depth < 2 and self.chance(0.85 if depth == 0 else 0.25):
            children = [self.generator(depth + 1) for _ in range(2)]
            keys = self.random.choice(["name", "name a", "id name", "id name path", "server id"])
            made = matrix(*children) if self.chance(0.6) else merge(keys, *children)
        else:
            made = self.random.choice(kinds)()
        if self.chance(0.15):
            key = self.random.choice(["a", "name", "values.a", "b.a", "metadata.labels.env"])
            made["selector"] = self.selector(key)
        return made

    def selector(self, key):
        operator = self.random.choice(["In", "NotIn", "NotIn", "Exists", "DoesNotExist"])
        return rule(key, operator, *(self.random.sample(_TEXTS, 3) if "In" in operator else ()))

    def value(self, depth=0):
        if not self.go or self.chance(0.5) or depth > 1:
            return self.random.choice(self.texts[:3] if self.chance(0.15) else _TEXTS)
        if self.chance(0.5):
            return {key: self.value(depth + 1) for key in self.some(_KEYS[:2])}
        return self.random.choice([None, 0, 1.5, 10**6, True, False, [], ["x", None]])

    def some(self, choices):
        return self.random.sample(choices, self.random.randint(0, len(choices)))

    def element(self):
        self.serial += 1
        element = {key: self.value() for key in self.some(_KEYS)}
        if "values" in element and not (self.go and self.chance(0.2)):
            element["values"] = {key: self.value(1) for key in self.some(_KEYS[:2])}
        return element | ({"id": f"i{self.serial % 3}"} if self.chance(0.8) else {})

    def list(self):
        return rows(*(self.element() for _ in range(self.random.choice([0, 1, 1, 2, 2]))))

    def values(self):
        return {key: self.random.choice((*_TEXTS, *self.texts)) for key in self.some(_KEYS[:2])}

    def clusters(self):
        made = clusters(self.values())
        if self.chance(0.9):
            made["clusters"]["selector"] = self.selector(self.random.choice(["env", "gpu"]))
        return made

    def git(self):
        kind, path = self.random.choice([("directories", "apps/*"), ("files", "apps/[Mw]*.json")])
        settings = {"repoURL": self.url, "revision": "main", kind: [{"path": path}]}
        return {"git": settings | {"values": self.values()}}
