"""The names that Kubernetes and Helm accept, and the keys that we store on the hub."""

import hashlib
import re

# Stored format: deployed objects carry these keys.
SECRET_TYPE_LABEL = "argocd.argoproj.io/secret-type"
CLUSTER_NAME_LABEL = "argocd.argoproj.io/cluster-name"
FLEET_LABEL = "appset-bridge/fleet"
ADDON_LABEL = "appset-bridge/addon"
INSTANCE_LABEL = "appset-bridge/instance"
SHARD_LABEL = "appset-bridge/shard"
ADDON_PREFIX = "addons.appset-bridge/"  # of the keys that formats 1 and 2 put on cluster Secrets
REVISION_ANNOTATION = "appset-bridge/secrets-revision"
LEDGER_LABEL = "appset-bridge/ledger"
FENCE_ANNOTATION = "appset-bridge/fence"  # by which a later run ends an earlier one's write
OWNER_ANNOTATION = "appset-bridge/owner"
DIGEST_ANNOTATION = "appset-bridge/digest"
SENSITIVE_ANNOTATION = "appset-bridge/sensitive-values"

RESERVED_PREFIXES = ("appset-bridge/", ADDON_PREFIX, "pulumi.com/")  # no user may set these

ARGO_API_VERSION = "argoproj.io/v1alpha1"
IN_CLUSTER_SERVER = "https://kubernetes.default.svc"
RESOURCES_FINALIZER = "resources-finalizer.argocd.argoproj.io"
SKIP_RECONCILE_ANNOTATION = "argocd.argoproj.io/skip-reconcile"

_LABEL_NAME = re.compile(r"[A-Za-z0-9]([A-Za-z0-9_.-]*[A-Za-z0-9])?")
_DNS_LABEL = re.compile(r"[a-z0-9]([a-z0-9-]*[a-z0-9])?")
_DNS_SUBDOMAIN = re.compile(rf"{_DNS_LABEL.pattern}(\.{_DNS_LABEL.pattern})*")
_SECRET_KEY = re.compile(r"(?!\.$|\.\.)[A-Za-z0-9_.-]+")
_ENDS = "starting and ending with a letter or digit"


def _fault(text: str, limit: int, form: re.Pattern[str], rule: str) -> str | None:
    if len(text) > limit:
        return f"has {len(text)} characters, and the limit is {limit}"
    return None if form.fullmatch(text) else f"must be {rule}"


# Each *_fault function gives None for a good name, else words that follow the name in a sentence.


def label_value_fault(text: str) -> str | None:
    rule = f'letters, digits, "-", "_" and ".", {_ENDS}'
    return _fault(text, 63, _LABEL_NAME, rule) if text else None


def label_key_fault(text: str) -> str | None:
    prefix, slash, name = text.rpartition("/")
    if slash and (fault := object_name_fault(prefix)):
        return f'has a prefix before "/" that {fault}'
    return label_value_fault(name) if name else "has an empty name"


def annotation_key_fault(text: str) -> str | None:
    return label_key_fault(text.lower())


def object_name_fault(text: str, limit: int = 253) -> str | None:
    return _fault(text, limit, _DNS_SUBDOMAIN, f'lower-case letters, digits, "-" and ".", {_ENDS}')


def namespace_fault(text: str) -> str | None:
    return _fault(text, 63, _DNS_LABEL, f'lower-case letters, digits and "-", {_ENDS}')


def release_name_fault(text: str) -> str | None:
    return object_name_fault(text, 53)


def secret_key_fault(text: str) -> str | None:
    return _fault(text, 253, _SECRET_KEY, 'letters, digits, "-", "_" and "."')


def type_token(name: str) -> str:
    """Stored format: Pulumi's name for one of our components or resources."""
    return f"appset-bridge:index:{name}"


def short_hash(text: str, length: int = 8) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def name_in_objects(name: str) -> str:
    """A cluster's name as part of an object's name. A long one is cut and ends in a hash."""
    if object_name_fault(name, 63) is None:
        return name
    slug = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")
    if 0 < len(slug) <= 63:
        return slug
    # The end of an ARN is the part that tells clusters apart.
    return f"{slug[-54:]}-{short_hash(name)}".lstrip("-")


def name_in_labels(name: str) -> str:
    """A cluster's name as the value of its cluster-name label."""
    return name if label_value_fault(name) is None else name_in_objects(name)
