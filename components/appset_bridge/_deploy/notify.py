"""Tell the fleet's webhooks when an add-on's rollout has stopped, finished or been held."""

from __future__ import annotations

import html
import json
import threading
import time
from collections.abc import Callable, Sequence

from appset_bridge._core.problems import printable
from appset_bridge._deploy.endpoints import post
from appset_bridge._fleet.spec.notify import Event, WebhookSpec
from appset_bridge._net.http import RequestFailed
from appset_bridge._plan.notices import Notice

SECONDS = 10.0  # for all the webhooks of a run together
_MOST_LINES, _LONGEST_LINE, _LONGEST_ERROR = 20, 300, 2_000


def send(
    notices: Sequence[Notice],
    webhooks: Sequence[WebhookSpec],
    fleet: str,
    error: str,
    warn: Callable[[str], None],
) -> None:
    """Post one message for each event. ``error`` is that with which the run has failed, if any."""
    events = dict.fromkeys(each.event for each in notices)
    calls = {
        (index, event): webhook
        for index, webhook in enumerate(webhooks)
        for event in events
        if webhook.events is None or event in webhook.events
    }
    troubles: dict[tuple[int, Event], str | None] = dict.fromkeys(
        calls, "it did not answer in time"
    )

    def call(key: tuple[int, Event]) -> None:
        own = [each for each in notices if each.event == key[1]]
        troubles[key] = _post(calls[key], _message(key[1], own, fleet, error))

    # Threads bound the whole call: a socket's time limit starts anew with every byte.
    threads = [threading.Thread(target=call, args=(key,), daemon=True) for key in calls]
    for thread in threads:
        thread.start()
    deadline = time.monotonic() + SECONDS
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
    for (index, event), trouble in troubles.items():
        if trouble:
            warn(f'could not send "{event}" to notify[{index}]: {trouble}')


def _post(webhook: WebhookSpec, body: str) -> str | None:
    """Why it failed, if it did. A second try could deliver the message twice."""
    try:
        headers = webhook.headers or {}
        status = post(webhook.webhook, headers, "application/json", body, seconds=SECONDS).status
    except RequestFailed as error:
        return str(error)
    return None if 200 <= status < 300 else f"it answers with status {status}"


def _message(event: Event, notices: Sequence[Notice], fleet: str, error: str) -> str:
    lines = [f"Fleet {fleet}: {event}"]
    lines += (each.text[:_LONGEST_LINE] for each in notices[:_MOST_LINES])
    if len(notices) > _MOST_LINES:
        lines.append(f"and {len(notices) - _MOST_LINES:,} more")
    if event == "stopped":
        lines += error[:_LONGEST_ERROR].splitlines()
    text = html.escape("\n".join(map(printable, lines)), quote=False)  # Slack's own three
    addons = [each.addon for each in notices]
    return json.dumps(
        {"text": text, "mrkdwn": False, "event": event, "fleet": fleet, "addons": addons}
    )
