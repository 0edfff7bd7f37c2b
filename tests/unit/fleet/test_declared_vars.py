"""`vars:` in the fleet file, and the schema for one stack."""

import re

import jsonschema
import pytest
import yaml

from support.two_stacks import FILES, FLEET, line_of, with_addons


def project(declared, written):
    files = with_addons({"x": {"values": {"all": "${{ vars }}"}}}, {}, vars=declared)
    return files | {"Pulumi.a.yaml": f"config:\n  demo:vars:\n    {written or '{}'}\n"}


def errors(done):
    assert (done.code, done.stdout) == (1, "")
    return re.findall(r"^(\S+): error\[(\S+)\]", done.stderr, re.M)


@pytest.mark.parametrize(
    ("kind", "right", "wrong"),
    [
        ("string", '"1.10"', "1.10"),
        ("string", "yes", "true"),
        ("integer", "3", '"3"'),
        ("integer", "3.0", "3.5"),
        ("integer", "0", "false"),
        ("number", "3", "[3]"),
        ("boolean", "false", "no"),
        ("array", "[]", "{}"),
        ("object", "{a: 1}", "a"),
        (["string", "array"], "[a]", "1"),
    ],
)
def test_types(cli, kind, right, wrong):
    assert cli(project({"x": {"type": kind}}, f"x: {right}"), "apps").ok().stderr == ""
    done = cli(project({"x": {"type": kind}}, f"x: {wrong}"), "apps")
    assert errors(done) == [("Pulumi.a.yaml:3", "type")]


def test_every_mistake_at_once_and_one_error_for_each(cli):
    stack = "config:\n  demo:vars:\n    replicas: many\n    evn: prod\n"
    done = cli(FILES | {"Pulumi.prod.yaml": stack}, "apps", "-s", "prod")
    assert errors(done) == [("Pulumi.prod.yaml:3", "type"), ("Pulumi.prod.yaml:4", "unknown-var")]
    assert 'did you mean "env"?' in done.stderr


def test_vars_in_the_project_file_have_its_line(cli):
    files = FILES | {"Pulumi.prod.yaml": "{}"}
    files["Pulumi.yaml"] += "config:\n  vars:\n    value:\n      env: prod\n      zone: a\n"
    assert errors(cli(files, "apps", "-s", "prod")) == [("Pulumi.yaml:7", "unknown-var")]


def test_defaults(cli):
    declared = {
        "none": {"type": "string", "default": None},
        "host": {"default": "${{ stack }}.test"},
        "map": {"default": {"a": 1}},
    }
    done = cli(project(declared, "map: {b: 2}"), "values", "x", "one", "-o", "json").ok()
    assert done.json() == {"all": {"host": "a.test", "map": {"b": 2}, "none": None}}
    assert cli(project(declared, "none: null"), "apps").code == 0
    assert errors(cli(project({"x": {"type": "string"}}, "x:"), "apps"))[0][1] == "type"


@pytest.mark.parametrize(
    ("declared", "code"),
    [
        ({"x": {"type": "str"}}, "choice"),
        ({"x": {"type": "integer", "default": "1"}}, "type"),
        ({"x": {"defualt": 1}}, "unknown-key"),
        ({"x": {"default": "${{ vars.y }}"}}, "unknown-name"),
        ({"x": "prod"}, "type"),
        (["x"], "type"),
        ({"x": {}}, "missing-var"),
    ],
)
def test_wrong_declarations(cli, declared, code):
    [(at, found)] = errors(cli(project(declared, ""), "apps"))
    assert (at.partition(":")[0], found) == ("fleet.yaml", code)


def test_a_short_lived_stack_needs_no_file(cli):
    files = project({"x": {"default": "${{ stack }}"}}, "") | {"Pulumi.prod.yaml": "{}"}
    done = cli(files, "values", "-s", "pr-12", "x", "one", "-o", "json").ok()
    assert (done.json(), done.stderr) == ({"all": {"x": "pr-12"}}, "")
    assert 'did you mean "prod"?' in cli({}, "apps", "-s", "prdo").ok().stderr
    assert errors(cli(FILES, "apps", "-s", "pr-12")) == [(line_of("env: {type"), "missing-var")]
    assert errors(cli(project(None, ""), "apps", "-s", "pr-12")) == [("Pulumi.yaml", "stack")]


def test_a_default_reaches_what_reads_only_a_part_of_the_fleet(cli):
    fleet = FLEET.replace("description: The environment", "default: prod")
    files = FILES | {"fleet.yaml": fleet, "Pulumi.prod.yaml": "config: {demo:vars: {wrong: 1}}"}
    assert "vpc-0p" in cli(files, "outputs", "-s", "prod", "eks", "-o", "json").ok().stdout


def test_the_schema_of_a_stack_has_its_names_and_none_of_its_values(cli):
    done = cli(FILES, "schema", "-s", "prod").ok()
    schema, fleet = done.json(), yaml.safe_load(FLEET)
    jsonschema.Draft7Validator.check_schema(schema)
    validator, definitions = jsonschema.Draft7Validator(schema), schema["definitions"]
    for names, is_valid in ((["mon"], True), (["${{ vars.x }}"], True), (["mno"], False)):
        fleet["addons"]["dns"]["dependsOn"] = names
        assert validator.is_valid(fleet) is is_valid
    addon = definitions["AddonSpec"]["properties"]
    assert "ring=canary" in addon["select"]["examples"]
    labels = addon["select"]["anyOf"][0]["properties"]["matchLabels"]["properties"]
    assert labels["ring"]["examples"] == ["canary", "main"]
    assert addon["exclude"]["anyOf"][1]["items"]["examples"] == ["prod-1", "prod-2", "prod-3"]
    frozen = definitions["FreezeSpec"]["properties"]["addons"]["anyOf"][1]["items"]
    assert frozen["examples"] == ["dns", "mon", "same", "waf"]
    assert {"${{ vars.replicas }}", "${{ sources.eks.outputs.roles }}"} <= {
        *definitions["Expression"]["examples"]
    }
    of_vars = jsonschema.Draft7Validator(definitions["Vars"])
    given = ({"env": "a"}, {}, {"env": 1}, {"env": "a", "evn": "b"})
    assert list(map(of_vars.is_valid, given)) == [True, False, False, False]
    assert "CANARY" not in done.output
    assert "examples" not in cli({}, "schema").ok().json()["definitions"]["Expression"]
