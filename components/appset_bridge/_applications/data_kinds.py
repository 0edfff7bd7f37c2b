"""Which kinds of object hold data, so that losing one is a removal whatever the cause."""

from __future__ import annotations

# By API group: the resources with which well-known operators run a database.
_DATABASES = {
    "acid.zalan.do": "postgresql",
    "clickhouse.altinity.com": "ClickHouseInstallation",
    "elasticsearch.k8s.elastic.co": "Elasticsearch",
    "k8s.mariadb.com": "MariaDB",
    "kafka.strimzi.io": "Kafka KafkaNodePool",
    "mongodbcommunity.mongodb.com": "MongoDBCommunity",
    "mysql.oracle.com": "InnoDBCluster",
    "opensearch.opster.io": "OpenSearchCluster",
    "pgv2.percona.com": "PerconaPGCluster",
    "postgres-operator.crunchydata.com": "PostgresCluster",
    "postgresql.cnpg.io": "Cluster",
    "psmdb.percona.com": "PerconaServerMongoDB",
    "pxc.percona.com": "PerconaXtraDBCluster",
    "rabbitmq.com": "RabbitmqCluster",
}
_DATA = {
    ("", "Namespace"): "everything in it",
    ("", "PersistentVolume"): "its data",
    ("", "PersistentVolumeClaim"): "its volume's data",
    ("apps", "StatefulSet"): "its hold on its volumes",
    **{(group, kind): "its data" for group, kinds in _DATABASES.items() for kind in kinds.split()},
}
DATA_KINDS = frozenset(kind for _, kind in _DATA)


def holds_data(group: str, kind: str) -> bool:
    return (group, kind) in _DATA


def lost_with(group: str, kind: str) -> str:
    """What goes with an object that holds data, in words that can follow "with"."""
    return _DATA[group, kind]
