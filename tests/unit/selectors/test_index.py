"""The index of labels leaves out no cluster that a selector matches, or may match."""

import random

import pytest

from appset_bridge._core.marks import Unknown
from appset_bridge._selectors.index import LabelIndex
from appset_bridge._selectors.parse import parse_selector
from support.selectors import AT, EVERY_LABEL_SET, random_selector

CLUSTERS = {f"c{n:02}": each for n, each in enumerate([*EVERY_LABEL_SET, {"env": Unknown("x")}])}
INDEX = LabelIndex(CLUSTERS)


@pytest.mark.parametrize("seed", range(100))
def test_no_match_is_left_out(seed):
    selector = parse_selector(random_selector(random.Random(seed))[0], AT)
    matching = {name for name, labels in CLUSTERS.items() if selector.matches(labels) is not False}
    assert matching <= INDEX.candidates(selector).keys()


def test_the_narrowest_rule_decides():
    index = LabelIndex({f"c{n}": {"env": "prod", "id": str(n)} for n in range(100)})
    assert list(index.candidates(parse_selector("env=prod,id in (7,3)", AT))) == ["c3", "c7"]
