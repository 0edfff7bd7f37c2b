"""Hand-written ApplicationSets in the usual styles, and a fleet to convert them on."""

import json

from appset_bridge._core.yaml_read import read_yaml
from appset_bridge._expr.merge import merge_values
from support.fleets import appset, cluster, selecting

VALUES_REPO = "https://git.test/acme/platform"


def bridged(name, env, **annotations):
    facts = {"repo": VALUES_REPO, "region": f"{name}-1", "zones": f"[{name}.test]", "size": "3"}
    return cluster(name, env=env, dns="true") | {"annotations": facts | annotations}


CLUSTERS = [bridged("dev", "dev"), bridged("eu", "prod"), bridged("us", "prod", policy="sync")]


def with_values(generator, **values):
    return {"clusters": generator["clusters"] | {"values": values}}


def merge(*generators, keys=("server",)):
    return {"merge": {"mergeKeys": list(keys), "generators": list(generators)}}


def matrix(*generators):
    return {"matrix": {"generators": list(generators)}}


def listing(*elements):
    return {"list": {"elements": list(elements)}}


def chart_set(*generators, values=None, go=True, name="dns", source=None, spec=None, **more):
    """One chart. Its texts are written as Go templates, and lose their dots without ``go``."""
    manifest = appset(name, *generators or [selecting(dns="true")], goTemplate=go, **more)
    template = manifest["spec"]["template"]["spec"]
    template["source"] |= ({"helm": {"values": values}} if values else {}) | (source or {})
    template |= spec or {}
    if "sources" in template:
        del template["source"]
    text = json.dumps(manifest)
    return json.loads(text if go else text.replace("{{ .", "{{ "))


def bridge_set(name="dns", *, go=False, chart=None):
    """A version for each environment, values files in Git, and values from annotations."""
    helm = {
        "releaseName": name,
        "ignoreMissingValueFiles": True,
        "valueFiles": [
            "$values/default/dns.yaml",
            "$values/envs/{{ .metadata.labels.env }}/dns.yaml",
        ],
        "values": "region: {{ .metadata.annotations.region }}\n"
        "zones: {{ .metadata.annotations.zones }}\n"
        "size: '{{ .metadata.annotations.size }}'\n",
    }
    chart = chart or {"repoURL": "https://charts.test", "chart": "dns"}
    sources = [
        {"repoURL": "{{ .metadata.annotations.repo }}", "targetRevision": "main", "ref": "values"},
        chart | {"targetRevision": "{{ .values.version }}", "helm": helm},
    ]
    return chart_set(
        merge(
            with_values(selecting(dns="true"), version="1.10"),
            with_values(selecting(env="staging"), version="1.10"),
            with_values(selecting(env="prod"), version="1.9"),
        ),
        go=go,
        name=f"addons-{name}",
        app=f"addon-{{{{ .name }}}}-{name}",
        destination={"name": "{{ .name }}", "namespace": name},
        spec={
            "sources": sources,
            "syncPolicy": {"automated": {}, "syncOptions": ["CreateNamespace=true"]},
        },
        syncPolicy={"preserveResourcesOnDeletion": True},
    )


VALUES_FILES = {
    "default/dns.yaml": "replicas: 1\nlog: {level: info, format: json}\n",
    "envs/prod/dns.yaml": "replicas: 3\nlog: {level: warn}\n",
    "envs/staging/dns.yaml": "replicas: 2\n",
    "envs/prod/other.yaml": "unrelated: true\n",
}


def parsed(text):
    return read_yaml(text, "", ours=True)[0].data


def essence(application, files=None):
    """What must stay the same, worked out apart from convert's own comparison."""
    metadata, spec = application["metadata"], application["spec"]
    sources = [s for s in spec.get("sources") or [spec["source"]] if "ref" not in s]
    helm = dict(sources[0].get("helm", {}))
    values = {}
    for path in helm.pop("valueFiles", ()) if files else ():
        text = files.get(path.removeprefix("$values/"), "{}")
        values = merge_values(values, read_yaml(text, "")[0].data)
    inline = helm.pop("valuesObject", None) or read_yaml(helm.get("values") or "{}", "")[0].data
    return {
        "sources": [{k: v for k, v in sources[0].items() if k != "helm"}, *sources[1:]],
        "values": merge_values(values, inline or {}),
        "release": helm.get("releaseName", metadata["name"]),
        "helm": [helm.get(key) for key in ("parameters", "skipCrds", "valueFiles")],
        "metadata": [metadata.get(key) for key in ("finalizers", "annotations")],
        **{key: spec.get(key) for key in ("destination", "project", "syncPolicy")},
    }
