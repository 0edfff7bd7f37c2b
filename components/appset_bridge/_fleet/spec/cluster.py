"""The models of a ``clusters`` entry."""

from __future__ import annotations

import base64
import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from appset_bridge._core.marks import Value, has_type, mark_sensitive, transformed
from appset_bridge._core.validation import Model, invalid
from appset_bridge._fleet.credentials import marked_arguments, marked_username
from appset_bridge._fleet.spec.fields import (
    Annotations,
    Credential,
    Filled,
    Hidden,
    HiddenFlag,
    Labels,
    Late,
    Namespace,
    ObjectName,
    Opened,
    PlainKeys,
    SecretText,
    SelectorData,
    Server,
)


def _base64(value: Value) -> Value:
    """Argo CD wants base64 here, and Terraform providers give either that or PEM."""
    return transformed(value, _certificate_in_base64) if has_type(value, str) else value


def _certificate_in_base64(text: str) -> str:
    if "-----BEGIN " in text:
        text = base64.b64encode(text.encode()).decode()
    else:
        text = "".join(text.split())
        try:
            base64.b64decode(text, validate=True)
        except ValueError:
            fix = "give the PEM text, or that text in base64"
            raise invalid("certificate", "this is neither PEM nor base64", fix) from None
    return text


def _marked_if_login(url: Value) -> Value:
    return mark_sensitive(url, "a credential") if isinstance(url, str) and "@" in url else url


def _kube_version(version: Value) -> Value:
    if isinstance(version, str) and not re.fullmatch(r"v?\d+\.\d+(\.\d+)?([-+][\w.+-]*)?", version):
        raise invalid("version", "this is not a Kubernetes version", 'write it as "1.33"')
    return version


def _api_version(name: Value) -> Value:
    if isinstance(name, str) and not re.fullmatch(r"([a-z0-9.-]+/)?v\d\w*(/[A-Z]\w*)?", name):
        fix = "write GROUP/VERSION or GROUP/VERSION/Kind, such as monitoring.coreos.com/v1"
        raise invalid("api-version", "this is not an API version", fix)
    return name


class TlsClientConfig(Model):
    insecure: HiddenFlag | None = None
    """Skip the check of the server's certificate."""
    server_name: Hidden | None = None
    """The name to expect in the server's certificate."""
    ca_data: Annotated[Hidden, AfterValidator(_base64)] | None = None
    """The certificate authority, as PEM or base64."""
    cert_data: Annotated[Hidden, AfterValidator(_base64)] | None = None
    """The client certificate, as PEM or base64."""
    key_data: Annotated[Credential, AfterValidator(_base64)] | None = None
    """The client key, as PEM or base64."""


class AwsAuthConfig(Model):
    cluster_name: Hidden
    """The EKS cluster's name."""
    role_arn: Hidden | None = Field(None, alias="roleARN")
    """A role to assume."""
    profile: Hidden | None = None
    """An AWS profile."""


class ExecProviderConfig(Model):
    command: Hidden
    """The credential plugin."""
    args: Annotated[list[Hidden], Opened, AfterValidator(marked_arguments)] | None = None
    """Its arguments. Each is masked, unless its flag shows that it is no secret."""
    env: Annotated[dict[str, SecretText], PlainKeys] | None = None
    """Its environment."""
    api_version: Hidden | None = None
    """Such as client.authentication.k8s.io/v1beta1."""
    install_hint: Hidden | None = None
    """Shown when the command is missing."""
    provide_cluster_info: bool | None = None
    """From Argo CD 3.5: tell the plugin the cluster's address, its authority and `config`."""
    config: Annotated[dict[str, SecretText], PlainKeys] | None = None
    """From Argo CD 3.5: the plugin's own settings."""


class ClusterConfig(Model):
    """How Argo CD logs in to a cluster, in Argo CD's own field names."""

    bearer_token: Credential | None = None
    """A service account's token."""
    username: Annotated[Hidden, AfterValidator(marked_username)] | None = None
    """For basic authentication."""
    password: Credential | None = None
    """For basic authentication."""
    tls_client_config: Annotated[TlsClientConfig, Opened] | None = None
    """Certificates."""
    aws_auth_config: Annotated[AwsAuthConfig, Opened] | None = None
    """IAM authentication for EKS."""
    exec_provider_config: Annotated[ExecProviderConfig, Opened] | None = None
    """A credential plugin that runs in Argo CD's containers."""
    proxy_url: Annotated[Hidden, AfterValidator(_marked_if_login)] | None = None
    """A proxy between Argo CD and the cluster."""
    disable_compression: HiddenFlag | None = None
    """Ask the API server not to compress its replies."""

    @model_validator(mode="after")
    def _keeps_a_login(self) -> Self:
        """A null token is fine beside another way to log in, as among mixed clusters."""
        key = self.tls_client_config and self.tls_client_config.key_data
        ways = (
            self.bearer_token,
            self.password,
            key,
            self.aws_auth_config,
            self.exec_provider_config,
        )
        if "bearer_token" in self.model_fields_set and all(way is None for way in ways):
            cause = "bearerToken is null, and there is no other way to log in"
            raise invalid("empty", cause, "give it a value, or check the output it comes from")
        return self


class Access(Model):
    """How the deployer reaches a cluster for `secrets`, when Argo CD's credentials won't do."""

    kubeconfig: Hidden | None = None
    """A kubeconfig's text or path. By default, the usual KUBECONFIG."""
    context: Late | None = None
    """A context in that kubeconfig."""


class _Described(Model):
    labels: Labels = Field(default_factory=dict)
    """Labels for selectors. They also reach the cluster's Applications."""
    annotations: Annotations = Field(default_factory=dict)
    """Annotations on the cluster Secret."""
    info: dict[str, Any] = Field(default_factory=dict)
    """Facts of any type: ${{ cluster.info.x }} in add-ons, and an annotation of that name."""
    annotate_info: bool | None = None
    """False keeps `info` out of the annotations."""
    shard: Annotated[int, Field(ge=0)] | None = None
    """Pins the appset-bridge/shard label."""
    access: Annotated[Access, Opened] | None = None
    """How the deployer reaches the cluster for `secrets`."""
    preserve_resources_on_deletion: bool | None = None
    """Whether removing an add-on here leaves its workloads. By default, only if discovered."""
    kube_version: Annotated[Late, AfterValidator(_kube_version)] | None = None
    """The cluster's Kubernetes version, such as "1.33", for `plan --manifests`."""
    api_versions: list[Annotated[Late, AfterValidator(_api_version)]] | None = None
    """For `plan --manifests`: every API that neither Kubernetes nor an add-on provides."""


class ClusterSpec(_Described):
    """A cluster that this fleet registers."""

    for_each: Any = None
    """A map or list: one cluster for each item, with `each.key` and `each.value` in scope."""
    where: bool | None = None
    """A condition that may read `each`. Where it is false, there is no cluster."""
    name: Filled
    """The cluster's name in Argo CD."""
    server: Server | None = None
    """The API server's URL. https://kubernetes.default.svc is the hub's own cluster."""
    config: Annotated[ClusterConfig, Opened] | None = None
    """The credentials."""
    kubeconfig: Any = None
    """In place of `server` and `config`: a kubeconfig's text, its data or its path."""
    context: Filled | None = None
    """The context to take from `kubeconfig`. By default, its current one."""
    namespaces: list[Namespace] = Field(default_factory=list)
    """Limits Argo CD to these namespaces."""
    cluster_resources: bool | None = None
    """With `namespaces`: whether Argo CD may manage cluster-scoped objects."""
    project: ObjectName | None = None
    """An AppProject that may deploy here whatever it lists. It keeps no other project out."""
    controller_shard: Annotated[int, Field(ge=0)] | None = None
    """The application controller replica that manages the cluster."""
    secret_name: ObjectName | None = None
    """The cluster Secret's name. By default, cluster-NAME."""


class DiscoverSpec(_Described):
    """Clusters that someone else registered: found on the hub and labelled, never owned."""

    discover: SelectorData
    """A selector over the hub's cluster Secrets. The other fields may use `cluster`."""
    secret_name: ObjectName | None = None
    """Only the cluster of this Secret."""
