"""The tables of immutable fields and removed APIs, held against a real API server."""

from appset_bridge._guard.objects.immutable_fields import IMMUTABLE, refused_fields
from appset_bridge._guard.objects.removed_apis import REMOVED
from appset_bridge._kube.client import KubeError
from appset_bridge._kube.dry_run import DryRunClient
from support.objects import CLAIM, edited, job, made, pod, stateful, workload
from support.rendering import crd

SELECTOR = [{"spec.selector.matchLabels.tier": "b"}, {"spec.template.metadata.labels.tier": "c"}]
CLAIMS = "spec.volumeClaimTemplates.0"
MAIN = "spec.template.spec.containers.0"
PORTS = {"ports": [{"port": 80}]}
BALANCED = PORTS | {"type": "LoadBalancer", "externalTrafficPolicy": "Local"}
VOLUME = {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}}
ROLE = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "view"}
DEVICES = {"devices": {"requests": [{"name": "a", "exactly": {"deviceClassName": "a"}}]}}
INDEXED = {"spec.completionMode": "Indexed", "spec.completions": 2, "spec.parallelism": 2}
ON_EXIT = {"action": "FailJob", "onExitCodes": {"operator": "In", "values": [1]}}
ORIGIN = {"kind": "PersistentVolumeClaim", "name": "origin"}


def on_node(name):
    term = {"matchExpressions": [{"key": "node", "operator": "In", "values": [name]}]}
    return {"required": {"nodeSelectorTerms": [term]}}


def volume(**source):
    return made("PersistentVolume", spec=VOLUME | source)


# Each object, with changes of which the server refuses some and accepts the others.
UPDATES = [
    (made("ConfigMap", data={"a": "1"}), [{"data.a": "2"}, {"immutable": True}]),
    (
        made("ConfigMap", data={"a": "1"}, immutable=True),
        [
            {"data.a": "2"},
            {"binaryData.b": "eA=="},
            {"immutable": None},
            {"metadata.labels.a": "b"},
        ],
    ),
    (made("Secret", data={"a": "eA=="}), [{"type": "Opaque"}, {"type": "a/b"}, {"data.a": "eQ=="}]),
    (
        made("Secret", data={"a": "eA=="}, immutable=True),
        [{"data.a": "eQ=="}, {"stringData.b": "x"}, {"immutable": False}],
    ),
    (
        volume(hostPath={"path": "/a"}),
        [
            {"spec.hostPath.path": "/b"},
            {"spec.volumeMode": "Block"},
            {"spec.volumeMode": "Filesystem"},
            {"spec.capacity.storage": "2Gi"},
            {"spec.nodeAffinity": on_node("a")},
        ],
    ),
    (
        volume(local={"path": "/a"}, nodeAffinity=on_node("a")),
        [{"spec.local.path": "/b"}, {"spec.nodeAffinity": on_node("b")}],
    ),
    (volume(nfs={"server": "a", "path": "/"}), [{"spec.nfs.server": "b"}]),
    (volume(fc={"wwids": ["a"]}), [{"spec.fc.wwids": ["b"]}]),
    (
        volume(iscsi={"targetPortal": "a", "iqn": "iqn.2001-04.example.a:b", "lun": 1}),
        [{"spec.iscsi.lun": 2}],
    ),
    (
        volume(csi={"driver": "a", "volumeHandle": "a"}),
        [
            {"spec.csi.volumeHandle": "b"},
            {"spec.csi.controllerExpandSecretRef": {"name": "a", "namespace": "a"}},
        ],
    ),
    (
        made("PersistentVolumeClaim", spec=CLAIM),
        [
            {"spec.accessModes": ["ReadWriteMany"]},
            {"spec.selector.matchLabels.a": "b"},
            {"spec.dataSource": ORIGIN},
            {"spec.dataSourceRef": ORIGIN},
            {"spec.volumeMode": "Block"},
            {"spec.storageClassName": "fast"},
            {"spec.volumeName": "a"},
            {"spec.resources.requests.storage": "1000M"},
            {"spec.resources.requests.storage": "1024Mi"},
        ],
    ),
    (
        made("PersistentVolumeClaim", spec=CLAIM | {"storageClassName": "a", "volumeName": "a"}),
        [{"spec.storageClassName": "b"}, {"spec.storageClassName": None}, {"spec.volumeName": "b"}],
    ),
    (
        made(
            "Pod", spec=pod() | {"serviceAccountName": "own", "automountServiceAccountToken": False}
        ),
        [{"spec.containers.0.image": "other"}, {"spec.containers.0.args": ["a"]}],
    ),
    (
        made("ResourceQuota", spec={"hard": {"pods": "900"}}),
        [{"spec.scopes": ["Terminating"]}, {"spec.hard.pods": "901"}],
    ),
    (
        made("Service", spec=PORTS),
        [{"spec.clusterIP": "None"}, {"spec.type": "NodePort"}, {"spec.selector.a": "b"}],
    ),
    (
        made("Service", spec=PORTS | {"clusterIP": "None"}),
        [
            {"spec.clusterIP": None},
            {"spec.clusterIP": "10.96.0.77"},
            {"spec.clusterIP": None, "spec.type": "ExternalName", "spec.externalName": "a"},
        ],
    ),
    (made("Service", spec=PORTS | {"ipFamilies": ["IPv4"]}), [{"spec.ipFamilies": ["IPv6"]}]),
    (
        made("Service", spec=BALANCED | {"healthCheckNodePort": 30011, "loadBalancerClass": "a/b"}),
        [{"spec.healthCheckNodePort": 30012}, {"spec.loadBalancerClass": "a/c"}],
    ),
    (
        crd("immutable.example", "Thing"),
        [
            {"spec.scope": "Cluster"},
            {"spec.names.kind": "Other"},
            {"spec.versions.0.name": "v2"},
            {"spec.names.shortNames": ["th"]},
        ],
    ),
    (workload("DaemonSet"), SELECTOR),
    (workload("Deployment"), [*SELECTOR, {"spec.selector.matchExpressions": []}]),
    (workload("ReplicaSet"), SELECTOR),
    (
        stateful(serviceName="a"),
        [
            *SELECTOR,
            {"spec.serviceName": "b"},
            {"spec.podManagementPolicy": "Parallel"},
            {"spec.podManagementPolicy": "OrderedReady"},
            {"spec.revisionHistoryLimit": 3},
            {f"{CLAIMS}.metadata.labels.version": "2"},
            {f"{CLAIMS}.spec.resources.requests.storage": "2Gi"},
            {f"{CLAIMS}.spec.resources.requests.storage": "1024Mi"},
            {f"{CLAIMS}.spec.volumeMode": "Filesystem"},
            {f"{CLAIMS}.apiVersion": "v1", f"{CLAIMS}.kind": "PersistentVolumeClaim"},
            {f"{CLAIMS}.metadata.annotations": {}},
        ],
    ),
    (
        job(),
        [
            {f"{MAIN}.image": "other:1"},
            {f"{MAIN}.imagePullPolicy": "IfNotPresent"},
            {"spec.selector.matchLabels.a": "b"},
            {"spec.completions": 2},
            {"spec.completions": 1},
            {"spec.completionMode": "Indexed"},
            {"spec.podFailurePolicy.rules": [ON_EXIT]},
            {"spec.managedBy": "a.example/b"},
            {"spec.backoffLimit": 1},
        ],
    ),
    (
        edited(job(), INDEXED),
        [
            {"spec.completions": 3, "spec.parallelism": 3},
            {"spec.backoffLimitPerIndex": 1},
            {"spec.successPolicy.rules": [{"succeededCount": 1}]},
        ],
    ),
    (made("EndpointSlice", addressType="IPv4"), [{"addressType": "IPv6"}]),
    (
        made("IngressClass", spec={"controller": "a.example/a"}),
        [{"spec.controller": "a.example/b"}],
    ),
    (made("RuntimeClass", handler="a"), [{"handler": "b"}]),
    (made("ClusterRoleBinding", roleRef=ROLE), [{"roleRef.name": "edit"}]),
    (made("RoleBinding", roleRef=ROLE), [{"roleRef.name": "edit"}, {"roleRef.kind": "Role"}]),
    (made("ResourceClaim", spec=DEVICES), [{"spec.devices.requests.0.name": "b"}]),
    (
        made("ResourceClaimTemplate", spec={"spec": DEVICES}),
        [{"spec.spec.devices.requests.0.name": "b"}],
    ),
    (
        made("PriorityClass", value=1),
        [{"value": 2}, {"preemptionPolicy": "Never"}, {"description": "a"}],
    ),
    (
        made("CSIDriver", spec={}),
        [
            {"spec.attachRequired": False},
            {"spec.attachRequired": True},
            {"spec.volumeLifecycleModes": ["Ephemeral"]},
            {"spec.podInfoOnMount": True},
        ],
    ),
    (
        made("StorageClass", provisioner="a"),
        [
            {"provisioner": "b"},
            {"parameters.type": "gp3"},
            {"reclaimPolicy": "Retain"},
            {"reclaimPolicy": "Delete"},
            {"volumeBindingMode": "WaitForFirstConsumer"},
            {"allowVolumeExpansion": True},
        ],
    ),
    (
        made("VolumeAttributesClass", driverName="a", parameters={"a": "1"}),
        [{"driverName": "b"}, {"parameters.a": "2"}],
    ),
]
NAMESPACE = "immutable"


def test_the_table_refuses_exactly_what_the_server_refuses(destination):
    client, trial = destination.client, DryRunClient(destination.connection)
    destination.apply(edited(made("ServiceAccount", "own"), {"metadata.namespace": NAMESPACE}))
    wrong, proven = [], set()
    for number, (given, changes) in enumerate(UPDATES):
        api, kind = given["apiVersion"], given["kind"]
        served = trial.served_kinds(api)[kind]
        namespace = NAMESPACE if served.is_namespaced else None
        name = given["metadata"]["name"].replace(
            "x", f"x{number}", given["metadata"]["name"] == "x"
        )
        old = given | {"metadata": {"name": name, "namespace": namespace}}
        key, address = (api.rpartition("/")[0], kind, name), (api, served.plural, namespace, name)
        client.apply(old, served.plural, manager="test")
        if kind == "CustomResourceDefinition":
            destination.wait_for(lambda a=address: "Established" in str(client.get(*a)["status"]))
        for change in changes:
            new = edited(old, change)
            try:
                trial.apply(new, served.plural, manager="test", force=True)
                answer = None
            except KubeError as error:
                answer = str(error)
                assert error.status == 422, answer
            predicted = list(refused_fields(key, old, new))
            proven.update((key[:2], path) for path in predicted)
            if bool(predicted) != bool(answer):
                wrong.append((kind, change, predicted, answer))
        client.delete(*address, propagation="Background")
    assert wrong == []
    assert {(kind, row.path) for kind, rows in IMMUTABLE.items() for row in rows} <= proven


def test_the_server_has_no_removed_api_and_every_successor(destination):
    client = DryRunClient(destination.connection)
    for name, (_, successor) in REMOVED.items():
        group, version, *kind = name.split("/")
        served = client.served_kinds(f"{group}/{version}")
        assert not (set(kind) & set(served) if kind else served), name
        if successor:
            served = client.served_kinds(successor if "/" in successor else f"{group}/{successor}")
            assert served and set(kind) <= set(served), name
