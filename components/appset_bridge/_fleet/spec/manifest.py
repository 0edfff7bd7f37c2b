"""The fields of a Kubernetes object that are validated in an add-on's `manifests`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Annotated, TypeAlias

from pydantic import AfterValidator, ConfigDict, WrapValidator

from appset_bridge._core.marks import Manifest, Unknown, kind_of
from appset_bridge._core.problems import Location, Problem, warning
from appset_bridge._core.validation import Model, invalid
from appset_bridge._fleet.spec.fields import Filled, Namespace

_TextOrUnknown: TypeAlias = Annotated[
    str, WrapValidator(lambda text, check: text if isinstance(text, Unknown) else check(text))
]


def _written_as(pattern: str, example: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise invalid("name", f'no cluster knows "{text}"', f"write it like {example}")
        return text

    return AfterValidator(check)


class ObjectMetadata(Model):
    model_config = ConfigDict(extra="ignore")

    name: Filled
    namespace: Namespace | None = None
    labels: dict[str, _TextOrUnknown] | None = None
    annotations: dict[str, _TextOrUnknown] | None = None


class ObjectHeader(Model):
    model_config = ConfigDict(extra="ignore")

    api_version: Annotated[str, _written_as("([a-z0-9.-]+/)?[a-z0-9-]+", "v1 or apps/v1")]
    kind: Annotated[str, _written_as("[A-Za-z][A-Za-z0-9-]*", "ConfigMap")]
    metadata: ObjectMetadata


def text_data_warnings(manifest: Manifest, at: Location) -> Iterator[Problem]:
    """Report the values of a ConfigMap or a Secret that are not text, which no cluster takes."""
    if manifest["apiVersion"] != "v1" or manifest["kind"] not in ("ConfigMap", "Secret"):
        return
    for part in ("data", "stringData"):
        data = manifest.get(part)
        for key, value in data.items() if isinstance(data, dict) else ():
            if isinstance(value, int | float | list | dict):
                cause = f"a {manifest['kind']} holds only text, and this is {kind_of(value)}"
                fix = "put it in quotes, or add | string or | tojson; otherwise the sync fails"
                yield warning("not-text", at.child(part, key), cause, fix)
