"""The http backend and HCP Terraform, against servers on loopback."""

import base64
import json
import threading
from types import SimpleNamespace

import pytest

from appset_bridge._net import retries
from appset_bridge._sandbox.pki import Authority
from appset_bridge._sandbox.processes import free_port
from appset_bridge._sources import remote
from support.state_servers import web_server
from support.states import load, load_all, raw_state, secret, small_outputs, write

STATE = raw_state()
AUTHORITY = Authority()
SERVER = AUTHORITY.issue("CN=server")


def logins(web):
    headers = [request.headers.get("authorization") for request in web.requests]
    return [text and base64.b64decode(text.removeprefix("Basic ")).decode() for text in headers]


@pytest.mark.parametrize(
    ("answer", "code", "tries"),
    [
        pytest.param((404,), "state-missing", 1, id="404"),
        pytest.param((204,), "state-missing", 1, id="204"),
        pytest.param(b"", "state-missing", 1, id="no body"),
        pytest.param((401, b"CANARY"), "state-credentials", 1, id="401"),
        pytest.param((403, b"CANARY"), "state-forbidden", 1, id="403"),
        pytest.param((206, STATE), "state-refused", 1, id="206"),
        pytest.param((429,), "state-unavailable", 4, id="429"),
        pytest.param((503, STATE), "state-unavailable", 4, id="503"),
        pytest.param((200, STATE, {"Content-Length": 9999}), "state-unreachable", 4, id="cut"),
        pytest.param((200, b"", {"Content-Length": 2**30}), "too-large", 1, id="large"),
        pytest.param((302, b"", {"Location": "/s"}), "state-refused", 10, id="loop"),
        pytest.param((302, b"", {"Location": "file:///s"}), "state-refused", 1, id="to a file"),
    ],
)
def test_answers(web, answer, code, tries):
    web.answers["/s"] = answer
    error = load(web.url.replace("//", "//me:CANARY@") + "/s?token=CANARY").error
    assert (error.code, len(web.requests)) == (code, tries)
    assert error.cause.startswith(f"{web.url}/s ")


@pytest.mark.parametrize("password", ["CANARY/x", "1#CANARY", "1?CANARY", "[CANARY"])
def test_a_password_that_breaks_the_url_is_not_shown(password):
    address = f"http://localhost:{password}@127.0.0.1:{free_port()}/s"
    assert load(address).error.code == "backend-settings"


def test_faults_that_pass(web, monkeypatch):
    pauses = []
    monkeypatch.setattr(retries, "time", SimpleNamespace(sleep=pauses.append))
    web.answers["/s"] = [
        (500,),
        (429, b"", {"Retry-After": 7}),
        (429, b"", {"Retry-After": 999}),
        STATE,
    ]
    assert load(f"{web.url}/s").outputs == small_outputs()
    assert pauses == [retries.PAUSES[0], 7, retries.LONGEST_PAUSE]


def test_time_out_and_no_server(web, monkeypatch):
    monkeypatch.setattr(remote, "READ_SECONDS", 0.05)
    done = threading.Event()
    web.answers["/s"] = lambda _: done.wait(60) and STATE
    assert "did not answer in time (tried 4 times)" in load(f"{web.url}/s").error.cause
    done.set()
    assert "does not accept connections" in load(f"http://127.0.0.1:{free_port()}").error.cause


def test_credentials_stay_with_their_host(web):
    backend = {"username": "me", "password": secret("CANARY"), "headers": {"X-Key": "CANARY"}}
    with web_server() as other:
        web.answers["/a"] = (301, b"", {"Location": "/b"})
        web.answers["/b"] = (307, b"", {"Location": f"{other.url}/c"})
        other.answers["/c"] = STATE
        assert load({"terraform": f"{web.url}/a", "backend": backend}).outputs == small_outputs()
    assert logins(web) == ["me:CANARY"] * 2
    assert other.requests[0].headers.keys().isdisjoint({"authorization", "x-key"})


def test_a_gitlab_job_token_goes_only_to_that_gitlab(web, monkeypatch):
    monkeypatch.setenv("CI_API_V4_URL", f"{web.url}/api/v4")
    monkeypatch.setenv("CI_JOB_TOKEN", "job")
    web.answers["*"] = STATE
    gitlab = "/api/v4/projects/acme%2Finfra/terraform/state/eks"
    load(web.url + gitlab)
    load(f"{web.url}/elsewhere")
    monkeypatch.setenv("TF_HTTP_USERNAME", "me")
    monkeypatch.setenv("TF_HTTP_PASSWORD", "mine")
    load(web.url + gitlab)
    assert logins(web) == ["gitlab-ci-token:job", None, "me:mine"]
    assert web.requests[0].path == gitlab


def test_tls():
    client = AUTHORITY.issue("CN=client")
    trust = {"client_ca_certificate_pem": AUTHORITY.certificate}
    login = {"client_certificate_pem": client.certificate, "client_private_key_pem": client.key}
    with web_server(SERVER, clients_of=AUTHORITY) as web:
        web.answers["*"] = STATE
        assert load({"terraform": web.url, "backend": login}).error.code == "state-tls"
        assert load({"terraform": web.url, "backend": trust | login}).outputs == small_outputs()
        unchecked = login | {"skip_cert_verification": True}
        assert load({"terraform": web.url, "backend": unchecked}).outputs == small_outputs()


def test_states_load_together_and_once(web):
    everyone = threading.Barrier(8, timeout=60)
    web.answers["*"] = lambda _: (everyone.wait(), STATE)[1]
    specs, cache = {f"s{n}": f"{web.url}/{n % 8}" for n in range(16)}, {}
    for _ in range(2):
        assert load_all(specs, cache=cache).sources.keys() == specs.keys()
    assert len(web.requests) == 8


WORKSPACE = "/tfe/organizations/acme/workspaces/eks-prod"
CURRENT = "/tfe/workspaces/ws-1/current-state-version"


@pytest.fixture
def hcp(tmp_path, monkeypatch):
    """The three calls of HCP Terraform's API, each of which wants the token."""

    def guarded(body):
        return lambda r: body if r.headers.get("authorization") == "Bearer CANARY-hcp" else (401,)

    monkeypatch.setenv("SSL_CERT_FILE", str(write(tmp_path, {"ca": AUTHORITY.certificate}) / "ca"))
    monkeypatch.setenv("HOME", str(tmp_path))
    with web_server(SERVER) as web, web_server(SERVER) as archive:
        download = {"hosted-state-download-url": f"{archive.url}/object"}
        archive.answers["/object"] = guarded(STATE)
        web.answers["/.well-known/terraform.json"] = {"tfe.v2": "/tfe/"}
        web.answers[WORKSPACE] = guarded({"data": {"id": "ws-1"}})
        web.answers[CURRENT] = guarded({"data": {"attributes": download}})
        web.host = web.url.removeprefix("https://")
        yield web


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            ".terraform.d/credentials.tfrc.json",
            '{"credentials": {"HOST": {"token": "CANARY-hcp"}}}',
        ),
        (".terraformrc", 'credentials "HOST" {\n  # token = "old"\n  token = "CANARY-hcp"\n}'),
    ],
)
def test_hcp_token_files(hcp, tmp_path, name, text):
    url = f"hcp://{hcp.host}/acme/eks-prod"
    assert load(url).error.code == "state-credentials"
    write(tmp_path, {name: text.replace("HOST", hcp.host)})
    assert load(url).outputs == small_outputs()


@pytest.mark.parametrize(
    ("block", "kind", "workspaces", "selected"),
    [
        pytest.param("cloud", "cloud", {"name": "eks-prod"}, "eks-prod", id="cloud by name"),
        pytest.param(
            "cloud", "cloud", {"name": None, "tags": ["a"]}, "eks-prod", id="cloud by tags"
        ),
        pytest.param('backend "remote"', "remote", [{"prefix": "eks-"}], "prod", id="remote"),
    ],
)
def test_hcp_directories(hcp, tmp_path, monkeypatch, block, kind, workspaces, selected):
    monkeypatch.setenv("TF_TOKEN_127_0_0_1", "CANARY-hcp")
    config = {"hostname": hcp.host, "organization": "acme", "workspaces": workspaces, "token": None}
    files = {
        "main.tf": f"terraform {{\n{block} {{}}\n}}",
        ".terraform/terraform.tfstate": json.dumps({"backend": {"type": kind, "config": config}}),
        ".terraform/environment": selected,
    }
    assert load(write(tmp_path, files)).outputs == small_outputs()


@pytest.mark.parametrize(
    ("path", "answer", "words"),
    [
        (WORKSPACE, (404,), "does not exist, or the token may not see it"),
        (CURRENT, (404,), "has no state yet"),
        (CURRENT, b"<html>", "does not answer as this backend's API does"),
        (
            CURRENT,
            {"data": {"attributes": {"hosted-state-download-url": None}}},
            "may not download",
        ),
        (
            CURRENT,
            {"data": {"attributes": {"hosted-state-download-url": "http://127.0.0.1:1"}}},
            "is not https",
        ),
    ],
)
def test_hcp_errors(hcp, path, answer, words):
    hcp.answers[path] = answer
    spec = {"terraform": f"hcp://{hcp.host}/acme/eks-prod", "backend": {"token": "CANARY-hcp"}}
    assert words in load(spec).error.cause


def test_hcp_lists_its_workspaces_page_by_page(hcp, tmp_path, monkeypatch):
    def page(request):
        is_last = "page%5Bnumber%5D=2" in request.path
        names = ["eks-prod"] if is_last else ["eks-new", "old-eks-test"]
        data = [{"attributes": {"name": name}} for name in names]
        return {"data": data, "meta": {"pagination": {"next-page": None if is_last else 2}}}

    monkeypatch.setenv("TF_TOKEN_127_0_0_1", "CANARY-hcp")
    hcp.answers[WORKSPACE.rpartition("/")[0]] = page
    outcome = load(f"hcp://{hcp.host}/acme/eks-*")
    assert (list(outcome.value), outcome.warnings) == (["prod"], ["left-out"])

    config = {"hostname": hcp.host, "organization": "acme", "workspaces": {"tags": ["a", "b"]}}
    files = {
        "main.tf": "terraform {\ncloud {}\n}",
        ".terraform/terraform.tfstate": json.dumps(
            {"backend": {"type": "cloud", "config": config}}
        ),
    }
    assert list(load({"terraform": str(write(tmp_path, files)), "workspace": "*"}).value) == [
        "eks-prod"
    ]
    assert any("search%5Btags%5D=a%2Cb" in request.path for request in hcp.requests)
