"""Find a source's secrets, and mark the copies in it that have lost their mark.

Terraform drops the mark in ``nonsensitive()``, and in ``terraform_remote_state``.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from appset_bridge._core.copies import Secrets, plain_texts
from appset_bridge._core.marks import Sensitive, Value, revealed
from appset_bridge._core.problems import Step
from appset_bridge._core.secret_texts import secrets_in
from appset_bridge._terraform.masks import levels
from appset_bridge._terraform.rules import rules_from

# One state, stack or Kubernetes object, as expressions see it. A glob has one for each match.
Member = dict[str, Value]


def members_of(source: Value, *, is_glob: bool) -> dict[str, Member]:
    """A source's members by match, which is "" without a glob. An unknown one is left out."""
    given = source if is_glob else {"": source}
    return {match: member for match, member in given.items() if isinstance(member, dict)}


def values_of(member: Member) -> Value:
    return member[_part(member)]


def _part(member: Member) -> str:
    return "outputs" if "outputs" in member else "data"


def secrets_of(member: Member) -> Iterator[tuple[str, str]]:
    """The secrets among a member's outputs or data, with their origins."""
    values = values_of(member)
    for name, value in values.items() if isinstance(values, dict) else ():
        if any(Sensitive in map(type, level) for level in levels(value, has_marks=True)):
            yield from secrets_in(value, name)


def whole_outputs(member: Member) -> Iterator[tuple[str, str]]:
    """The sensitive outputs that are one text. Whatever their names, someone chose to mark them."""
    outputs = member.get("outputs")
    for mark in outputs.values() if isinstance(outputs, dict) else ():
        if isinstance(mark, Sensitive) and isinstance(
            text := revealed(mark, keep_unknown=True), str
        ):
            yield text.strip(), mark.origin


def attribute_secrets(
    resource: str, attributes: Mapping[str, Any], path: Iterable[Step], value: Value
) -> Iterator[tuple[str, str]]:
    """The secrets in the sensitive part of a resource at ``path``, each with the resource."""
    # The provider marks a parameter's value whether or not it is a SecureString.
    if "aws_ssm_parameter." not in resource or attributes.get("type") == "SecureString":
        keys = [step for step in path if isinstance(step, str)]
        yield from secrets_in(Sensitive(value, resource), keys[-1] if keys else "")


def declared_public(member: Member, nonsensitive: Iterable[str]) -> set[str]:
    """The texts that a source's `nonsensitive` list declares to be no secrets."""
    rules = rules_from((), nonsensitive)
    holders = (values_of(member), {"resources": member.get("resources")})
    return plain_texts([part for r in rules for each in holders for part in r.selected(each)])


def with_copies_marked(member: Member, secrets: Secrets) -> Member:
    """The member with a mark on each copy. Its resources get theirs when they are read."""
    marked = member | {_part(member): secrets.marked(values_of(member))}
    if "resources" in member:
        marked["resources"] = member["resources"].changing(lambda _, each: secrets.marked(each))
    return marked
