"""Terragrunt units, from what `terragrunt render` prints. The real program is in tests/real."""

import os
import re

import pytest

from appset_bridge._sources import terragrunt
from support.states import load, raw_state, write

BOTH = ["apply", "output"]
GRANT = """<R><{0}Result><Credentials><AccessKeyId>{1}</AccessKeyId><SessionToken>t</SessionToken>
<SecretAccessKey>x</SecretAccessKey><Expiration>2099-01-01T00:00:00Z</Expiration>
</Credentials></{0}Result></R>"""
ROLE = "arn:aws:iam::012345678901:role/"


def extra(*blocks):
    return {"terraform": {"extra_arguments": dict(enumerate(blocks))}}


def variables(commands=BOTH, **given):
    return {"commands": commands, "env_vars": given}


def init(*arguments):
    return {"commands": ["init"], "arguments": arguments}


def hook(script, **fields):
    block = {"commands": BOTH, "execute": ["sh", "-c", script], **fields}
    return {"terraform": {"before_hook": {"select": block}}}


def profiles(**keys):
    return "".join(
        f"[{p}]\naws_access_key_id={k}\naws_secret_access_key=x\n" for p, k in keys.items()
    )


@pytest.fixture
def read(web, tmp_path, monkeypatch):
    """Gives the object that a unit reads and the key that asks for it, or the error's code."""
    for name, value in {"AWS_ACCESS_KEY_ID": "OWN", "AWS_SECRET_ACCESS_KEY": "x"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")

    def answer(request):
        signed = re.search(r"Credential=([\w-]+)", request.headers.get("authorization", ""))
        key = signed[1] if signed else "TOKEN"
        if request.method == "GET":
            return raw_state({"read": f"{request.path.replace('%3A', ':')} as {key}"})
        action, role = re.search(r"Action=(\w+).*role%2F(\w+)", request.body.decode()).groups()
        return GRANT.format(action, f"{key}-{role}").encode()

    web.answers["*"] = answer

    def read(rendered, files=None, source=None, **settings):
        config = {"bucket": "b", "key": "k", "region": "eu-west-1", "use_path_style": True}
        config |= {"endpoints": {"s3": web.url, "sts": web.url}} | settings
        block = {"backend": "s3", "config": config}
        configuration = terragrunt.Configuration({"remote_state": block} | rendered)
        monkeypatch.setattr(terragrunt, "render", lambda _: configuration)
        write(tmp_path, {"terragrunt.hcl": ""} | (files or {}))
        outcome = load({"terraform": str(tmp_path)} | (source or {}))
        return outcome.error.code if outcome.problems.errors else outcome.outputs["read"]

    return read


PROD, PLAIN = "/b/env:/prod/k as OWN", "/b/k as OWN"
UNITS = {
    "nothing more": ({}, PLAIN),
    "a workspace": (extra(variables(TF_WORKSPACE="prod")), PROD),
    "a workspace only for apply": (extra(variables(["apply"], TF_WORKSPACE="prod")), "terragrunt"),
    "a workspace for another command": (extra(variables(["test"], TF_WORKSPACE="prod")), PLAIN),
    "two workspaces": (
        extra(variables(TF_WORKSPACE="a"), variables(TF_WORKSPACE="b")),
        "terragrunt",
    ),
    "two log levels": (extra(variables(TF_LOG="a"), variables(TF_LOG="b")), PLAIN),
    "a hook": (hook("tofu workspace select prod || tofu workspace new prod"), PROD),
    "a hook with a flag": (hook("tofu workspace select -or-create 'prod'"), PROD),
    "a hook that is off": (hook("tofu workspace select prod", **{"if": False}), PLAIN),
    "a hook that computes": (hook("tofu workspace select $STAGE"), "terragrunt"),
    "a key": (extra(init("-upgrade", "-backend-config=key=other")), "/b/other as OWN"),
    "a key in two words": (extra(init("-backend-config", "key=a=b")), "/b/a%3Db as OWN"),
    "a file of settings": (extra(init("-backend-config=more.hcl")), "/b/filed as OWN"),
    "a missing file": (extra(init("-backend-config=absent.hcl")), "terragrunt"),
    "a role": ({"iam_role": f"{ROLE}unit"}, "/b/k as OWN-unit"),
    "a role by token": (
        {"iam_role": f"{ROLE}unit", "iam_web_identity_token": "CANARY"},
        "/b/k as TOKEN-unit",
    ),
    "keys only for apply": (
        extra(variables(["apply"], AWS_ACCESS_KEY_ID="UNIT", AWS_SECRET_ACCESS_KEY="CANARY")),
        "/b/k as UNIT",
    ),
    "a profile, behind our own keys": (extra(variables(AWS_PROFILE="absent")), PLAIN),
}


@pytest.mark.parametrize(("rendered", "expected"), UNITS.values(), ids=UNITS)
def test_the_state_and_login_of_a_unit(read, rendered, expected):
    assert read(rendered, {"more.hcl": 'key = "filed"'}) == expected


def test_the_source_settles_the_workspace(read):
    rendered = extra(variables(["apply"], TF_WORKSPACE="other"))
    assert read(rendered, source={"workspace": "prod"}) == PROD


def test_the_modules_own_block_counts(read):
    files = {"a.tf": 'terraform {\nbackend "s3" {\nkey = "no"\nworkspace_key_prefix = "w"\n}\n}'}
    assert read(extra(variables(TF_WORKSPACE="prod")), files) == "/b/w/prod/k as OWN"


def test_the_backends_role_follows_the_units(read):
    found = read({"iam_role": f"{ROLE}unit"}, assume_role={"role_arn": f"{ROLE}state"})
    assert found == "/b/k as OWN-unit-state"


def test_a_profile_in_the_units_variables(read, tmp_path, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    given = variables(AWS_PROFILE="p", AWS_SHARED_CREDENTIALS_FILE=str(tmp_path / "keys"))
    assert read(extra(given), {"keys": profiles(p="PROFILE")}) == "/b/k as PROFILE"


@pytest.mark.parametrize(
    ("profile", "expected"),
    [("a", "/b/k as A"), ("b", "/b/k as LATER"), ("c", "/b/k as A-c"), ("d", "state-credentials")],
)
def test_every_shared_file_is_read(read, web, monkeypatch, profile, expected):
    monkeypatch.setenv("AWS_ENDPOINT_URL_STS", web.url)
    files = {"one": profiles(a="A", b="B"), "two": profiles(b="LATER"), "config1": "[default]\n"}
    files["config2"] = f"[profile c]\nrole_arn={ROLE}c\nsource_profile=a\n"
    shared = {"shared_credentials_files": ["one", "absent", "two"]}
    shared["shared_config_files"] = ["config1", "config2"]
    assert read({}, files, profile=profile, **shared) == expected


@pytest.mark.parametrize(
    ("key", "prefix", "name"),
    [("./k", None, "env:/prod/k"), ("a//b/../k", "w/", "w/prod/a/k"), ("k", "", "prod/k")],
)
def test_a_workspaces_key_is_cleaned(read, key, prefix, name):
    found = read({}, source={"workspace": "prod"}, key=key, workspace_key_prefix=prefix)
    assert found == f"/b/{name} as OWN"


def test_another_backend_gets_the_units_variables(read, web):
    given = variables(TF_HTTP_ADDRESS=f"{web.url}/by-variable")
    rendered = {"remote_state": {"backend": "http", "config": {}}} | extra(given)
    assert read(rendered) == "/by-variable as TOKEN"


def test_a_remote_module_that_was_never_fetched(read, tmp_path):
    assert read({"remote_state": None, "terraform": {"source": "git::x"}}) == "not-initialised"
    assert "PATH" not in load(tmp_path).error.fix


@pytest.mark.parametrize(
    ("root", "age", "codes"),
    [
        pytest.param("", 60, [], id="as it was"),
        pytest.param("", -60, ["terragrunt"], id="edited since"),
        pytest.param("env_vars = {}", 60, ["terragrunt"], id="with variables"),
    ],
)
def test_the_cache_without_terragrunt(tmp_path, monkeypatch, root, age, codes):
    monkeypatch.setenv("PATH", "")
    copy = "unit/.terragrunt-cache/a/b"
    files = {"unit/terragrunt.hcl": 'include { path = "${dir}/common/root.hcl" }'}
    files |= {"common/root.hcl": root, f"{copy}/terragrunt.hcl": ""}
    files |= {f"{copy}/terraform.tfstate": raw_state(), f"{copy}/.terragrunt-module-manifest": ""}
    edited = write(tmp_path, files).stat().st_mtime - age
    os.utime(tmp_path / "common/root.hcl", (edited, edited))
    assert [error.code for error in load(tmp_path / "unit").problems.errors] == codes
