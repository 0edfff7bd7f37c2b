"""A secret that a message quotes is masked, however it was encoded."""

import base64
import json
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from appset_bridge._core.marks import JsonText, Sensitive, Unknown
from appset_bridge._core.redaction import redacted

PEM = "-----BEGIN KEY-----\nMIIEvQIBADANBgkq\nhkiG9w0\n-----END KEY-----\n"


def b64(text):
    return base64.b64encode(text.encode()).decode()


@pytest.mark.parametrize(
    ("secret", "text", "shown"),
    [
        pytest.param("hunter2", 'bad value "hunter2".', 'bad value "(sensitive)".', id="plain"),
        pytest.param('a"b\\c', r'got "a\"b\\c"', 'got "(sensitive)"', id="JSON"),
        pytest.param('a"b\\c', r"got a\\\"b\\\\c", "got (sensitive)", id="JSON in JSON"),
        pytest.param("<é&>", r"got \u003cé\u0026\u003e", "got (sensitive)", id="Go's JSON"),
        pytest.param("hunter2", f"pw: {b64('hunter2')}", "pw: (sensitive)", id="base64"),
        pytest.param(b64("hunter2\n"), "pw: hunter2", "pw: (sensitive)", id="a Secret's data"),
        pytest.param("p@ss/w", "u:p%40ss%2Fw@db", "u:(sensitive)@db", id="in a URL"),
        pytest.param("Hunter2", "name hunter2", "name (sensitive)", id="lower case"),
        pytest.param("0123456789abcdef", "is 0123456789…", "is (sensitive)…", id="cut short"),
        pytest.param(PEM, "near:   hkiG9w0 ", "near:   (sensitive) ", id="one of its lines"),
        pytest.param(12345678, "is 1.2345678e+07", "is (sensitive)07", id="as Helm prints it"),
        pytest.param("no", "no, not now", "(sensitive), not now", id="short, so only as a word"),
        pytest.param({"k3y-name": ["hunter2"]}, "k3y-name hunter2", "(sensitive) (sensitive)"),
        pytest.param("", "nothing to hide", "nothing to hide", id="empty"),
        pytest.param(Unknown("x"), "nothing to hide", "nothing to hide", id="unknown"),
    ],
)
def test_a_quotation_is_masked(secret, text, shown):
    secrets = {"plain": "value", "helm": JsonText({"a": [Sensitive(secret, "a test")]})}
    assert redacted(text, secrets) == shown


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text(st.characters(codec="utf-8"), max_size=20), st.text("xyz", max_size=5))
def test_no_encoding_of_a_secret_survives(tail, before):
    secret = f"CANARY-CANARY{tail}"
    for encode in (str, json.dumps, quote, b64, lambda text: b64(json.dumps(text))):
        shown = redacted(encode(before + secret + before), Sensitive(secret, "a test"))
        assert "(sensitive)" in shown
        assert len(shown.replace("(sensitive)", "")) <= 3 * len(before) + 12
