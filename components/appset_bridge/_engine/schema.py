"""An Application and an ApplicationSet as the controller reads them.

The fields come from the models, by way of ``fields``. This module adds what the models leave
open: how deep generators nest, and the stock form of a selector.
"""

from __future__ import annotations

from typing import Any

from appset_bridge._engine import fields
from appset_bridge._engine.shapes import (
    ANY_JSON,
    JSON_MAP,
    ListOf,
    MapOf,
    Struct,
    pointer,
    required,
)

# A template, and all that the controller takes from an Application that it has rendered.
APPLICATION = fields.Template
# What else a templatePatch may hold. It is thrown away, but only once its types are checked.
DISCARDED = Struct(
    apiVersion=str,
    kind=str,
    metadata=Struct(generateName=str, ownerReferences=ListOf(JSON_MAP)),
    status=JSON_MAP,
    operation=JSON_MAP,
)

_RULE = fields.Expression.having(key=required(str), operator=required(str))
_SELECTOR = Struct(matchLabels=pointer(MapOf(str)), matchExpressions=pointer(ListOf(_RULE)))
_TERMINALS = {
    "list": fields.ListGenerator,
    "clusters": fields.ClusterGenerator.having(selector=_SELECTOR),
    "git": fields.GitGenerator,
    "clusterDecisionResource": fields.DecisionGenerator.having(labelSelector=_SELECTOR),
    # These need live data, so their settings are never read.
    **dict.fromkeys(["scmProvider", "pullRequest", "plugin"], JSON_MAP),
}


def _generator(**combining: Any) -> Struct:
    kinds = {**_TERMINALS, **combining, "selector": _SELECTOR}
    return Struct(**{kind: pointer(shape) for kind, shape in kinds.items()})


def _combining(child: Struct, **more: Any) -> dict[str, Struct]:
    """A matrix and a merge of such children. Only the outermost has a template."""
    matrix = Struct(generators=required(ListOf(child)), **more)
    keys = fields.MergeGenerator.fields["mergeKeys"]
    return {"matrix": matrix, "merge": matrix.having(mergeKeys=keys)}


# The API server does not look inside a child's matrix or merge. The controller reads it later.
_UNREAD_CHILD = _generator(matrix=ANY_JSON, merge=ANY_JSON)
NESTED = _combining(_generator())
CHILD = _generator(**NESTED)
SET_SPEC = fields.SetSpec.having(
    generators=required(ListOf(_generator(**_combining(_UNREAD_CHILD, template=APPLICATION))))
)
