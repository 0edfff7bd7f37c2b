"""Logins with no credentials, with a CA that does not load or fit, or with a local address."""

import base64
import re
import ssl

import pytest

from appset_bridge._sandbox.pki import Authority
from support.certificates import pem

CA = pem(content=b"CANARY" * 40)
SANDBOX = Authority()
PAIR = SANDBOX.issue("CN=someone")
LINES = CA.splitlines(keepends=True)
GKE = "https://gke-0a1b-1234.europe-west1.gke.goog"
EKS = "https://0A1B.gr7.eu-west-1.eks.amazonaws.com"


def login(server="https://a.test", ca=CA, **tls):
    tls |= {"caData": ca} if ca else {}
    return {"server": server, "config": {"bearerToken": "CANARY", "tlsClientConfig": tls}}


def only(**config):
    return {"server": "https://a.test", "config": config}


def kubeconfig(server, **user):
    cluster = {
        "server": server,
        "certificate-authority-data": base64.b64encode(CA.encode()).decode(),
    }
    return {
        "kubeconfig": {
            "clusters": [{"name": "k", "cluster": cluster}],
            "users": [{"name": "k", "user": user}],
            "contexts": [{"name": "k", "context": {"cluster": "k", "user": "k"}}],
        }
    }


CASES = {
    "warning[login-empty]": {
        "only a CA": only(tlsClientConfig={"caData": CA}),
        "only insecure": only(tlsClientConfig={"insecure": True}),
        "a kubeconfig with no user's fields": kubeconfig("https://a.test"),
    },
    "error[login-empty]": {
        "computed": {"server": "https://a.test", "config": "${{ {'proxyUrl': 'http://p'} }}"},
    },
    "error[login]": {
        "escaped line breaks": login(ca=CA.replace("\n", "\\n")),
        "spaces for line breaks": login(ca=CA.replace("\n", " ")),
        "indented": login(ca="  ".join(LINES)),
        "no END line": login(ca="".join(LINES[:-1])),
        "a line is lost": login(ca="".join(LINES[:2] + LINES[3:])),
        "no BEGIN and END": login(ca="".join(LINES[1:-1])),
        "DER": login(ca=base64.b64encode(ssl.PEM_cert_to_DER_cert(SANDBOX.certificate)).decode()),
        "a key on one line": login(
            certData=PAIR.certificate, keyData=PAIR.key.replace("\n", "\\n")
        ),
    },
    "warning[login-ca]": {
        "GKE's DNS endpoint": login(GKE),
        "Connect gateway": login("https://connectgateway.googleapis.com/v1/projects/1"),
        "EKS with no CA": login(EKS, None),
        "AKS with no CA": login("https://a-1.hcp.westeurope.azmk8s.io:443", None),
        "an IP address with no CA": login("https://192.0.2.1", None, insecure=False),
    },
    "warning[login-loopback]": {
        "a kubeconfig": kubeconfig("https://127.0.0.1:6443", token="CANARY"),
        **{host: login(f"https://{host}:6443") for host in ("localhost", "0.0.0.0", "[::1]")},
    },
    "": {
        "a real certificate and key": only(
            tlsClientConfig={"certData": PAIR.certificate, "keyData": PAIR.key}
        ),
        "CRLF and no last line break": login(ca=CA.replace("\n", "\r\n").strip()),
        "a bundle with comments": login(ca=f"# first\n{CA}subject: second\n{SANDBOX.certificate}"),
        "GKE's DNS endpoint with no CA": login(GKE, None),
        "GKE's DNS endpoint with its root": login(GKE, pem(content=b"Google Trust Services LLC")),
        "EKS with its CA": login(EKS),
        "EKS, unchecked": login(EKS, None, insecure=True),
        "another host with no CA": login(ca=None),
        "the sandbox": login("https://127.0.0.1:6443", SANDBOX.certificate),
        "a name that starts with localhost": login("https://localhost.example.test"),
    },
}


@pytest.mark.parametrize(
    ("given", "said"),
    [pytest.param(each, said, id=name) for said in CASES for name, each in CASES[said].items()],
)
def test_what_is_said_of_a_login(workspace, given, said):
    workspace.write({"clusters": [{"name": "a", **given}]})
    done = workspace.run("render")
    assert "".join(re.findall(r"(?:error|warning)\[[\w-]+\]", done.stderr)) == said
    assert "CANARY" not in done.stderr
