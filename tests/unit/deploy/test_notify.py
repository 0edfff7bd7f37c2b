"""Messages to webhooks on loopback."""

import pytest

from appset_bridge._deploy import notify
from appset_bridge._fleet.spec.notify import WebhookSpec
from appset_bridge._plan.notices import Notice
from support.gates import webhook
from tools.prometheus import closed_port

NOTICES = [
    Notice("dns", "held", "dns waits: frozen: <!channel> & co"),
    Notice("shop", "stopped", "shop 2.0.0"),
    Notice("cart", "stopped", "cart 1.0.0"),
]


def warnings_of(*webhooks):
    warnings = []
    specs = list(map(WebhookSpec.model_validate, webhooks))
    notify.send(NOTICES, specs, "prod", "shop-a failed", warnings.append)
    return warnings


def test_each_webhook_gets_one_message_for_each_of_its_events():
    with webhook() as (url, heard), webhook() as (other, heard_too):
        chosen = {"webhook": f"{url}/?a=b\n", "events": ["held"], "headers": {"X-Key": "secret"}}
        assert warnings_of(chosen, {"webhook": other.replace("//", "//me:p%40ss@")}) == []
    [held] = heard
    assert held["text"] == "Fleet prod: held\ndns waits: frozen: &lt;!channel&gt; &amp; co"
    assert (held["path"], held["headers"]["X-Key"]) == ("/CANARY-hook/?a=b", "secret")
    assert held["headers"]["Content-Type"] == "application/json"
    _, stopped = sorted(heard_too, key=lambda each: each["event"])
    assert stopped["text"] == "Fleet prod: stopped\nshop 2.0.0\ncart 1.0.0\nshop-a failed"
    assert stopped["addons"] == ["shop", "cart"]
    assert stopped["headers"]["Authorization"] == "Basic bWU6cEBzcw=="


@pytest.mark.parametrize("status", [302, 403, 500])
def test_a_refusal_is_a_warning(status):
    with webhook(status) as (url, heard):
        warnings = warnings_of({"webhook": url, "events": ["held"]})
    assert warnings == [f'could not send "held" to notify[0]: it answers with status {status}']
    assert len(heard) == 1


def test_a_server_that_is_down_or_slow_is_a_warning(monkeypatch):
    with closed_port() as address:
        [down] = warnings_of({"webhook": f"http://{address}/CANARY", "events": ["held"]})
    assert down == 'could not send "held" to notify[0]: it does not accept connections'
    monkeypatch.setattr(notify, "SECONDS", 0.1)
    with webhook(delay=3) as (url, _):
        [slow] = warnings_of({"webhook": url, "events": ["held"]})
    assert slow.endswith("it did not answer in time")
