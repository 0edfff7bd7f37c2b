"""`verify` and `notify` in a fleet: bad input, queries, and what a plan shows and does."""

import sys

import pytest

from appset_bridge._core.marks import Sensitive, Unknown, revealed
from appset_bridge._core.problems import BadInput
from support.fleets import CHART, addon, cluster
from support.gates import checks_for, webhook
from support.plans import workspace
from support.project import run

__all__ = ["workspace"]

SERVER = {"url": "https://prometheus.test/CANARY", "query": "up"}
METRIC = {"name": "errors", "prometheus": SERVER, "max": 1}
COMMAND = {"name": "smoke", "run": ["./smoke.sh"]}


def fleet(verify, version="1.0.0", **keys):
    waves = [{"name": "canary", "clusters": ["a"], "verify": verify}, {"name": "prod"}]
    shop = addon()
    return {
        "clusters": [cluster("a"), cluster("b")],
        "defaults": {"rollout": {"waves": waves}},
        "addons": {"shop": shop | {"chart": shop["chart"] | {"version": version}}},
        **keys,
    }


def asking(**keys):
    return METRIC | {"prometheus": SERVER | keys}


@pytest.mark.parametrize(
    ("verify", "said"),
    [
        ("smoke", "must be a list"),
        (["smoke"], "must be a map"),
        ([{"name": "x"}], "this checks nothing"),
        ([METRIC | COMMAND], "both prometheus and run"),
        ([METRIC, METRIC], 'two checks are named "errors"'),
        ([METRIC | {"max": None}], "add min or max"),
        ([METRIC | {"max": "1%"}], "must be a number"),
        ([METRIC | {"min": 2}], "min is above max"),
        ([METRIC | {"interval": "0s"}], "a second or more"),
        ([METRIC | {"failureLimit": -1}], "failureLimit"),
        ([METRIC | {"failurelimit": 1}], 'did you mean "failureLimit"'),
        ([METRIC | {"timeout": "5m"}], "timeout is only for run"),
        ([asking(url="CANARY.test:9090")], "this is not a URL"),
        ([asking(url="http://CANARY:port")], "this is not a URL"),
        ([asking(query=" ")], "this is empty"),
        ([asking(query='up{a="${{ cluster.nmae }}"}')], "nmae"),
        ([asking(query='up{a="${{ cluster.name "}')], "never closed"),
        ([asking(query="up{a=${{ cluster.server }}}")], "between double quotes"),
        ([asking(query='up{a="$${{ cluster.name }}"}')], "is not evaluated"),
        ([asking(headers={"X Key": "CANARY"})], "not the name of a header"),
        ([asking(headers={"X-Key": "CANARY\nmore"})], "one line"),
        ([COMMAND | {"run": "./smoke.sh now"}], "must be a list"),
        ([COMMAND | {"run": []}], "at least 1"),
        ([COMMAND | {"timeout": "soon"}], "length of time"),
        ([COMMAND | {"max": 1}], "max is only for prometheus"),
    ],
)
def test_a_bad_check_is_an_error(workspace, verify, said):
    workspace.write(fleet(verify))
    done = workspace.run("apps")
    assert (done.code, done.output.count("error[")) == (1, 1), done.output
    assert said in done.output
    assert "waves[0].verify" in done.output
    assert "CANARY" not in done.output


@pytest.mark.parametrize(
    ("hook", "said"),
    [
        ({}, '"webhook" is required'),
        ({"webhook": "CANARY"}, "this is not a URL"),
        ({"webhook": ""}, "this is empty"),
        ({"webhook": "https://hooks.test", "events": ["failed"]}, "'stopped'"),
        ({"webhook": "https://hooks.test", "events": []}, "at least 1"),
    ],
)
def test_a_bad_webhook_is_an_error(workspace, hook, said):
    workspace.write(fleet([], notify=[hook]))
    done = workspace.run("apps")
    assert (done.code, said in done.output, "CANARY" in done.output) == (1, True, False), (
        done.output
    )


def test_a_plan_names_the_checks_and_makes_none(workspace):
    def files(version, url):
        verify = [
            asking(url=url, headers={"X-Org": f"CANARY-{version}"}),
            COMMAND | {"run": ["touch", "ran", f"CANARY-{version}"]},
        ]
        return fleet(verify, version, notify=[{"webhook": url}])

    with webhook() as (url, heard):
        done = workspace.plan(files("1.0.0", url), files("2.0.0", f"{url}/new")).ok()
        data = workspace.run("plan", "--base", "main", "-o", "json").ok()
    assert "wave canary: a; verify errors, smoke" in done.output.replace(" and smoke", ", smoke")
    assert "prometheus.url" in done.output
    assert "CANARY" not in done.output + data.output
    assert (heard, (workspace.directory / "ran").exists()) == ([], False)


def test_checks_may_come_whole_from_a_var(workspace):
    def files(version):
        given = fleet([METRIC], version)
        waves = {"default": given["defaults"]["rollout"]["waves"]}
        return given | {"vars": {"w": waves}, "defaults": {"rollout": {"waves": "${{ vars.w }}"}}}

    assert "verify errors" in workspace.plan(files("1.0.0"), files("2.0.0")).ok().output


def test_waves_of_the_addon_replace_the_checks_of_the_defaults(workspace):
    def files(version, **rollout):
        given = fleet([METRIC], version)
        given["addons"]["shop"]["rollout"] = rollout
        return given

    own = [{"name": "all"}]
    assert "verify" not in workspace.plan(files("1", waves=own), files("2", waves=own)).ok().output
    assert "verify" in workspace.plan(files("1", timeout="1m"), files("2", timeout="1m")).output


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ('up{c="${{ cluster.name }}"}', 'up{c="eu.1"}'),
        ('up{c=~"${{ cluster.name }}-.*"}', r'up{c=~"eu\\.1-.*"}'),
        ('up{a=~"x\\"",c="${{ cluster.name }}"}', 'up{a=~"x\\"",c="eu.1"}'),
        ('up{code=~"${{ vars.codes }}"}[${{ vars.range }}]', 'up{code=~"5.."}[5m]'),
        ('up{c="${{ vars.quote }}"}', r'up{c="a\"b"}'),
        ("${{ vars.quote }}", 'a"b'),
    ],
)
def test_what_is_put_into_a_query(written, sent):
    given = {"codes": "5..", "range": "5m", "quote": 'a"b'}
    [check] = checks_for(asking(query=written), cluster="eu.1", vars=given)
    assert check.query == sent


def test_a_query_keeps_the_marks_of_what_it_reads():
    def query(value):
        return checks_for(asking(query='up{t="${{ tenant }}"}'), tenant=value)[0].query

    hidden = query(Sensitive('a"', "secrets.tenant"))
    assert (type(hidden), revealed(hidden)) == (Sensitive, r'up{t="a\""}')
    assert isinstance(query(Unknown("an output")), Unknown)
    with pytest.raises(BadInput):
        checks_for(asking(query="up{c=`${{ cluster.name }}`}"), cluster="a`")


PROGRAM = """\
import pulumi
from appset_bridge import Fleet

class Mocks(pulumi.runtime.Mocks):
    def new_resource(self, args):
        return args.name, args.inputs
    def call(self, args):
        return {}

@pulumi.runtime.test
def program():
    url = pulumi.Output.secret("https://server.test")
    prometheus = {"url": url, "query": 'up{cluster="${{ cluster.name }}"}'}
    check = {"name": "up", "prometheus": prometheus, "min": 1, "failure_limit": 2}
    addon = {"chart": CHART, "rollout": {"waves": [{"name": "all", "verify": [check]}]}}
    fleet = Fleet("f", clusters=CLUSTERS, addons={"shop": addon}, notify=[{"webhook": url}])
    return fleet.applications.apply(print)

pulumi.runtime.set_mocks(Mocks())
program()
"""


def test_a_program_gives_them_in_snake_case_and_as_outputs(tmp_path):
    program = f"CHART, CLUSTERS = {CHART}, {[cluster('a')]}\n{PROGRAM}"
    assert "['shop-a']" in run(sys.executable, "-c", program, cwd=tmp_path).ok().stdout
