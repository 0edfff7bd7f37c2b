"""The azurerm backend, on Azurite. OpenTofu cannot write there, so the test uploads its state."""

import base64
from datetime import UTC, datetime, timedelta

import pytest
from azure.storage.blob import ContainerClient, generate_container_sas

from support.state_servers import AZURE_ACCOUNT, AZURE_KEY, azurite_server
from support.states import applied, load, small_outputs, workspaces_in


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    local = applied(tmp_path_factory.mktemp("azure"), "", "prod")
    with azurite_server() as url:
        login = {"account_name": AZURE_ACCOUNT, "account_key": AZURE_KEY}
        container = ContainerClient(url, "states", login)
        container.create_container()
        container.upload_blob("eks.tfstate", (local / "terraform.tfstate").read_bytes())
        in_prod = local / "terraform.tfstate.d/prod/terraform.tfstate"
        container.upload_blob("eks.tfstateenv:prod", in_prod.read_bytes())
        container.upload_blob("zero", b"")
        yield url


@pytest.fixture
def read(endpoint, monkeypatch):
    monkeypatch.setenv("ARM_ACCESS_KEY", AZURE_KEY)
    backend = {"blob_endpoint": endpoint}
    return lambda path, **fields: load(
        {"terraform": f"az://{AZURE_ACCOUNT}/{path}", "backend": backend, **fields}
    )


@pytest.mark.parametrize("workspace", ["default", "prod"])
def test_workspaces(read, workspace):
    assert read("states/eks.tfstate", workspace=workspace).outputs == small_outputs(workspace)
    states = read("states/*.tfstate", workspace=workspace).value
    assert {key: state["outputs"] for key, state in states.items()} == {
        "eks": small_outputs(workspace)
    }
    assert workspaces_in(read("states/eks.tfstate", workspace="*"))[workspace] == workspace


def test_sas_token(read, monkeypatch):
    expiry = datetime.now(UTC) + timedelta(hours=1)
    token = generate_container_sas(
        AZURE_ACCOUNT, "states", AZURE_KEY, permission="r", expiry=expiry
    )
    monkeypatch.delenv("ARM_ACCESS_KEY")
    monkeypatch.setenv("ARM_SAS_TOKEN", f"?{token}")
    assert read("states/eks.tfstate").outputs == small_outputs()
    assert read("states/*").error.code == "state-forbidden"


@pytest.mark.parametrize(
    ("path", "key", "code"),
    [
        pytest.param("states/typo", AZURE_KEY, "state-missing", id="no blob"),
        pytest.param("typo/eks.tfstate", AZURE_KEY, "state-missing", id="no container"),
        pytest.param("states/zero", AZURE_KEY, "state-empty", id="empty blob"),
        pytest.param("states/typo*", AZURE_KEY, "glob-no-match", id="no match"),
        pytest.param(
            "states/zero", base64.b64encode(b"x").decode(), "state-forbidden", id="bad key"
        ),
        pytest.param("states/zero", "CANARY-a", "state-credentials", id="key is not base64"),
    ],
)
def test_errors(read, monkeypatch, path, key, code):
    monkeypatch.setenv("ARM_ACCESS_KEY", key)
    assert read(path).error.code == code
