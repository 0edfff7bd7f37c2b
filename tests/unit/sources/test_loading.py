"""Loading a fleet's sources from local files, globs and working directories."""

import errno
import json
import threading
from pathlib import Path

import pytest

from appset_bridge._core.marks import Sensitive, Unknown, marks_in
from appset_bridge._core.problems import BadInput, dotted
from appset_bridge._fleet.spec.source import SourceSpec
from appset_bridge._sources.files import Disk
from appset_bridge._terraform import faults
from appset_bridge._terraform.history import Stamp
from support.states import (
    instance,
    load,
    load_all,
    raw_state,
    resource,
    secret,
    small_outputs,
    write,
)

MIXED = raw_state(
    {"db": {"host": "h", "password": "p"}, "all": {"a.b": {"t": 1}, "c": {"t": 2}}, "ids": [1, 2]},
    [resource("a.b", instance({"k": "x"}, index_key="m"), instance({"k": "y"}, index_key="n"))],
    sensitive=["db"],
)
DB = {"db.host", "db.password"}
LOCKED = Sensitive(Unknown("secrets.key", pending=False), "secrets.key")


def pointer(kind, **config):
    return json.dumps({"version": 3, "backend": {"type": kind, "config": config}})


@pytest.mark.parametrize(
    ("spec", "code"),
    [
        pytest.param({}, "source-kind", id="nothing"),
        pytest.param({"terraform": "a", "stack": "b"}, "source-kind", id="two kinds"),
        pytest.param({"secret": "a/b", "workspace": "c"}, "source-kind", id="misplaced key"),
        pytest.param({"terraform": ""}, "empty", id="empty address"),
        pytest.param({"terraform": ["a"]}, "type", id="list"),
        pytest.param({"secret": "name"}, "name", id="no namespace"),
        pytest.param({"stack": "a b"}, "name", id="stack name"),
        pytest.param({"terraform": "a", "workspace": "../b"}, "name", id="workspace is a path"),
        pytest.param({"terraform": "a", "sensitive": ["a..b"]}, "path", id="path"),
        pytest.param({"terraform": "a", "accept": ["abc"]}, "accept", id="no serial"),
        pytest.param({"stack": secret("CANARY")}, "sensitive", id="sensitive name"),
    ],
)
def test_bad_specs(spec, code):
    with pytest.raises(BadInput) as raised:
        load(spec)
    assert [problem.code for problem in raised.value.problems] == [code]


def test_the_schema_describes_every_key():
    fields = SourceSpec.model_json_schema()["properties"]
    assert all(field["description"] for field in fields.values())
    assert {"type": "string"} in fields["passphrase"]["anyOf"]


@pytest.mark.parametrize(
    ("sensitive", "nonsensitive", "expected"),
    [
        pytest.param([], ["db.host"], {"db.password"}, id="one leaf"),
        pytest.param(["db.password"], ["db"], {"db.password"}, id="the longer path wins"),
        pytest.param(["db"], ["db"], DB, id="sensitive wins a tie"),
        pytest.param(["all.*.t"], [], DB | {'all["a.b"].t', "all.c.t"}, id="star"),
        pytest.param(["all['a.b']", "ids[1]"], ["db"], {'all["a.b"].t', "ids[1]"}, id="brackets"),
        pytest.param(["resources['a.b'].n.k"], ["db"], {'["a.b"].n.k'}, id="resource"),
        pytest.param(["resources['a.b[\"m\"]']"], ["db"], {'["a.b"].m.k'}, id="instance"),
    ],
)
def test_mark_lists(tmp_path, sensitive, nonsensitive, expected):
    spec = {"terraform": "state", "sensitive": sensitive, "nonsensitive": nonsensitive}
    value = load(spec, write(tmp_path, {"state": MIXED})).value
    everything = value["outputs"] | {"a.b": value["resources"]["a.b"]}
    assert {dotted(path) for path, _ in marks_in(everything)} == expected


@pytest.mark.parametrize("entry", ["bd", "db.hots", "ids[2]", "db.host.x", "resources['a.c']"])
@pytest.mark.parametrize("key", ["sensitive", "nonsensitive"])
def test_an_entry_that_matches_nothing(tmp_path, key, entry):
    error = load(
        {"terraform": "state", key: ["ids", entry]}, write(tmp_path, {"state": MIXED})
    ).error
    assert (error.code, error.at.path) == ("mark-unmatched", ("sources", "s", key, 1))


@pytest.mark.parametrize(
    ("copy", "lists", "warned"),
    [
        pytest.param("CANARY-out", {}, True, id="of an output"),
        pytest.param({"deep": ["CANARY-attr"]}, {}, True, id="of an attribute"),
        pytest.param("pg://u:CANARY-out@h", {}, True, id="inside text"),
        pytest.param("CANARY-out", {"sensitive": ["copy"]}, False, id="marked by the list"),
        pytest.param("CANARY-out", {"nonsensitive": ["copy"]}, False, id="declared public"),
        pytest.param("CANARY-out", {"nonsensitive": ["token"]}, False, id="original is public"),
        pytest.param("admin", {}, False, id="short"),
    ],
)
def test_a_lost_mark_gets_a_warning(tmp_path, copy, lists, warned):
    marked = resource("a.b", instance({"key": "CANARY-attr"}, ["key"]))
    outputs = {"token": ["CANARY-out", "admin"], "copy": copy}
    write(tmp_path, {"state": raw_state(outputs, [marked], sensitive=["token"])})
    assert load({"terraform": "state", **lists}, tmp_path).warnings == ["unmarked-secret"] * warned


def test_tainted(tmp_path):
    state = raw_state(resources=[resource("a.b", instance({}, status="tainted"))])
    assert load("state", write(tmp_path, {"state": state})).warnings == ["tainted"]


@pytest.fixture
def teams(tmp_path):
    names = (
        "t[1]/blue.tfstate",
        "t[1]/red.v2.tfstate",
        "t[1]/.hidden.tfstate",
        "t[1]/x.tfstate.bak",
    )
    states = {name: raw_state({"file": name}) for name in names}
    return write(tmp_path, states | {"live/eu/a/terraform.tfstate": MIXED, "live/README": ""})


@pytest.mark.parametrize(
    ("pattern", "keys"),
    [
        ("t[1]/*.tfstate", ["blue", "red.v2"]),
        ("live/../t[1]/b*.tfstate", ["lue"]),
        ("{root}/t[1]/*.tfstate", ["blue", "red.v2"]),
        ("live/*/*/terraform.tfstate", ["eu/a"]),
        ("live/*/a", ["eu"]),
        ("live/eu/*/", ["a"]),
    ],
)
def test_globs(teams, pattern, keys):
    loaded = load(pattern.format(root=teams), teams).loaded
    assert list(loaded.value) == keys
    assert loaded.stamps == {f"s/{key}": Stamp("one", 3) for key in keys}


@pytest.mark.parametrize(
    ("spec", "code"),
    [
        ("typo.tfstate", "state-missing"),
        ("live/README/below", "state-missing"),
        ("typo/*.tfstate", "glob-no-match"),
        ("live/**/a", "address"),
        ("a\0b", "address"),
        ("x" * 5000, "state-unreadable"),
        ("ftp://CANARY@host/a", "address"),
        ("s3://key:CANARY@bucket/a", "address"),
        ("s3://bucket", "address"),
        ("az://account/container/key?sig=CANARY", "address"),
        ("host=db password=CANARY", "state-missing"),
        ("https:/me:CANARY@host/*", "glob-no-match"),
        ("az://container/key", "address"),
        (secret("CANARY.tfstate"), "state-missing"),
        ({"terraform": "t[1]/blue.tfstate", "workspace": "prod"}, "backend-settings"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_addresses(teams, spec, code):
    assert load(spec if isinstance(spec, dict) else {"terraform": spec}, teams).error.code == code


def test_one_bad_member_fails_the_glob(teams):
    (teams / "t[1]/gone.tfstate").symlink_to("nowhere")
    assert load("t[1]/*.tfstate", teams).error.cause == "t[1]/gone.tfstate does not exist"


def test_a_directory_that_cannot_be_listed_fails_the_glob(teams, monkeypatch):
    def refuse(_):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(Path, "iterdir", refuse)
    assert load("live/*/a", teams).error.code == "state-unreadable"


def test_a_large_file_is_refused_unread(tmp_path):
    with (tmp_path / "state").open("wb") as file:
        file.truncate(faults.MAX_BYTES + 1)
    assert load("state", tmp_path).error.code == "too-large"


def test_plans_for_members(teams):
    plan = write(teams, {"plan": raw_state({"file": "planned"})}) / "plan"
    outcome = load("t[1]/*.tfstate", teams, plans={"s/blue": plan, "s/green": plan})
    files = {key: state["outputs"]["file"] for key, state in outcome.value.items()}
    assert files == {"blue": "planned", "green": "planned", "red.v2": "t[1]/red.v2.tfstate"}
    assert (list(outcome.loaded.stamps), outcome.warnings) == (["s/red.v2"], ["plan-new-state"])


@pytest.mark.parametrize(
    ("address", "key"), [("t[1]/*.tfstate", "s"), ("live/eu/a", "s/x"), ("live/eu/a", "typo")]
)
def test_a_plan_that_fits_no_state(teams, address, key):
    problems = load(address, teams, plans={key: teams / "plan"}).problems
    assert [problem.code for problem in problems.errors] == ["plan-source"]


def test_files_can_come_from_elsewhere(tmp_path):
    old = write(tmp_path / "old", {"gone/terraform.tfstate": raw_state()})

    class Moved:
        def read(self, path):
            return Disk().read(old / path.relative_to(tmp_path))

        def glob(self, directory, pattern):
            found = Disk().glob(old / directory.relative_to(tmp_path), pattern)
            return [tmp_path / path.relative_to(old) for path in found]

    assert load("g*", tmp_path, files=Moved()).value["one"]["outputs"] == small_outputs()


@pytest.mark.parametrize(
    ("name", "text", "is_remote"),
    [
        ("a.tf", 'terraform {\n required_providers { a = {} }\n backend "s3" {}\n}', True),
        ("a.tf", "terraform { cloud {} }", True),
        ("a.tofu", 'locals { a = "b/*" }\r\nterraform {\r\n backend gcs { # */\r\n}\r\n}', True),
        ("a.tf", 'locals { a = "${f("}")}{" }\nterraform {\n backend "s3" {}\n}', True),
        ("a.tf.json", '{"terraform": [{"backend": {"s3": {}}}]}', True),
        ("a.tf", 'terraform {\n # backend "s3" {}\n /* cloud {\n} */\n}', False),
        ("a.tf", 'locals {\n a = <<-EOT\n terraform {\n backend "s3" {}\n }\n EOT\n}', False),
        ("a.tf", 'resource "terraform" "b" {\n cloud {}\n backend {}\n}', False),
        ("a.tf.json", '{"terraform": {"required_version": "1"}}', False),
    ],
)
def test_a_declared_backend_hides_a_local_state(tmp_path, name, text, is_remote):
    outcome = load(write(tmp_path, {name: text, "terraform.tfstate": raw_state()}))
    assert [error.code for error in outcome.problems.errors] == ["not-initialised"] * is_remote


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        pytest.param('terraform {\n backend "s3" {\n', ["configuration"], id="around a backend"),
        pytest.param("terraform {}\nlocals {\n", [], id="where there can be none"),
    ],
)
def test_a_syntax_error_does_not_hide_a_backend(tmp_path, text, codes):
    outcome = load(write(tmp_path, {"a.tf": text, "terraform.tfstate": raw_state()}))
    assert [error.code for error in outcome.problems.errors] == codes


@pytest.mark.parametrize(
    ("text", "stored", "code"),
    [
        pytest.param('backend "gcs" {}', pointer("s3"), "not-initialised", id="changed"),
        pytest.param("", pointer("s3"), "not-initialised", id="removed"),
        pytest.param('backend "s3" {}', '{"CANARY', "not-initialised", id="damaged"),
        pytest.param('backend "oss" {}', pointer("oss"), "backend-unsupported", id="unsupported"),
        pytest.param('backend "s3" {}', pointer("s3", key="a"), "backend-settings", id="no bucket"),
    ],
)
def test_pointers_that_cannot_be_followed(tmp_path, text, stored, code):
    files = {"a.tf": f"terraform {{\n{text}\n}}", ".terraform/terraform.tfstate": stored}
    assert load(write(tmp_path, files | {"terraform.tfstate": raw_state()})).error.code == code


@pytest.mark.parametrize("fields", [{"passphrase": LOCKED}, {"backend": {"token": LOCKED}}])
def test_a_secret_out_of_reach_makes_the_source_unknown(fields):
    outcome = load({"terraform": "absent", **fields})
    assert (outcome.value, outcome.warnings) == (Unknown("sources.s", False), ["source-unknown"])


def test_with_no_hub():
    outcome = load_all({"a": {"secret": "a/b"}, "b": {"configMap": "a/b"}})
    assert outcome.sources["a"].value == {"data": secret(Unknown("sources.a.data", False))}
    assert outcome.sources["b"].value == {"data": Unknown("sources.b.data", False)}
    assert outcome.warnings == ["source-unknown"] * 2
    assert load({"configMap": "a/b"}, strict=True).error.code == "source-unreachable"


def test_the_program_reads_stacks_on_its_own_thread():
    def read_stack(name):
        assert threading.current_thread() is caller
        return {"name": name, "count": 3.0, "login": secret({"key": "x"})}

    caller = threading.current_thread()
    outputs = load({"stack": "a/b/c"}, read_stack=read_stack).outputs
    assert outputs == {"name": "a/b/c", "count": 3, "login": {"key": secret("x")}}
    assert type(outputs["count"]) is int
    assert outputs["login"]["key"].origin == "sources.s.outputs.login.key"


def test_all_errors_at_once_and_the_good_source_too(teams):
    outcome = load_all({"a": "typo", "b": "live/eu/a", "c": "live/README"}, teams)
    assert [error.code for error in outcome.problems.errors] == ["state-missing", "state-empty"]
    assert list(outcome.sources) == ["b"]
