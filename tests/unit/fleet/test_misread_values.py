"""Values that a chart would get otherwise than they were meant, each with a sound twin."""

import re

import pytest

FLEET = """\
clusters:
  - {name: eu, server: "https://eu.test", config: {bearerToken: t}, labels: {ha: false}, info: %s}
addons:
  web:
    chart: {repo: "https://charts.test", name: web, version: 1.10}
    %s
"""


def codes(done):
    return re.findall(r"(?:warning|error)\[[\w-]+\]", done.output)


def values(cli, line, info="{}", files=None):
    return cli({"fleet.yaml": FLEET % (info, line), **(files or {})}, "values", "web", "eu")


@pytest.mark.parametrize(
    ("written", "warned"),
    [
        ("tag: 1.10", True),
        ("tag: 2.0", True),
        ("image: 1.20", True),
        ("account: 012345678901", True),
        ("zip: [01234]", True),
        ("id: 123456789012345678901234", True),
        ("build: 1234e56", True),
        ('tag: "1.10"', False),
        ("tag: 1.1", False),
        ("cpu: 1.50", False),
        ("rate: 0.50", False),
        ("weight: 1.0", False),
        ("defaultMode: 0644", False),
        ("size: 100", False),
        ("limit: 1e3", False),
    ],
)
def test_a_number_that_loses_digits_gets_a_warning_wherever_it_is_typed(cli, written, warned):
    stack = {"Pulumi.yaml": "name: p", "Pulumi.dev.yaml": f"config: {{vars: {{{written}}}}}"}
    for done in (
        values(cli, f"values: {{{written}}}"),
        values(cli, "valuesFiles: [v.yaml]", files={"v.yaml": written}),
        values(cli, "valuesFiles: [v.j2]", files={"v.j2": written}),
        values(cli, "", info=f"{{{written}}}"),
        values(cli, "", files=stack),
    ):
        assert codes(done.ok()).count("warning[lost-digits]") == warned


@pytest.mark.parametrize(
    "line",
    [
        'values: {image: "web:${{ cluster.info.tag }}"}',
        'values: {tag: "${{ cluster.info.tag | string }}"}',
        "values: {image: \"${{ 'web:' ~ cluster.info.tag }}\"}",
        'overrides: [{clusters: [eu], version: "${{ cluster.info.tag }}"}]',
        "valuesFiles: [v.j2]",
    ],
)
def test_it_is_an_error_where_the_number_is_put_into_text(cli, line):
    files = {"v.j2": "image: web:{{ cluster.info.tag }}"}
    done = values(cli, line, "{tag: 1.10}", files)
    assert done.code == 1 and "error[lost-digits]" in done.stderr
    assert "the number at fleet.yaml:2" in done.stderr
    for sound in ('{tag: "1.10"}', "{tag: 1.1}"):
        assert codes(values(cli, line, sound, files).ok()) == []


@pytest.mark.parametrize(
    ("written", "warned"),
    [
        ('ha: "${{ cluster.labels.ha }}"', True),
        ('ha: {enabled: "false"}', True),
        ('rbac: {create: "no"}', True),
        ('ha: "${{ cluster.labels.ha | bool }}"', False),
        ('ha: "${{ cluster.labels.ha | string }}"', False),
        ('podLabels: {ha: "${{ cluster.labels.ha }}"}', False),
        ('env: [{name: HA, value: "${{ cluster.labels.ha }}"}]', False),
        ('config: {use-gzip: "false"}', False),
        ("ha: {enabled: false}", False),
    ],
)
def test_the_text_false_gets_a_warning(cli, written, warned):
    template = re.sub(r'"\$(\{\{.*?\}\})"', r"\1", written)
    assert codes(values(cli, f"values: {{{written}}}").ok()) == ["warning[text-false]"] * warned
    if "| string" not in written:  # a template asks for text with quotes
        done = values(cli, "valuesFiles: [v.j2]", files={"v.j2": template})
        assert codes(done.ok()) == ["warning[text-false]"] * warned


@pytest.mark.parametrize(
    ("condition", "result"),
    [("3 if {} else 1", "1"), ("not {}", "true"), ("{} and 3", "false"), ("[{}] | select", "[]")],
)
def test_it_is_no_condition_until_bool_has_read_it(cli, condition, result):
    def run(label):
        return values(cli, f'values: {{a: "${{{{ {condition.format(label)} }}}}"}}')

    assert "add | bool" in run("cluster.labels.ha").stderr
    assert run("(cluster.labels.ha | bool)").ok().output == f"a: {result}\n"


def test_bool_guesses_nothing_and_templates_have_the_same_rule(cli):
    done = values(cli, "values: {a: \"${{ ['On', 1, 'no', false] | map('bool') }}\"}").ok()
    assert done.stdout == "a:\n- true\n- true\n- false\n- false\n"
    for given in ("'flase'", "''", "none", "2"):
        assert values(cli, f'values: {{a: "${{{{ {given} | bool }}}}"}}').code == 1
    template = {"v.j2": "{% if cluster.labels.ha %}a: 1{% endif %}"}
    assert "add | bool" in values(cli, "valuesFiles: [v.j2]", files=template).stderr


def test_a_parameter_beats_a_value_in_values_in_the_plan_and_in_rules(workspace):
    def fleet(replicas):
        parameter = 'helm: {parameters: [{name: replicas, value: "1"}]}'
        rule = 'rules: [{name: ha, require: "${{ values.replicas > 1 }}", severity: warning}]\n'
        return FLEET % ("{}", f"values: {{replicas: {replicas}}}\n    {parameter}") + rule

    done = workspace.plan(fleet(3), fleet(5)).ok()
    assert codes(done) == ["warning[overruled-value]", "warning[rule]"]
    assert "with NO EFFECT: the helm parameter replicas overrules it" in done.stdout
    assert (
        workspace.run("values", "web", "eu", "--explain").stdout == "replicas: 1  # fleet.yaml:7\n"
    )
    workspace.write(fleet(1))
    assert workspace.run("values", "web", "eu").output == "replicas: 1\n"
