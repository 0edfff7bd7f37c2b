"""`plan --live --manifests`, where the old side is the controller's own Application."""

from support.plans import commit
from support.project import write_files
from support.rendering import chart, fleet, hand_written

TEMPLATE = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data: {size: {{ .Values.size | quote }}, version: {{ .Capabilities.KubeVersion.Version }} }
"""


def test_the_hubs_applications_are_rendered(hub, make_project, tmp_path):
    write_files(tmp_path, chart("web", TEMPLATE, {"size": 0}))
    commit(tmp_path)

    def files(size):
        place = {"repo": tmp_path.as_uri(), "path": "web", "version": "main"}
        source = {"repoURL": place["repo"], "path": "web", "helm": {"valuesObject": {"size": size}}}
        addons = {"web": {"chart": place, "values": {"size": size}}}
        return fleet(addons, [hand_written("own", source)], {"eu": {"kubeVersion": "1.30"}})

    project = make_project(files(1), hub)
    stack = project.stack()
    stack.up()
    hub.applications(2)
    project.write(files(2))
    assert (
        stack.cli("plan", "--live", "--manifests")
        .ok()
        .stdout.endswith(
            '~ ConfigMap web in 2 Applications (own-eu, web-eu)\n    data.size: "1" -> "2"\n'
        )
    )
