"""Reading text and YAML files. tests/real/expr checks what must agree with Helm."""

import pytest

from appset_bridge._core.problems import BadInput
from appset_bridge._core.text import decode
from appset_bridge._core.yaml_read import read_yaml

CLEAN = "a: é😀\nb: |\n  ::debug::kept\n"
LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_as_people_save_it_reads_like_a_clean_one(encoding, newline):
    assert decode(CLEAN.replace("\n", newline).encode(encoding), "f") == CLEAN


@pytest.mark.parametrize("text", ["", "\n", "[command]x\na: 1\n", "a: 1\n::error::x\n"])
def test_a_line_that_looks_like_a_ci_log_is_kept(text):
    assert decode(text.encode(), "f") == text


def test_other_encodings_are_refused_with_the_line():
    with pytest.raises(BadInput, match=r"f:2: error\[encoding\]"):
        decode("a: 1\nb: é".encode("latin-1"), "f")


OURS = {
    "a negation": ("k: !v\nj: !a b", {"k": "!v", "j": "!a b"}),
    "a negation after an emoji and a BOM": ("\ufeffa: 😀\nk: !v", {"a": "😀", "k": "!v"}),
    "keys stay as typed": ("on: 1\n1.10: 2", {"on": 1, "1.10": 2}),
    "but not in values": ("values: {on: 1, 1.10: 2}", {"values": {"true": 1, "1.1": 2}}),
    "what only Go refuses": ('a: [http://x?y, "\\/"]', {"a": ["http://x?y", "/"]}),
}


@pytest.mark.parametrize(("text", "expected"), OURS.values(), ids=OURS)
def test_fleet_files(text, expected):
    assert read_yaml(text, "f", ours=True)[0].data == expected


REFUSED = {
    "a repeated key": ("a: 1\na: 2", "f:2: error[duplicate-key]"),
    "a bare expression in a flow": ("a: 1\nb: [${{ x }}]", 'in quotes: "${{'),
    "a bare negation in a flow": ("a: {k: !v}", '{key: "!value"}'),
    "a tab before an expression": ("a:\n\tb: ${{ c }}", "spaces, not tabs"),
    "a tab": ("a:\n\tb: 1", "spaces, not tabs"),
    "a control character": ("a: é\nb: \x01", "f:2: error[yaml]"),
    "an open quote": ('a: "hunter2', "not valid YAML"),
    "deep nesting": ("[" * 100_000, "limit of 100 levels"),
    "alias expansion": (LAUGHS, "limit of 1,000,000 nodes"),
    "aliases of a long text": (f"a: &a {'x' * 10**6}\nb: [{'*a,' * 999}]", "aliases expand"),
}


@pytest.mark.parametrize(("text", "words"), REFUSED.values(), ids=REFUSED)
def test_refusals(text, words):
    with pytest.raises(BadInput) as caught:
        read_yaml(text, "f", ours=True)
    assert words in str(caught.value)
    assert "hunter2" not in str(caught.value)
