"""The vendors' SDKs against mocks on loopback: GCS, and faults that real servers do not make."""

import base64
import hashlib
import json
import sys
from urllib.parse import parse_qs, quote, urlsplit

import pytest

from appset_bridge._sandbox.pki import Authority
from appset_bridge._sources.web import Site
from support.state_servers import web_server
from support.states import load, load_all, raw_state, secret, small_outputs, write

STATE = raw_state()
LONGER = {"Content-Length": 999, "Content-Range": "bytes 0-998/999"}
KEY = base64.b64encode(b"k" * 32).decode()


def s3_page(*keys, more=""):
    contents = "".join(f"<Contents><Key>{key}</Key></Contents>" for key in keys)
    end = more or "<IsTruncated>false</IsTruncated>"
    return f"<ListBucketResult>{contents}{end}</ListBucketResult>".encode()


@pytest.fixture
def settings(web, monkeypatch):
    """Point all three SDKs at the mock, with credentials that need no other server."""
    monkeypatch.setenv("AWS_ENDPOINT_URL", web.url)
    monkeypatch.setenv("GOOGLE_STORAGE_CUSTOM_ENDPOINT", f"{web.url}/storage/v1/b")
    monkeypatch.setenv("GOOGLE_OAUTH_ACCESS_TOKEN", "CANARY-google")
    monkeypatch.setenv("ARM_ACCESS_KEY", KEY)
    return lambda url, **backend: {
        "terraform": url,
        "backend": backend | ({"blob_endpoint": f"{web.url}/acme"} if "az:" in url else {}),
    }


@pytest.mark.parametrize("url", ["s3://bucket/a.tfstate", "gs://bucket/a.tfstate", "az://acme/c/a"])
@pytest.mark.parametrize(
    ("answer", "code", "retried"),
    [
        pytest.param((404,), "state-missing", False, id="404"),
        pytest.param((403, b"CANARY"), "state-forbidden", False, id="403"),
        pytest.param((429,), "state-unavailable", True, id="429"),
        pytest.param((503, b"CANARY"), "state-unavailable", True, id="503"),
        pytest.param((200, STATE, LONGER), "state-unreachable", True, id="cut"),
    ],
)
def test_faults(web, settings, url, answer, code, retried):
    web.answers["*"] = answer
    error = load(settings(url)).error
    assert (error.code, "tried 4 times" in error.cause) == (code, retried)
    assert {request.method for request in web.requests} == {"GET"}


MORE = "<IsTruncated>true</IsTruncated><NextContinuationToken>2</NextContinuationToken>"


@pytest.mark.parametrize(
    ("second", "code"),
    [
        pytest.param(s3_page("b"), None, id="whole"),
        pytest.param((500,), "state-unavailable", id="fails half-way"),
        pytest.param(s3_page("b")[:-30], "state-unavailable", id="cut off"),
        pytest.param(
            s3_page(more="<IsTruncated>true</IsTruncated>"), "state-unreachable", id="no token"
        ),
        pytest.param(b"<html></html>", "state-unreachable", id="some other page"),
    ],
)
def test_s3_listing(web, settings, second, code):
    web.answers["/bucket"] = lambda r: second if "token=2" in r.path else s3_page("a", more=MORE)
    web.answers["*"] = STATE
    outcome = load(settings("s3://bucket/*"))
    assert outcome.error.code == code if code else list(outcome.value) == ["a", "b"]


def test_s3_role_prefix_and_customer_key(web, settings):
    web.answers["/"] = b"""<AssumeRoleResponse><AssumeRoleResult><Credentials>
        <AccessKeyId>ROLE</AccessKeyId><SecretAccessKey>x</SecretAccessKey>
        <SessionToken>session</SessionToken></Credentials></AssumeRoleResult></AssumeRoleResponse>"""
    web.answers["/bucket/spaces/prod/a"] = STATE
    role = {"role_arn": "arn:aws:iam::012345678901:role/reader", "external_id": "outside"}
    backend = {
        "assume_role": role,
        "workspace_key_prefix": "spaces",
        "sse_customer_key": secret(KEY),
    }
    spec = settings("s3://bucket/a", region="eu-west-1", **backend) | {"workspace": "prod"}
    assert load(spec).outputs == small_outputs()
    assumed, fetched = web.requests
    assert parse_qs(assumed.body.decode())["ExternalId"] == ["outside"]
    assert "Credential=ROLE/" in fetched.headers["authorization"]
    assert fetched.headers["x-amz-server-side-encryption-customer-key"] == KEY
    web.answers["/"] = (403, b"<Response><Error><Code>AccessDenied</Code></Error></Response>")
    assert load(spec).error.code == "state-credentials"


def gcs_object(name):
    return f"/download/storage/v1/b/bucket/o/{quote(name, safe='')}"


@pytest.mark.parametrize(
    ("path", "workspace", "name"),
    [
        ("", None, "default.tfstate"),
        ("/team/eks", None, "team/eks/default.tfstate"),
        ("/team/v1.2/", None, "team/v1.2/default.tfstate"),
        ("/team/eks", "prod", "team/eks/prod.tfstate"),
        ("/team/default.tfstate", "prod", "team/prod.tfstate"),
        ("/team/outputs.json", None, "team/outputs.json"),
    ],
)
def test_gcs_names(web, settings, path, workspace, name):
    web.answers[gcs_object(name)] = STATE
    spec = settings(f"gs://bucket{path}", encryption_key=KEY) | {"workspace": workspace}
    assert load(spec).outputs == small_outputs()
    (headers,) = [request.headers for request in web.requests if "/download/" in request.path]
    assert headers["authorization"] == "Bearer CANARY-google"
    assert headers["x-goog-encryption-key"] == KEY


@pytest.mark.parametrize("is_whole", [True, False])
def test_gcs_listing(web, settings, is_whole):
    def page(request):
        if "pageToken" not in parse_qs(urlsplit(request.path).query):
            return {"items": [{"name": "t/a/default.tfstate"}], "nextPageToken": "2"}
        names = ("t/b/default.tfstate", "t/b/default.tflock")
        return {"items": [{"name": name} for name in names]} if is_whole else (500,)

    web.answers |= {"/storage/v1/b/bucket/o": page, "*": STATE}
    outcome = load(settings("gs://bucket/t/*"))
    assert (
        list(outcome.value) == ["a", "b"] if is_whole else outcome.error.code == "state-unavailable"
    )


@pytest.mark.filterwarnings("ignore:The load_credentials_from_dict:DeprecationWarning")
@pytest.mark.parametrize("in_file", [True, False])
def test_gcs_service_account(web, settings, tmp_path, monkeypatch, in_file):
    from cryptography.hazmat.primitives import serialization as form
    from cryptography.hazmat.primitives.asymmetric import rsa

    pem = rsa.generate_private_key(65537, 2048).private_bytes(
        form.Encoding.PEM, form.PrivateFormat.PKCS8, form.NoEncryption()
    )
    account = {"type": "service_account", "client_email": "ci@a.test", "project_id": "a"}
    key = json.dumps(account | {"private_key": pem.decode(), "token_uri": f"{web.url}/token"})
    monkeypatch.delenv("GOOGLE_OAUTH_ACCESS_TOKEN")
    monkeypatch.setenv(
        "GOOGLE_CREDENTIALS", str(write(tmp_path, {"k": key}) / "k") if in_file else key
    )
    web.answers |= {"/token": {"access_token": "granted", "expires_in": 3600}, "*": STATE}
    assert load(settings("gs://bucket/a")).outputs == small_outputs()
    reads = [each for each in web.requests if "bucket" in each.path]
    assert {each.headers["authorization"] for each in reads} == {"Bearer granted"}
    monkeypatch.setenv("GOOGLE_CREDENTIALS", "{CANARY")
    assert load(settings("gs://bucket/a")).error.code == "backend-settings"


@pytest.mark.parametrize(
    ("backend", "expected"),
    [
        ({"client_secret": "x"}, "ClientSecretCredential"),
        ({"client_certificate_path": "x"}, "CertificateCredential"),
        ({"use_oidc": True, "oidc_token": "x"}, "ClientAssertionCredential"),
        ({"use_msi": True}, "ManagedIdentityCredential"),
        ({}, "AzureCliCredential"),
    ],
)
def test_an_azure_login_is_traded_for_the_account_key(
    web, settings, monkeypatch, backend, expected
):
    """Entra ID and Resource Manager have fixed hosts, so they are replaced in this process."""
    import azure.identity

    class Login:
        token = "entra"

        def __init__(self, **_):
            pass

        def get_token(self, _):
            return self

    def list_keys(site, url, method):
        asked.append((method, urlsplit(url).path.split("/")[2:5:2], site.headers["Authorization"]))
        return json.dumps({"keys": [{"value": KEY}]}).encode()

    asked = []
    for name in dir(azure.identity):
        if name.endswith("Credential"):
            monkeypatch.setattr(azure.identity, name, Login if name == expected else None)
    monkeypatch.setattr(Site, "request", list_keys)
    monkeypatch.delenv("ARM_ACCESS_KEY")
    spec = settings("az://acme/c/a", subscription_id="sub", resource_group_name="group", **backend)
    assert load(spec).error.code == "state-missing"
    assert asked == [("POST", ["sub", "group"], "Bearer entra")]
    assert web.requests[0].headers["authorization"].startswith("SharedKey acme:")


@pytest.mark.parametrize(
    ("url", "module", "extra"),
    [
        ("s3://bucket/a", "boto3", "s3"),
        ("gs://bucket/a", "google.cloud.storage", "gcs"),
        ("az://acme/c/a", "azure.storage.blob", "azure"),
        ("pg://127.0.0.1:1/a", "psycopg", "postgres"),
    ],
)
def test_a_missing_sdk_names_its_extra(settings, monkeypatch, url, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    assert load(settings(url)).error.fix == f"pip install 'pulumi-appset-bridge[{extra}]'"


@pytest.mark.parametrize(
    ("variables", "asked"),
    [
        pytest.param(
            {"url": "ACTIONS_ID_TOKEN_REQUEST_URL", "token": "ACTIONS_ID_TOKEN_REQUEST_TOKEN"},
            ("GET", "/oidc?audience=api://AzureADTokenExchange", "from-github"),
            id="GitHub Actions",
        ),
        pytest.param(
            {
                "url": "SYSTEM_OIDCREQUESTURI",
                "token": "SYSTEM_ACCESSTOKEN",
                "connection": "ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID",
            },
            ("POST", "/oidc?api-version=7.1&serviceConnectionId=c-1", "from-devops"),
            id="Azure Pipelines",
        ),
    ],
)
def test_a_pipeline_is_asked_for_its_oidc_token(web, monkeypatch, variables, asked):
    import azure.identity

    from appset_bridge._sources.backends.azurerm import _identity
    from appset_bridge._sources.place import Place

    for name in ("ACTIONS_ID_TOKEN_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    values = {"url": f"{web.url}/oidc", "token": "job", "connection": "c-1"}
    for what, name in variables.items():
        monkeypatch.setenv(name, values[what])
    monkeypatch.setattr(azure.identity, "ClientAssertionCredential", lambda func, **_: func())
    web.answers["/oidc"] = {"value": "from-github", "oidcToken": "from-devops"}
    assertion = _identity(Place("azurerm", {"use_oidc": True}))
    [request] = web.requests
    assert (request.method, request.path, assertion) == asked
    assert request.headers["authorization"] == "Bearer job"


@pytest.mark.parametrize(
    ("expires", "key"), [("2999-01-01T00:00:00Z", "CACHED"), ("2001-01-01T00:00:00Z", "RENEWED")]
)
def test_a_session_of_aws_login_is_used_and_renewed(
    web, settings, monkeypatch, tmp_path, expires, key
):
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    session = "arn:aws:iam::000000000001:user/me"
    pem = ec.generate_private_key(ec.SECP256R1()).private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )
    keys = {"accessKeyId": "CACHED", "secretAccessKey": "s", "sessionToken": "t"}
    cached = {"refreshToken": "r", "clientId": "c", "dpopKey": pem.decode()}
    cached["accessToken"] = keys | {"accountId": "000000000001", "expiresAt": expires}
    name = f"{hashlib.sha256(session.encode()).hexdigest()}.json"
    write(tmp_path, {"config": f"[default]\nlogin_session = {session}\n", name: json.dumps(cached)})
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_LOGIN_CACHE_DIRECTORY", str(tmp_path))
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    renewed = {"accessToken": keys | {"accessKeyId": "RENEWED"}, "expiresIn": 900}
    web.answers |= {"/v1/token": renewed | {"refreshToken": "r", "tokenType": "t"}, "*": STATE}
    assert load(settings("s3://bucket/a", region="eu-west-1")).outputs == small_outputs()
    assert f"Credential={key}/" in web.requests[-1].headers["authorization"]


def test_an_insecure_s3_endpoint_draws_no_warning(settings, recwarn):
    with web_server(Authority().issue("CN=other")) as web:
        web.answers["*"] = STATE
        spec = settings("s3://bucket/a", endpoint=web.url, insecure=True)
        assert load(spec).outputs == small_outputs()
    assert not [each for each in recwarn if "urllib3" in each.filename]


def test_a_role_is_assumed_once_for_all_regions(web, settings):
    web.answers["/"] = b"""<AssumeRoleResponse><AssumeRoleResult><Credentials>
        <AccessKeyId>ROLE</AccessKeyId><SecretAccessKey>x</SecretAccessKey>
        <SessionToken>session</SessionToken></Credentials></AssumeRoleResult></AssumeRoleResponse>"""
    web.answers["*"] = STATE
    uses = [("eu-west-1", "first"), ("us-east-1", "first"), ("eu-west-1", "second")]
    specs = {
        f"{region}-{role}": settings(
            "s3://bucket/a", region=region, assume_role={"role_arn": f"arn:aws:iam::1:role/{role}"}
        )
        for region, role in uses
    }
    assert len(load_all(specs).sources) == 3
    assert sum(request.method == "POST" for request in web.requests) == 2
