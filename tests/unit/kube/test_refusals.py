"""A webhook's reason is passed on, in whatever form it quotes a Secret."""

import json

import pytest

from appset_bridge._kube.api_errors import explain

PREFIX = 'admission webhook "policy.test" denied the request:'
CONFIG = {"bearerToken": "eyJhbGciOi.canary", "tlsClientConfig": {"insecure": True}}
SECRET = {"stringData": {"config": json.dumps(CONFIG), "pin": "4711", "key": 'two "canary"\nlines'}}


@pytest.mark.parametrize(
    ("reason", "shown"),
    [
        pytest.param("tlsClientConfig.insecure must be false", None, id="no secret"),
        pytest.param("token eyJhbGciOi... is old", "token (sensitive).. is old", id="cut short"),
        pytest.param("pin='4711' is weak", "pin='(sensitive)' is weak", id="a short value"),
        pytest.param(r'bad: "two \"canary\"\nlines"', 'bad: "(sensitive)"', id="escaped"),
        pytest.param("map[pin:NDcxMQ==] is weak", "map[pin:(sensitive)] is weak", id="base64"),
    ],
)
def test_a_webhooks_reason(reason, shown):
    status = {"message": f"{PREFIX} {reason}"}
    assert explain(400, status, "PATCH", lambda: [SECRET]) == f"{PREFIX} {shown or reason}"
