"""The field types of the fleet file. A plain ``str`` field refuses sensitive and unknown values."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, TypeAlias
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    GetPydanticSchema,
    ValidationError,
    WithJsonSchema,
    WrapValidator,
)
from pydantic_core import core_schema

from appset_bridge._core import names
from appset_bridge._core.marks import (
    Sensitive,
    Unknown,
    Value,
    as_text,
    as_unknown,
    has_type,
    mark_sensitive,
    revealed,
    transformed,
)
from appset_bridge._core.validation import invalid, named
from appset_bridge._selectors.schema import SELECTOR_SCHEMA

_EKS_ARN = re.compile(r"arn:aws[a-z-]*:eks:[a-z0-9-]+:[0-9]{12}:cluster/[\w-]+", re.ASCII)
_Check: TypeAlias = Callable[[Value], Value]


def _around(inner: Any, wrap: Callable[[Value, _Check], Value]) -> GetPydanticSchema:
    return GetPydanticSchema(
        lambda _, schema: core_schema.no_info_wrap_validator_function(wrap, schema(inner))
    )


def _or_unknown(value: Value, check: _Check) -> Value:
    return value if isinstance(value, Unknown) else check(value)


def _or_marked(value: Value, check: _Check) -> Value:
    if not isinstance(value, Sensitive):
        return _or_unknown(value, check)
    text = transformed(value, as_text) if has_type(value, int | float) else value
    return transformed(text, partial(_or_unknown, check=check), keep_unknown=True)


def _credential(value: Value, check: _Check) -> Value:
    return mark_sensitive(_or_marked(value, check), "a credential")


def _unknown_whole(value: Value) -> Value:
    unknown = as_unknown(value)
    return value if unknown is None else unknown


def _opened(value: Value, check: _Check) -> Value:
    """Validate a map that is sensitive as a whole without showing its keys, which are secret."""
    content = revealed(value, keep_unknown=True) if isinstance(value, Sensitive) else None
    if not isinstance(content, dict | list):
        return check(_unknown_whole(value))
    mark = partial(Sensitive, origin=value.origin)
    try:
        if isinstance(content, list):
            return check([mark(item) for item in content])
        return check({key: mark(item) for key, item in content.items() if item is not None})
    except ValidationError:
        cause = f"what comes from {value.origin} does not have the keys and types that belong here"
        raise invalid(
            "type", cause, "correct it at its source, or give the fields one by one"
        ) from None


def _plain_keys(value: Value) -> Value:
    if isinstance(value, Sensitive) and has_type(value, dict):
        cause = f"plans show these keys, but they come from {value.origin}, which is sensitive"
        raise invalid("sensitive", cause, "write each key out, and take only its value from there")
    return _unknown_whole(value)


def _filled(text: str) -> str:
    if not text.strip():
        raise invalid(
            "empty", "this is empty", "give it a value, or check the output it comes from"
        )
    return text


def _server(text: str) -> str:
    if text.startswith("arn:"):  # Amazon's managed Argo CD names a cluster so
        if not _EKS_ARN.fullmatch(text):
            fix = "write arn:aws:eks:REGION:ACCOUNT:cluster/NAME"
            raise invalid("server", "this is not the ARN of an EKS cluster", fix)
        return text
    try:
        url = urlsplit(text)
    except ValueError:
        url = urlsplit("")
    if url.scheme not in ("http", "https") or not url.hostname or any(map(str.isspace, text)):
        raise invalid("server", "this is not the URL of an API server", "write https://HOST[:PORT]")
    if url.username:
        raise invalid("server", "the URL holds credentials", "move them to config")
    return text.rstrip("/")  # as Argo CD does when it reads the Secret


def _repository(text: str) -> str:
    if re.match(r"(\w+://)?[^/@:]*:[^/@]+@", text):
        cause = "the URL holds a password, which every Application and plan would show"
        raise invalid("sensitive", cause, "move the login to repositories:")
    return text


def _not_ours(key: str) -> str:
    if key.startswith(names.RESERVED_PREFIXES) or key == names.SECRET_TYPE_LABEL:
        raise invalid("reserved", f'the key "{key}" is set by appset-bridge', "remove it")
    return key


def _listed(value: Value) -> Value:
    return [value] if isinstance(value, str | int | float) else value


Opened = WrapValidator(_opened)
PlainKeys = BeforeValidator(_plain_keys)

Filled: TypeAlias = Annotated[str, AfterValidator(_filled)]
_Texts = list[Filled]
Patterns: TypeAlias = Annotated[
    list[Filled], BeforeValidator(_listed, json_schema_input_type=str | _Texts)
]
ObjectName: TypeAlias = Annotated[str, named("name", names.object_name_fault)]
Namespace: TypeAlias = Annotated[str, named("namespace", names.namespace_fault)]
ReleaseName: TypeAlias = Annotated[str, named("Helm release name", names.release_name_fault)]
SecretKey: TypeAlias = Annotated[str, named("key", names.secret_key_fault)]
LabelKey: TypeAlias = Annotated[
    str, named("label key", names.label_key_fault), AfterValidator(_not_ours)
]
AnnotationKey: TypeAlias = Annotated[
    str, named("annotation key", names.annotation_key_fault), AfterValidator(_not_ours)
]
Repository: TypeAlias = Annotated[Filled, AfterValidator(_repository)]
_LabelValue = Annotated[str, named("label value", names.label_value_fault)]
_Server = Annotated[str, AfterValidator(_server)]

# These may be unknown in a preview without hiding what exists.
Late: TypeAlias = Annotated[str | Unknown, _around(Filled, _or_unknown)]
LateRepository: TypeAlias = Annotated[str | Unknown, _around(Repository, _or_unknown)]
LateNamespace: TypeAlias = Annotated[str | Unknown, _around(Namespace, _or_unknown)]
Server: TypeAlias = Annotated[str | Unknown, _around(_Server, _or_unknown)]
Labels: TypeAlias = dict[LabelKey, Annotated[str | Unknown, _around(_LabelValue, _or_unknown)]]
Annotations: TypeAlias = dict[AnnotationKey, Annotated[str | Unknown, _around(str, _or_unknown)]]

# These go only to a Secret's data. A credential is sensitive wherever it came from.
Hidden: TypeAlias = Annotated[str | Sensitive | Unknown, _around(str, _or_marked)]
HiddenFlag: TypeAlias = Annotated[
    bool | Sensitive | Unknown,
    _around(bool, lambda flag, check: flag if isinstance(flag, Sensitive) else check(flag)),
]
Credential: TypeAlias = Annotated[Sensitive, _around(Filled, _credential)]
SecretText: TypeAlias = Annotated[Sensitive, _around(str, _credential)]

# Parsed apart from the models, because their errors point inside a string.
SelectorData: TypeAlias = Annotated[Any, WithJsonSchema(SELECTOR_SCHEMA)]
