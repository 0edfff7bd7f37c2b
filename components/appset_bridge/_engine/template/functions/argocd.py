"""The functions that Argo CD adds to Sprig."""

from __future__ import annotations

import re
from typing import Any

from appset_bridge._engine.golang.values import from_json_data
from appset_bridge._engine.golang.yaml_text import from_yaml, to_yaml
from appset_bridge._engine.run import BYTES_PER_STEP, Rejected, SetEvaluation
from appset_bridge._engine.tags import normalize
from appset_bridge._engine.template.functions.table import Deep, Table

table = Table()

_YAML_SLOWNESS = 16  # a byte of YAML costs about this many bytes of other work


@table.add("normalize")
def _normalize(name: str) -> str:
    return normalize(name)


@table.add("slugify")
def _slugify(*arguments: Any) -> str:
    """``slugify [limit [at_word]] name``"""
    *options, name = arguments or ("",)
    limit = options[0] if options else 50
    at_word = options[1] if options[1:] else True
    if type(name) is not str or type(limit) is not int or type(at_word) is not bool:
        raise Rejected("it takes an optional length, then true or false, then text")
    slug = normalize(name)
    if not at_word:
        if limit < 0:
            raise Rejected("the length is negative")
        slug = slug[:limit]
    slug = re.sub(r"[-.]+", "-", slug).strip("-")
    if not at_word or not 0 < limit < len(slug):
        return slug
    return slug[: limit + 1].rpartition("-")[0] or slug[:limit]


@table.add("toYaml")
def _to_yaml(run: SetEvaluation, value: Deep) -> str:
    text = to_yaml(value).removesuffix("\n")
    run.spend(len(text) * _YAML_SLOWNESS // BYTES_PER_STEP)
    return text


def _read(run: SetEvaluation, text: str, kind: type, what: str) -> Any:
    run.spend(len(text) * _YAML_SLOWNESS // BYTES_PER_STEP)
    data = from_yaml(text)
    if data is not None and not isinstance(data, kind):
        raise Rejected(f"the YAML is not {what}")
    return from_json_data(data) or kind()


@table.add("fromYaml")
def _from_yaml(run: SetEvaluation, text: str) -> Any:
    return _read(run, text, dict, "a map")


@table.add("fromYamlArray")
def _from_yaml_array(run: SetEvaluation, text: str) -> Any:
    return _read(run, text, list, "a list")
