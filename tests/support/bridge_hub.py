"""A hub in the GitOps Bridge pattern, as it is before anyone has heard of appset-bridge."""

import base64
import json
import re

from support.certificates import pem, pem_in_base64
from support.fleets import appset, selecting, state
from support.hub import cluster_secret
from support.paths import ROOT
from support.project import run

CA = pem_in_base64()
KEY = base64.b64encode(f"CANARY-client-key\n{pem('PRIVATE KEY')}".encode()).decode()
SSH_KEY = "-----BEGIN KEY-----\r\nCANARY-ssh ${{ x }}\r\n-----END KEY-----\r\n"
STATE = state(
    sensitive=["eu_token", "webhook"],
    vpc_id="vpc-0a1b2c3d",
    account_id="012345678901",
    subnets=["subnet-1", "subnet-2"],
    private=True,
    eu_token="CANARY-eu-token",
    webhook="https://hooks.test/CANARY-hook",
)


def registered(name, config, labels=None, annotations=None, **data):
    config = json.dumps(config, indent=2)
    return cluster_secret(name, None, labels, annotations, f"{name}-secret", config=config, **data)


def repository(name, kind="repository", **data):
    metadata = {"name": name, "labels": {"argocd.argoproj.io/secret-type": kind}}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data}


def app_project(name, **spec):
    everything = {"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}]}
    return {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "AppProject",
        "metadata": {"name": name},
        "spec": everything | spec,
    }


def with_metadata(manifest, **metadata):
    return manifest | {"metadata": manifest["metadata"] | metadata}


def addon_set(name, *, legacy=False):
    """On where its label says so, with a newer chart in production."""
    dot = "" if legacy else "."
    enabled = selecting(**{f"enable_{name.replace('-', '_')}": "true"})
    enabled["clusters"]["values"] = {"version": "1.0"}
    production = selecting(environment="prod")
    production["clusters"]["values"] = {"version": "1.10"}
    merge = {"merge": {"mergeKeys": ["server"], "generators": [enabled, production]}}
    manifest = appset(
        name,
        merge,
        app=f"addon-{{{{{dot}name}}}}-{name}",
        destination={"server": f"{{{{{dot}server}}}}", "namespace": name},
        goTemplate=not legacy,
    )
    source = manifest["spec"]["template"]["spec"]["source"]
    source["targetRevision"] = f"{{{{{dot}values.version}}}}"
    source["helm"] = {"values": f"vpc: {{{{{dot}metadata.annotations.aws_vpc_id}}}}\n"}
    return manifest


def as_terraform(hub, *manifests):
    """Terraform's provider creates and patches, so its manager's operation is Update."""
    for manifest in manifests:
        plural = f"{manifest['kind'].lower()}s"
        hub.client.create(with_metadata(manifest, namespace="argocd"), plural, manager="HashiCorp")


def as_kubectl(hub, directory, *manifests):
    """A client-side apply, which copies each object into an annotation."""
    file = directory / "applied.json"
    file.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": manifests}))
    run("kubectl", "-n", "argocd", "apply", "-f", file, env=hub.env).ok()


def install(hub, directory):
    """Gives the Applications, once they are there."""
    enabled = {"enable_cert_manager": "true", "enable_external_dns": "true"}
    facts = {
        "aws_vpc_id": "vpc-0a1b2c3d",
        "aws_account_id": "012345678901",
        "subnets": "subnet-1,subnet-2",
        "spot": "true",
        "hook": "https://hooks.test/CANARY-hook",
        "note": "${{ github.sha }} and $${{ twice }}\nsecond line\n",
    }
    tls = {"insecure": False, "caData": CA}
    plugin = {
        "command": "login",
        "args": ["--region", "us-east-1", "--client-secret", "CANARY-argument"],
        "env": {"API_TOKEN": "CANARY-variable"},
        "apiVersion": "client.authentication.k8s.io/v1beta1",
    }
    as_terraform(
        hub,
        registered(
            "prod-eu",
            {"bearerToken": "CANARY-eu-token", "tlsClientConfig": tls},
            {**enabled, "environment": "prod", "team": "blue"},
            facts,
        ),
        registered(
            "prod-us",
            {"execProviderConfig": plugin, "tlsClientConfig": tls | {"keyData": KEY}},
            {"enable_external_dns": "true", "environment": "prod"},
            {"aws_vpc_id": "vpc-99999999"},
            shard="1",
        ),
        repository("git", "repo-creds", url="git@git.test:acme", sshPrivateKey=SSH_KEY),
        with_metadata(app_project("team"), finalizers=["resources-finalizer.argocd.argoproj.io"]),
    )
    everywhere = appset("everywhere", {"clusters": {}}, syncPolicy={})
    everywhere["spec"]["template"]["metadata"]["annotations"] = {"a": '{{ "${{ b }}" }}'}
    everywhere["spec"]["template"]["spec"]["syncPolicy"] = {"automated": {}}
    tracked = {"argocd.argoproj.io/tracking-id": "bootstrap:argoproj.io/ApplicationSet:argocd/x"}
    as_kubectl(
        hub,
        directory,
        registered(
            "dev",
            {"bearerToken": "CANARY-dev-token"},
            {**enabled, "environment": "dev", "team": "red"},
            {"aws_vpc_id": "vpc-11111111"},
            namespaces="a,b",
            clusterResources="true",
        ),
        repository(
            "charts", url="ghcr.io/acme", type="helm", enableOCI="true", password="CANARY-pw"
        ),
        addon_set("cert-manager"),
        addon_set("external-dns", legacy=True),
        everywhere,
        with_metadata(appset("tracked", selecting(environment="dev")), annotations=tracked),
    )
    return hub.applications(10)


def snapshot(hub):
    """An equal result later shows that no Application was changed or recreated."""
    kept = ("uid", "labels", "annotations", "finalizers")
    return {
        name: ([app["metadata"].get(key) for key in kept], app["spec"])
        for name, app in hub.applications().items()
    }


def leaks(text):
    """The canaries in a text, also in base64."""
    forms = ("CANARY", "Q0FOQVJZ", "NBTkFSW", "DQU5BUl")
    return [text[at.start() - 60 : at.end() + 20] for at in re.finditer("|".join(forms), text)]


def files_of(directory):
    files = (path for path in directory.rglob("*") if path.is_file())
    return {str(path.relative_to(directory)): path.read_text(errors="replace") for path in files}


def from_the_guide(heading, language):
    """The first code block of a section of docs/how-to/adopt-a-hub.md."""
    section = (ROOT / "docs/how-to/adopt-a-hub.md").read_text().partition(f"## {heading}\n")[2]
    return re.search(rf"```{language}\n(.*?)```", section, re.DOTALL)[1]
