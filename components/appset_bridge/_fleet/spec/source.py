"""One entry of a fleet's ``sources``."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, GetPydanticSchema, model_validator
from pydantic_core import core_schema

from appset_bridge._core.marks import Sensitive, Unknown, has_type, measured, same, transformed
from appset_bridge._core.names import namespace_fault, object_name_fault
from appset_bridge._core.validation import Model, invalid
from appset_bridge._fleet.spec.fields import Patterns
from appset_bridge._terraform.rules import parse_path

_KINDS = {"terraform": "terraform", "stack": "stack", "secret": "secret", "config_map": "configMap"}
_ONLY_FOR_TERRAFORM = ("workspace", "passphrase", "backend", "accept")
# In any other URL a * is only a character, as in a password.
_URL_WITHOUT_STARS = re.compile(r"(?!(s3|gs|az|hcp|kubernetes|consul):)[a-z][a-z0-9+.-]+://", re.I)


def has_star(address: str) -> bool:
    """Whether a state's address stands for all the states that match it."""
    return "*" in address and not _URL_WITHOUT_STARS.match(address)


def object_reference_fault(text: str) -> str | None:
    """What is wrong with a NAMESPACE/NAME reference, or None if it is valid."""
    namespace, slash, name = text.partition("/")
    if not slash:
        return "has no namespace"
    if fault := namespace_fault(namespace):
        return f"has a namespace that {fault}"
    return f"has a name that {fault}" if (fault := object_name_fault(name)) else None


def _keep_marks(value: Any, as_text: core_schema.ValidatorFunctionWrapHandler) -> Any:
    if has_type(value, Unknown):
        return value
    if isinstance(value, Sensitive) and not has_type(value, str):
        raise invalid("type", "this must be text, but the sensitive value is not", "give text")
    text = transformed(value, as_text) if isinstance(value, Sensitive) else as_text(value)
    if same(text, ""):
        raise invalid("empty", "this is empty", "give it a value, or remove the key")
    return value


def _object_reference(text: str) -> str:
    if fault := object_reference_fault(text):
        raise invalid("name", f'"{text}" {fault}', "write it as NAMESPACE/NAME")
    return text


def _stack_name(text: str) -> str:
    if not re.fullmatch(r"[\w.-]+(/[\w.-]+)?|[\w.*-]+(/[\w.*-]+){2}", text):
        raise invalid(
            "name", "this is not a stack's name", "write it as ORGANIZATION/PROJECT/STACK"
        )
    return text


def _workspace_name(text: str) -> str:
    if not re.fullmatch(r"(?!\.\.?$)(?!.*\*\*)[\w.~$&+=:@*-]+", text):
        fix = 'use a name that `terraform workspace list` shows, or a pattern; it holds no "/"'
        raise invalid("name", "this is not a workspace's name", fix)
    return text


def _path(text: str) -> str:
    if parse_path(text) is None:
        fix = 'write it as dsn, database.host, clusters.*.token, ids[0] or tags["a.b"]'
        raise invalid("path", "this is not a path to a value", fix)
    return text


def _stamp(text: str) -> str:
    if not re.fullmatch(r".+@\d+", text):
        raise invalid("accept", "this is not LINEAGE@SERIAL", "copy it from the guard's message")
    return text


_MarkedText = Annotated[
    str | Sensitive | Unknown,
    GetPydanticSchema(
        lambda _, schema_of: core_schema.no_info_wrap_validator_function(
            _keep_marks, schema_of(str)
        )
    ),
]
_ObjectReference = Annotated[str, AfterValidator(_object_reference)]
_Path = Annotated[str, AfterValidator(_path)]


class SourceSpec(Model):
    """Where values come from: one of terraform, stack, secret and configMap."""

    for_each: Any = None
    """A map or list: it is read for each item, with `each.key` and `each.value` in scope."""
    terraform: _MarkedText | None = None
    """A state: a file, a working directory or a URL. A * gives a map of matched text to state."""
    stack: Annotated[str, AfterValidator(_stack_name)] | None = None
    """Another Pulumi stack, as ORGANIZATION/PROJECT/STACK, which may hold a *. Gives .outputs."""
    secret: _ObjectReference | None = None
    """A Secret on the hub, as NAMESPACE/NAME. Gives .data, which is sensitive."""
    config_map: _ObjectReference | None = None
    """A ConfigMap on the hub, as NAMESPACE/NAME. Gives .data."""
    workspace: Annotated[str, AfterValidator(_workspace_name)] | None = None
    """The Terraform workspace, which may hold a *. By default, a directory's selected one."""
    sensitive: list[_Path] = Field(default_factory=list)
    """Values to mark sensitive: dsn, clusters.*.token, resources['aws_db_instance.a'].password."""
    nonsensitive: list[_Path] = Field(default_factory=list)
    """Values that are no secret, such as database.host in a sensitive output."""
    passphrase: _MarkedText | None = None
    """The pbkdf2 passphrase of an encrypted OpenTofu state. Defaults to TF_ENCRYPTION's."""
    backend: dict[str, Any] = Field(default_factory=dict)
    """Settings of the backend under Terraform's own names, such as region or profile."""
    accept: list[Annotated[str, AfterValidator(_stamp)]] = Field(default_factory=list)
    """LINEAGE@SERIAL of a state to deploy although its lineage is new or its serial is lower."""
    exclude: Patterns = Field(default_factory=list)
    """Keys of members that are never read. Here a * also matches a /."""
    requires: Patterns = Field(default_factory=list)
    """Outputs without which a member is not there yet, and is left out."""
    on_unreadable: Literal["fail", "hold"] = "fail"
    """hold: what reads an unreadable member stays, the rest is deployed, and the run then fails."""

    @property
    def items(self) -> Mapping[str, "SourceSpec"]:
        """The settings for each item of an evaluated `forEach`. Without one, its own under ""."""
        return {"": self} if self.for_each is None else dict(self.for_each)

    @property
    def has_members(self) -> bool:
        """Whether expressions see a map of members."""
        in_address = has_type(self.terraform, str) and measured(self.terraform, has_star)
        return (
            bool(self.for_each is not None or in_address) or "*" in f"{self.workspace}{self.stack}"
        )

    @model_validator(mode="after")
    def _has_one_kind(self) -> Self:
        given = [key for field, key in _KINDS.items() if getattr(self, field) is not None]
        if len(given) != 1:
            cause = f"this source has {' and '.join(given) or 'nothing to read'}"
            raise invalid("source-kind", cause, f"give exactly one of {', '.join(_KINDS.values())}")
        misplaced = [key for key in _ONLY_FOR_TERRAFORM if getattr(self, key) not in (None, [], {})]
        if misplaced and self.terraform is None:
            cause = f"a {given[0]} source takes no {' or '.join(misplaced)}"
            raise invalid("source-kind", cause, "remove it; it is for terraform sources")
        if self.exclude and not (self.has_members or has_type(self.terraform, Unknown)):
            cause = "this source has no forEach and no *, so it has no members to exclude"
            raise invalid("source-kind", cause, "remove exclude")
        return self
