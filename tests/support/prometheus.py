"""Give a real Prometheus samples, by remote write."""

import struct

import urllib3


def write_series(url, *series):
    """Each is its labels, and its samples as seconds and value. The oldest must come first."""
    body = b"".join(_field(1, _series(*each)) for each in series)
    # Snappy allows a block that is one literal.
    block = _varint(len(body)) + b"\xfc" + struct.pack("<I", len(body) - 1) + body
    answer = urllib3.request("POST", f"{url}/api/v1/write", body=block, timeout=60)
    assert answer.status == 204, answer.data


def _series(labels, samples):
    pairs = (_field(1, k.encode()) + _field(2, v.encode()) for k, v in sorted(labels.items()))
    points = (
        b"\x09" + struct.pack("<d", value) + b"\x10" + _varint(round(time * 1000))
        for time, value in samples
    )
    return b"".join([*(_field(1, it) for it in pairs), *(_field(2, it) for it in points)])


def _field(number, content):
    return bytes([number << 3 | 2]) + _varint(len(content)) + content


def _varint(number):
    return bytes([number & 127 | 128]) + _varint(number >> 7) if number > 127 else bytes([number])
