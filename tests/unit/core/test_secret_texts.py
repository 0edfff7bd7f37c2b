"""Which texts count as secrets, and the search for their copies."""

import random
import string

import pytest

from appset_bridge._core.copies import Secrets
from appset_bridge._core.marks import JsonText, mark_sensitive
from appset_bridge._core.redaction import redacted
from appset_bridge._core.secret_texts import secrets_in
from appset_bridge._core.url_logins import logins_in, without_logins

HEX = "3f786850e387550fdab836ed7e6dc881de23001b"


@pytest.mark.parametrize(
    ("url", "secret"),
    [
        ("https://me:%s@git.test/a", "pw"),
        ("https://me:%s@git.test/a", "p@ss"),
        ("https://me:%s@git.test/a", "pa/ss"),
        ("https://me:%s@git.test/a", "123456"),
        ("redis://:%s@cache:6379", "hunter2"),
        ("ssh://git:%s@git.test/a", "hunter2"),
        ("https://%s@git.test/a", HEX),
        ("https://%s@git.test/a", "glpat-abcdefgh"),
        ("https://%s@git.test/a", "x" * 20),
        ("https://%s:@git.test/a", HEX),
        ("https://%s:x-oauth-basic@git.test/a", HEX),
        ("https://git.test/v.yaml?ref=main&private_token=%s", "abcdefgh"),
        ("a: 1\nurl: 'jdbc:postgresql://db/x?password=%s'\n", "hunter2"),
    ],
)
def test_a_login_in_a_url(url, secret):
    assert secret in logins_in(url % secret)
    assert secret not in without_logins(url % secret)


@pytest.mark.parametrize(
    "text",
    [
        "git@git.test:acme/a.git",
        "ssh://git@git.test:22/a",
        "ssh://APKAEIBAERJR2EXAMPLE@git.test/a",
        "https://jane.doe2@git.test/a",
        "https://JaneDoe@git.test/a",
        "https://x-access-token@git.test/a",
        "https://ACME-Platform-Engineering@dev.test/ACME-Platform-Engineering/p/_git/r",
        "https://registry.test:5000/a@b",
        "https://registry.test/@scope/name",
        "docker://nginx:1.27@sha256:0123abcd",
        "postgres://app:$(PASSWORD)@db/x",
        "postgres://app:${DB_PASSWORD}@db/x",
        "postgres://app:{{.password}}@db/x",
        "http://[::1]:80/a@b",
        "https://a.test?mail=me@a.test",
        '{"url":"https://a.test:443","mail":"me@a.test"}',
        "https://a.test/x?ref=main&token=${TOKEN}",
    ],
)
def test_no_login(text):
    assert logins_in(text) == [] and without_logins(text) == text


@pytest.mark.parametrize(
    ("data", "is_secret"),
    [
        ({"secret_id": "6a174c20-f6de-a53c-74d2-6018fcceff64"}, True),
        ({"secretId": "some-text"}, True),
        ({"passport": "some-text"}, True),
        ({"tls.key": "some-text"}, True),
        ({"tokens": {"eu-zone": "some-text"}}, True),
        ({"username": HEX}, True),
        ({"webhook": "https://hooks.test/T0/B0/xyz"}, True),
        ({"args": ["--client-secret", "some-text"]}, True),
        ({"args": ["--cluster-name", "prod-eu-main"]}, False),
        ({"secret_name": "db-credentials"}, False),
        ({"secret_id": "arn:aws:secretsmanager:eu-west-1:1:secret:db"}, False),
        ({"kms_key_id": "6a174c20-f6de-a53c-74d2-6018fcceff64"}, False),
        ({"dbName": "billing-main"}, False),
        ({"sslmode": "require"}, False),
        ({"url": "https://git.test/acme/platform-v2.git"}, False),
        ({"url": f"https://alerts.test/in/{HEX}"}, True),
        ({"tier": "production"}, False),
        ({"subnets": ["subnet-0123456789abcdef0", "10.0.0.0/16"]}, False),
        ({"reader": "db.internal.test:5432"}, False),
        ({"ca.crt": "-----BEGIN CERTIFICATE-----\nMIIB\n"}, False),
    ],
)
def test_what_a_sensitive_map_holds(data, is_secret):
    assert bool([*secrets_in(mark_sensitive(data, "s"))]) is is_secret


@pytest.mark.parametrize(
    ("text", "copy"),
    [
        ("pg://me:some-text@db", "some-text"),
        ('{"user": "me", "password": "some-text"}', "some-text"),
        ("p@ss/word 1", "pg://me:p%40ss%2Fword%201@db"),
        ("some-text", "c29tZS10ZXh0"),
        (f"-----BEGIN PRIVATE KEY-----\n{HEX}\n-----END PRIVATE KEY-----", f"key: |\n  {HEX}\n"),
    ],
)
def test_a_part_or_another_spelling_is_a_copy(text, copy):
    assert Secrets(secrets_in(mark_sensitive(text, "s"), "value")).found_in(copy)


def test_another_programs_message_loses_the_literal_secrets():
    values = {"objects": {"a": {"kind": "Secret", "stringData": {"a": "CANARY-data"}}}}
    message = 'cannot patch {"a":"CANARY-data"}, and https://me:CANARY-url@git.test/a refuses'
    assert redacted(message, [{"helm": {"values": JsonText(values)}}]) == (
        'cannot patch {"a":"(sensitive)"}, and https://…@git.test/a refuses'
    )


@pytest.mark.parametrize("seed", range(20))
def test_the_index_finds_what_a_plain_search_does(seed):
    rng = random.Random(seed)

    def text(shortest, longest):
        return "".join(rng.choices(string.ascii_letters, k=rng.randint(shortest, longest)))

    shortest = rng.choice([7, 9, 15, 50])
    known = [f"{text(shortest, shortest + 20)}1" for _ in range(150)]
    copies = {text(0, 9) + secret + text(0, 9) for secret in rng.sample(known, 30)}
    near = {text(0, 9) + secret[:-1] + text(0, 9) for secret in known}
    assert Secrets((each, "s") for each in known).among(copies | near).keys() == copies
