"""Reading, writing and merging values agree with real Helm."""

import json
import random
from functools import reduce

import pytest

from appset_bridge._core.marks import to_json
from appset_bridge._core.problems import BadInput
from appset_bridge._core.yaml_write import write_yaml
from appset_bridge._expr.merge import merge_values
from appset_bridge._expr.values_file import read_values

FILES = {
    "booleans": "a: [y, Y, n, N, on, OFF, yes, No, oN, tRUE]\ny: 1\nOff: 2",
    "exponents": "a: [1e3, 1E3, 1e+3, 1.0e3, 123e4, 12e4567, 1e-400]",
    "bases": "a: [0o17, 0O17, 0X1F, 089, 08, 0_8, -.5, +.5, 0755, 0b11, 1_000, 1.10, 0x_]",
    "signs in odd places": "a: [0b-11, 0b+1, -0b11, -0b-1, +0xFFFFFFFFFFFFFFFF, 0o-7, .5_0, ._5]",
    "times and dates": "a: [12:30:45, 22:22, 1:30.5, 2024-01-01, 2024-13-45, 2001-12-14T21:59:43Z]",
    "special values": "a: =\nb: <<\nc: ~\nd:\ne: Null\nf: nULL",
    "large integers": "a: [9007199254740993, 18446744073709551615, 18446744073709551616]",
    "infinity": "a: .inf",
    "NaN": "a: .nan",
    "duplicate keys": "a: {x: 1}\na: {z: 2}",
    "merge of several": "a: &a {k: 1}\nb: &b {k: 2, j: 2}\nc: {<<: [*a, *b]}",
    "late merge": "a: &a {k: 1}\nc: {k: 2, <<: *a}\nd: {<<: *a, k: 2}",
    "merge of text": "a: {<<: x}",
    "merge of null": "a:\n  <<:\n",
    "merge of a list's alias": "a: &a [{k: 1}]\nb: {<<: *a}",
    "quoted merge key": 'a: &a {k: 1}\nb: {"<<": *a}',
    "tagged merge keys": "a: &a {k: 1}\nb: {!!str <<: *a}\nc: {!!merge <<: *a}",
    "BOM": "\ufeffa: 1",
    "typed keys": "1: a\n1.50: b\non: c\n0755: d\n2024-01-01: e",
    "float keys": (
        "1e3: a\n1e6: b\n3.14159265358979: c\n0.00001: d\n1e21: e\n2.0: f\n-0.0: g\n1.5e5: h"
    ),
    "key past 63 bits": "18446744073709551615: a",
    "null key": "~: a",
    "list key": "[a]: b",
    "trailing marker": "a: 1\n---\n",
    "leading marker": "# note\n---\na: 1\n...\n",
    "tabs": "a:\t1\nb: x\ty\t# note",
    "tab as indentation": "a:\n\tb: 1",
    "anchor defined twice": "a: &x 1\nb: &x 2\nc: *x",
    "anchor redefined inside itself": "a: &x {b: &x 2}\nc: *x",
    "alias of itself": "a: &x [*x]",
    "unknown tags": "a: !foo bar\nb: !foo 1\nc: ! 1\nd: !foo {k: 1}\ne: !foo\nf: !!set {a}",
    "standard tags": 'a: !!str 1\nb: !!int "1"\nc: !!float 1\nd: !!bool "y"\ne: !!null ""',
    "timestamp tag": "a: !!timestamp 2024-01-01",
    "wrong integer tag": "a: !!int abc",
    "integer tag on a float": "a: !!int 1.0",
    "wrong null tag": "a: !!null x",
    "binary": "a: !!binary aGk=\nb: !!binary /w==\nc: !!binary |\n  aG\n  k=\n",
    "bad binary": "a: !!binary a*Gk=",
    "escaped slash": r'a: "\/"',
    "escaped backslash before a slash": r'a: "\\/"',
    "question mark in a flow": "a: [http://x?y]",
    "question mark in a block": "a: http://x?y\nb: ['x?y']",
    "colons in a flow": "a: [http://x, a:b]\nb: {c:d}",
    "surrogate escapes": r'a: "\ud83d\ude00"',
    "block with no final newline": "a: |\n  x",
    "empty": "",
    "only comments": "# note\n",
    "null": "null",
    "list": "- a",
    "text": "a",
    "Go template": 'a: "{{ $labels.instance }}"',
    "bare Go template": "a: {{ x }}",
}
ATOMS = [*"0011789_.+-eExXoOb:aF", "0x", "0b", "1e", "inf", "y", "null"]
PIECES = [*" \n\t\r:#-'\"\\{}[],&*!|>%@`?~=/a1.", "<<", "---", "y", "1e3", "é", "😀", "\0", "\x7f"]
PIECES += ["\x85", "\xa0", "\u2028", "\u2029", "\ufeff", "\ufffe", "\x1b", "null", "0755"]


def as_helm_holds(data):
    """Helm holds every number as a float64, and true is not 1."""
    return json.dumps(json.loads(json.dumps(data), parse_int=float), sort_keys=True, indent=0)


def ours(text):
    try:
        return read_values(text, "values.yaml").data
    except BadInput:
        return None


@pytest.mark.parametrize("text", FILES.values(), ids=FILES)
def test_a_file_reads_as_in_helm(helm, text):
    assert as_helm_holds(ours(text)) == as_helm_holds(helm(text))


def test_bare_scalars_are_typed_as_in_helm(helm):
    rng = random.Random(1)
    words = {"".join(rng.choices(ATOMS, k=rng.randint(1, 6))) for _ in range(20_000)}
    words = sorted(w for w in words if w != "-" and w[-1] != ":" and ".inf" not in w)
    text = "".join(f'"{word}": {word}\n' for word in words)
    mine, theirs = ours(text), helm(text)
    differing = {w: (mine[w], theirs[w]) for w in words if not same(mine[w], theirs[w])}
    assert not differing


def same(mine, theirs):
    return mine == theirs == 0 or as_helm_holds(mine) == as_helm_holds(theirs)


@pytest.mark.parametrize("write", [write_yaml, to_json])
def test_what_we_write_reads_back_unchanged(helm, write):
    rng = random.Random(2)
    texts = [
        "".join(rng.choices(alphabet, k=rng.randint(0, 6)))
        for alphabet in (ATOMS, PIECES, " \t\na")
        for _ in range(1500)
    ]
    numbers = [0, -1, 2**53, 1.5, 1e-7, 1e17, 1e300, True, None]
    data = {f"k{n}": [text, {text: text}] for n, text in enumerate(texts)} | {"numbers": numbers}
    for read in (helm, ours):
        found = read(write(data))
        assert not {key: data[key] for key in data if not same(data[key], found[key])}


def random_map(rng, depth):
    def value():
        if depth and rng.random() < 0.55:
            return random_map(rng, depth - 1)
        return rng.choice([None, None, 0, False, "", "x", [], [{"a": 1}], [None]])

    return {key: value() for key in rng.sample("abc", rng.randint(0, 3))}


@pytest.mark.parametrize("with_defaults", [False, True], ids=["bare chart", "chart with defaults"])
def test_merged_layers_give_what_the_files_give(helm, with_defaults):
    rng = random.Random(3)
    defaults, *layers = [{f"k{n}": random_map(rng, 3) for n in range(500)} for _ in range(5)]
    defaults = to_json(defaults) if with_defaults else ""
    merged = reduce(merge_values, layers)
    expected = helm(*map(to_json, layers), defaults=defaults)
    assert expected
    assert as_helm_holds(helm(to_json(merged), defaults=defaults)) == as_helm_holds(expected)
