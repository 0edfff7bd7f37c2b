from appset_bridge import ApplicationSet, Cluster, ClusterLabels, Fleet, SensitiveValues

ALLOW_DESTROY = False

Fleet.from_stack()

Cluster(
    "lone", server="https://lone.example.com", labels={"lone": "true"}, allow_destroy=ALLOW_DESTROY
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
                "source": {"repoURL": "https://git.example.com/apps.git", "path": "lone"},
                "destination": {"server": "{{server}}", "namespace": "lone"},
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
