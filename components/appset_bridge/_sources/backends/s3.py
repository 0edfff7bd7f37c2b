"""The s3 backend, through boto3."""

import base64
import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from appset_bridge._net.http import allow_unverified
from appset_bridge._net.retries import CONNECT_SECONDS
from appset_bridge._sources import remote
from appset_bridge._sources.access import WORKERS, Access
from appset_bridge._sources.backends.aws_files import as_one_file
from appset_bridge._sources.place import (
    DEFAULT_WORKSPACE,
    Passing,
    Place,
    bad_settings,
    joined,
    missing,
    no_credentials,
    refused,
    sdk,
    unreachable,
    untrusted,
)
from appset_bridge._terraform import faults
from appset_bridge._terraform.faults import Unreadable

SETTINGS = (
    "region",
    "workspace_key_prefix",
    "profile",
    "shared_config_files",
    "shared_credentials_files",
    "access_key",
    "secret_key",
    "token",
    "assume_role",
    "assume_role_with_web_identity",
    "sse_customer_key",
    "endpoint",
    "endpoints",
    "use_path_style",
    "use_fips_endpoint",
    "use_dualstack_endpoint",
    "custom_ca_bundle",
    "insecure",
)

_LOGIN = (
    "set AWS_PROFILE or AWS_ACCESS_KEY_ID as for Terraform; "
    "`aws login` or `aws sso login` renews a session"
)
_ACCESS = (
    "check the credentials, and allow s3:GetObject and s3:ListBucket; "
    "without the second, a key that does not exist gives 403 too"
)
_PASSING_CODES = ("RequestTimeout", "Throttling", "ThrottlingException", "SlowDown")

_Keys = tuple[str, str, str]  # an access key, its secret, and a session's token


def describe(place: Place) -> str:
    return f"s3://{place.required('bucket')}/{object_name(place)}"


def object_name(place: Place) -> str:
    if place.workspace == DEFAULT_WORKSPACE:
        return place.required("key")
    prefix = place.settings.get("workspace_key_prefix")
    return joined("env:" if prefix is None else str(prefix), place.workspace, place.required("key"))


def place_named(place: Place, name: str) -> Place:
    return place.at(key=name)


def read(place: Place, access: Access) -> bytes:
    with _translated():
        options = {"Bucket": place.required("bucket"), "Key": object_name(place)}
        answer = _client(place, access).get_object(**options, **_customer_key(place))
        with closing(answer["Body"]) as body:
            if answer.get("ContentLength", 0) > faults.MAX_BYTES:
                raise faults.too_large()
            return bytes(body.read())


def names(place: Place, prefix: str, access: Access) -> list[str]:
    with _translated():
        paginator = _client(place, access).get_paginator("list_objects_v2")
        pages = list(paginator.paginate(Bucket=place.required("bucket"), Prefix=prefix))
    if pages[-1].get("IsTruncated") is not False:
        raise unreachable("the list of objects broke off")
    return [entry["Key"] for page in pages for entry in page.get("Contents", ())]


def _customer_key(place: Place) -> dict[str, Any]:
    if not (key := place.text("sse_customer_key", "AWS_SSE_CUSTOMER_KEY")):
        return {}
    return {"SSECustomerAlgorithm": "AES256", "SSECustomerKey": base64.b64decode(key)}


def _client(place: Place, access: Access) -> Any:
    """The S3 client for these settings.

    It is shared, since making one costs more than a request.
    """
    return access.once(("client", place.identity("bucket", "key")), lambda: _connect(place, access))


def _connect(place: Place, access: Access) -> Any:
    configs = place.texts("shared_config_files") or _added(place, "AWS_CONFIG_FILE")
    logins = place.texts("shared_credentials_file") + place.texts("shared_credentials_files")
    logins = logins or _added(place, "AWS_SHARED_CREDENTIALS_FILE")
    with as_one_file(configs) as config_file, as_one_file(logins) as credentials_file:
        # Keys in the environment, and so Terragrunt's role, come before AWS_PROFILE.
        has_keys = place.role or place.variable("AWS_ACCESS_KEY_ID")
        profile = place.texts("profile") or ([] if has_keys else _added(place, "AWS_PROFILE"))
        core = sdk("botocore.session", "s3").Session(profile=next(iter(profile), None))
        # Each session would otherwise parse and keep its own copy of the services' models.
        core.register_component("data_loader", access.once("aws models", _models))
        for variable, path in ("config_file", config_file), ("credentials_file", credentials_file):
            if path:
                core.set_config_variable(variable, path)
        if region := _region(place):
            # The session's own clients, which renew an `aws login`, need a region too.
            core.set_config_variable("region", core.get_config_variable("region") or region)
        session = sdk("boto3", "s3").Session(botocore_session=core)
        assume = partial(_assumed, place, session, access, (configs, logins, profile))
        keys = _first_keys(place, assume)
        if identity := place.block("assume_role_with_web_identity"):
            keys = assume(identity, keys, by_token=True)
        # Before 1.6, the role's settings stood beside the others.
        if (role := place.block("assume_role") or place.settings).get("role_arn"):
            keys = assume(role, keys)
        return _service("s3", session, place, keys)


def _models() -> Any:
    loader = sdk("botocore.session", "s3").Session().get_component("data_loader")
    for service in ("s3", "sts"):  # now, or each thread would miss the loader's cache
        for part in ("service-2", "endpoint-rule-set-1"):
            loader.load_service_model(service, part, api_version=None)
    return loader


def _added(place: Place, variable: str) -> list[str]:
    """The value, if Terragrunt sets this variable. boto3 itself reads only our own environment."""
    return [place.environment[variable]] if place.environment.get(variable) else []


def _region(place: Place) -> str:
    return place.text("region", "AWS_REGION") or "".join(_added(place, "AWS_DEFAULT_REGION"))


def _first_keys(place: Place, assume: Callable[..., _Keys]) -> _Keys:
    """The keys that Terraform starts with. With none, the session finds its own."""
    keys = (place.text("access_key"), place.text("secret_key"), place.text("token"))
    if keys[0] or place.text("profile"):
        return keys
    if _added(place, "AWS_ACCESS_KEY_ID"):
        key, secret = map(place.variable, ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"))
        return key, secret, place.variable("AWS_SESSION_TOKEN")
    if place.role:
        by_token = any(name.startswith("web_identity_token") for name in place.role)
        return assume(place.role, keys, by_token=by_token)
    if _added(place, "AWS_ROLE_ARN") and not place.variable("AWS_ACCESS_KEY_ID"):
        return assume({}, keys, by_token=True)
    return keys


def _assumed(
    place: Place,
    session: Any,
    access: Access,
    profile: object,
    settings: Mapping[str, Any],
    keys: _Keys,
    *,
    by_token: bool = False,
) -> _Keys:
    """A role's keys. All the states that assume it in the same way share them."""
    role = replace(place, settings=settings)
    request = _role(role)
    if by_token:
        token = role.text("web_identity_token")
        token = token or role.file("web_identity_token_file", "AWS_WEB_IDENTITY_TOKEN_FILE")
        request["WebIdentityToken"] = token
    elif role.text("external_id"):
        request["ExternalId"] = role.text("external_id")

    def ask() -> _Keys:
        with _translated():
            sts = _service("sts", session, place, keys)
            call = sts.assume_role_with_web_identity if by_token else sts.assume_role
            return _keys(call(**request))

    identity = json.dumps([request, keys, profile, _endpoint("sts", place)])
    return access.once(("role", identity), lambda: remote.retried(ask))


def _role(role: Place) -> dict[str, str]:
    return {
        "RoleArn": role.required("role_arn", "AWS_ROLE_ARN"),
        "RoleSessionName": role.text("session_name") or "appset-bridge",
    }


def _keys(answer: dict[str, Any]) -> _Keys:
    granted = answer["Credentials"]
    return granted["AccessKeyId"], granted["SecretAccessKey"], granted["SessionToken"]


def _endpoint(name: str, place: Place) -> str:
    older = (
        ("endpoint", "AWS_S3_ENDPOINT") if name == "s3" else ("sts_endpoint", "AWS_STS_ENDPOINT")
    )
    endpoint = str(place.block("endpoints").get(name) or place.text(*older))
    added = _added(place, f"AWS_ENDPOINT_URL_{name.upper()}") or _added(place, "AWS_ENDPOINT_URL")
    endpoint = endpoint or "".join(added)
    return f"https://{endpoint}" if endpoint and "://" not in endpoint else endpoint


def _service(name: str, session: Any, place: Place, keys: _Keys) -> Any:
    by_path = place.flag("use_path_style") or place.flag("force_path_style")
    config = sdk("botocore.config", "s3").Config(
        connect_timeout=CONNECT_SECONDS,
        read_timeout=remote.READ_SECONDS,
        retries={"total_max_attempts": 1},
        max_pool_connections=WORKERS,
        s3={"addressing_style": "path"} if by_path else None,
        use_fips_endpoint=place.flag("use_fips_endpoint") or None,
        use_dualstack_endpoint=place.flag("use_dualstack_endpoint") or None,
    )
    if place.flag("insecure"):
        allow_unverified()
    return session.client(
        name,
        region_name=_region(place) or None,
        endpoint_url=_endpoint(name, place) or None,
        verify=False
        if place.flag("insecure")
        else place.text("custom_ca_bundle", "AWS_CA_BUNDLE") or None,
        aws_access_key_id=keys[0] or None,
        aws_secret_access_key=keys[1] or None,
        aws_session_token=keys[2] or None,
        config=config,
    )


@contextmanager
def _translated() -> Iterator[None]:
    errors = sdk("botocore.exceptions", "s3")
    try:
        yield
    except errors.ClientError as error:
        raise _refusal(error) from None
    except errors.SSLError:
        raise untrusted("AWS_CA_BUNDLE") from None
    except (errors.ConnectTimeoutError, errors.ReadTimeoutError):
        raise unreachable("it did not answer in time") from None
    except (errors.ConnectionError, errors.HTTPClientError, errors.IncompleteReadError):
        raise unreachable("the connection failed or broke") from None
    except sdk("botocore.parsers", "s3").ResponseParserError:
        raise unreachable("its answer broke off, or is not S3's") from None
    except errors.MissingDependencyException:
        cause = "has an AWS login that needs awscrt, which is not installed"
        raise Unreadable("missing-extra", cause, "pip install 'pulumi-appset-bridge[s3]'") from None
    except errors.BotoCoreError as error:
        kind = type(error).__name__
        if re.search("Credential|Token|SSO|Profile|Login", kind):
            raise no_credentials(f"there are no usable AWS credentials ({kind})", _LOGIN) from None
        raise bad_settings(
            f"is refused by boto3 ({kind})", "check the backend's settings"
        ) from None
    except ValueError:
        fix = "check the endpoint's URL, and that a customer key is base64"
        raise bad_settings("has a setting that boto3 cannot use", fix) from None


def _refusal(error: Any) -> Unreadable:
    status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 500)
    code = error.response.get("Error", {}).get("Code") or ""
    if code in _PASSING_CODES:
        return Passing("state-unavailable", f"cannot be read: {code}", "try again later")
    if code == "NoSuchBucket":
        return missing(": there is no such bucket")
    if code == "ExpiredToken":
        return no_credentials("the AWS session has expired", _LOGIN)
    if error.operation_name.startswith("AssumeRole") and status < 500:
        return no_credentials(
            f"its role cannot be assumed ({status})", "check the role's trust policy"
        )
    if status == 400:
        fix = "check the region; a state under a customer key needs AWS_SSE_CUSTOMER_KEY"
        return Unreadable("state-refused", "cannot be read: the server answered 400", fix)
    return refused(status, _ACCESS)
