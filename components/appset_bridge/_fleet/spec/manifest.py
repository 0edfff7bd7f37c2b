"""The fields of a Kubernetes object that are validated in an add-on's `manifests`."""

from __future__ import annotations

import re
from typing import Annotated, TypeAlias

from pydantic import AfterValidator, ConfigDict, WrapValidator

from appset_bridge._core.marks import Unknown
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
