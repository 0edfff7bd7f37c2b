from appset_bridge import ApplicationSet, Cluster, ClusterLabels, Fleet, SensitiveValues

Fleet.from_stack()

Cluster("lone", server="https://lone.example.com", labels={"lone": "true"})
ClusterLabels("labels", secret_name="theirs", labels={"labelled": "true"})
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
)
SensitiveValues("lone-secret", namespace="shop", string_data={"password": "made-up"})
