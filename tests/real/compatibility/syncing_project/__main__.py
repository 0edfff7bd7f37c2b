from appset_bridge import ApplicationSet, Cluster, ClusterLabels, Fleet, SensitiveValues

ALLOW_DESTROY = False

Fleet.from_stack()

Cluster(
    "lone",
    server="https://127.0.0.1:__PORT_LONE__",
    config={"bearerToken": "__TOKEN__", "tlsClientConfig": {"caData": "__CA__"}},
    labels={"lone": "true"},
    allow_destroy=ALLOW_DESTROY,
)
ClusterLabels(
    "labels", secret_name="theirs", labels={"labelled": "true"}, allow_destroy=ALLOW_DESTROY
)
ApplicationSet(
    "lone-set",
    spec={
        "generators": [{"clusters": {"selector": "lone"}}],
        "template": {
            "metadata": {"name": "lone-{{name}}"},
            "spec": {
                "project": "default",
                "source": {"repoURL": "__REPO__", "path": "chart", "targetRevision": "1.0.0"},
                "destination": {"server": "{{server}}", "namespace": "lone"},
                "syncPolicy": {"automated": {}, "syncOptions": ["CreateNamespace=true"]},
            },
        },
    },
    allow_destroy=ALLOW_DESTROY,
)
SensitiveValues(
    "lone-secret",
    namespace="shop",
    string_data={"password": "made-up"},
    allow_destroy=ALLOW_DESTROY,
)
