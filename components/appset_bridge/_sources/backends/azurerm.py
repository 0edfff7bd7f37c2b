"""The azurerm backend, through azure-storage-blob and azure-identity."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import quote

from appset_bridge._net.retries import CONNECT_SECONDS
from appset_bridge._sources import remote
from appset_bridge._sources.access import Access
from appset_bridge._sources.place import (
    DEFAULT_WORKSPACE,
    Place,
    bad_settings,
    no_credentials,
    refused,
    sdk,
    unreachable,
)
from appset_bridge._sources.web import Site
from appset_bridge._terraform import faults

SETTINGS = (
    "environment",
    "blob_endpoint",
    "access_key",
    "sas_token",
    "use_azuread_auth",
    "subscription_id",
    "resource_group_name",
    "tenant_id",
    "client_id",
    "client_id_file_path",
    "client_secret",
    "client_secret_file_path",
    "client_certificate",
    "client_certificate_path",
    "client_certificate_password",
    "use_oidc",
    "oidc_token",
    "oidc_token_file_path",
    "oidc_request_url",
    "oidc_request_token",
    "ado_pipeline_service_connection_id",
    "use_aks_workload_identity",
    "use_msi",
)

_LOGIN = "set ARM_ACCESS_KEY, ARM_SAS_TOKEN or the ARM_CLIENT_* variables, or run `az login`"
_ACCESS = f"{_LOGIN}; an Entra ID login needs the role Storage Blob Data Reader"
_OIDC = (
    "set ARM_OIDC_TOKEN. In GitHub Actions, give the job the permission id-token: write. "
    "In Azure Pipelines, set SYSTEM_ACCESSTOKEN and ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID"
)
_SERVICE_CONNECTION = (
    "ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID",
    "ARM_OIDC_AZURE_SERVICE_CONNECTION_ID",
    "AZURESUBSCRIPTION_SERVICE_CONNECTION_ID",
)


class _Cloud(NamedTuple):
    storage: str
    login: str
    management: str


_CLOUDS = {
    "public": _Cloud("core.windows.net", "login.microsoftonline.com", "management.azure.com"),
    "usgovernment": _Cloud(
        "core.usgovcloudapi.net", "login.microsoftonline.us", "management.usgovcloudapi.net"
    ),
    "china": _Cloud(
        "core.chinacloudapi.cn", "login.chinacloudapi.cn", "management.chinacloudapi.cn"
    ),
}


def describe(place: Place) -> str:
    account, container = place.required("storage_account_name"), place.required("container_name")
    return f"az://{account}/{container}/{object_name(place)}"


def object_name(place: Place) -> str:
    suffix = "" if place.workspace == DEFAULT_WORKSPACE else f"env:{place.workspace}"
    return place.required("key") + suffix


def place_named(place: Place, name: str) -> Place:
    return place.at(key=name)


def read(place: Place, access: Access) -> bytes:
    with _translated():
        download = _container(place, access).download_blob(object_name(place))
        if download.size > faults.MAX_BYTES:
            raise faults.too_large()
        return bytes(download.readall())


def names(place: Place, prefix: str, access: Access) -> list[str]:
    with _translated():
        return [blob.name for blob in _container(place, access).list_blobs(prefix or None)]


def _container(place: Place, access: Access) -> Any:
    return access.once(("client", place.identity("key")), lambda: _connect(place))


def _connect(place: Place) -> Any:
    account = place.required("storage_account_name")
    return sdk("azure.storage.blob", "azure").ContainerClient(
        place.text("blob_endpoint") or f"https://{account}.blob.{_cloud(place).storage}",
        place.required("container_name"),
        _credential(place, account),
        retry_total=0,
        connection_timeout=CONNECT_SECONDS,
        read_timeout=remote.READ_SECONDS,
    )


def _cloud(place: Place) -> _Cloud:
    if cloud := _CLOUDS.get(_setting(place, "environment").lower() or "public"):
        return cloud
    raise bad_settings("has an unknown Azure environment", f"use one of {', '.join(_CLOUDS)}")


def _setting(place: Place, name: str) -> str:
    return place.text(name, f"ARM_{name.upper()}")


def _setting_or_file(place: Place, name: str) -> str:
    path = f"{name}_file_path"
    return _setting(place, name) or place.file(path, f"ARM_{path.upper()}")


def _credential(place: Place, account: str) -> Any:
    if key := _setting(place, "access_key"):
        return {"account_name": account, "account_key": key}
    if token := _setting(place, "sas_token"):
        return token.removeprefix("?")
    identity = _identity(place)
    subscription, group = _setting(place, "subscription_id"), place.text("resource_group_name")
    if place.flag("use_azuread_auth", "ARM_USE_AZUREAD") or not (subscription and group):
        return identity
    # As Terraform does by default, trade the login for the account's key.
    management = f"https://{_cloud(place).management}"
    bearer = identity.get_token(f"{management}/.default").token
    fix = "allow the login to list the storage account's keys, or set ARM_USE_AZUREAD=true"
    url = (
        f"{management}/subscriptions/{quote(subscription)}/resourceGroups/{quote(group)}/providers"
        f"/Microsoft.Storage/storageAccounts/{account}/listKeys?api-version=2023-01-01"
    )
    site = Site(fix, {"Authorization": f"Bearer {bearer}"})
    return {
        "account_name": account,
        "account_key": site.json(url, "keys", 0, "value", method="POST"),
    }


def _identity(place: Place) -> Any:
    """The Azure credential that Terraform would choose.

    The order is a certificate, a secret, OIDC, a managed identity, and the Azure CLI.
    """
    identity = sdk("azure.identity", "azure")
    tenant, client = _setting(place, "tenant_id"), _setting_or_file(place, "client_id")
    options = {"tenant_id": tenant, "client_id": client, "authority": _cloud(place).login}
    path, inline = _setting(place, "client_certificate_path"), _setting(place, "client_certificate")
    if path or inline:
        return identity.CertificateCredential(
            certificate_path=None if inline else path,
            certificate_data=base64.b64decode(inline) or None,
            password=_setting(place, "client_certificate_password") or None,
            **options,
        )
    if secret := _setting_or_file(place, "client_secret"):
        return identity.ClientSecretCredential(client_secret=secret, **options)
    if place.flag("use_oidc", "ARM_USE_OIDC"):
        assertion = _oidc_token(place)
        return identity.ClientAssertionCredential(func=lambda: assertion, **options)
    if place.flag("use_aks_workload_identity", "ARM_USE_AKS_WORKLOAD_IDENTITY"):
        return identity.WorkloadIdentityCredential()
    if place.flag("use_msi", "ARM_USE_MSI"):
        return identity.ManagedIdentityCredential(client_id=client or None)
    return identity.AzureCliCredential(tenant_id=tenant)


def _oidc_token(place: Place) -> str:
    if token := _setting_or_file(place, "oidc_token"):
        return token
    url = place.text(
        "oidc_request_url",
        *("ARM_OIDC_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_URL", "SYSTEM_OIDCREQUESTURI"),
    )
    bearer = place.text(
        "oidc_request_token",
        *("ARM_OIDC_REQUEST_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "SYSTEM_ACCESSTOKEN"),
    )
    if not (url and bearer):
        raise no_credentials("there is no OIDC token", _OIDC)
    url += "&" if "?" in url else "?"
    headers = {"Authorization": f"Bearer {bearer}"}
    connection = place.text("ado_pipeline_service_connection_id", *_SERVICE_CONNECTION)
    if not connection:
        return str(Site(_OIDC, headers).json(f"{url}audience=api://AzureADTokenExchange", "value"))
    # Without the second header, Azure DevOps answers a bad token with its sign-in page.
    headers |= {"Content-Type": "application/json", "X-TFS-FedAuthRedirect": "Suppress"}
    url += f"api-version=7.1&serviceConnectionId={quote(connection)}"
    return str(Site(_OIDC, headers).json(url, "oidcToken", method="POST"))


@contextmanager
def _translated() -> Iterator[None]:
    errors = sdk("azure.core.exceptions", "azure")
    try:
        yield
    except (errors.IncompleteReadError, errors.DecodeError, errors.ResourceModifiedError):
        raise unreachable("the answer broke off") from None
    except errors.HttpResponseError as error:
        if isinstance(error, errors.ClientAuthenticationError) and error.status_code != 403:
            raise no_credentials(
                "there are no Azure credentials that are accepted", _LOGIN
            ) from None
        if error.status_code is None:
            raise unreachable("the answer broke off") from None
        raise refused(error.status_code, _ACCESS) from None
    except (errors.ServiceRequestError, errors.ServiceResponseError):
        raise unreachable("the connection failed, broke or timed out") from None
    except (errors.AzureError, OSError, ValueError):
        raise bad_settings(
            "has Azure credentials that are incomplete or malformed", _LOGIN
        ) from None
