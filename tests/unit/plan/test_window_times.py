"""When a window is open, and what a fleet may say of windows and promotion."""

import random
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from appset_bridge._argocd.sync_windows import sync_timetable
from appset_bridge._core.marks import Unknown
from appset_bridge._core.windows import Timetable, Window
from appset_bridge._fleet.entries.entry import Entry
from appset_bridge._ledger.ingredients import charts_of
from appset_bridge._pulumi.components.spelling import fleet_as_in_files
from support.fleets import CHART, addon, cluster

HOUR = 3600
OFFICE = {"schedule": "0 9 * * 1-4", "duration": "8h"}


def opens(timetable, time):
    """Both times are in UTC, in 2030."""
    found = timetable.opens_at(datetime.fromisoformat(f"2030-{time}Z").timestamp())
    return found and f"{datetime.fromtimestamp(found, UTC):%m-%dT%H:%M}"


# Berlin skips from 02:00 to 03:00 on 31 March, and has 02:00 to 03:00 twice on 27 October.
@pytest.mark.parametrize(
    ("schedule", "hours", "now", "expected"),
    [
        pytest.param("0 9 * * *", 8, "03-30T07:30", "03-30T08:00", id="winter"),
        pytest.param("0 9 * * *", 8, "03-30T16:00", "03-31T07:00", id="into summer"),
        pytest.param("0 9 * * *", 8, "10-26T15:00", "10-27T08:00", id="into winter"),
        pytest.param("30 2 * * *", 1, "03-31T00:45", "03-31T01:00", id="skipped: at 03:00"),
        pytest.param("30 2 * * *", 1, "03-31T01:59", "03-31T01:59", id="skipped: whole length"),
        pytest.param("30 2 * * *", 1, "03-31T02:00", "04-01T00:30", id="skipped: its end"),
        pytest.param("30 2 * * *", 0.25, "10-27T00:40", "10-27T00:40", id="repeated: first"),
        pytest.param("30 2 * * *", 0.25, "10-27T01:20", "10-28T01:30", id="repeated: between"),
        pytest.param("30 2 * * *", 0.25, "10-27T01:40", "10-28T01:30", id="repeated: not again"),
        pytest.param("0 22 * * *", 8, "03-31T04:59", "03-31T04:59", id="a short night"),
        pytest.param("0 22 * * *", 8, "10-27T04:00", "10-27T21:00", id="a long night"),
    ],
)
def test_daylight_saving_time(schedule, hours, now, expected):
    window = Window(schedule, hours * HOUR, "Europe/Berlin")
    assert opens(Timetable(((window,),)), now) == expected


def test_the_opening_that_is_named_is_the_first_minute_that_is_open():
    chance = random.Random(1)

    def window():
        schedule = f"{chance.choice([0, 30])} {chance.randrange(24)} * * *"
        return Window(schedule, chance.randint(1, 9) * HOUR, "Europe/Berlin")

    for day in ("03-30", "10-26") * 15:
        allowed, denied = (window(), window()), window()
        start = (
            datetime.fromisoformat(f"2030-{day}T00:00Z").timestamp() + chance.randrange(30) * HOUR
        )
        times = (start + step * HOUR / 2 for step in range(120))
        is_open = (
            time
            for time in times
            if any(each.open_until(time) for each in allowed) and not denied.open_until(time)
        )
        if first := next(is_open, None):
            assert Timetable((allowed,), (denied,)).opens_at(start) == first


def allow(schedule="0 9 * * *", duration="8h", **keys):
    return {"kind": "allow", "schedule": schedule, "duration": duration, **keys}


def deny(*arguments, **keys):
    return allow(*arguments, **keys) | {"kind": "deny"}


@pytest.mark.parametrize(
    ("windows", "is_manual", "expected"),
    [
        pytest.param([], False, "01-07T10:00", id="none"),
        pytest.param([allow()], False, "01-07T10:00", id="an open allow"),
        pytest.param([allow("0 12 * * *")], False, "01-07T12:00", id="a closed allow"),
        pytest.param(
            [allow("0 12 * * *"), allow()], False, "01-07T10:00", id="one allow is enough"
        ),
        pytest.param([deny("0 12 * * *")], False, "01-07T10:00", id="a deny to come"),
        pytest.param([allow(), deny(duration="2h")], False, "01-07T11:00", id="deny wins"),
        pytest.param([allow(), deny(duration="9h"), allow("0 20 * * *")], False, "01-07T20:00"),
        pytest.param([deny("* * * * *", "24h")], False, None, id="always denied"),
        pytest.param([deny("* * * * 1,2", "1m")], False, "01-09T00:00", id="minute by minute"),
        pytest.param([deny(manualSync=True)], False, "01-07T17:00", id="automatic"),
        pytest.param([deny(manualSync=True)], True, "01-07T10:00", id="manual, and let through"),
        pytest.param([deny()], True, "01-07T17:00", id="manual"),
        pytest.param([allow("0 12 * * *", manualSync=True)], True, "01-07T10:00"),
        pytest.param([allow(timeZone="America/New_York")], False, "01-07T14:00", id="a zone"),
        pytest.param([deny(timeZone="Mars/Olympus")], False, "01-07T17:00", id="no such zone"),
        pytest.param([allow("0 9 ? * TUE")], False, "01-08T09:00", id="a question mark"),
        pytest.param([allow("0 9 */10 * 3")], False, "01-09T09:00", id="either kind of day"),
        pytest.param([allow("0 9 * * 3/2")], False, "01-09T09:00", id="a step of weekdays"),
        pytest.param([deny("daily"), deny(duration="1d")], False, "01-07T10:00", id="malformed"),
    ],
)
def test_sync_windows_on_a_monday_at_ten(windows, is_manual, expected):
    assert opens(sync_timetable(windows, is_manual=is_manual), "01-07T10:00") == expected


def fleet(window=None, **keys):
    rollout = {"waves": [{"name": "all", "window": window}]}
    clusters = [cluster("a", zone="UTC"), cluster("b", zone="Mars")]
    return {"clusters": clusters, "addons": {"dns": addon(rollout=rollout, **keys)}}


@pytest.mark.parametrize(
    ("given", "code", "place"),
    [
        *(
            (fleet(OFFICE | {"schedule": text}), "schedule", "window.schedule")
            for text in ("", "0 9 * *", "0 0 9 * * *", "0 25 * * *", "0 0 30 2 *", "@daily")
        ),
        *(
            (fleet(OFFICE | {"timeZone": text}), "schedule", "window.timeZone")
            for text in (
                "",
                "Berlin",
                "Europe",
                "../UTC",
                "localtime",
                "${{ cluster.labels.zone }}",
            )
        ),
        *(
            (fleet(OFFICE | {"duration": text}), "duration", "window.duration")
            for text in ("0s", "-1h", "8", "99999d")
        ),
        (fleet(promotion={"from": "org/project/staging"}), "name", "promotion.from"),
        (fleet(promotion={"from": "${{ stack }}"}), "cycle", "promotion.from"),
        (fleet(promotion={"provenFor": "1h"}), "promotion", "promotion.from"),
        (fleet(promotion={"from": "qa", "provenFor": "soon"}), "duration", "promotion.provenFor"),
    ],
)
def test_bad_input_is_one_error(workspace, given, code, place):
    workspace.write(given)
    run = workspace.run("apps")
    assert run.code == 1
    [line] = [each for each in run.output.splitlines() if "error[" in each]
    assert f"error[{code}]" in line
    assert place in line


@pytest.mark.parametrize("source", [None, "", "staging"])
def test_nothing_is_held_against_a_revision(workspace, source):
    keys = {"promotion": {"from": source}, "window": OFFICE | {"schedule": "0 0 29 2 *"}}
    after = fleet(chart=CHART | {"version": "2.0.0"}, **keys)
    assert len(workspace.plan(fleet(**keys), after, "-o", "json").ok().json()["applications"]) == 2


def test_python_spells_the_keys_its_own_way():
    given = {"defaults": {"promotion": {"from_": "qa", "proven_for": "1h"}}}
    assert fleet_as_in_files(given) == {
        "defaults": {"promotion": {"from": "qa", "provenFor": "1h"}}
    }


def test_a_chart_that_is_not_known_yet_is_no_proven_one():
    source = {"repoURL": "https://charts.test", "chart": "dns", "targetRevision": "1.0.0"}
    entry = Entry("dns-a", "a", "https://a.test", "dns", "default", source, {}, {}, {}, {})
    for key in source:
        unknown = replace(entry, source=source | {key: Unknown("an output")})
        assert charts_of(unknown) - charts_of(entry)
