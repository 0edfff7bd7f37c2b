"""The limits that etcd sets on one Kubernetes object, and how much of them a value takes."""

from appset_bridge._core.marks import Value, measured, to_json

# etcd refuses a request over 1.5 MiB. The rest is room for what the API server adds.
MAX_REQUEST_BYTES = 1_500_000
# For an object's spec or data. It leaves room for managed fields and for Argo CD's status too.
MAX_OBJECT_BYTES = 1024 * 1024


def bytes_of(value: Value) -> int:
    """The size of a value as the API server stores it, where Go writes <, > and & in six bytes.

    Text on its own counts as it is, since a Secret's data and annotations are measured so.
    """
    return measured(value, _bytes_of_plain)


def _bytes_of_plain(plain: Value) -> int:
    if isinstance(plain, str):
        return len(plain.encode(errors="replace"))
    text = to_json(plain)
    return len(text.encode(errors="replace")) + 5 * sum(map(text.count, "<>&"))
