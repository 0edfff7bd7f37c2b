"""Which Kubernetes ServiceAccounts may use the cloud identities that states hold.

The attributes are those of the providers aws, google, azurerm and azuread. Whatever is sensitive,
unknown or of another shape may trust anyone, so it gives no finding.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from appset_bridge._terraform.resources import Resources

_SUBJECT = "system:serviceaccount:"
_ANYONE = "*"
_GOOGLE_ROLES = ("roles/iam.workloadIdentityUser", "roles/iam.serviceAccountTokenCreator")
_GOOGLE_MEMBER = re.compile(
    r"serviceAccount:.+\.id\.goog\[(.+)/(.+)\]|principal://.+/subject/ns/([^/]+)/sa/([^/]+)"
)
_SUBJECT_TEST = re.compile(r"(For(AnyValue|AllValues):)?String(Equals|Like)")

# The instances of some types of resource, each as its address and its attributes.
_OfTypes = Callable[..., list[tuple[str, dict[str, Any]]]]


class Trust(NamedTuple):
    address: str  # of the identity
    # Globs for system:serviceaccount:NAMESPACE:NAME. None: no state says whom it trusts.
    subjects: frozenset[str] | None

    def refuses(self, namespace: str, name: str) -> bool:
        subject = f"{_SUBJECT}{namespace}:{name}"
        return self.subjects is not None and not any(fnmatchcase(subject, s) for s in self.subjects)

    @property
    def accounts(self) -> list[str]:
        """The ServiceAccounts that it trusts, as NAMESPACE/NAME."""
        own = (each for each in self.subjects or () if each.startswith(_SUBJECT))
        names = sorted(each.removeprefix(_SUBJECT).replace(":", "/") for each in own)
        plain = {name: re.sub(r"\[([*?])\]", r"\1", name) for name in names}
        note = " (StringEquals takes no wildcard)"
        return [shown + note * (shown != name) for name, shown in plain.items()]


def trusts(states: Iterable[Resources]) -> dict[tuple[str, str], Trust]:
    """Each identity, by the annotation and the value with which a ServiceAccount names it."""
    every = list(states)

    def of_types(*types: str) -> list[tuple[str, dict[str, Any]]]:
        return [pair for state in every for pair in state.of_types(types)]

    return {
        (annotation, name): trust
        for annotation, read in ANNOTATIONS.items()
        for name, trust in read(of_types)
        if isinstance(name, str)
    }


class _Grants:
    """The subjects that other resources grant an identity. One with no known owner is anyone's."""

    def __init__(self) -> None:
        self._by_owner: dict[str | None, set[str]] = {}

    def add(self, owner: Any, subjects: Iterable[Any]) -> None:
        found = self._by_owner.setdefault(_owner_key(owner), set())
        found.update(each if isinstance(each, str) else _ANYONE for each in subjects)

    def of(self, *names: Any) -> frozenset[str] | None:
        own = [self._by_owner[k] for k in map(_owner_key, names) if k and k in self._by_owner]
        return frozenset(self._by_owner.get(None, ())).union(*own) if own else None


def _owner_key(owner: Any) -> str | None:
    return owner.lower() if isinstance(owner, str) else None  # Azure varies the case of its IDs


def _subject(namespace: Any, name: Any) -> str:
    known = (each if isinstance(each, str) else _ANYONE for each in (namespace, name))
    return _SUBJECT + ":".join(known)


def _aws(of_types: _OfTypes) -> Iterator[tuple[Any, Trust]]:
    associations = _Grants()
    for _, each in of_types("aws_eks_pod_identity_association"):
        subject = _subject(each.get("namespace"), each.get("service_account"))
        associations.add(each.get("role_arn"), [subject])
    for address, role in of_types("aws_iam_role"):
        associated = associations.of(role.get("arn"))
        try:
            subjects = frozenset(_policy_subjects(role["assume_role_policy"], associated))
        except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
            subjects = frozenset([_ANYONE])
        yield role.get("arn"), Trust(address, subjects)


def _policy_subjects(policy: str, associated: frozenset[str] | None) -> Iterator[str]:
    for statement in _as_list(json.loads(policy)["Statement"]):
        if statement["Effect"] != "Allow":
            continue
        principal, actions = statement["Principal"], _as_list(statement["Action"])
        if "pods.eks.amazonaws.com" in _as_list(principal.get("Service")):
            yield from associated or [_ANYONE]  # its associations may be made elsewhere
        if any(fnmatchcase("sts:assumerolewithwebidentity", each.lower()) for each in actions):
            yield from _condition_subjects(statement.get("Condition") or {})


def _condition_subjects(condition: dict[str, Any]) -> list[str]:
    subjects: list[str] = [
        subject if operator.endswith("Like") else re.sub(r"[*?]", r"[\g<0>]", subject)
        for operator, tests in condition.items()
        if _SUBJECT_TEST.fullmatch(operator)
        for key, given in tests.items()
        if key.endswith(":sub")
        for subject in _as_list(given)
    ]
    has_variable = any("${" in each for each in subjects)
    return subjects if subjects and not has_variable else [_ANYONE]


def _google(of_types: _OfTypes) -> Iterator[tuple[Any, Trust]]:
    grants = _Grants()
    kinds = ("member", "binding", "policy")
    types = [f"google_{on}_iam_{kind}" for on in ("service_account", "project") for kind in kinds]
    for _, each in of_types(*types):
        account = each.get("service_account_id")  # a project's grant holds for all its accounts
        try:
            subjects = list(_google_subjects(each))
        except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
            subjects = [_ANYONE]
        if subjects:
            grants.add(account.rpartition("/")[2] if isinstance(account, str) else None, subjects)
    for address, each in of_types("google_service_account"):
        yield each.get("email"), Trust(address, grants.of(each.get("email"), each.get("unique_id")))


def _google_subjects(grant: dict[str, Any]) -> Iterator[str]:
    for binding in (
        json.loads(grant["policy_data"])["bindings"] if "policy_data" in grant else [grant]
    ):
        if isinstance(binding["role"], str) and binding["role"] not in _GOOGLE_ROLES:
            continue
        for member in binding["members"] if "members" in binding else [binding["member"]]:
            if found := _GOOGLE_MEMBER.fullmatch(member):
                yield _subject(*filter(None, found.groups()))
            elif not member.startswith(("user:", "serviceAccount:")):
                yield _ANYONE  # a set of principals


def _azure(of_types: _OfTypes) -> Iterator[tuple[Any, Trust]]:
    grants = _Grants()
    owners = ("parent_id", "user_assigned_identity_id", "application_id", "application_object_id")
    for _, each in of_types(
        "azurerm_federated_identity_credential",
        "azuread_application_federated_identity_credential",
    ):
        known = [each[key] for key in owners if isinstance(each.get(key), str) and each[key]]
        for owner in known or [None]:
            grants.add(owner, [each.get("subject")])
    for address, each in of_types(
        "azurerm_user_assigned_identity", "azuread_application", "azuread_application_registration"
    ):
        trust = Trust(address, grants.of(each.get("id"), each.get("object_id")))
        yield each.get("client_id", each.get("application_id")), trust


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


ANNOTATIONS = {
    "eks.amazonaws.com/role-arn": _aws,
    "iam.gke.io/gcp-service-account": _google,
    "azure.workload.identity/client-id": _azure,
}
