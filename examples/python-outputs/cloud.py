"""Stands in for a cloud's provider, so that the example runs with no account."""

import secrets

import pulumi
from pulumi import dynamic


class _Provider(dynamic.ResourceProvider):
    def create(self, props):
        made = {"endpoint": f"https://{props['name']}.example.com", "token": secrets.token_hex()}
        return dynamic.CreateResult(props["name"], props | made | {"nodes": 3})


class KubernetesCluster(dynamic.Resource):
    endpoint: pulumi.Output[str]
    token: pulumi.Output[str]
    nodes: pulumi.Output[int]

    def __init__(self, name: str) -> None:
        props = {"name": name, "endpoint": None, "token": None, "nodes": None}
        opts = pulumi.ResourceOptions(additional_secret_outputs=["token"])
        super().__init__(_Provider(), name, props, opts)
