"""Kubeconfigs, logins and retries, against a scripted HTTP server."""

import base64
import json
import os
import pty
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from appset_bridge._core.yaml_write import write_yaml
from appset_bridge._kube import exec_plugin, session
from appset_bridge._kube.client import Client, Connection, KubeError
from appset_bridge._kube.connection import resolve
from appset_bridge._kube.kubeconfigs import from_argocd
from appset_bridge._net import retries
from appset_bridge._sandbox.pki import Authority
from support.state_servers import web_server

SECRET = ("v1", "secrets", "a", "b")
FOUND = (200, {"kind": "Secret", "metadata": {}})
SILENCE = (None, None)


def kubeconfig(server, name="a", cluster=None, **user):
    return write_yaml(
        {
            "clusters": [{"name": name, "cluster": {"server": server, **(cluster or {})}}],
            "users": [{"name": name, "user": user}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
            "current-context": name,
        }
    )


def python(script, **settings):
    env = [{"name": name, "value": value} for name, value in settings.items()]
    return {"command": sys.executable, "args": ["-c", script], "env": env}


@pytest.fixture
def server(monkeypatch):
    class Scripted(BaseHTTPRequestHandler):
        def do_GET(self):
            web.seen.append(self.headers)
            status, body, *headers = web.answers.pop(0)
            if status is None:
                self.rfile.read(1)  # until the client hangs up
                return
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as web:
        web.url, web.seen, web.pauses = f"http://127.0.0.1:{web.server_port}", [], []
        # Not time.sleep itself, which the threads of cloud SDKs call too.
        monkeypatch.setattr(retries, "time", SimpleNamespace(sleep=web.pauses.append))
        threading.Thread(target=web.serve_forever, args=[0.01], daemon=True).start()
        yield web
        web.shutdown()


def test_the_first_file_of_a_list_wins_and_paths_follow_their_file(tmp_path, monkeypatch):
    (tmp_path / "empty").touch()
    (tmp_path / "one").write_text(kubeconfig("https://one.test", tokenFile="token"))
    (tmp_path / "two").write_text(kubeconfig("https://two.test", "b"))
    files = [str(tmp_path / name) for name in ("absent", "empty", "one", "two")]
    monkeypatch.setenv("KUBECONFIG", ":".join(files))
    assert resolve(Connection())[1] == {"tokenFile": str(tmp_path / "token")}
    assert Client(Connection()).server == "https://one.test"
    assert Client(Connection(context="b")).server == "https://two.test"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_reads_as_people_save_it(tmp_path, encoding):
    path = tmp_path / "config"
    path.write_text(kubeconfig("https://me:canary@a.test/k8s/"), encoding, newline="\r\n")
    assert Client(Connection(str(path))).server == "https://a.test/k8s"


def test_a_connection_does_not_show_its_kubeconfig():
    assert repr(Connection("canary", "prod")) == "Connection(context='prod')"


LOCAL = "https://127.0.0.1:1"  # never dialled: each case fails before it connects


@pytest.mark.parametrize(
    ("text", "context", "cause"),
    [
        pytest.param(None, None, "no current-context", id="the tests' empty kubeconfig"),
        pytest.param("/no/such/file", None, "/no/such/file is neither", id="missing file"),
        pytest.param("canary" * 99, None, "kubeconfig is neither", id="a token as kubeconfig"),
        pytest.param("a: b\ntoken: canary: [", None, ":2: .* not valid YAML", id="bad YAML"),
        pytest.param("- canary\n- b", None, "not a kubeconfig", id="a list"),
        pytest.param("contexts: canary\na: b", "a", "must be a list", id="bad contexts"),
        pytest.param(kubeconfig(LOCAL, "prod"), "prd", 'did you mean "prod"', id="misspelt"),
        pytest.param(kubeconfig(""), None, "has no server", id="no server"),
        pytest.param(kubeconfig("ftp://canary"), None, "not a URL", id="bad server"),
        pytest.param(kubeconfig(LOCAL, token="canary\nb"), None, "line break", id="bad token"),
        pytest.param(kubeconfig(LOCAL, exec="canary"), None, "wrong form", id="bad exec"),
        pytest.param(
            kubeconfig(LOCAL, cluster={"certificate-authority-data": "canaryAA"}),
            None,
            "not a PEM certificate",
            id="bad authority",
        ),
        pytest.param(
            kubeconfig(LOCAL, **{"client-key-data": "canaryAA"}), None, "PEM pair", id="bad key"
        ),
    ],
)
def test_a_bad_kubeconfig_is_explained_and_not_quoted(text, context, cause):
    with pytest.raises(KubeError, match=cause) as error:
        Client(Connection(text, context)).get(*SECRET)
    assert error.value.status is None
    assert "canary" not in str(error.value)


@pytest.mark.parametrize(
    ("plugin", "cause"),
    [
        pytest.param({"command": "absent", "installHint": "get it"}, "run: .*get it", id="absent"),
        pytest.param(
            python("import os; exit('expired ' + os.environ['KEY'])", KEY="canary"),
            r"ended with 1: expired \(hidden\)",
            id="fails",
        ),
        pytest.param(python("print('canary')"), "no ExecCredential", id="no JSON"),
        pytest.param(python("print('{\"status\": {}}')"), "no ExecCredential", id="no token"),
    ],
)
def test_a_failed_plugin_is_a_login_error_and_nothing_is_sent(server, plugin, cause):
    with pytest.raises(KubeError, match=cause) as error:
        Client(Connection(kubeconfig(server.url, exec=plugin))).get(*SECRET)
    assert (error.value.status, server.seen) == (None, [])
    assert "canary" not in str(error.value)


def test_a_plugin_has_a_time_limit(server, monkeypatch):
    monkeypatch.setattr(exec_plugin, "SECONDS", 0.1)
    with pytest.raises(KubeError, match="did not end"):
        Client(Connection(kubeconfig(server.url, exec=python("while 1: pass")))).get(*SECRET)


@pytest.mark.parametrize(
    ("expiry", "answers", "tokens"),
    [
        pytest.param("2999-01-01T00:00:00Z", [FOUND, FOUND], 1, id="kept"),
        pytest.param("2001-01-01T00:00:00Z", [FOUND, FOUND], 2, id="expired"),
        pytest.param("", [FOUND, (401, {}), FOUND], 2, id="revoked"),
    ],
)
def test_a_plugins_token_is_renewed_when_it_has_to_be(server, expiry, answers, tokens):
    status = f"dict(token=str(os.getpid()), expirationTimestamp={expiry!r})"
    plugin = python(f"import json, os; print(json.dumps(dict(status={status})))")
    server.answers = list(answers)
    client = Client(Connection(kubeconfig(server.url, exec=plugin)))
    assert client.get(*SECRET) and client.get(*SECRET)
    assert len({headers["Authorization"] for headers in server.seen}) == tokens


PROMPTING = """
import json, os, sys
issuer, secret = (word.partition("=")[2] for word in sys.argv[1:])
print(f"Open {issuer}/device as {secret}\\nYour code: ", end="", file=sys.stderr, flush=True)
assert json.loads(os.environ["KUBERNETES_EXEC_INFO"])["spec"]["interactive"]
print(json.dumps({"status": {"token": input()}}))
"""


def test_a_plugins_prompt_is_shown_while_it_waits_and_can_be_answered(server):
    plugin = python(PROMPTING)
    plugin["args"] += ["--issuer-url=https://login.test", "--client-secret=canary-1"]
    server.answers = [FOUND]
    program = (
        "import sys; from appset_bridge._kube.client import *;"
        f"Client(Connection(sys.argv[1])).get(*{SECRET})"
    )
    keyboard, terminal = pty.openpty()
    command = [sys.executable, "-c", program, kubeconfig(server.url, exec=plugin)]
    with subprocess.Popen(command, stdin=terminal, stderr=subprocess.PIPE) as process:
        try:
            prompt = process.stderr.readline() + process.stderr.read(len("Your code: "))
        finally:
            os.write(keyboard, b"123456\n")
        assert process.wait(timeout=120) == 0
    os.close(keyboard), os.close(terminal)
    assert prompt == b"Open https://login.test/device as (hidden)\nYour code: "
    assert server.seen[0]["Authorization"] == "Bearer 123456"


ID_TOKEN = f"e30.{base64.urlsafe_b64encode(b'{}').decode().rstrip('=')}.x"


@pytest.mark.parametrize(
    ("user", "header", "value"),
    [
        pytest.param({"username": "a", "password": "b"}, "Authorization", "Basic YTpi", id="basic"),
        pytest.param({"as": "viewer"}, "Impersonate-User", "viewer", id="impersonation"),
        pytest.param(
            {"auth-provider": {"name": "oidc", "config": {"id-token": ID_TOKEN}}},
            "Authorization",
            f"Bearer {ID_TOKEN}",
            id="OIDC",
        ),
    ],
)
def test_headers(server, user, header, value):
    server.answers = [FOUND]
    Client(Connection(kubeconfig(server.url, **user))).get(*SECRET)
    assert server.seen[0][header] == value


@pytest.mark.parametrize(
    ("answers", "pauses"),
    [
        pytest.param([(429, {}, ("Retry-After", "3"))], [3], id="throttled"),
        pytest.param([(429, {}, ("Retry-After", "9999"))], [20], id="throttled for long"),
        pytest.param([(500, {}), (503, b"<html>")], [0.25, 0.75], id="server errors"),
        pytest.param([SILENCE], [0.25], id="time-out"),
    ],
)
def test_a_passing_failure_is_retried(server, monkeypatch, answers, pauses):
    monkeypatch.setattr(session, "READ_SECONDS", 2)
    server.answers = [*answers, FOUND]
    assert Client(Connection(kubeconfig(server.url))).get(*SECRET)
    assert server.pauses == pauses


def id_token(expires):
    return f"e30.{base64.urlsafe_b64encode(json.dumps({'exp': expires}).encode()).decode()}.x"


@pytest.mark.parametrize("granted", [{"id_token": id_token(2**40)}, {"error": "canary"}])
def test_an_expired_oidc_token_is_renewed(server, granted):
    authority = Authority()
    with web_server(authority.issue("CN=issuer")) as issuer:
        issuer.answers["/.well-known/openid-configuration"] = {"token_endpoint": f"{issuer.url}/t"}
        issuer.answers["/t"] = granted
        settings = {
            "id-token": id_token(1),
            "refresh-token": "canary",
            "client-id": "c",
            "idp-issuer-url": issuer.url,
            "idp-certificate-authority-data": base64.b64encode(
                authority.certificate.encode()
            ).decode(),
        }
        server.answers = [FOUND, FOUND]
        user = {"auth-provider": {"name": "oidc", "config": settings}}
        client = Client(Connection(kubeconfig(server.url, **user)))
        if "error" in granted:
            with pytest.raises(KubeError, match=r"gave no token; log in with kubectl first$"):
                client.get(*SECRET)
        else:
            assert client.get(*SECRET) and client.get(*SECRET)
            assert server.seen[1]["Authorization"] == f"Bearer {granted['id_token']}"
    [_, asked] = issuer.requests
    assert asked.body == b"client_id=c&refresh_token=canary&grant_type=refresh_token"


def test_gcloud_renews_the_token_of_an_old_gke_kubeconfig(server, tmp_path):
    granted = {"credential": {"access_token": "new", "token_expiry": "2999-01-01T00:00:00Z"}}
    (tmp_path / "answer").write_text(json.dumps(granted))
    settings = {"access-token": "old", "expiry": "2001-01-01T00:00:00Z"}
    settings |= {"cmd-path": "cat", "cmd-args": str(tmp_path / "answer")}
    server.answers = [FOUND]
    user = {"auth-provider": {"name": "gcp", "config": settings}}
    Client(Connection(kubeconfig(server.url, **user))).get(*SECRET)
    assert server.seen[0]["Authorization"] == "Bearer new"


PAGE = (200, {"kind": "SecretList", "metadata": {"continue": "next"}, "items": [{}]})


@pytest.mark.parametrize(
    ("answers", "status"),
    [
        pytest.param([PAGE, (410, {"kind": "Status"})], 410, id="expired continue token"),
        pytest.param([PAGE, *[(503, {})] * 4], 503, id="lasting server error"),
        pytest.param([(200, b"<html>canary")], None, id="a login page"),
        pytest.param([(404, b"<html>canary")], None, id="a proxy's 404"),
        pytest.param([(302, b"canary", ("Location", "/login"))], 302, id="a redirect"),
    ],
)
def test_a_broken_list_is_never_a_short_one(server, answers, status):
    server.answers = list(answers)
    with pytest.raises(KubeError) as error:
        list(Client(Connection(kubeconfig(server.url))).list(*SECRET[:3]))
    assert (error.value.status, server.answers) == (status, [])
    assert "canary" not in str(error.value)


def test_an_empty_name_does_not_address_the_whole_collection(server):
    with pytest.raises(KubeError, match="empty name"):
        Client(Connection(kubeconfig(server.url))).delete("v1", "secrets", "a", "")
    assert server.seen == []


def test_an_eks_address_gives_the_region_and_aws_beats_a_token():
    config = {"awsAuthConfig": {"clusterName": "eu", "profile": "p"}, "bearerToken": "unused"}
    _, user = resolve(Connection(from_argocd("https://AB.gr7.eu-west-1.eks.amazonaws.com", config)))
    assert list(user) == ["exec"]
    assert " ".join(user["exec"]["args"]) == (
        "eks get-token --cluster-name eu --profile p --region eu-west-1 --output json"
    )
