"""`render --manifests DIR`."""

import yaml

from support.fleets import state
from support.rendering import addon, chart, config_map, fleet

TEMPLATE = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data:
  cluster: {{ .Values.cluster }}
  url: db://me@{{ .Values.password }}
  coded: {{ b64enc .Values.password }}
  id: {{ uuidv4 }}
---
apiVersion: v1
kind: Secret
metadata: {name: web}
stringData: {token: CANARY-of-the-chart}
"""


def test_each_clusters_objects_are_written_masked_and_replace_the_last_runs(infra):
    password = "${{ sources.s.outputs.password }}"
    web = addon(
        "web",
        values={"cluster": "${{ cluster.name }}", "password": password},
        inlineSensitive=True,
        manifests=[config_map("inline", a="b")],
        secrets={"db": {"stringData": {"password": password}}},
    )
    carrier = {"repo": "https://git.test/carrier.git", "path": "chart", "version": "v1"}
    keys = {"sources": {"s": {"terraform": "s.tfstate"}}, "manifestsChart": carrier}
    infra.write(chart("web", TEMPLATE, {"cluster": "", "password": ""}))
    infra.write({"s.tfstate": state(password="CANARY-of-the-state", sensitive=["password"])})
    out = infra.directory / "out"

    def written(*clusters):
        infra.write(fleet({"web": web}, clusters={name: {} for name in clusters}, **keys))
        infra.run("render", "--manifests", "out").ok()
        return {p.relative_to(out).as_posix(): p.read_text() for p in out.glob("*/*")}

    files = written("eu", "us")
    assert sorted(files) == [
        "eu/_secrets.yaml",
        "eu/web-eu.yaml",
        "us/_secrets.yaml",
        "us/web-us.yaml",
    ]
    assert "CANARY" not in str(files)
    secret, own, inline = yaml.safe_load_all(files["us/web-us.yaml"])
    hidden = "(sensitive)"
    assert own["data"] == {"cluster": "us", "url": hidden, "coded": hidden, "id": "(generated)"}
    assert (secret["stringData"], inline["data"]) == ({"token": hidden}, {"a": "b"})
    assert yaml.safe_load(files["us/_secrets.yaml"])["data"] == {"password": hidden}

    (out / "eu/mine.yaml").write_text("mine")
    kept = {name: text for name, text in files.items() if name.startswith("eu/")}
    assert written("eu") == kept | {"eu/mine.yaml": "mine"}
    assert not (out / "us").exists()

    refused = infra.run("render", "--manifests", "web")
    assert (refused.code, "this command did not write" in refused.stderr) == (1, True)
