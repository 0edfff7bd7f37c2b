"""The pg and consul backends, on real servers, with state that OpenTofu wrote."""

import random

import pytest
import urllib3

from appset_bridge._sandbox.processes import free_port
from appset_bridge._terraform import faults
from support.state_servers import CONSUL_TOKEN, POSTGRES_PASSWORD, consul_server, postgres_server
from support.states import applied, load, secret, small_outputs, workspaces_in, write


@pytest.fixture(scope="module")
def postgres(tmp_path_factory):
    with postgres_server() as address:
        url = f"{address}?sslmode=disable"
        folder = tmp_path_factory.mktemp("pg")
        yield url, applied(folder, 'backend "pg" {}', "prod", env={"PG_CONN_STR": url})


@pytest.mark.parametrize("workspace", ["default", "prod"])
def test_postgres_url(postgres, workspace):
    spec = {"terraform": secret(postgres[0]), "workspace": workspace}
    assert load(spec).outputs == small_outputs(workspace)


def test_postgres_from_the_environment(postgres, monkeypatch):
    monkeypatch.setenv("PG_CONN_STR", postgres[0])
    assert load(postgres[1]).outputs == small_outputs("prod")
    assert load("pg://").outputs == small_outputs()
    every = load({"terraform": "pg://", "workspace": "*"})
    assert workspaces_in(every) == {"default": "default", "prod": "prod"}
    monkeypatch.setattr(faults, "MAX_BYTES", 10)
    assert load("pg://").error.code == "too-large"


@pytest.mark.parametrize(
    ("old", "new", "fields", "code"),
    [
        pytest.param("", "", {"workspace": "typo"}, "state-missing", id="no row"),
        pytest.param(
            "", "", {"backend": {"schema_name": 'a"; b'}}, "state-missing", id="no schema"
        ),
        pytest.param("/postgres?", "/typo?", {}, "state-missing", id="no database"),
        pytest.param(POSTGRES_PASSWORD, "CANARY-x", {}, "state-credentials", id="wrong password"),
        pytest.param(POSTGRES_PASSWORD, "CANARY%zz", {}, "backend-settings", id="bad escape"),
        pytest.param("=disable", "=require&password=CANARY", {}, "state-tls", id="no TLS"),
    ],
)
def test_postgres_errors(postgres, old, new, fields, code):
    assert load({"terraform": postgres[0].replace(old, new), **fields}).error.code == code


def test_postgres_that_is_down():
    error = load(f"postgres://me:CANARY@127.0.0.1:{free_port()}/db").error
    assert (error.code, "tried 4 times" in error.cause) == ("state-unreachable", True)


@pytest.fixture(scope="module")
def consul():
    with consul_server() as address:
        yield address


@pytest.fixture(autouse=True)
def _consul_token(monkeypatch):
    monkeypatch.setenv("CONSUL_HTTP_TOKEN", CONSUL_TOKEN)


def consul_backend(address, path, gzip):
    return f'backend "consul" {{\naddress = "{address}"\npath = "{path}"\ngzip = {gzip}\n}}'


def test_consul(consul, tmp_path, monkeypatch):
    applied(tmp_path, consul_backend(consul, "team/eks", "false"), "prod")
    assert load(tmp_path).outputs == small_outputs("prod")
    assert load(f"consul://{consul}/team/eks").outputs == small_outputs()
    monkeypatch.setenv("CONSUL_HTTP_ADDR", f"http://{consul}")
    assert load({"terraform": "consul:///team/eks", "workspace": "prod"}).outputs["where"] == "prod"
    assert workspaces_in(load("consul:///team/*")) == {"eks": "default"}
    every = load({"terraform": "consul:///*/eks", "workspace": "*"})
    assert workspaces_in(every) == {"team/default": "default", "team/prod": "prod"}
    assert load("consul:///typo/*").error.code == "glob-no-match"
    assert load("consul:///team/typo").error.code == "state-missing"
    monkeypatch.setenv("CONSUL_HTTP_TOKEN", "CANARY-wrong")
    assert load(tmp_path).error.code == "state-forbidden"
    assert load("consul:///team/*").error.code == "state-forbidden"


@pytest.mark.parametrize("gzip", ["false", "true"])
def test_consul_chunks(consul, tmp_path, gzip):
    large = random.Random(1).randbytes(600_000).hex()
    write(tmp_path, {"large.txt": large})
    more = 'output "large" { value = [file("large.txt")] }'
    applied(tmp_path, consul_backend(consul, f"large-{gzip}", gzip), more=more)
    assert load(tmp_path).outputs["large"] == [large]

    keys, login = f"http://{consul}/v1/kv/", {"X-Consul-Token": CONSUL_TOKEN}
    chunks = urllib3.request("GET", f"{keys}large-{gzip}?raw", headers=login).json()["chunks"]
    urllib3.request("DELETE", keys + chunks[-1], headers=login)
    assert load(tmp_path).error.code == "state-truncated"
