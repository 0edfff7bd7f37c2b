"""What the models of Argo CD's own objects share."""

from typing import Annotated, Any, TypeAlias

from pydantic import WithJsonSchema

from appset_bridge._selectors.schema import SELECTOR_SCHEMA

COMPILED = object()  # marks a field that the compiler must get exactly as it was written

SelectorData: TypeAlias = Annotated[Any, COMPILED, WithJsonSchema(SELECTOR_SCHEMA)]
