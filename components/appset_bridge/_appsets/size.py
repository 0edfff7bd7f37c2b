"""Measure a value's size as it counts against etcd's limit on one object."""

from appset_bridge._core.marks import Value, masked, to_json

# etcd refuses a request over 1.5 MiB. The rest is room for what the API server adds.
MAX_OBJECT_BYTES = 1_500_000


def stored_bytes(value: Value) -> int:
    text = to_json(masked(value))
    return len(text.encode()) + 5 * sum(map(text.count, "<>&"))  # Go writes < as \u003c
