"""A project of any size, written as a platform team would write it.

One Terraform state gives the clusters, their tokens and an IAM role for each. Every cluster gets
every add-on. Of ten add-ons, three have the same values everywhere, three use ``cluster``, two look
their cluster up in the state, one builds on ``values`` and one is a ``.j2`` file. Every fifth runs
a newer chart on the dev clusters.
"""

import base64
import json
import ssl
import subprocess
from dataclasses import dataclass
from hashlib import sha512, shake_128
from pathlib import Path

from appset_bridge._core.marks import Manifest
from appset_bridge._core.yaml_write import write_yaml

ADDONS = 50
PROJECT, STACK = "platform", "prod"
_ENVIRONMENTS = ("dev", "staging", "prod", "prod")
_REGIONS = ("eu-west-1", "us-east-1", "us-west-2", "ap-south-1", "eu-north-1")

_PLAIN_VALUES = """\
replicaCount: 2
baseDomain: {name}.example.com
priorityClassName: system-cluster-critical
resources:
  requests: {{cpu: 100m, memory: 128Mi}}
  limits: {{memory: 256Mi}}
serviceMonitor: {{enabled: true, interval: 30s}}
tolerations:
  - {{key: CriticalAddonsOnly, operator: Exists}}
"""
_J2_VALUES = """\
clusterName: {{ cluster.name }}
subnets:
{% for subnet in sources.eks.outputs.clusters[cluster.name].subnets %}
  - id: {{ subnet }}
{% endfor %}
{% if cluster.labels.env == "prod" %}
replicaCount: 3
{% endif %}
"""
_BY_CLUSTER = {
    "clusterName": "${{ cluster.name }}",
    "region": "${{ cluster.labels.region }}",
    "vpcId": "${{ cluster.info.vpc_id }}",
    "replicaCount": "${{ 3 if cluster.labels.env == 'prod' else 1 }}",
}
_FROM_THE_STATE = {
    "accountId": "${{ sources.eks.outputs.account_id }}",
    "serviceAccount": {
        "annotations": {
            "eks.amazonaws.com/role-arn": "${{ sources.eks.outputs.roles[cluster.name] }}"
        }
    },
}
_ON_EARLIER_VALUES = {"domainFilters": ["${{ cluster.name }}.${{ values.baseDomain }}"]}
_VALUES = (*[None] * 3, *[_BY_CLUSTER] * 3, *[_FROM_THE_STATE] * 2, _ON_EARLIER_VALUES, None)


def _authority(name: str) -> str:
    """Noise in the form of a certificate, and of the usual size."""
    der = b"\x30\x82\x03\x00" + shake_128(name.encode()).digest(0x300)
    return base64.b64encode(ssl.DER_cert_to_PEM_cert(der).encode()).decode()


def cluster_name(number: int) -> str:
    return f"{_ENVIRONMENTS[number % 4]}-{number:04}"


def addon_name(number: int) -> str:
    return f"addon-{number:02}"


@dataclass(frozen=True)
class Shape:
    """The fleet, and the changes that a benchmark makes to it."""

    clusters: int
    addons: int = ADDONS
    version: str = "1.4.0"  # of the first add-on
    overridden: bool = False  # the fleet file gives one cluster its own value for one add-on
    rebuilt: bool = False  # the state gives that cluster another VPC, subnets and role
    rotated: bool = False  # the state gives that cluster another token
    relabelled: bool = False  # the state gives that cluster another region
    access: str | None = None  # the kubeconfig with which the deployer reaches every cluster
    added: int = 0  # clusters more, or fewer, than `clusters`

    @property
    def changed_cluster(self) -> str:
        return cluster_name(self.clusters // 2)

    @property
    def applications(self) -> int:
        return self.clusters * self.addons

    def write(self, directory: Path) -> Path:
        files = {
            "Pulumi.yaml": f"name: {PROJECT}\nruntime: python\n",
            f"Pulumi.{STACK}.yaml": "config: {}\n",
            "__main__.py": "from appset_bridge import Fleet\n\nFleet.from_stack()\n",
        }
        files = {name: text for name, text in files.items() if not (directory / name).exists()}
        files["fleet.yaml"] = write_yaml(self._fleet())
        files["eks.tfstate"] = json.dumps(self._state(), indent=2)
        files["values/subnets.yaml.j2"] = _J2_VALUES
        for number in range(self.addons):
            name = addon_name(number)
            files[f"addons/{name}.yaml"] = write_yaml({"addons": {name: self._addon(number)}})
            files[f"values/{name}.yaml"] = _PLAIN_VALUES.format(name=name)
        for name, text in files.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_text(text)
        return directory

    def _fleet(self) -> Manifest:
        access = {"access": {"kubeconfig": self.access}} if self.access else {}
        return _FLEET | {"clusters": [each | access for each in _FLEET["clusters"]]}

    def _addon(self, number: int) -> Manifest:
        name, version = addon_name(number), f"1.{number}.2" if number else self.version
        addon: Manifest = {
            "chart": {"repo": "https://charts.example.com", "name": name, "version": version},
            "valuesFiles": [f"../values/{name}.yaml"],
        }
        if number % 10 == 9:
            addon["valuesFiles"].append("../values/subnets.yaml.j2")
        if values := _VALUES[number % 10]:
            addon["values"] = values
        if number % 5 == 4:
            addon["overrides"] = [{"select": "env=dev", "version": "2.0.0"}]
        if number == 3 and self.overridden:
            addon["overrides"] = [{"clusters": [self.changed_cluster], "values": {"debug": True}}]
        return addon

    def _state(self) -> Manifest:
        clusters, roles, tokens = {}, {}, {}
        for number in range(self.clusters + self.added):
            name = cluster_name(number)
            generation = int(self.rebuilt and name == self.changed_cluster)
            moved = int(self.relabelled and name == self.changed_cluster)
            noise = sha512(f"{name}/{generation}".encode()).hexdigest()
            clusters[name] = {
                "endpoint": f"https://{name}.eks.test",
                "ca_data": _authority(name),
                "env": _ENVIRONMENTS[number % 4],
                "region": _REGIONS[(number + moved) % 5],
                "vpc_id": f"vpc-{noise[:17]}",
                "subnets": [f"subnet-{noise[at : at + 17]}" for at in (20, 40, 60)],
            }
            roles[name] = f"arn:aws:iam::123456789012:role/{name}-{noise[80:88]}"
            rotation = "/2" if self.rotated and name == self.changed_cluster else ""
            tokens[name] = shake_128(f"token/{name}{rotation}".encode()).hexdigest(450)
        given = {"account_id": "123456789012", "clusters": clusters, "roles": roles}
        outputs: Manifest = {
            name: {"value": value, "type": "dynamic"} for name, value in given.items()
        }
        outputs["tokens"] = {"value": tokens, "type": ["map", "string"], "sensitive": True}
        serial = 7 + self.rebuilt
        return {"version": 4, "serial": serial, "lineage": "eks", "outputs": outputs}


_FLEET: Manifest = {
    "include": ["addons/*.yaml"],
    "sources": {"eks": {"terraform": "eks.tfstate"}},
    "clusters": [
        {
            "forEach": "${{ sources.eks.outputs.clusters }}",
            "name": "${{ each.key }}",
            "server": "${{ each.value.endpoint }}",
            "config": {
                "bearerToken": "${{ sources.eks.outputs.tokens[each.key] }}",
                "tlsClientConfig": {"caData": "${{ each.value.ca_data }}"},
            },
            "labels": {"env": "${{ each.value.env }}", "region": "${{ each.value.region }}"},
            "info": {"vpc_id": "${{ each.value.vpc_id }}"},
        }
    ],
}


def commit(directory: Path) -> None:
    author = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com")
    for step in (("init",), ("add", "."), (*author, "commit", "--no-gpg-sign", "-m", "Base")):
        subprocess.run(["git", *step], cwd=directory, check=True, capture_output=True, timeout=60)
