"""The fields of Kubernetes' own kinds that an update cannot change.

A test holds every row against a real API server.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal

from appset_bridge._core.marks import Manifest, Value
from appset_bridge._guard.objects.model import CRD, SECRET, Key, field, list_at
from appset_bridge._guard.objects.placeholders import has_placeholder

_QUANTITY = re.compile(r"([0-9]*\.?[0-9]+)(?:([KMGTPE])i|([mkMGTPE]))?")
# What the API server fills in, so that spelling it out in a template is no change.
_DEFAULTS = {
    "defaultMode": 420,
    "dnsPolicy": "ClusterFirst",
    "hostIPC": False,
    "hostNetwork": False,
    "hostPID": False,
    "imagePullPolicy": "IfNotPresent",
    "protocol": "TCP",
    "readOnly": False,
    "schedulerName": "default-scheduler",
    "terminationGracePeriodSeconds": 30,
    "terminationMessagePath": "/dev/termination-log",
    "terminationMessagePolicy": "File",
    "volumeMode": "Filesystem",
}
_POD_MAY_CHANGE = ("activeDeadlineSeconds", "schedulingGates", "tolerations", "image")


def _quantity(value: Value) -> Decimal | None:
    if not (found := _QUANTITY.fullmatch(str(value))):
        return None
    number, binary, decimal = found.groups()
    if binary:
        return Decimal(number) * Decimal(1024) ** ("KMGTPE".index(binary) + 1)
    return Decimal(number) * Decimal(1000) ** ("m kMGTPE".index(decimal or " ") - 1)


def _normal(value: Value, dropped: tuple[str, ...] = (), key: str = "") -> Value:
    """A value as the API server compares it: without empty fields and defaults."""
    if isinstance(value, list):
        return [_normal(item, dropped) for item in value] or None
    if not isinstance(value, dict):
        return None if value == "" else value
    if key in ("requests", "limits"):
        return {k: _quantity(v) or v for k, v in value.items() if v is not None} or None
    items = ((k, _normal(v, dropped, k)) for k, v in value.items() if k not in dropped)
    return {k: v for k, v in items if v is not None and v != _DEFAULTS.get(k)} or None


def _differs(old: Value, new: Value) -> bool:
    return bool(old != new)


def _differs_once_set(old: Value, new: Value) -> bool:
    """For a field that the cluster may fill in, with a value that is not known here."""
    return old is not None and old != new


def _differs_if_both_set(old: Value, new: Value) -> bool:
    return None not in (old, new) and old != new


def _shrinks(old: Value, new: Value) -> bool:
    was, now = _quantity(old), _quantity(new)
    return was is not None and now is not None and now < was


def _gets_another_address(old: Value, new: Value) -> bool:
    return new == "None" != old or _differs_if_both_set(old, new)


def _gets_another_first(old: Value, new: Value) -> bool:
    return isinstance(old, list) and isinstance(new, list) and old[0] != new[0]


def _has_other_items(old: Value, new: Value) -> bool:
    return {*map(str, old or ())} != {*map(str, new or ())}


@dataclass(frozen=True, slots=True)
class Immutable:
    path: str
    default: Value = None
    is_refused: Callable[[Value, Value], bool] = _differs
    applies: Callable[[Manifest, Manifest], bool] = lambda _old, _new: True
    may_change: tuple[str, ...] = ()  # keys at any depth below it


def _is_sealed(old: Manifest, _new: Manifest) -> bool:
    return old.get("immutable") is True


def _has_addresses(*forms: Manifest) -> bool:
    return all(field(each, "spec", "type") != "ExternalName" for each in forms)


def _is_balanced(*forms: Manifest) -> bool:
    return all(field(each, "spec", "type") == "LoadBalancer" for each in forms)


def _has_started(old: Manifest, _new: Manifest) -> bool:
    return field(old, "spec", "suspend") is not True


def _is_not_indexed(old: Manifest, _new: Manifest) -> bool:
    return bool(field(old, "spec", "completionMode") != "Indexed")


def _plain(paths: str) -> list[Immutable]:
    return [Immutable(path) for path in paths.split()]


def _sealed(paths: str) -> list[Immutable]:
    return [Immutable(path, applies=_is_sealed) for path in paths.split()]


_ROLE_REF = _plain("roleRef.kind roleRef.name")
IMMUTABLE: dict[tuple[str, str], list[Immutable]] = {
    ("", "ConfigMap"): _sealed("immutable data binaryData"),
    SECRET: [Immutable("type", "Opaque"), *_sealed("immutable data stringData")],
    ("", "PersistentVolume"): [
        *_plain("spec.hostPath spec.local spec.nfs spec.iscsi spec.fc"),
        Immutable("spec.csi", may_change=("controllerExpandSecretRef",)),
        Immutable("spec.volumeMode", "Filesystem"),
        Immutable("spec.nodeAffinity", is_refused=_differs_once_set),
    ],
    ("", "PersistentVolumeClaim"): [
        *_plain("spec.accessModes spec.selector spec.dataSource spec.dataSourceRef"),
        Immutable("spec.volumeMode", "Filesystem"),
        Immutable("spec.storageClassName", is_refused=_differs_once_set),
        Immutable("spec.volumeName", is_refused=_differs_once_set),
        Immutable("spec.resources.requests.storage", is_refused=_shrinks),
    ],
    ("", "Pod"): [Immutable("spec", may_change=_POD_MAY_CHANGE)],
    ("", "ResourceQuota"): [Immutable("spec.scopes", is_refused=_has_other_items)],
    ("", "Service"): [
        Immutable("spec.clusterIP", None, _gets_another_address, _has_addresses),
        Immutable("spec.ipFamilies", None, _gets_another_first, _has_addresses),
        Immutable("spec.healthCheckNodePort", None, _differs_if_both_set, _is_balanced),
        Immutable("spec.loadBalancerClass", None, _differs_once_set, _is_balanced),
    ],
    CRD: _plain("spec.scope spec.names.kind"),
    ("apps", "DaemonSet"): _plain("spec.selector"),
    ("apps", "Deployment"): _plain("spec.selector"),
    ("apps", "ReplicaSet"): _plain("spec.selector"),
    ("apps", "StatefulSet"): [
        *_plain("spec.selector spec.serviceName"),
        Immutable("spec.podManagementPolicy", "OrderedReady"),
        Immutable("spec.volumeClaimTemplates", may_change=("apiVersion", "kind", "status")),
    ],
    ("batch", "Job"): [
        *_plain("spec.selector spec.podFailurePolicy spec.backoffLimitPerIndex"),
        *_plain("spec.managedBy spec.successPolicy"),
        Immutable("spec.template", applies=_has_started),
        Immutable("spec.completions", 1, applies=_is_not_indexed),
        Immutable("spec.completionMode", "NonIndexed"),
    ],
    ("discovery.k8s.io", "EndpointSlice"): _plain("addressType"),
    ("networking.k8s.io", "IngressClass"): _plain("spec.controller"),
    ("node.k8s.io", "RuntimeClass"): _plain("handler"),
    ("rbac.authorization.k8s.io", "ClusterRoleBinding"): [Immutable("roleRef.name")],
    ("rbac.authorization.k8s.io", "RoleBinding"): _ROLE_REF,
    ("resource.k8s.io", "ResourceClaim"): _plain("spec"),
    ("resource.k8s.io", "ResourceClaimTemplate"): _plain("spec"),
    ("scheduling.k8s.io", "PriorityClass"): [
        Immutable("value", 0),
        Immutable("preemptionPolicy", "PreemptLowerPriority"),
    ],
    ("storage.k8s.io", "CSIDriver"): [
        Immutable("spec.attachRequired", default=True),
        Immutable("spec.volumeLifecycleModes", ["Persistent"]),
    ],
    ("storage.k8s.io", "StorageClass"): [
        *_plain("provisioner parameters"),
        Immutable("reclaimPolicy", "Delete"),
        Immutable("volumeBindingMode", "Immediate"),
    ],
    ("storage.k8s.io", "VolumeAttributesClass"): _plain("driverName parameters"),
}


def refused_fields(key: Key, old: Manifest, new: Manifest) -> Iterator[str]:
    """The path of each field for which the API server would refuse this update."""
    for each in IMMUTABLE.get(key[:2], ()):
        forms = (
            _normal(field(form, *each.path.split(".")), each.may_change) for form in (old, new)
        )
        was, now = (each.default if value is None else value for value in forms)
        if _surely_differ(was, now) and each.applies(old, new) and each.is_refused(was, now):
            yield each.path
    if key[:2] == CRD:  # objects may be stored in that version
        kept = {str(field(each, "name")) for each in list_at(new, "spec", "versions")}
        stored = (each for each in list_at(old, "spec", "versions") if field(each, "storage"))
        if kept and any(str(each.get("name")) not in kept for each in stored):
            yield "spec.versions"


def _surely_differ(old: Value, new: Value) -> bool:
    """Whether two values differ in a part that no placeholder stands for."""
    if isinstance(old, dict) and isinstance(new, dict):
        return any(_surely_differ(old.get(key), new.get(key)) for key in old | new)
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return any(map(_surely_differ, old, new))
    is_hidden = any(not isinstance(v, dict | list) and has_placeholder(v) for v in (old, new))
    return old != new and not is_hidden
