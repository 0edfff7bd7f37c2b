"""The sizes from which an Application's `revisionHistoryLimit` is lowered."""

import random

import pytest

from appset_bridge._fleet.addons.values import _SMALL_BYTES, _plain_size
from appset_bridge._fleet.kinds.history_limit import stored_size
from support.entries import random_value
from support.fleets import addon, values_of
from support.kinds import manifest


def test_the_quick_size_of_small_values_is_never_too_low():
    rng = random.Random(0)
    values = [{"a": random_value(rng)} for _ in range(500)]
    values += [{text: text} for text in ("", "\x00", "\U0001f600", "<", '"', "\u2028")]
    small = [each for each in values if _plain_size(each) <= _SMALL_BYTES]
    assert len(small) > 300
    assert [each for each in small if _plain_size(each) < stored_size(each)] == []


@pytest.mark.parametrize(
    ("text", "keys", "limit"),
    [
        pytest.param("x" * 45_000, {}, None, id="small enough"),
        pytest.param("x" * 146_000, {}, 3, id="143 KiB"),
        pytest.param("<" * 25_000, {}, 3, id="characters that Go escapes"),
        pytest.param("x" * 280_000, {}, 0, id="no room for history"),
        pytest.param("x" * 146_000, {"revisionHistoryLimit": 1}, 1, id="a lower limit stays"),
        pytest.param("x" * 20_000, {"revisionHistoryLimit": 100}, 26, id="a higher one falls"),
    ],
)
def test_large_values_lower_the_history_limit(built, text, keys, limit):
    application = built(addon(values={"a": text}, **keys))["a-eu"]
    assert application["spec"].get("revisionHistoryLimit") == limit
    assert values_of(application) == {"a": text}
    assert ("history-limit" in built.warnings) == (limit == 26)


def test_large_manifests_count_too(built, refused):
    def sized(size):
        return addon(manifests=[manifest(data={"a": "x" * size})])

    assert built(sized(146_000))["a-eu"]["spec"]["revisionHistoryLimit"] == 3
    assert "error[too-large]" in refused(sized(300_000))


@pytest.mark.parametrize("file", ["v.yaml", "v.j2"])
def test_large_values_files_count_too(built, file):
    found = built(addon(valuesFiles=[file]), {file: {"a": "x" * 146_000}})
    assert found["a-eu"]["spec"]["revisionHistoryLimit"] == 3
