"""The s3 backend, on SeaweedFS, with state that OpenTofu wrote."""

import shutil

import pytest

from support.project import run
from support.states import (
    SMALL,
    applied,
    load,
    raw_state,
    secret,
    small_outputs,
    workspaces_in,
    write,
)
from tools.s3_server import BUCKET, CREDENTIALS, s3_server

SKIPS = ("credentials_validation", "requesting_account_id", "metadata_api_check")


def settings(server, key):
    return f"""
      bucket         = "{BUCKET}"
      key            = "{key}"
      region         = "us-east-1"
      endpoints      = {{ s3 = "{server.url}" }}
      use_path_style = true
    """ + "".join(f"skip_{check} = true\n" for check in SKIPS)


@pytest.fixture(scope="module")
def server():
    with s3_server() as running:
        yield running


@pytest.fixture(scope="module")
def directory(server, tmp_path_factory):
    backend = f'backend "s3" {{ {settings(server, "eks/main.tfstate")} }}'
    return applied(tmp_path_factory.mktemp("s3"), backend, "prod", env=CREDENTIALS)


@pytest.fixture(autouse=True)
def _environment(server, monkeypatch):
    for name, value in (CREDENTIALS | {"AWS_ENDPOINT_URL_S3": server.url}).items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize("workspace", ["default", "prod"])
def test_url_and_workspace(directory, workspace):
    spec = {"terraform": f"s3://{BUCKET}/eks/main.tfstate", "workspace": workspace}
    assert load(spec).outputs == small_outputs(workspace)


def test_a_directory_gives_its_own_endpoint_and_selected_workspace(directory, monkeypatch):
    monkeypatch.delenv("AWS_ENDPOINT_URL_S3")
    assert load(directory).outputs == small_outputs("prod")


def test_reading_writes_nothing(server, directory):
    before = server.client.list_objects_v2(Bucket=BUCKET)["Contents"]
    assert load({"terraform": str(directory), "workspace": "typo"}).error.code == "state-missing"
    assert load(directory).loaded.stamps["s"].lineage
    assert server.client.list_objects_v2(Bucket=BUCKET)["Contents"] == before


def test_glob(server, directory):
    for key in ("blue.tfstate", "a b+c.tfstate", "blue.tfstate.tflock", "deep/er.tfstate"):
        server.put(f"teams/{key}", raw_state({"key": key}))
    states = load(f"s3://{BUCKET}/teams/*.tfstate").value
    assert {match: state["outputs"]["key"] for match, state in states.items()} == {
        "a b+c": "a b+c.tfstate",
        "blue": "blue.tfstate",
    }
    in_prod = load({"terraform": f"s3://{BUCKET}/*/main.tfstate", "workspace": "prod"})
    assert in_prod.value["eks"]["outputs"] == small_outputs("prod")
    assert list(load(f"s3://{BUCKET}/env:/*/eks/main.tfstate").loaded.stamps) == ["s/prod"]


def test_a_star_in_the_workspace(directory):
    in_directory = load({"terraform": str(directory), "workspace": "*"})
    assert workspaces_in(in_directory) == {"default": "default", "prod": "prod"}
    both = load({"terraform": f"s3://{BUCKET}/*/main.tfstate", "workspace": "pr*"})
    assert workspaces_in(both) == {"eks/od": "prod"}


@pytest.mark.parametrize(
    ("path", "backend", "code"),
    [
        pytest.param(f"{BUCKET}/typo", {}, "state-missing", id="no key"),
        pytest.param("no-bucket/key", {}, "state-missing", id="no bucket"),
        pytest.param(f"{BUCKET}/typo/*", {}, "glob-no-match", id="no match"),
        pytest.param(f"{BUCKET}/zero", {}, "state-empty", id="zero bytes"),
        pytest.param(f"{BUCKET}/zero", {"profile": "typo"}, "state-credentials", id="no profile"),
        pytest.param(f"{BUCKET}/zero", {"regoin": "x"}, "backend-settings", id="misspelt setting"),
        *(
            pytest.param(
                f"{BUCKET}/{key}",
                {"access_key": "test", "secret_key": secret("CANARY-wrong")},
                "state-forbidden",
                id=f"wrong secret for {key}",
            )
            for key in ("zero", "*")
        ),
    ],
)
def test_errors(server, path, backend, code):
    server.put("zero", b"")
    assert load({"terraform": f"s3://{path}", "backend": backend}).error.code == code


def test_a_profile_beats_keys_in_the_environment(directory, tmp_path, monkeypatch):
    keys = f"aws_access_key_id=test\naws_secret_access_key={CREDENTIALS['AWS_SECRET_ACCESS_KEY']}"
    write(tmp_path, {"credentials": f"[ci]\n{keys}"})
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    backend = {"profile": "ci", "shared_credentials_files": [str(tmp_path / "credentials")]}
    assert load({"terraform": str(directory), "backend": backend}).outputs == small_outputs("prod")


def test_terragrunt(server, tmp_path, monkeypatch):
    root = f"""
      remote_state {{
        backend  = "s3"
        generate = {{ path = "backend.tf", if_exists = "overwrite" }}
        config   = {{ {settings(server, "live/${path_relative_to_include()}/state")} }}
      }}
    """
    unit = """
      include "root" { path = find_in_parent_folders("root.hcl") }
      terraform { source = "../../modules//small" }
    """
    write(tmp_path, {"root.hcl": root, "eu/eks/terragrunt.hcl": unit, "modules/small/a.tf": SMALL})
    folder = tmp_path / "eu/eks"
    run("terragrunt", "apply", "-auto-approve", "--non-interactive", cwd=folder).ok()

    with monkeypatch.context() as without_terragrunt:
        without_terragrunt.setenv("PATH", "")
        assert load("eu/eks", tmp_path).outputs == small_outputs()
        shutil.rmtree(folder / ".terragrunt-cache")
        assert load("eu/eks", tmp_path).error.code == "not-initialised"
    assert load("*/eks", tmp_path).value["eu"]["outputs"] == small_outputs()
    assert [path.name for path in folder.iterdir() if path.name[0] != "."] == ["terragrunt.hcl"]

    write(folder, {"terragrunt.hcl": "include {"})
    assert load("eu/eks", tmp_path).error.code == "terragrunt"
