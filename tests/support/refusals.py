"""Fleets that Argo CD refuses to sync, each beside a twin that it syncs.

The unit tests hold the checks to the codes here, and the real tests hold Argo CD to them.
"""

import base64
import json
from dataclasses import dataclass, field

from support.fleets import appset

V1BETA1 = "client.authentication.k8s.io/v1beta1"
OPEN = {
    "sourceRepos": ["*"],
    "destinations": [{"server": "*", "namespace": "*"}],
    "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
}


@dataclass(frozen=True)
class Case:
    """One Application, whose project, namespace and set all have the case's name.

    With ``cluster`` or ``config`` it gets a cluster of that name too, and otherwise "plain".
    """

    said: str | None  # as in error[project-source]. None: it syncs
    project: dict = field(default_factory=dict)
    cluster: dict = field(default_factory=dict)
    config: dict = field(default_factory=dict)  # None takes a field away
    source: dict = field(default_factory=dict)
    beside: dict = field(default_factory=dict)  # a second source
    login: dict = field(default_factory=dict)  # a repository Secret


def cases(repo, private, registry, token, authority):
    """``repo`` is a Git repository. The Helm repository and the registry both want a login."""

    def going(*rules):
        return {"destinations": [{"namespace": "*"} | rule for rule in rules]}

    def window(**fields):
        always = {"kind": "deny", "schedule": "* * * * *", "duration": "1h", "applications": ["*"]}
        return {"syncWindows": [always | fields]}

    def plugin(**fields):
        reply = {"apiVersion": V1BETA1, "kind": "ExecCredential", "status": {"token": token}}
        command = {"command": "echo", "args": [json.dumps(reply)], "apiVersion": V1BETA1}
        return {"bearerToken": None, "execProviderConfig": command | fields}

    def from_registry(place, ending="", **login):
        url = f"oci://{registry}/{place}{ending}"
        return from_private(place, registry, url=url, insecure=True, **login)

    def from_private(place, host=private, **login):
        source = {"repoURL": f"{host}/{place}", "chart": "workload", "path": None}
        return {
            "source": source,
            "login": {"type": "helm", "username": "u", "password": "p"} | login,
        }

    from_values = {"helm": {"valueFiles": ["$values/chart/values.yaml"]}}
    values = {"repoURL": repo, "targetRevision": "1.0.0", "ref": "values"}
    above = repo.rpartition("/")[0]
    source, destination = "error[project-source]", "error[project-destination]"
    login, mismatch = "error[login]", "warning[repository-mismatch]"
    twice = base64.b64encode(authority.encode()).decode()
    return {
        "open": Case(None),
        "other-repo": Case(source, {"sourceRepos": ["https://git.test/x"]}),
        "repo-spelling": Case(None, {"sourceRepos": [f"{repo.upper()}.git"]}),
        "repo-slash": Case(source, {"sourceRepos": [f"{repo}/"]}),
        "one-star": Case(None, {"sourceRepos": [f"{above}/*"]}),
        "one-star-deep": Case(source, {"sourceRepos": ["file:///*"]}),
        "two-stars": Case(None, {"sourceRepos": ["file:///**"]}),
        "repo-braces": Case(source, {"sourceRepos": [f"{repo}{{,x}}"]}),
        "repo-denied": Case(source, {"sourceRepos": ["*", f"!{repo}"]}),
        "only-a-denial": Case(None, {"sourceRepos": ["!https://git.test/x"]}),
        "oci-scheme": Case(
            source,
            {"sourceRepos": [f"oci://{registry}"]},
            source={"repoURL": registry, "chart": "workload", "path": None},
        ),
        "scoped-repo": Case(
            None, {"sourceRepos": []}, login={"url": repo, "project": "scoped-repo"}
        ),
        "other-server": Case(destination, going({"server": "https://other.test"})),
        "by-name": Case(None, going({"name": "{x,pl?in}"})),
        "other-namespace": Case(destination, going({"server": "*", "namespace": "team-*"})),
        "name-denied": Case(
            destination, going({"server": "*"}, {"name": "!plain", "namespace": "x"})
        ),
        "denied": Case(
            destination, going({"server": "*"}, {"server": "*", "namespace": "!denied"})
        ),
        "not-scoped": Case(destination, {"permitOnlyProjectScopedClusters": True}),
        "scoped": Case(None, {"destinations": []}, cluster={"project": "scoped"}),
        "scoped-elsewhere": Case(None, cluster={"project": "open"}),
        "no-whitelist": Case("warning[project-namespace]", {"clusterResourceWhitelist": None}),
        "blacklist": Case(
            "warning[project-namespace]",
            {"clusterResourceBlacklist": [{"group": "", "kind": "Name*"}]},
        ),
        "no-kinds": Case(
            "warning[project-kinds]", {"namespaceResourceBlacklist": [{"group": "*", "kind": "*"}]}
        ),
        "always-denied": Case("warning[sync-window]", window()),
        "bad-window": Case("warning[sync-window]", window(kind="allow", duration="1d")),
        "others-window": Case(None, window(applications=["other"])),
        "limited": Case("warning[cluster-namespace]", cluster={"namespaces": ["default"]}),
        "within": Case(None, cluster={"namespaces": ["within"]}),
        "insecure-ca": Case(
            login, config={"tlsClientConfig": {"insecure": True, "caData": authority}}
        ),
        "insecure": Case(None, config={"tlsClientConfig": {"insecure": True}}),
        "ca-twice": Case(login, config={"tlsClientConfig": {"caData": twice}}),
        "token-and-user": Case(login, config={"username": "u", "password": "p"}),
        "token-line": Case(login, config={"bearerToken": f"{token}\n"}),
        "token-bearer": Case(login, config={"bearerToken": f"Bearer {token}"}),
        "proxy": Case(login, config={"proxyUrl": "ftp://127.0.0.1"}),
        "plugin": Case(None, config=plugin()),
        "plugin-version": Case(login, config=plugin(apiVersion=None)),
        "no-path": Case("error[source]", source={"path": None}),
        "two-tools": Case("error[source]", source={"directory": {"recurse": True}}),
        "release-name": Case("error[source]", source={"helm": {"releaseName": "x" * 54}}),
        "no-ref": Case("error[source]", source=from_values, beside=values | {"ref": "other"}),
        "ref": Case(None, source=from_values, beside=values),
        "lone-variable": Case(None, source=from_values),
        "login": Case(None, **from_private("a", url=f"{private}/a")),
        "oci-login": Case(None, {"sourceRepos": [f"{registry}/h"]}, **from_registry("h")),
        "oci-native": Case(mismatch, **from_registry("i", type="oci")),
        "oci-chart": Case(mismatch, **from_registry("j", "/workload")),
        "login-slash": Case(mismatch, **from_private("b", url=f"{private}/b/")),
        "login-above": Case(mismatch, **from_private("c/d", url=f"{private}/c")),
        "login-template": Case(None, **from_private("e/f", url=f"{private}/e", template=True)),
        "login-project": Case(mismatch, **from_private("g", url=f"{private}/g", project="open")),
    }


def rendered_cases():
    """Those that only `plan --manifests` can tell, since the chart gives the objects."""

    def giving(version, kind, **metadata):
        item = {"apiVersion": version, "kind": kind, "metadata": metadata}
        return {"helm": {"valuesObject": {"objects": [item]}}}

    role = giving("rbac.authorization.k8s.io/v1", "ClusterRole", name="role")
    elsewhere = giving("v1", "ConfigMap", name="elsewhere", namespace="default")
    only_namespaces = {"clusterResourceWhitelist": [{"group": "", "kind": "Namespace"}]}
    only_its_own = {"destinations": [{"server": "*", "namespace": "strays"}]}
    return {
        "role": Case(None, source=role),
        "no-role": Case("error[project-object]", only_namespaces, source=role),
        "strays": Case("error[project-object]", only_its_own, source=elsewhere),
        "narrow": Case("error[cluster-object]", cluster={"namespaces": ["narrow"]}, source=role),
    }


def fleet_of(table, repo, cluster_named):
    """``cluster_named`` gives a sound entry of ``clusters``."""

    def given(fields):
        return {key: value for key, value in fields.items() if value is not None}

    fleet = {"clusters": [cluster_named("plain")], "applicationSets": []}
    fleet |= {"projects": {}, "repositories": {}}
    for name, case in table.items():
        cluster = fleet["clusters"][0]
        if case.cluster or case.config:
            cluster = cluster_named(name) | case.cluster
            fleet["clusters"].append(cluster | {"config": given(cluster["config"] | case.config)})
        destination = {"server": cluster["server"], "namespace": name}
        manifest = appset(
            name, {"list": {"elements": [{"a": "b"}]}}, app=name, destination=destination
        )
        source = {"repoURL": repo, "path": "chart", "targetRevision": "1.0.0"}
        manifest["spec"]["template"]["spec"] |= {
            "project": name,
            "source": given(source | {"helm": {"releaseName": name}} | case.source),
            "syncPolicy": {
                "automated": {},
                "syncOptions": ["CreateNamespace=true"],
                "retry": {"limit": 0},
            },
        }
        if case.beside:
            spec = manifest["spec"]["template"]["spec"]
            spec["sources"] = [spec.pop("source"), case.beside]
        fleet["applicationSets"].append(manifest)
        fleet["projects"][name] = given(OPEN | case.project)
        fleet["repositories"] |= {name: case.login} if case.login else {}
    return fleet
