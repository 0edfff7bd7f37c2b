"""Find the whole numbers that a chart prints with an exponent, since Helm reads them as floats."""

from __future__ import annotations

import base64
import json
import re
from contextlib import suppress
from decimal import Decimal

from appset_bridge._fleet.explain import Path, leaves
from appset_bridge._render.jobs import Job
from appset_bridge._render.objects import Objects

_SMALLEST = 1_000_000  # Go's templates print a smaller float in full
_EXPONENT = re.compile(r"(?<![0-9])[1-9](?:\.[0-9]+)?e\+[0-9]{2}(?![0-9])")


def printed_as_exponents(job: Job, objects: Objects) -> list[Path]:
    """The paths of the job's values that some text of its objects holds as, say, 8.388608e+06."""
    given = leaves(json.loads(job.values)) if re.search("[0-9]{7}", job.values) else ()
    large = {
        path: abs(leaf) for path, leaf in given if type(leaf) is int and abs(leaf) >= _SMALLEST
    }
    if not large:
        return []
    texts = [leaf for each in objects.values() for _, leaf in leaves(each) if type(leaf) is str]
    for secret in (each for each in objects.values() if each.get("kind") == "Secret"):
        for _, leaf in leaves(secret.get("data")):
            with suppress(ValueError, TypeError):
                texts.append(base64.b64decode(leaf).decode())
    printed = {Decimal(found) for text in texts for found in _EXPONENT.findall(text)}
    return [path for path, number in large.items() if Decimal(repr(float(number))) in printed]
