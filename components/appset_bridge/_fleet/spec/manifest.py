"""The part of a Kubernetes object that is checked before it travels in an add-on's `manifests`."""

from __future__ import annotations

from typing import Annotated, TypeAlias

from pydantic import ConfigDict, WrapValidator

from appset_bridge._core.marks import Unknown
from appset_bridge._core.validation import Model
from appset_bridge._fleet.spec.fields import Filled, Namespace

_TextOrUnknown: TypeAlias = Annotated[
    str, WrapValidator(lambda text, check: text if isinstance(text, Unknown) else check(text))
]


class ObjectMetadata(Model):
    model_config = ConfigDict(extra="ignore")

    name: Filled
    namespace: Namespace | None = None
    labels: dict[str, _TextOrUnknown] | None = None
    annotations: dict[str, _TextOrUnknown] | None = None


class ObjectHeader(Model):
    model_config = ConfigDict(extra="ignore")

    api_version: Filled
    kind: Filled
    metadata: ObjectMetadata
