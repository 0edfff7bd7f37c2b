"""Every format and a local working directory, as OpenTofu writes them."""

import base64
import gzip
import json
import shutil

import pytest

from appset_bridge._core.marks import Sensitive, Unknown, masked
from support.project import run
from support.state_servers import web_server
from support.states import SMALL, applied, load, secret, small_outputs, tofu, write

ODD_KEY = 'a.b["c"]\\ ${x}'
ROOT = r"""
variable "next" { default = false }
module "net" {
  source   = "./net"
  for_each = toset(["eu.1"])
}
resource "terraform_data" "odd" {
  for_each = toset(["0", "a.b[\"c\"]\\ $${x}"])
  input    = each.key
}
resource "terraform_data" "db" {
  input = {
    host  = "db.test"
    login = { password = sensitive("CANARY-db") }
    ports = [1, sensitive(2)]
  }
}
resource "terraform_data" "release" { triggers_replace = var.next }
resource "terraform_data" "old" { count = var.next ? 0 : 1 }
data "terraform_remote_state" "other" {
  backend = "local"
  config  = { path = "other/terraform.tfstate" }
}
output "version" { value = var.next ? "1.31" : "1.30" }
output "numbers" { value = tolist([9007199254740993, 0.25]) }
output "release" { value = { channel = "stable", ids = ["fixed", terraform_data.release.id] } }
output "dropped" { value = var.next ? null : true }
output "dsn" { value = "postgres://app:${terraform_data.db.output.login.password}@db.test" }
output "login" {
  value     = { user = "app", password = "CANARY-db" }
  sensitive = true
}
output "session" {
  value     = terraform_data.release.id
  sensitive = true
}
"""
NET = """resource "terraform_data" "subnet" {
  count = 2
  input = "10.${count.index}.0.0/16"
}"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("formats"), {"main.tf": ROOT, "net/main.tf": NET})
    applied(folder / "other", "", "prod")
    tofu(folder, "init")
    tofu(folder, "apply", "-auto-approve")
    tofu(folder, "plan", "-var=next=true", "-out=next.plan")
    tofu(folder, "plan", "-var=next=true", "-target=terraform_data.old", "-out=target.plan")
    tofu(folder, "plan", "-destroy", "-out=destroy.plan")
    return write(
        folder,
        {
            "output.json": tofu(folder, "output", "-json"),
            "show.json": tofu(folder, "show", "-json"),
            "state.gz": gzip.compress(tofu(folder, "state", "pull").encode()),
            **{
                f"{plan}.json": tofu(folder, "show", "-json", f"{plan}.plan")
                for plan in ("next", "target", "destroy")
            },
        },
    )


@pytest.mark.parametrize("name", [".", "terraform.tfstate", "state.gz", "output.json", "show.json"])
def test_outputs(folder, name):
    outcome = load(name, folder)
    outputs = outcome.outputs
    assert (outputs["version"], outputs["dropped"]) == ("1.30", True)
    assert outputs["numbers"] == [9007199254740993, 0.25]
    assert outputs["login"] == {"user": secret("app"), "password": secret("CANARY-db")}
    assert outputs["login"]["user"].origin == "sources.s.outputs.login.user"
    assert outcome.loaded.types["numbers"] == ["list", "number"]
    assert any("output dsn of" in warning.cause for warning in outcome.problems.warnings)


@pytest.mark.parametrize("name", ["terraform.tfstate", "show.json", "next.json", "target.json"])
def test_resources(folder, name):
    resources = load(name, folder).value["resources"]
    subnets = 'module.net["eu.1"].terraform_data.subnet'
    assert [subnet["input"] for subnet in resources[subnets]] == ["10.0.0.0/16", "10.1.0.0/16"]
    assert resources[f"{subnets}[1]"]["input"] == "10.1.0.0/16"
    assert resources["terraform_data.odd"].keys() == {"0", ODD_KEY}
    assert "terraform_data.odd[0]" not in resources
    marked = {
        "host": "db.test",
        "login": {"password": secret("CANARY-db")},
        "ports": [1, secret(2)],
    }
    assert resources["terraform_data.db"]["input"] == marked
    assert resources["terraform_data.db"]["output"] == marked
    assert resources["data.terraform_remote_state.other"]["outputs"]["where"] == "default"
    assert ("terraform_data.old[0]" in resources) == (name in ("terraform.tfstate", "show.json"))


def test_addresses_are_those_that_tofu_lists(folder):
    resources = load(".", folder).value["resources"]
    instances = {address for address in resources if not resources.members(address)}
    assert instances == set(tofu(folder, "state", "list").splitlines())


def test_a_plan_replaces_its_source(folder):
    outcome = load("absent.tfstate", folder, plans={"s": folder / "next.json"})
    outputs, origin = outcome.outputs, "sources.s.outputs"
    assert outputs["version"] == "1.31"
    assert "dropped" not in outputs
    ids = ["fixed", Unknown(f"{origin}.release.ids[1]")]
    assert outputs["release"] == {"channel": "stable", "ids": ids}
    assert outputs["session"] == Sensitive(Unknown(f"{origin}.session"), "")
    assert (
        masked(outcome.value["resources"]["terraform_data.release"]["id"]) == "(known after apply)"
    )
    assert outcome.loaded.stamps == {}


def test_a_targeted_plan_keeps_the_other_outputs(folder):
    assert load("target.json", folder).outputs["numbers"] == [9007199254740993, 0.25]


@pytest.mark.parametrize(
    ("name", "code"), [("next.plan", "binary-plan"), ("destroy.json", "state-destroyed")]
)
def test_plans_that_cannot_be_used(folder, name, code):
    assert load(name, folder).error.code == code


def test_local_workspaces(folder, monkeypatch):
    other = folder / "other"
    assert load(other).outputs == small_outputs("prod")
    monkeypatch.setenv("TF_WORKSPACE", "default")
    assert load(other).outputs == small_outputs()
    assert load({"terraform": str(other), "workspace": "prod"}).outputs == small_outputs("prod")
    assert load({"terraform": str(other), "workspace": "typo"}).error.code == "state-missing"


def test_destroyed(tmp_path):
    applied(tmp_path, 'backend "local" { path = "kept/here.json" }')
    assert load(tmp_path).outputs == small_outputs()
    assert load(".terraform/terraform.tfstate", tmp_path).error.code == "backend-pointer"
    tofu(tmp_path, "destroy", "-auto-approve")
    assert load(tmp_path).error.code == "state-destroyed"


def test_encrypted(tmp_path, monkeypatch):
    settings = r"""
      key_provider "pbkdf2" "main" {
        passphrase               = "CANARY \"quoted\" passphrase"
        iterations               = 200000
        hash_function            = "sha256"
        encrypted_metadata_alias = "renamed"
      }
      method "aes_gcm" "main" { keys = key_provider.pbkdf2.main }
      state { method = method.aes_gcm.main }
    """
    applied(tmp_path, "", env={"TF_ENCRYPTION": settings})
    right = {"terraform": ".", "passphrase": secret('CANARY "quoted" passphrase')}
    assert load(right, tmp_path).outputs == small_outputs()
    assert load(".", tmp_path).error.code == "passphrase-missing"
    assert load(right | {"passphrase": "CANARY-wrong"}, tmp_path).error.code == "passphrase-wrong"
    monkeypatch.setenv("TF_ENCRYPTION", settings)
    stored = json.loads((tmp_path / "terraform.tfstate").read_bytes())
    assert str(load(".", tmp_path).loaded.stamps["s"]) == f"{stored['lineage']}@{stored['serial']}"


def test_http_backend_and_data_directory(tmp_path, monkeypatch):
    stored, login = [], "Basic " + base64.b64encode(b"ci:CANARY-http").decode()

    def backend(request):
        if request.headers.get("authorization") != login:
            return (401,)
        if request.method == "POST":
            stored.append(request.body)
        return stored[-1] if stored else (404,)

    monkeypatch.setenv("TF_DATA_DIR", "elsewhere")
    monkeypatch.setenv("TF_HTTP_PASSWORD", "CANARY-http")
    with web_server() as web:
        web.answers["/state"] = backend
        applied(tmp_path, f'backend "http" {{\naddress = "{web.url}/state"\nusername = "ci"\n}}')
        web.requests.clear()
        assert load(tmp_path).outputs == small_outputs()
        assert load(f"{web.url}/state").error.code == "state-credentials"
        assert {request.method for request in web.requests} == {"GET"}

    shutil.rmtree(tmp_path / "elsewhere")
    write(tmp_path, {"terraform.tfstate": stored[-1]})
    assert load(tmp_path).error.code == "not-initialised"


def test_terragrunt_with_no_backend(tmp_path):
    write(tmp_path, {"terragrunt.hcl": "", "main.tf": SMALL})
    run("terragrunt", "apply", "-auto-approve", "--non-interactive", cwd=tmp_path).ok()
    assert load(tmp_path).outputs == small_outputs()
