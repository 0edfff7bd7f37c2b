"""The gcs backend, through google-cloud-storage."""

import base64
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from appset_bridge._net.retries import CONNECT_SECONDS
from appset_bridge._sources import remote
from appset_bridge._sources.access import Access
from appset_bridge._sources.place import (
    Place,
    bad_settings,
    joined,
    no_credentials,
    refused,
    sdk,
    unreachable,
    untrusted,
)
from appset_bridge._sources.web import Download

SETTINGS = (
    "credentials",
    "access_token",
    "impersonate_service_account",
    "impersonate_service_account_delegates",
    "encryption_key",
    "storage_custom_endpoint",
)

_LOGIN = "set GOOGLE_CREDENTIALS, or run `gcloud auth application-default login`"
_ACCESS = f"{_LOGIN}; allow storage.objects.get, and storage.objects.list for a *"
_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]


def describe(place: Place) -> str:
    return f"gs://{place.required('bucket')}/{object_name(place)}"


def object_name(place: Place) -> str:
    name = joined(place.text("prefix").lstrip("/"), f"{place.workspace}.tfstate")
    return place.text("key") or name


def place_named(place: Place, name: str) -> Place:
    return place.at(key=name)


def read(place: Place, access: Access) -> bytes:
    content = Download()
    with _translated():
        key = _text_or_file(place, "encryption_key", "GOOGLE_ENCRYPTION_KEY")
        bucket = _client(place, access).bucket(place.required("bucket"))
        blob = bucket.blob(object_name(place), encryption_key=base64.b64decode(key) or None)
        blob.download_to_file(content, raw_download=True, **_one_try())
    return content.getvalue()


def names(place: Place, prefix: str, access: Access) -> list[str]:
    with _translated():
        client, bucket = _client(place, access), place.required("bucket")
        return [blob.name for blob in client.list_blobs(bucket, prefix=prefix, **_one_try())]


def _one_try() -> dict[str, Any]:
    return {"timeout": (CONNECT_SECONDS, remote.READ_SECONDS), "retry": None}


def _client(place: Place, access: Access) -> Any:
    return access.once(
        ("client", place.identity("bucket", "key", "prefix")), lambda: _connect(place)
    )


def _connect(place: Place) -> Any:
    endpoint = _setting(place, "storage_custom_endpoint").partition("/storage/v1")[0]
    return sdk("google.cloud.storage", "gcs").Client(
        project=None,
        credentials=_credentials(place),
        client_options={"api_endpoint": endpoint} if endpoint else None,
    )


def _credentials(place: Place) -> Any:
    auth = sdk("google.auth", "gcs")
    if token := place.text("access_token", "GOOGLE_OAUTH_ACCESS_TOKEN"):
        own = sdk("google.oauth2.credentials", "gcs").Credentials(token)
    elif key := _text_or_file(place, "credentials", *_variables("credentials")):
        # As in Terraform, the user's own file may hold any kind of credential.
        own, _ = auth.load_credentials_from_dict(json.loads(key), scopes=_SCOPES)
    elif file := place.environment.get("GOOGLE_APPLICATION_CREDENTIALS"):
        own, _ = auth.load_credentials_from_file(file, scopes=_SCOPES)
    else:
        own, _ = auth.default(scopes=_SCOPES)
    if not (account := _setting(place, "impersonate_service_account")):
        return own
    delegates = place.texts("impersonate_service_account_delegates")
    impersonated = sdk("google.auth.impersonated_credentials", "gcs")
    return impersonated.Credentials(own, account, _SCOPES, delegates)


def _variables(name: str) -> tuple[str, str]:
    return f"GOOGLE_BACKEND_{name.upper()}", f"GOOGLE_{name.upper()}"


def _setting(place: Place, name: str) -> str:
    return place.text(name, *_variables(name))


def _text_or_file(place: Place, name: str, *variables: str) -> str:
    text = place.text(name, *variables)
    is_file = os.path.isfile(os.path.expanduser(text))  # noqa: PTH111, PTH113 (they raise on a key)
    return place.file(name, *variables) if is_file else text


@contextmanager
def _translated() -> Iterator[None]:
    storage = sdk("google.cloud.storage.exceptions", "gcs")
    api, auth = sdk("google.api_core.exceptions", "gcs"), sdk("google.auth.exceptions", "gcs")
    requests, urllib3 = sdk("requests", "gcs"), sdk("urllib3.exceptions", "gcs")
    try:
        yield
    except api.GoogleAPICallError as error:
        raise refused(int(error.code or 500), _ACCESS) from None
    except requests.exceptions.SSLError:
        raise untrusted("REQUESTS_CA_BUNDLE") from None
    except (OSError, auth.TransportError, urllib3.HTTPError, storage.DataCorruption):
        raise unreachable("the connection failed, broke or timed out") from None
    except auth.GoogleAuthError:
        raise no_credentials("there are no Google credentials that are accepted", _LOGIN) from None
    except (AttributeError, ValueError):
        fix = "give credentials as JSON, and an encryption key as base64, or a file that holds it"
        raise bad_settings("has credentials or a key that cannot be read", fix) from None
