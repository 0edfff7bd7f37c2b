"""A character that only looks like a space is an error where it would change what YAML reads."""

import pytest

from appset_bridge._core.problems import BadInput
from appset_bridge._core.yaml_read import read_yaml
from appset_bridge._core.yaml_write import write_yaml

CHARACTERS = ["\xa0", "\u2003", "\u202f", "\u3000", "\u200b", "\u200d", "\u2060", "\ufeff"]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        pytest.param("a:\n__b: 1\n", 2, id="indentation"),
        pytest.param("a:\n  b: 1\n _c: 2\n", 3, id="part of the indentation"),
        pytest.param("a:\n  b: 1\n  _c: 2\n", 3, id="after the indentation"),
        pytest.param("a:\n__- x\n", 2, id="before an item"),
        pytest.param("a:\n  -_x\n", 2, id="after a dash"),
        pytest.param("a:\n  b:_1\n", 2, id="after a colon"),
        pytest.param("z: 1\na:_1\nb: 2\n", 2, id="after a colon among keys"),
        pytest.param("a_: 1\n", 1, id="before a colon"),
        pytest.param("é: 1\nb: false_\n", 2, id="after a value"),
        pytest.param("a: 3_# three\n", 1, id="before a comment"),
        pytest.param("a: 1\n  _\nb: 2\n", 2, id="on a blank line"),
        pytest.param("a: {b: 1,_c: 2}\n", 1, id="in a flow map"),
    ],
)
def test_it_is_named_with_its_line(text, line):
    for character in CHARACTERS[: -1 if "\n_" in text else None]:  # YAML skips a line's BOM
        with pytest.raises(BadInput) as raised:
            read_yaml(text.replace("_", character), "v.yaml")
        problem = raised.value.problems[0]
        assert (problem.at.line, f"U+{ord(character):04X}" in str(problem)) == (line, True)


@pytest.mark.parametrize(
    "text", ["a: 10_km", "a: Oui_!", '"_a": "b_"', "a: |\n  _b\n", "a: 1 #_b", "a: [b_c]"]
)
def test_it_may_stand_in_quotes_in_prose_and_in_comments(text):
    assert read_yaml(text.replace("_", "\xa0"), "v.yaml")[0].data


def test_what_we_write_is_read_back():
    data = {f"{c}a{c}": [f"{c}b", f"c{c}", f"d:{c}e"] for c in CHARACTERS}
    assert read_yaml(write_yaml(data), "v.yaml")[0].data == data


def test_a_program_s_output_is_read_as_argo_cd_reads_it():
    assert read_yaml("a:\n\xa0b: 1\n", "")[0].data == {"a": None, "\xa0b": 1}
