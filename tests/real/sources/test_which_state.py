"""We read the state that OpenTofu or Terragrunt reads, with its login, or stop where it does."""

import json
import shutil

import pytest

from support.project import run
from support.state_servers import web_server
from support.states import load, tofu, write

OUTPUT = 'output "which" { value = "%s" }\n'
GRANT = b"""<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>ROLE</AccessKeyId>
<SecretAccessKey>x</SecretAccessKey><SessionToken>x</SessionToken>
<Expiration>2099-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>"""
SKIPS = ("credentials_validation", "requesting_account_id", "metadata_api_check", "s3_checksum")


@pytest.fixture
def s3(monkeypatch):
    """Settings for a stand-in for S3 and STS. A bucket admits only the key that it is named for."""
    objects = {}

    def answer(request):
        path = request.path.partition("?")[0].replace("%3A", ":")
        bucket, _, key = path[1:].partition("/")
        if request.method == "POST":
            return GRANT
        if f"Credential={bucket.upper()}/" not in request.headers["authorization"]:
            return (403,)
        if request.method == "PUT":
            objects[key] = request.body
        if key:
            return objects.get(key, (404, b"<Error><Code>NoSuchKey</Code></Error>"))
        listed = "".join(f"<Contents><Key>{name}</Key></Contents>" for name in objects)
        return f"<ListBucketResult>{listed}</ListBucketResult>".encode()

    with web_server() as web:
        web.answers["*"] = answer
        given = {"ACCESS_KEY_ID": "OWN", "SECRET_ACCESS_KEY": "x", "EC2_METADATA_DISABLED": "true"}
        for name, value in (given | {"ENDPOINT_URL": web.url}).items():
            monkeypatch.setenv(f"AWS_{name}", value)
        lines = [
            f'endpoints = {{ s3 = "{web.url}" }}',
            'region = "eu-west-1"',
            "use_path_style = true",
        ]
        yield "\n".join([*lines, *(f"skip_{check} = true" for check in SKIPS), ""])


def block(kind, settings):
    return f'terraform {{\nbackend "{kind}" {{\n{settings}\n}}\n}}\n'


def ours(directory):
    outcome = load(directory)
    return outcome.error.code if outcome.problems.errors else outcome.outputs["which"]


def theirs(directory):
    done = run("tofu", "output", "-raw", "-no-color", "which", cwd=directory)
    return "not-initialised" if "Backend initialization required" in done.output else done.stdout


def test_edits_of_a_backend_block(s3, tmp_path):
    keys = "[%s]\naws_access_key_id=%s\naws_secret_access_key=x\n"
    settings = f"""{s3}
      key                      = "./${{local.stage}}/${{lower("K")}}"
      bucket                   = "overridden"
      workspace_key_prefix     = var.prefix
      max_retries              = "2"
      allowed_account_ids      = null
      shared_credentials_files = ["one", "two"]
    """
    first = block("s3", settings) + 'locals { stage = "a" }\nvariable "prefix" { default = "w" }\n'
    files = {"one": keys % ("p1", "NO"), "two": keys % ("p2", "SECOND"), "out.tf": OUTPUT % "right"}
    write(tmp_path, files | {"main.tf": first})
    tofu(tmp_path, "init", "-backend-config=bucket=second", "-backend-config=profile=p2")
    tofu(tmp_path, "workspace", "new", "prod")
    tofu(tmp_path, "apply", "-auto-approve")

    pointer = ".terraform/terraform.tfstate"  # OpenTofu rewrites it after a harmless edit
    initialised = {"main.tf": first, pointer: (tmp_path / pointer).read_bytes()}

    def edited(old, new):
        return {"main.tf": first.replace(old, new)}

    sound = [
        {},
        edited("      key ", "# a comment\nkey"),
        edited('"2"', "2"),
        edited('"overridden"', '"second"\nprofile = "p2"'),
        {"terraform.tfvars": 'prefix = "w"'},
    ]
    stale = [
        edited("./$", "./new/$"),
        edited('"a"', '"b"'),
        edited("overridden", "third"),
        edited("workspace_key_prefix ", "# "),
        edited("max_retries ", 'sse_customer_key = null\nacl = "private"\nmax_retries '),
        {"a.auto.tfvars": 'prefix = "v"'},
        {"a_override.tf": block("s3", f'{s3}bucket = "second"\nkey = "k"')},
        {"main.tofu": first.replace('"a"', '"b"')},
    ]
    for changes, expected in ((sound, "right"), (stale, "not-initialised")):
        for change in changes:
            write(tmp_path, initialised | change)
            assert (ours(tmp_path), theirs(tmp_path)) == (expected, expected), change
            for name in change:
                (tmp_path / name).unlink()


def test_edits_of_a_local_backend_in_json(tmp_path):
    def declaring(**settings):
        return {"main.tf.json": json.dumps({"terraform": {"backend": {"local": settings}}})}

    write(tmp_path, declaring(path="a") | {"out.tf": OUTPUT % "right"})
    tofu(tmp_path, "init", "-backend-config=workspace_dir=w")
    tofu(tmp_path, "apply", "-auto-approve")
    assert ours(tmp_path) == "right"
    for change in (declaring(path="b"), declaring(), {"main.tf.json": "{}"}):
        assert theirs(write(tmp_path, change)) == ours(tmp_path) == "not-initialised"


def terragrunt(unit, *arguments):
    return run("terragrunt", "run", "--non-interactive", "--", *arguments, cwd=unit).ok().stdout


def test_a_units_role_workspace_and_key(s3, tmp_path):
    unit = f"""
      iam_role = "arn:aws:iam::012345678901:role/unit"
      remote_state {{
        backend  = "s3"
        generate = {{ path = "backend.tf", if_exists = "overwrite" }}
        config   = {{
          {s3}bucket = "role"
          key = "overridden"
        }}
      }}
      terraform {{
        extra_arguments "key" {{
          commands  = ["init"]
          arguments = ["-backend-config=key=k"]
        }}
        extra_arguments "workspace" {{
          commands = ["apply", "output"]
          env_vars = {{ TF_WORKSPACE = "prod" }}
        }}
      }}
    """
    write(tmp_path, {"terragrunt.hcl": unit, "main.tf": OUTPUT % "${terraform.workspace}"})
    terragrunt(tmp_path, "workspace", "new", "prod")
    terragrunt(tmp_path, "apply", "-auto-approve")
    assert ours(tmp_path) == "prod"
    shutil.rmtree(tmp_path / ".terragrunt-cache")
    assert ours(tmp_path) == "prod"


def test_units_with_a_generated_or_a_local_backend(tmp_path):
    generated = f"""
      download_dir = "{tmp_path}/downloads"
      terraform {{ source = "../module" }}
      generate "backend" {{
        path      = "backend.tf"
        if_exists = "overwrite"
        contents  = {json.dumps(block("local", 'path = "${get_terragrunt_dir()}/a.json"'))}
      }}
    """
    local = """
      terraform { source = "../module" }
      remote_state {
        backend  = "local"
        generate = { path = "backend.tf", if_exists = "overwrite" }
        config   = { path = "${get_terragrunt_dir()}/b.json" }
      }
    """
    files = {"generated/terragrunt.hcl": generated, "local/terragrunt.hcl": local}
    write(tmp_path, files | {"module/main.tf": OUTPUT % "right"})
    for unit in (tmp_path / "generated", tmp_path / "local"):
        assert ours(unit) == "state-missing"
        terragrunt(unit, "apply", "-auto-approve")
        assert ours(unit) == "right"

    write(tmp_path, {"generated/terragrunt.hcl": generated.replace("a.json", "c.json")})
    assert ours(tmp_path / "generated") == "not-initialised"
    write(tmp_path, files)
    shutil.rmtree(tmp_path / "downloads")
    shutil.rmtree(tmp_path / "local/.terragrunt-cache")
    assert ours(tmp_path / "generated") == ours(tmp_path / "local") == "right"
