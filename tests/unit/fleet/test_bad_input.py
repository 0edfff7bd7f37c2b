"""Each mistake gets its file, line, field, cause and fix, and all come in one run."""

import re
from textwrap import dedent

import pytest

from support.fleets import FULL_FLEET_FILES, FULL_FLEETS, places, replaced, state

STATE = state(vpc_id="vpc-1", token="CANARY", empty="", sensitive=["token"])
TOKEN = "${{ sources.infra.outputs.token }}"
HEAD = "sources: {infra: {terraform: s.tfstate}}\n"
CLUSTER = "clusters: [{name: eu, server: 'https://eu.test'}]\n"
MANY = "forEach: [a, b, c, d, e], name: '${{ each.value }}', server: 'https://${{ each.value }}'"
CHART = "chart: {repo: r, name: c, version: 1}"


def with_addon(fields, name="dns"):
    return f"{HEAD}{CLUSTER}addons:\n  {name}:\n    {CHART}\n    {fields}\n"


def with_cluster(fields):
    return f"{HEAD}clusters:\n  - name: eu\n    server: https://eu.test\n    {fields}\n"


CASES = {
    "malformed Argo CD version": ("argocd: {version: 3.4x}\n", "1: error[", "argocd.version"),
    "misspelt top key": ("addon: {}\n", "1: error[unknown-key] at addon", 'did you mean "addons"'),
    "snake_case key": (with_addon("values_files: []"), "6: error[unknown-key]", '"valuesFiles"?'),
    "misspelt key that is required": (
        "clusters:\n  - nme: eu\n    server: https://eu.test\n",
        "2: error[unknown-key] at clusters[0].nme",
        'did you mean "name"',
    ),
    "misspelt nested key": (
        with_cluster("config: {tlsClientConfig: {cadata: eA==}}"),
        "5: error[unknown-key] at clusters[0].config.tlsClientConfig.cadata",
        '"caData"?',
    ),
    "misspelt key of an add-on that selects nothing": (
        with_addon("select: a=b\n    syncPolicy: {automated: {selfheal: true}}"),
        "7: error[unknown-key] at addons.dns.syncPolicy.automated.selfheal",
        '"selfHeal"?',
    ),
    "misspelt output": (
        with_addon("values: {a: '${{ sources.infra.outputs.vpcid }}'}"),
        "6: error[unknown-output] at addons.dns.values.a",
        'did you mean "vpc_id"',
    ),
    "sensitive in values": (
        with_addon("values: {a: [x, 'k=${{ sources.infra.outputs.token }}']}"),
        "6: error[sensitive] at addons.dns.values.a[1]",
        "sources.infra.outputs.token",
    ),
    "a password in a chart's URL": (
        with_addon("overrides: [{clusters: eu, chart: {repo: 'https://me:CANARY@c.test'}}]"),
        "6: error[sensitive] at addons.dns.overrides[0].chart.repo",
        "repositories:",
    ),
    "a password in valuesRepo": (
        "valuesRepo: {url: 'https://me:CANARY@git.test/a', revision: main}",
        "1: error[sensitive] at valuesRepo.url",
        "repositories:",
    ),
    "sensitive in a label": (
        with_cluster("labels: {a: '${{ sources.infra.outputs.token }}'}"),
        "5: error[sensitive] at clusters[0].labels.a",
        "nonsensitive",
    ),
    "sensitive in info": (
        with_cluster("info: {a: {b: '${{ sources.infra.outputs.token }}'}}"),
        "5: error[sensitive] at clusters[0].info.a.b",
        "nonsensitive",
    ),
    "sensitive in a name": (
        HEAD + "clusters: [{name: '${{ sources.infra.outputs.token }}', server: 'https://a'}]",
        "2: error[sensitive] at clusters[0].name",
        "nonsensitive",
    ),
    "sensitive as a label's key": (
        with_cluster("labels: {'${{ sources.infra.outputs.token }}': a}"),
        "5: error[sensitive] at clusters[0].labels",
        "nonsensitive",
    ),
    "sensitive in an exclude": (
        with_addon("exclude: ['${{ sources.infra.outputs.token }}']"),
        "6: error[sensitive] at addons.dns.exclude[0]",
        "nonsensitive",
    ),
    "empty token": (
        with_cluster("config: {bearerToken: '${{ sources.infra.outputs.empty }}'}"),
        "5: error[empty] at clusters[0].config.bearerToken",
        "check the output",
    ),
    "null token": (
        with_cluster("config: {bearerToken: '${{ none }}'}"),
        "5: error[empty]",
        "no other way",
    ),
    "credentials in a server": (
        "clusters: [{name: eu, server: 'https://u:CANARY@eu.test'}]",
        "1: error[server]",
        "move them to config",
    ),
    "server with no scheme": (
        "clusters: [{name: eu, server: eu.test}]",
        "1: error[server]",
        "https://",
    ),
    "no server": (
        "clusters: [{name: eu}]",
        "1: error[missing-key] at clusters[0].server",
        "kubeconfig",
    ),
    "bad certificate": (
        with_cluster("config: {tlsClientConfig: {keyData: CANARY!}}"),
        "5: error[certificate]",
        "PEM",
    ),
    "one name twice": (
        "clusters:\n- {name: a, server: 'https://a'}\n- {name: a, server: 'https://b'}",
        "3: error[duplicate] at clusters[1].name",
        "same name",
    ),
    "one server twice": (
        "clusters:\n- {name: a, server: 'https://a'}\n- {name: b, server: 'https://a/'}",
        "3: error[duplicate] at clusters[1].server",
        "same server",
    ),
    "names that normalise alike": (
        "clusters:\n- {name: a_b, server: 'https://a'}\n- {name: A-b, server: 'https://b'}",
        "3: error[duplicate]",
        "cluster-a-b",
    ),
    "label value": (
        with_cluster("labels: {a: b c}"),
        "5: error[name] at clusters[0].labels.a",
        "letters",
    ),
    "label key": (with_cluster("labels: {a/b/c: d}"), "5: error[name]", "prefix"),
    "our own label": (
        with_cluster("labels: {appset-bridge/fleet: x}"),
        "5: error[reserved]",
        "remove",
    ),
    "info key": (with_cluster("info: {a b: c}"), "5: error[name]", "annotateInfo"),
    "shard out of range": ("shards: 2\n" + with_cluster("shard: 2"), "6: error[shard]", "0 to 1"),
    "release name": (with_addon("", "a" * 54), "4: error[name]", "releaseName"),
    "add-on name": (with_addon("", "My_Addon"), "4: error[name]", "lower-case"),
    "generated name": (
        with_addon("applicationName: '${{ cluster.name | upper }}'"),
        "6: error[name] at addons.dns.applicationName",
        "lower-case",
    ),
    "chart with no version": (
        CLUSTER + "addons: {dns: {chart: {repo: r, name: c}}}",
        "2: error[missing-key] at addons.dns.chart",
        "no version",
    ),
    "missing values file": (
        with_addon("valuesFiles: [s.tfstat]"),
        "6: error[missing-file]",
        "optional",
    ),
    "values that are no map": (with_addon("values: '${{ 1 }}'"), "6: error[type]", "a map"),
    "binary values": (
        with_addon("values: {a: \"${{ '//4=' | b64decode }}\"}"),
        "6: error[binary]",
        "b64encode",
    ),
    "binary info": (
        with_cluster("info: {a: \"${{ '//4=' | b64decode }}\"}"),
        "error[binary]",
        "b64encode",
    ),
    "Secret type among its keys": (
        with_addon("secrets: {s: {type: kubernetes.io/tls, tls.crt: x}}"),
        "6: error[secret]",
        "stringData",
    ),
    "Secret data that is no base64": (
        with_addon("secrets: {s: {data: {k: CANARY!}}}"),
        "6: error[base64]",
        "stringData",
    ),
    "null in a Secret": (
        with_addon("secrets: {s: {k: null}}"),
        "6: error[type] at addons.dns.secrets.s.k",
        "null",
    ),
    "override for nobody": (
        with_addon("overrides: [{version: 2}]"),
        "6: error[missing-key]",
        "clusters:",
    ),
    "select that was left empty": (with_addon("select:"), "6: error[", "select"),
    "forEach over text": (
        "clusters: [{forEach: x, name: a, server: 'https://a'}]",
        "1: error[type]",
        "a map or a list",
    ),
    "include with no match": ("include: [nope/*.yaml]", "1: error[no-match]", "relative"),
    "key written twice": ("addons: {}\naddons: {}\n", "2: error[duplicate-key]", "addons"),
    "empty file": ("# nothing\n", "1: error[empty-file]", "{}"),
    "list for a file": ("- a\n", "1: error[type]", "a map"),
    "too large to sync": (
        with_addon("values: {a: &a \"${{ 'x' * 900000 }}\", b: *a}"),
        "4: error[too-large]",
        "take 1,757 KiB",
    ),
    "over the object limit": (
        with_addon('sets: 1\n    values: {a: "${{ cluster.name * 250000 }}"}').replace(
            "name: eu, server: 'https://eu.test'", MANY
        ),
        "6: error[too-large]",
        "raise sets",
    ),
}


@pytest.mark.parametrize(("fleet", "where", "says"), CASES.values(), ids=CASES)
def test_one_mistake_gives_one_message(cli, fleet, where, says):
    result = cli({"fleet.yaml": fleet, "s.tfstate": STATE}, "render")
    assert (result.code, result.stdout) == (1, "")
    assert where in result.stderr
    assert says in result.stderr
    assert result.stderr.endswith("1 error. Nothing was changed.\n")
    assert "CANARY" not in result.stderr


def test_every_mistake_comes_in_one_run(cli):
    fleet = """\
        include: [more.yaml]
        sources:
          infra: {terraform: s.tfstate}
          lost: {terraform: lost.tfstate}
        clusters:
          - forEach: [a, b]
            name: ${{ each.value }}
            server: https://${{ each.value }}.test
            lables: {}
          - {name: c, server: "${{ sources.lost.outputs.server }}"}
        addons:
          dns:
            chart: {repo: r, name: c}
            values: {a: "${{ sources.infra.outputs.nope }}", b: "${{ 1 + }}"}
        """
    files = {
        "fleet.yaml": dedent(fleet),
        "more.yaml": "name: x\naddons: {dns: {}}",
        "s.tfstate": STATE,
    }
    result = cli(files, "apps")
    assert re.findall(r"^(\S+): error", result.stderr, re.M) == [
        *(f"fleet.yaml:{line}" for line in (4, 9, 13, 14, 14)),
        "more.yaml:1",
        "more.yaml:2",
    ]
    assert "(clusters a, b, c)" in result.stderr


@pytest.mark.parametrize("fleet", FULL_FLEETS.values(), ids=FULL_FLEETS)
def test_no_edit_of_a_fleet_gives_a_traceback_or_a_secret(cli, fleet):
    """Puts an odd value in each place of a fleet."""
    odd = [
        None,
        1.5,
        "",
        [],
        [None],
        {"x": []},
        TOKEN,
        "${{ {sources.infra.outputs.token: 1} }}",
        "${{ secrets.locked }}",
    ]
    cli({"fleet.yaml": fleet, **FULL_FLEET_FILES}, "apps").ok()
    for number, path in enumerate(places(fleet)):
        for value in odd[number % 9 :: 9]:
            result = cli(
                {"fleet.yaml": replaced(fleet, path, value)}, ("render", "apps")[number % 2]
            )
            assert result.code in (0, 1)
            assert "CANARY" not in result.output, (path, value)


def test_a_sensitive_value_reaches_only_the_data_of_a_secret(cli):
    fleet, taken = FULL_FLEETS["every kind"], []
    for path in places(fleet):
        files = {"fleet.yaml": replaced(fleet, path, TOKEN), **FULL_FLEET_FILES}
        if (result := cli(files, "render", "-o", "json")).code == 0:
            taken.append(path)
            for each in result.json():
                data = ("data", "stringData") if each["kind"] == "Secret" else ()
                assert "(sensitive)" not in str([each[k] for k in each if k not in data]), path
    assert ("repositories", "charts", "username") in taken
