"""ApplicationSets for the engine and the controller to agree on, and what they can see."""

import subprocess

from support.engine_sets import (
    LOCAL,
    appset,
    clusters,
    matrix,
    merge,
    rows,
    rule,
    showing,
    template,
)

# The tests put each case's own name in place of this, so that no two cases share an Application.
OWN = "own-name"

FILES = {
    "apps/web/config.json": '{"name": "web", "size": 1000000, "tags": ["a", {"b": null}], "e": {}}',
    "apps/My_Db/config.json": '{"name": "db", "path": "mine", "values": {"v": "file"}}',
    "apps/web/deep/config.json": '{"name": "deep"}',
    "apps/.hidden/config.json": '{"name": "hidden"}',
    "lists/two.yaml": "- name: one\n  on: yes\n- name: two\n---\n[",
    "lists/none.yaml": "[]",
    "lists/empty.yaml": "",
    "broken/text.yaml": "just text",
    "top.yaml": "\ufeffname: top\r\n",
}
DECISIONS = [
    {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": name},
        "data": {"apiVersion": "engine.test/v1", "kind": "choices", "matchKey": "cluster"} | more,
    }
    for name, more in {
        "choices": {"statusListKey": "picked"},
        "wrong-list": {},
        "no-key": {"matchKey": ""},
        "no-kind": {"kind": ""},
    }.items()
] + [
    {
        "apiVersion": "engine.test/v1",
        "kind": "Choice",
        "metadata": {"name": name, "labels": {"tier": "all"}},
        "status": {"picked": picked},
    }
    for name, picked in {
        "first": [{"cluster": "prod-eu", "n": 1000000, "m": {"a": [1.5]}}, {"cluster": "gone"}, {}],
        "second": [{"cluster": "Dev_1.X", "name": "renamed"}, {"cluster": "in-cluster"}],
    }.items()
]


def git_in(directory, *arguments):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.test")
    command = ["git", "-C", directory, *identity, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True, timeout=60).stdout


def commit(directory, files):
    """Write the files, where None deletes one, and commit. Returns the commit."""
    if not (directory / ".git").exists():
        directory.mkdir(parents=True, exist_ok=True)
        git_in(directory, "init", "--initial-branch=main")
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            (directory / name).unlink()
        else:
            (directory / name).write_bytes(text.encode())
    git_in(directory, "add", ".")
    git_in(directory, "commit", "--allow-empty", "--message=change")
    return git_in(directory, "rev-parse", "HEAD").strip()


def make_repository(directory):
    commit(directory, {"apps/old/config.json": '{"name": "old"}'})
    git_in(directory, "tag", "v1")
    (directory / "linked.yaml").symlink_to("top.yaml")
    commit(directory, FILES | {"apps/old/config.json": None})
    return f"file://{directory}"


def go(generators, **spec):
    """One Application for each row, which shows the whole row and is named by its digest."""
    name = OWN + "-{{ toJson . | sha1sum | trunc 10 }}"
    return appset(generators, showing("{{ toJson . }}", "{{ . }}", name=name), **spec)


def legacy(generators, name, *tags, **spec):
    texts = [f"{{{{{tag}}}}}" for tag in tags]
    return appset(generators, showing("-", *texts, name=f"{OWN}-{name}"), go=False, **spec)


def one(body=None, row=None, go=True, **spec):
    body = body or template(OWN)
    return appset(rows({"a": "x", "none": ""} if row is None else row), body, go, **spec)


def source(**fields):
    return one(template(OWN, source={"repoURL": "r"} | fields))


def patched(patch, go=True):
    helm = {"valueFiles": ["a"], "valuesObject": {"n": 1, "m": {"a": 1}, "l": [1]}}
    metadata = {"labels": {"a": "1", "b": "2"}, "finalizers": ["x.test/a", "x.test/b", "x.test/c"]}
    body = template(
        OWN, metadata, source={"repoURL": "r", "helm": helm}, syncPolicy={"automated": {}}
    )
    return one(body, go=go, templatePatch=patch)


def going(*destinations):
    destination = {"server": "{{server}}", "name": "{{name}}"}
    elements = [{"i": str(i), "server": "", "name": ""} | d for i, d in enumerate(destinations)]
    return appset(rows(*elements), template(OWN + "-{{i}}", destination=destination), go=False)


def each(body, *texts):
    return appset(rows(*({"i": str(i), "a": text} for i, text in enumerate(texts))), body, go=False)


def decisions(config="choices", **settings):
    return {"clusterDecisionResource": {"configMapRef": config} | settings}


PROD = clusters(env="prod")
AB = rows({"k": "a", "m": {"x": "1", "y": "1"}}, {"k": "b", "m": {"x": "2"}})
ALL_TIERS = {"matchLabels": {"tier": "all"}}
_FULL_SOURCE = {
    "repoURL": "{{.none}}",
    "path": "{{.none}}",
    "targetRevision": "{{.a}}",
    "helm": {"parameters": [{"name": "{{.none}}", "forceString": False}], "skipCrds": False},
    "kustomize": {
        "replicas": [{"name": "a", "count": "{{.a}}"}, {"name": "b", "count": 2}],
        "patches": [{"target": {}, "options": {"{{.a}}": False}}],
        "commonLabels": {"{{.a}}": "{{.none}}"},
    },
    "directory": {"jsonnet": {"libs": []}},
    "plugin": {"env": [], "parameters": [{"string": "{{.none}}"}, {"map": {}, "array": []}]},
}


def cases(url):
    def git(kind, *paths, **more):
        rules = [{"path": path.lstrip("!"), "exclude": path.startswith("!")} for path in paths]
        return {"git": {"repoURL": url, "revision": "HEAD", kind: rules} | more}

    own_template = template(
        OWN + "-{{.k}}",
        {"labels": {"a": "own", "empty": ""}},
        project="",
        destination={"namespace": "own"},
        source={"repoURL": "", "helm": {"valueFiles": ["own"], "valuesObject": {"own": 1}}},
        syncPolicy={"automated": {"prune": False, "selfHeal": False}},
        revisionHistoryLimit=0,
    )
    base_template = template(
        OWN,
        {"labels": {"a": "set", "b": "set", "empty": "set"}},
        source={"repoURL": "r", "helm": {"valueFiles": ["set"], "valuesObject": {"set": 1}}},
        syncPolicy={"automated": {"prune": True, "enabled": False}, "syncOptions": ["a=b"]},
        revisionHistoryLimit=5,
    )
    from_first = {"clusters": {"selector": {"matchLabels": {"env": "{{.e}}"}}}}
    return {
        "list, typed": go(rows({"n": 10**6, "l": [None, 1.5], "m": {"z": None}, "big": 2**53 + 1})),
        "list, YAML": go(rows({"a": 1}, elementsYaml="- {a: on, b: 010}\n- a: [x]")),
        "list, YAML that is no list": go(rows(elementsYaml="a: 1")),
        "list, YAML of texts": go(rows(elementsYaml="[a]")),
        "list, no elements": go({"list": {}}),
        "list, text element": go(rows("a")),
        "list, empty row": one(showing("{{.a}}", name=OWN), {}),
        "list, empty row and a patch": one(row={}, templatePatch="spec: {project: '{{.a}}'}"),
        "legacy, values": legacy(
            rows({"a": "1", "values": {"b": "2"}}), "{{a}}", "values.b", "values"
        ),
        "legacy, number": legacy(rows({"a": 1}), "x"),
        "legacy, nested map": legacy(rows({"a": {"b": "c"}}), "x"),
        "legacy, YAML": legacy(rows(elementsYaml="[{a: b, n: 1, m: {k: v}}]"), "{{a}}", "n", "m.k"),
        "legacy, tags": one(
            showing(
                "{{ a }}{{a}}{{\ta\n}}", "{{.a}} {{}} {{no}}", "{{{a}}}", "{{a\n}}", "{{a", name=OWN
            ),
            go=False,
        ),
        "legacy, unclosed tag": one(showing("{{a}} {{a", name=OWN), go=False),
        "legacy, value with a tag": one(
            showing("{{a}}", name=OWN), {"a": "{{b}}", "b": "c"}, False
        ),
        "clusters, all": go(clusters()),
        "clusters, labels": go(clusters(env="prod", region="eu")),
        "clusters, NotIn": go({"clusters": {"selector": rule("env", "NotIn", "prod")}}),
        "clusters, DoesNotExist": go({"clusters": {"selector": rule("gpu", "DoesNotExist")}}),
        "clusters, In nothing": go({"clusters": {"selector": rule("env", "In")}}),
        "clusters, comma": go(clusters(env="prod,dev")),
        "clusters, operator": go({"clusters": {"selector": rule("env", "Equals", "a")}}),
        "clusters, another secret type": go(clusters(**{"argocd.argoproj.io/secret-type": "a b"})),
        "clusters, values": go(clusters({"a": "{{.name}}", "b": "{{.values.a}}", "{{.name}}": ""})),
        "clusters, broken value": go(clusters({"a": "{{"})),
        "clusters, broken value and no match": go(clusters({"a": "{{"}, env="none")),
        "clusters, local has no labels": appset(
            clusters(),
            showing('{{ index .metadata.labels "env" }}', name=OWN + "-{{.nameNormalized}}"),
        ),
        "clusters, flat": go(clusters({"a": "{{.name}}"}, flat=True, env="dev")),
        "clusters, flat and empty": go(clusters(flat=True, env="none")),
        "clusters, flat and sorted": appset(
            clusters(flat=True),
            showing(
                "{{ $l := list }}{{ range .clusters }}{{ $l = append $l .name }}{{ end }}"
                "{{ sortAlpha $l }} {{ typeOf .clusters }}",
                name=OWN,
            ),
        ),
        "clusters, legacy": legacy(
            clusters({"a": "{{name}}-{{values.b}}", "b": "1"}),
            "{{nameNormalized}}",
            *("server", "project", "metadata.labels.env", "metadata.annotations.json", "values.a"),
        ),
        "directories": go(
            git("directories", "apps/*", "*", "!l[a-j]sts", "[", values={"a": "{{.path.path}}"})
        ),
        "directories, prefix": go(git("directories", "*/*/*", pathParamPrefix="p")),
        "directories, tag": go(git("directories", "apps/*", revision="v1")),
        "directories, over files": go(git("directories", "apps/w?b", files=[{"path": "*"}])),
        "directories, legacy": legacy(
            git("directories", "apps/*", pathParamPrefix="p"),
            "{{p.path.basenameNormalized}}",
            *("p.path", "p.path[0]", "p.path[2]", "p.path.basename"),
        ),
        "files": go(git("files", "apps/*/config.json", "!**/deep/*", values={"v": "{{.name}}"})),
        "files, lists": go(git("files", "lists", "./top.yaml", "linked.yaml", revision="main")),
        "files, prefix": go(git("files", "apps/**/My_Db/*", "apps/[L-N]*", pathParamPrefix="p")),
        "files, text": go(git("files", "broken/")),
        "files, outside": go(git("files", "../a")),
        "files, neither": go(git("files")),
        "files, no such project": appset(git("files", "top.yaml"), template(OWN, project="gone")),
        "files, legacy": legacy(
            git("files", "*.json", "top.yaml"),
            "{{name}}",
            *("size", "tags.0", "tags.1.b", "e", "path", "path[0]", "path.filenameNormalized"),
        ),
        "decisions, by name": go(decisions(name="first", values={"a": "{{.name}}"})),
        "decisions, by label": go(decisions(labelSelector=ALL_TIERS)),
        "decisions, both": go(decisions(name="first", labelSelector=ALL_TIERS)),
        "decisions, neither": go(decisions()),
        "decisions, empty selector": go(decisions(labelSelector={"matchLabels": {}})),
        "decisions, no match key": go(decisions("no-key", name="first")),
        "decisions, no kind": go(decisions("no-kind", name="first")),
        "decisions, wrong list": go(decisions("wrong-list", name="first")),
        "decisions, merged": go(merge("server", PROD, decisions(name="first"))),
        "decisions, legacy": legacy(
            decisions(name="first", values={"a": "b"}), "{{name}}", "n", "values.a"
        ),
        "matrix": go(matrix(AB, PROD)),
        "matrix, first wins": go(
            matrix(
                rows({"a": "", "b": None, "c": [], "m": {"x": False}, "s": "t", "e": {}}),
                rows(
                    {"a": 1, "b": 1, "c": [1], "m": {"x": 1, "y": 1}, "s": {"k": 1}, "e": {"k": 1}}
                ),
            )
        ),
        "matrix, one child": go(matrix(AB)),
        "matrix, three children": go(matrix(AB, AB, AB)),
        "matrix, empty first child": go(matrix(rows(), {})),
        "matrix, empty second child": go(matrix(AB, {})),
        "matrix, child of two kinds": go(matrix(AB | PROD, AB)),
        "matrix, selector from the first": go(
            matrix(rows({"e": "prod"}, {"e": "dev"}), from_first)
        ),
        "matrix, elements from the first": go(
            matrix(AB, rows({"{{.k}}": "{{.m.x}}", "z": None}, elementsYaml="[{{ toJson .m }}]"))
        ),
        "matrix, empty first row": go(matrix(rows({}), rows({"a": "{{.k}}", "z": None}))),
        "matrix, values see only their row": go(
            matrix(AB, clusters({"a": "{{.k}}{{.name}}"}, env="dev"))
        ),
        "matrix, values from the first row": go(
            matrix(AB, clusters({"a": "{{.k}}", "b": "{{.name}}", "key-{{.k}}": "1"}, env="dev"))
        ),
        "matrix, legacy values from both rows": legacy(
            matrix(rows({"k": "a"}), clusters({"a": "{{k}}{{name}}"}, env="dev")),
            "{{k}}",
            "values.a",
        ),
        "matrix, post-selector is not rendered": go(
            matrix(AB, rows({"j": "a"}) | {"selector": rule("j", "NotIn", "{{.k}}")})
        ),
        "matrix, post-selector must still parse": go(
            matrix(AB, AB | {"selector": rule("k", "NotIn", "{{")})
        ),
        "matrix, Git from the first": go(
            matrix(rows({"d": "web"}), git("files", "apps/{{.d}}/c*"))
        ),
        "matrix, nested second": go(
            matrix(AB, matrix(rows({"i": "{{.k}}"}), rows({"j": "{{.i}}"})))
        ),
        "matrix, nested values": go(
            matrix(AB, matrix(rows({"i": 1}), clusters({"a": "{{.k}}{{.name}}"}, env="dev")))
        ),
        "matrix, nested post-selector": go(
            matrix(
                AB,
                matrix(rows({"i": "a"}) | {"selector": rule("i", "In", "{{.k}}")}, rows({"j": 1})),
            )
        ),
        "matrix, nested first": go(
            matrix(matrix(rows({"e": "dev"}), from_first), rows({"j": "{{.name}}"}))
        ),
        "matrix, nested in another case": go(
            matrix(AB, {"Matrix": 1} | {"matrix": {"Generators": [PROD, AB]}})
        ),
        "matrix, three levels": go(matrix(AB, matrix(AB, matrix(AB, AB)))),
        "matrix, values over a cluster's": go(
            matrix(rows({"values": {"a": "1"}}), clusters({"b": "2"}))
        ),
        "matrix, a cluster's values over others": go(
            matrix(clusters({"b": "2"}), rows({"values": {"a": 1}}))
        ),
        "matrix, legacy": legacy(
            matrix(rows(elementsYaml="[{e: dev, n: 1000000}]"), clusters(env="{{e}}")),
            "x",
            "n",
            "name",
        ),
        "matrix, legacy clash": legacy(matrix(rows({"name": "x"}), PROD), "{{name}}"),
        "merge": go(
            merge("k", AB, rows({"k": "a", "m": {"x": "", "y": None}, "n": 1}, {"k": "c"}))
        ),
        "merge, values": go(
            merge("server", clusters({"a": "1", "b": "1"}), clusters({"b": "2"}, env="dev"))
        ),
        "merge, two keys": go(
            merge("k m", AB, rows({"k": "b", "m": {"x": "2"}, "n": 1}, {"k": "a"}))
        ),
        "merge, typed keys": go(
            merge("k", rows({"k": 1}, {"k": "1"}, {}), rows({"k": 1.0, "a": 1}, {"b": 1}))
        ),
        "merge, repeated key": go(merge("region", AB, AB)),
        "merge, dotted key": go(merge("m.x", AB, AB)),
        "merge, no keys": go(merge("", AB, AB)),
        "merge, one child": go(merge("k", AB)),
        "merge, not rendered": go(merge("k", AB, rows({"k": "a", "n": "{{.k}}"}))),
        "merge, list values over a cluster's": go(
            merge("name", clusters({"a": "1"}), rows({"name": "bare", "values": {"a": "2"}}))
        ),
        "merge, override leaks": go(
            merge(
                "k name", matrix(AB, PROD), rows({"k": "a", "name": "prod-us", "m": {"x": "leak"}})
            )
        ),
        "merge, legacy": legacy(
            merge("metadata.labels.region", PROD, rows({"metadata.labels.region": "us", "a": "1"})),
            *("{{name}}", "a"),
        ),
        "merge, legacy empty row": legacy(merge("k", rows({}), rows({"a": "1"})), "x"),
        "post-selector, paths": go(
            rows({"m": {"l": [0, {"b": 10**6}]}}, {"m": 1})
            | {"selector": rule("m.l.1.b", "In", "1e+06")}
        ),
        "post-selector, URL": go(clusters() | {"selector": rule("server", "NotIn", LOCAL)}),
        "post-selector, labels": go(
            clusters() | {"selector": rule("metadata.labels.gpu", "Exists")}
        ),
        "post-selector, null": go(
            rows({"a": None}, {"a": []}) | {"selector": rule("a", "In", "<nil>")}
        ),
        "post-selector, segments": go(
            git("directories", "*") | {"selector": rule("path.segments", "In", "[apps]")}
        ),
        "post-selector, bad key": go(AB | {"selector": rule("path[0]", "Exists")}),
        "generator of two kinds": go(AB | PROD),
        "generator of no kind": go([{}, AB]),
        "generator's template": appset(
            {"list": AB["list"] | {"template": own_template}}, base_template
        ),
        "child's template": go(matrix({"list": AB["list"] | {"template": own_template}}, PROD)),
        "second generator fails": go([AB, matrix()]),
        "broken template and no rows": appset(rows(), template("{{")),
        "unknown option": one(goTemplateOptions=["missingkey=fail"]),
        "last option wins": one(
            showing("{{.no}}", name=OWN), goTemplateOptions=["missingkey=error", "missingkey=zero"]
        ),
        "every kind of field": one(template(OWN, sources=[_FULL_SOURCE], source=_FULL_SOURCE)),
        "empty tools": source(
            helm={"releaseName": "{{.none}}"},
            kustomize={"forceCommonLabels": True},
            directory={},
            plugin={},
        ),
        "directory with only a filter": source(
            directory={"include": "*"}, helm={"valuesObject": {}}
        ),
        "valuesObject": source(
            helm={
                "valuesObject": {
                    "{{.a}}": [None, {"z": None}, "{{.a}}", 1.0, 2**62 + 1, 1e30],
                    "z": None,
                }
            }
        ),
        "empty policy": one(
            template(OWN, {"labels": {}, "namespace": "other"}, syncPolicy={"syncOptions": []})
        ),
        "own finalizer": one(template(OWN, {"finalizers": ["x.test/{{.a}}"]})),
        "preserved resources": one(syncPolicy={"preserveResourcesOnDeletion": True}),
        "state carries between fields": one(
            showing("{{.b}}", name=OWN + '{{ $_ := set . "b" 1 }}')
        ),
        "patch": patched(
            "metadata:\n  labels: {a: ~, c: '{{.a}}'}\nspec:\n  source: {helm: {valueFiles: [b]}}"
        ),
        "patch, legacy": patched("metadata: {annotations: {a: '{{a}}'}}", go=False),
        "patch, empty": patched("{{ if false }}a{{ end }}"),
        "patch, JSON": patched('{"spec": {"syncPolicy": {"automated": null}, "unknown": 1}}'),
        "patch, flow style": patched("{spec: {}}"),
        "patch, list": patched("[]"),
        "patch, wrong type in an unused field": patched("status: []"),
        "patch, broken": patched("a: ["),
        "patch, wrong type": patched("metadata: {labels: {a: 1}}"),
        "patch, text for a boolean": patched("spec: {syncPolicy: {automated: {prune: 'true'}}}"),
        "patch, another case": patched("spec: {Info: [{Name: a}]}"),
        "patch, fixed fields": patched(
            f"metadata: {{name: {OWN}-b, namespace: b}}\nspec: {{project: b}}"
        ),
        "patch, finalizers": patched("metadata: {finalizers: [x.test/new, x.test/b, x.test/z]}"),
        "patch, no finalizers": patched("metadata: {finalizers: null}"),
        "patch, finalizer deleted": patched(
            "metadata: {$deleteFromPrimitiveList/finalizers: [x.test/b]}"
        ),
        "patch, replace": patched(
            "metadata: {labels: {$patch: replace, c: d}}\nspec: {source: {helm: {$patch: delete}}}"
        ),
        "patch, new values": patched(
            "spec: {source: {helm: {valuesObject: {'n': {z: null, k: [1]}, m: 1, l: ~}}}}"
        ),
        "patch, held map": patched("spec: {source: {helm: {valuesObject: {m: {b: 1}}}}}"),
        "patch, held list": patched("spec: {source: {helm: {valuesObject: {l: [2]}}}}"),
        "patch, sources": patched("spec: {source: null, sources: [{path: a, helm: {}}]}"),
        "duplicate names": each(template(OWN + "-{{a}}"), "a", "b", "a"),
        "illegal names": each(template(OWN + "-{{a}}"), "a", "B", "c_d", "e" * 253, "f.g"),
        "illegal labels": each(
            template(OWN + "-{{i}}", {"labels": {"a": "{{a}}"}}), "", "a b", "a" * 64
        ),
        "illegal keys": each(
            template(OWN + "-{{i}}", {"annotations": {"{{a}}": ""}}), "A.b/c", "a/b/c"
        ),
        "illegal finalizers": each(template(OWN + "-{{i}}", {"finalizers": ["{{a}}"]}), "a", "a b"),
        "large annotations": one(template(OWN, {"annotations": {"a": '{{ repeat 131072 "é" }}'}})),
        "projects": each(template(OWN + "-{{i}}", project="{{a}}"), "default", "gone", ""),
        "destinations": going(
            *(
                {"server": server}
                for server in ("https://dev.test", "https://bare.test/", "https://no", "")
            ),
            *({"name": name} for name in ("bare", "in-cluster", "gone")),
            {"name": "bare", "server": "https://bare.test"},
        ),
    }
