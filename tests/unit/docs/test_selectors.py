"""Each example in docs/reference/selectors.md compiles to what stands below it.

selector_examples.txt has examples of the same form for what the page says only in words.
"""

import re
from pathlib import Path
from unittest.mock import ANY

import pytest

from appset_bridge._core.marks import map_leaves
from appset_bridge._core.yaml_read import read_yaml
from support.paths import ROOT
from support.selectors import application_set, compiled

PAGE = (ROOT / "docs/reference/selectors.md").read_text()
EXAMPLES = dict(
    re.findall(r"^#+ ([^\n]+)\n[^#]*?```yaml\n(.*?)```", PAGE, re.DOTALL | re.MULTILINE)
)


FURTHER = dict(
    re.findall(
        r"^# ([^\n]+)\n(.*?)(?:\n\n|\Z)",
        Path(__file__).with_name("selector_examples.txt").read_text(),
        re.DOTALL | re.MULTILINE,
    )
)


def test_no_example_is_missed():
    assert len(EXAMPLES) == PAGE.count("```yaml") > 0
    assert FURTHER and not FURTHER.keys() & EXAMPLES.keys()


@pytest.mark.parametrize("text", (EXAMPLES | FURTHER).values(), ids=EXAMPLES | FURTHER)
def test_example(text):
    written, shown = (document.data for document in read_yaml(text, "selectors.md", ours=True))
    result = compiled(application_set(*written), objects={"platform/cluster-facts": {"a": "k: v"}})
    expected = map_leaves(shown, lambda leaf: ANY if leaf == "…" else leaf)
    assert result.manifest["spec"]["generators"] == expected
