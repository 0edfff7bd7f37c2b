"""The operations that look at a sensitive value and leave its content hidden."""

import pytest

from appset_bridge._core.marks import (
    JsonText,
    Sensitive,
    Unknown,
    as_unknown,
    content_type,
    has_type,
    measured,
    revealed,
    same,
    transformed,
)

TOKEN = Sensitive("CANARY", "secrets.token")
LATER = Unknown("sources.eks")
HIDDEN_LATER = Sensitive(LATER, "sources.eks")


def test_revealed_gives_plain_data_or_keeps_what_is_unknown():
    value = {"a": [TOKEN, HIDDEN_LATER], "b": JsonText([TOKEN])}
    assert revealed(value) == {"a": ["CANARY", "(known after apply)"], "b": '["CANARY"]'}
    assert revealed(value, keep_unknown=True) == {"a": ["CANARY", LATER], "b": JsonText([TOKEN])}


@pytest.mark.parametrize("keep_unknown", [False, True])
@pytest.mark.parametrize("value", [TOKEN, [1, TOKEN], {"a": {"b": TOKEN}}, JsonText([TOKEN])])
def test_one_sensitive_part_marks_the_whole_result(value, keep_unknown):
    result = transformed(value, lambda _: "made", keep_unknown=keep_unknown)
    assert same(result, Sensitive("made", "secrets.token"), exact=True)


def test_a_plain_value_stays_plain_unless_it_is_given_an_origin():
    assert transformed("A", str.lower) == "a"
    for value in ("CANARY", TOKEN):
        result = transformed(value, str.lower, origin="a credential")
        assert same(result, Sensitive("canary", "a credential"), exact=True)


def test_a_measure_gives_nothing_but_a_number():
    assert measured(TOKEN, len) == 6
    assert measured(TOKEN, str.isupper) is True
    with pytest.raises(TypeError, match=r"^a measure must give a whole number or a boolean$"):
        measured(TOKEN, str.lower)


def test_types_and_unknowns_show_through_the_mark():
    assert [content_type(each) for each in (TOKEN, HIDDEN_LATER, [TOKEN])] == [str, Unknown, list]
    assert has_type(TOKEN, str | None)
    assert not has_type(TOKEN, dict | Unknown)
    found = [as_unknown(each) for each in (LATER, HIDDEN_LATER, TOKEN, [LATER])]
    assert found == [LATER, LATER, None, None]
