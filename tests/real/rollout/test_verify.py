"""`verify` against a real Prometheus, alone and through `pulumi up`."""

import math
import time
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from appset_bridge._deploy.verify.verifier import Verifier
from appset_bridge._rollout.verification import Finding, Soak, Subject
from appset_bridge._rollout.wording import timestamp
from support.fleets import writes
from support.gates import checks_for, finding_of, webhook
from support.hub import wait_for
from support.prometheus import write_series
from support.rollouts import RunningUp, versions
from tools.prometheus import closed_port, running_prometheus

HOUR = 3600
END = int(time.time()) - HOUR
START = END - 4 * HOUR
SPIKE = START + 3 * HOUR + 1800  # later than the 11,000th second
ODD_NAME = "eu.1\"} or vector(0) # \\ ' ("


def series(name, value_at, cluster="a", **labels):
    times = range(START - 600, END + HOUR, 15)
    samples = [(at, value) for at in times if (value := value_at(at)) is not None]
    return {"__name__": name, "cluster": cluster, **labels}, samples


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    with running_prometheus(tmp_path_factory.mktemp("prometheus")) as server:
        write_series(
            server,
            series("calm", lambda at: 0),
            series("errors_total", lambda at: max(at - (START + 2 * HOUR), 0)),
            series("spike", lambda at: 5 * (SPIKE <= at < SPIKE + 120)),
            series("not_a_number", lambda at: math.nan),
            series("pods", lambda at: 0, pod="good"),
            series("pods", lambda at: 7 * (at >= SPIKE), pod="bad"),
            series("gap", lambda at: None if SPIKE <= at < SPIKE + 900 else 0),
            series("named", lambda at: 3, ODD_NAME),
            series("named", lambda at: 9, ODD_NAME.replace(".", "x")),
        )
        yield server


def metric(url, query, **keys):
    return {"name": "errors", "prometheus": {"url": url, "query": query}, "max": 1, **keys}


@pytest.mark.parametrize(
    ("query", "keys", "fault"),
    [
        pytest.param("calm", {}, None, id="calm"),
        pytest.param("calm", {"interval": "1s"}, None, id="more points than one query may have"),
        pytest.param("calm", {"min": 0.5}, "0 is below the min of 0.5", id="min"),
        pytest.param("rate(errors_total[5m])", {"max": 0.5}, "0.6 is above", id="a rate rises"),
        pytest.param("spike", {}, f"5 is above the max of 1 at {timestamp(SPIKE)}", id="spike"),
        pytest.param("spike", {"interval": "1s"}, "5 is above", id="spike in a later query"),
        pytest.param("spike", {"failureLimit": 2}, None, id="spike within the limit"),
        pytest.param("spike", {"failureLimit": 1}, "more than 1 missed", id="and over it"),
        pytest.param("absent_metric", {}, "no data", id="no data"),
        pytest.param("absent_metric", {"failureLimit": 999}, "no sample passed", id="never any"),
        pytest.param("sum(absent_metric) or vector(0)", {}, None, id="no data made zero"),
        pytest.param("gap", {}, "no data", id="a gap"),
        pytest.param("not_a_number", {}, "NaN", id="NaN"),
        pytest.param("1 / calm", {}, "inf is above", id="infinite"),
        pytest.param("pods", {}, "7 is above", id="one of several series"),
        pytest.param("pods", {"max": 7}, None, id="all of several series"),
        pytest.param("scalar(calm)", {}, None, id="a scalar"),
    ],
)
def test_a_metric_is_judged_through_a_soak_that_no_run_watched(prometheus, query, keys, fault):
    found = finding_of(checks_for(metric(prometheus, query, **keys)), START, END)
    assert found.trouble is None
    assert fault in found.fault if fault else found.fault is None


def test_a_soak_of_no_length_is_one_sample(prometheus):
    checks = checks_for(metric(prometheus, "spike"), soak=0)
    assert finding_of(checks, END, END) == Finding()
    assert "5 is above" in finding_of(checks, SPIKE + 30, SPIKE + 30).fault


def test_after_the_soak_a_bad_value_still_counts_and_a_gap_does_not(prometheus):
    def found(query):
        return finding_of(checks_for(metric(prometheus, query)), START, START + HOUR, END)

    assert "5 is above" in found("spike").fault
    assert found("gap") == Finding()


def test_a_watched_soak_fails_when_the_rate_rises_and_not_at_its_end(prometheus):
    checks = checks_for(metric(prometheus, "rate(errors_total[5m])", max=0.5))
    times, subject = iter(range(START, END, 600)), Subject("shop", "a", START)
    with closing(Verifier(Path(), lambda _: None)) as verifier:

        def has_failed():
            verifier.ask({subject: Soak(checks, None)}, next(times, END - 600))
            return verifier.findings

        wait_for(has_failed, pause=0.02)
    assert timestamp(START + 2 * HOUR + 180) in verifier.findings[subject].fault


@pytest.mark.parametrize("matcher", ['="%"', "='%'", "=`%`", '=~"%"', "=~ '%|other'", "=~`%`"])
def test_the_name_of_a_cluster_stays_text(prometheus, matcher):
    query = f'# "a comment\nnamed{{cluster{matcher.replace("%", "${{ cluster.name }}")}}}'
    checks = checks_for(metric(prometheus, query, min=3, max=3), cluster=ODD_NAME)
    assert finding_of(checks, START, END) == Finding()


def test_an_error_says_nothing_of_the_change(prometheus):
    def trouble(url, query):
        found = finding_of(checks_for(metric(url, query)), START, END)
        assert found.fault is None
        return found.trouble

    assert "status 400: 1:6: parse error" in trouble(prometheus, "calm{")
    assert trouble(f"{prometheus}/CANARY", "calm").endswith("it answers with status 404")


def test_a_spike_between_two_runs_stops_the_change(prometheus, world, make_project):
    def report(*values):
        """One sample for every two seconds from now on, by when they are all in the past."""
        now = time.time()
        samples = [(now + 2 * index, value) for index, value in enumerate(values)]
        wait_for(lambda: time.time() > samples[-1][0], pause=0.1)
        write_series(prometheus, ({"__name__": "live", "cluster": "a"}, samples))

    def files(version, soak, url=prometheus, **rollout):
        script = 'printf %s "$0" >> smoked; [ ! -e hang ] || { echo $$ > pid; exec sleep 300; }'
        verify = [
            metric(url, 'live{cluster="${{ cluster.name }}"}', interval="1s"),
            {"name": "smoke", "run": ["sh", "-c", script, "${{ cluster.name }}"]},
        ]
        waves = [
            {"name": "canary", "clusters": ["a"], "soak": soak, "verify": verify},
            {"name": "prod", "verify": verify[1:]},
        ]
        addon = world.addon(version, rollout={"waves": waves, "maxWait": "5s", **rollout})
        clusters, notify = [world.cluster(name) for name in "ab"], [{"webhook": hook}]
        return {"fleet.yaml": {"clusters": clusters, "addons": {"shop": addon}, "notify": notify}}

    def up(*, fails=False):
        run = stack.up(check=False)
        assert bool(run.code) == fails, run.output
        assert "CANARY" not in run.output
        return run.output, [heard.pop(0)["event"] for _ in list(heard)]

    with webhook() as (hook, heard), closed_port() as nobody:
        report(0)
        stack = make_project(files("1.0.0", "1d"), world.hub).stack()
        assert up()[1] == ["finished"]
        stack.project.write(files("2.0.0", "1d"))
        assert up()[1] == ["held"]
        world.hub.requests()
        assert up()[1] == []
        assert writes(world.hub, "applicationsets", "secrets", "configmaps", ledger=True) == []

        report(5, 0)
        stack.project.write(files("2.0.0", "2s", f"http://{nobody}/CANARY", onFailure="rollback"))
        said, events = up(fails=True)
        assert "could not ask Prometheus: it does not accept connections" in said, said
        assert (events, versions(world, "shop", "ab")) == (["stopped"], "21")

        stack.project.write(files("2.0.0", "2s"))
        said, events = up(fails=True)
        assert "shop-a failed: check errors: 5 is above the max of 1" in said, said
        assert (events, versions(world, "shop", "ab")) == ([], "21")
        assert not (stack.project.directory / "smoked").exists()

        said, events = up()
        assert "soaking for 2s" in said, said
        assert (events, versions(world, "shop", "ab")) == (["finished"], "22")
        assert (stack.project.directory / "smoked").read_text() == "ab"

        (stack.project.directory / "hang").touch()
        stack.project.write(files("3.0.0", "0s"))
        pid = stack.project.directory / "pid"
        with RunningUp(stack) as running:
            wait_for(lambda: pid.exists() and pid.read_text(), explain=lambda: running.output)
            stack.cli("stop").ok()
            assert running.finished().code
            assert not psutil.pid_exists(int(pid.read_text()))
        assert up()[1] == ["stopped", "held"]
