"""What the models of Argo CD's own objects share."""

from typing import Annotated, Any, TypeAlias

from pydantic import ConfigDict, WithJsonSchema

from appset_bridge._core.validation import Model
from appset_bridge._selectors.schema import SELECTOR_SCHEMA

COMPILED = object()  # marks a field that the compiler must get exactly as it was written

SelectorData: TypeAlias = Annotated[Any, COMPILED, WithJsonSchema(SELECTOR_SCHEMA)]
NumberOrText: TypeAlias = Annotated[Any, WithJsonSchema({"type": ["integer", "string"]})]


class Open(Model):
    """A part of Argo CD's API, to which a later release may add fields."""

    model_config = ConfigDict(extra="allow")
