"""`plan --manifests` with real Helm, a Helm repository, a registry and Git, all on loopback."""

import base64
import hashlib
import json
import re
import socket
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest

from appset_bridge._render import programs
from support.fleets import appset, cluster, selecting, state
from support.plans import changes_of, commit, git, serving
from support.project import run, write_files

WORKLOAD = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  annotations:
    random: {{ randAlphaNum 9 | quote }}
    time: {{ now | unixEpoch | quote }}
    checksum: {{ .Values.password | sha256sum | trunc 8 | quote }}
spec:
  replicas: {{ if eq (toString .Values.replicas) "0" }}{{ fail "no replicas" }}{{ end }}
    {{- .Values.replicas }}
  image: web:{{ .Chart.Version }}
  env: {plain: {{ .Values.password | quote }}, coded: {{ .Values.password | b64enc | quote }}}
---
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}}
stringData: {token: {{ .Values.token | quote }}, made: {{ randAlphaNum 9 | quote }}}
"""
SERVICE = "apiVersion: v1\nkind: Service\nmetadata: {name: web}\n"
EU = "in Application web-eu"
UPGRADE = [
    f"~ Deployment web {EU}",
    '    spec.image: "web:1.0.0" -> "web:2.0.0"',
    f"+ Service web {EU}",
]


def chart_files(version, folder="web"):
    files = {
        "Chart.yaml": {"apiVersion": "v2", "name": "web", "version": version},
        "values.yaml": {"replicas": 1, "password": "none", "token": "none"},
        "templates/web.yaml": WORKLOAD,
        **({"templates/service.yaml": SERVICE} if version != "1.0.0" else {}),
    }
    return {f"{folder}/{name}": content for name, content in files.items()}


def publish_to_registry(site, version):
    """The files that a registry's pull API would serve."""

    def blob(content, kind):
        digest = f"sha256:{hashlib.sha256(content).hexdigest()}"
        write_files(site, {f"v2/charts/web/blobs/{digest}": content})
        return {
            "mediaType": f"application/vnd.cncf.helm.{kind}",
            "digest": digest,
            "size": len(content),
        }

    config = blob(json.dumps({"name": "web", "version": version}).encode(), "config.v1+json")
    layer = blob((site / f"web-{version}.tgz").read_bytes(), "chart.content.v1.tar+gzip")
    manifest = json.dumps({"schemaVersion": 2, "config": config, "layers": [layer]}).encode()
    for name in (version, f"sha256:{hashlib.sha256(manifest).hexdigest()}"):
        write_files(site, {f"v2/charts/web/manifests/{name}": manifest})


class Site(SimpleHTTPRequestHandler):
    def guess_type(self, path):
        is_manifest = "/manifests/" in path
        return "application/vnd.oci.image.manifest.v1+json" if is_manifest else "text/plain"

    def end_headers(self):
        if "/manifests/" in self.path:
            with open(self.translate_path(self.path), "rb") as file:  # noqa: PTH123
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            self.send_header("Docker-Content-Digest", f"sha256:{digest}")
        super().end_headers()

    def do_GET(self):
        if not self.path.startswith("/private/"):
            return super().do_GET()
        if self.headers["Authorization"] != f"Basic {base64.b64encode(b'me:CANARY').decode()}":
            return self.send_error(401)
        self.path = self.path.removeprefix("/private")
        return super().do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def charts(tmp_path_factory):
    """Where versions 1.0.0 and 2.0.0 of the chart are, by kind of place."""
    root = tmp_path_factory.mktemp("charts")
    site, repository = root / "site", root / "git"
    for version in ("1.0.0", "2.0.0"):
        write_files(repository, chart_files(version))
        commit(repository)
        git(repository, "tag", version)
        run("helm", "package", repository / "web", "--destination", site).ok()
        publish_to_registry(site, version)
    run("helm", "repo", "index", site).ok()
    write_files(site, {"v2/charts/web/tags/list": json.dumps({"tags": ["1.0.0", "2.0.0"]})})
    with pytest.MonkeyPatch.context() as patch, serving(partial(Site, directory=site)) as address:
        for kind in ("CACHE", "CONFIG", "DATA"):
            patch.setenv(f"HELM_{kind}_HOME", str(root / kind))
        yield {
            "repository": {"repo": f"http://{address}", "name": "web"},
            "registry": {"repo": f"oci://{address}/charts", "name": "web"},
            "Git": {"repo": repository.as_uri(), "path": "web"},
            "Git to fetch": {"repo": str(repository), "path": "web"},
        }


def fleet(place, version="1.0.0", clusters=("eu",), **fields):
    return {
        "sources": {"s": {"terraform": "../s.tfstate"}},
        "clusters": list(map(cluster, clusters)),
        "addons": {"web": {"chart": place | {"version": version}, **fields}},
    }


@pytest.fixture
def plan(workspace):
    outputs = state(old="CANARY-old", new="CANARY-new", sensitive=["old", "new"])
    write_files(workspace.directory.parent, {"s.tfstate": outputs})
    return lambda before, after: workspace.plan(before, after, "--manifests").ok().stdout


def objects_of(text):
    lines = changes_of(text)
    return lines[next(n for n, line in enumerate(lines) if " in " in line.partition(":")[0]) :]


@pytest.mark.parametrize("kind", ["repository", "registry", "Git", "Git to fetch"])
def test_an_upgrade_shows_objects_and_nothing_random(plan, charts, kind):
    text = plan(fleet(charts[kind]), fleet(charts[kind], "2.0.0"))
    assert "Objects in charts: 1 to change, 1 to create.\n\n" in text
    assert objects_of(text) == UPGRADE


def test_an_edit_to_a_chart_of_this_repository(plan, workspace):
    url = "https://git.test/infra.git"
    commit(workspace.directory)
    git(workspace.directory, "remote", "add", "origin", url)
    before = chart_files("1.0.0") | {"fleet.yaml": fleet({"repo": url, "path": "web"}, "HEAD")}
    text = plan(before, chart_files("2.0.0"))
    assert text.startswith("Applications: 1 unchanged. Objects in charts: ")
    assert changes_of(text) == UPGRADE


def test_clusters_with_one_input_share_its_rendering(plan, charts, monkeypatch):
    commands, real = [], programs.run
    monkeypatch.setattr(programs, "run", lambda *a, **k: commands.append(a[1]) or real(*a, **k))
    before, after = (fleet(charts["repository"], clusters="abcd") for _ in range(2))
    after["addons"]["web"]["values"] = {"replicas": 3}
    before["addons"]["same"] = after["addons"]["same"] = before["addons"]["web"]
    assert objects_of(plan(before, after)) == [
        "~ Deployment web in 4 Applications (web-a, web-b, web-c, web-d)",
        "    spec.replicas: 1 -> 3",
    ]
    assert commands == ["env", "repo", "pull", "version", *["template"] * 4]


@pytest.mark.parametrize(
    "before",
    [
        pytest.param("${{ sources.s.outputs.old }}", id="a rotation"),
        pytest.param("CANARY-old", id="plain before"),
    ],
)
def test_helm_never_gets_a_sensitive_value(plan, charts, monkeypatch, before):
    given, real = [], programs.run
    monkeypatch.setattr(programs, "run", lambda *a, **k: given.append((a, k)) or real(*a, **k))
    old, new = (
        fleet(charts["Git"], inlineSensitive=True, values={"password": password, "token": token})
        for password, token in ((before, "one"), ("${{ sources.s.outputs.new }}", "two"))
    )
    text = plan(old, new)
    head, checksum, *rest = objects_of(text)
    assert (head, checksum.split()[0]) == (
        f"~ Deployment web {EU}",
        "metadata.annotations.checksum:",
    )
    assert rest == [
        "    spec.env.coded: (sensitive, changed)",
        "    spec.env.plain: (sensitive, changed)",
        f"~ Secret web {EU}",
        "    stringData.token: (sensitive, changed)",
    ]
    assert "CANARY" not in text + repr(given)
    for secret in (b"CANARY-old", b"CANARY-new"):
        assert hashlib.sha256(secret).hexdigest()[:8] not in text
        assert base64.b64encode(secret).decode() not in text


def test_all_that_is_certain_to_fail_is_one_run_of_errors(workspace, charts):
    repository, in_git = charts["repository"], charts["Git to fetch"]
    faults = {
        "version": (repository | {"version": "9.0.0"}, 'no version "9.0.0"', "2.0.0, 1.0.0"),
        "no-semver": (repository | {"version": "latest"}, 'no version "latest"', "2.0.0"),
        "name": (repository | {"name": "webb"}, 'no chart "webb"', 'did you mean "web"'),
        "tag": (charts["registry"] | {"version": "9.0.0"}, 'registry has no version "9.0.0"', ""),
        "branch": (in_git | {"version": "mian"}, 'no branch, tag or commit "mian"', ""),
        "commit": (in_git | {"version": "abc1234"}, 'no branch, tag or commit "abc1234"', ""),
        "range": (in_git | {"version": "3.*"}, 'no branch, tag or commit "3.*"', ""),
        "path": (in_git | {"path": "wbe"}, "no directory wbe at 1.0.0", ""),
        "no-chart": (in_git | {"path": "web/templates"}, "holds no Chart.yaml", "`directory`"),
    }
    addons = {name: {"chart": {"version": "1.0.0"} | each[0]} for name, each in faults.items()}
    addons |= fleet(repository, values={"replicas": 0})["addons"]
    addons["sound"] = {"chart": in_git | {"version": "1.*"}}
    before = {"clusters": [cluster("eu")]}
    result = workspace.plan(before, before | {"addons": addons}, "--manifests")
    assert (result.code, result.stdout) == (1, "")
    errors = re.findall(r"error\[will-not-sync\] at addons.(\S+)\n(.*)\n(.*)", result.stderr)
    found = {name: (cause, fix) for name, cause, fix in errors}
    assert "no replicas" in found.pop("web")[0]
    assert found.keys() == faults.keys()
    for name, (_, cause, fix) in faults.items():
        assert cause in found[name][0]
        assert fix in found[name][1]


def test_what_may_work_for_argo_cd_is_only_incomplete(plan, charts, tmp_path):
    with socket.socket() as closed:  # bound and not listening, so it refuses connections
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        places = {
            "repository": {"repo": f"http://{address}", "name": "web"},
            "registry": {"repo": f"oci://{address}/charts", "name": "web"},
            "git": {"repo": f"http://{address}/infra.git", "path": "web"},
            "no-login": {"repo": charts["repository"]["repo"] + "/private", "name": "web"},
        }
        secret = {"replicas": 0, "password": "${{ sources.s.outputs.new }}"}
        after = fleet(charts["Git"], inlineSensitive=True, values=secret)
        after["addons"] |= {name: {"chart": p | {"version": "9.0.0"}} for name, p in places.items()}
        text = plan({"clusters": [cluster("eu")]}, after)
    for name in places:
        assert f"Incomplete: {name}-eu not rendered: web 9.0.0 cannot be fetched: " in text
    assert "Incomplete: web-eu not rendered: Helm failed, with stand-ins" in text


def test_a_change_that_repairs_an_application_is_not_refused(plan, charts):
    text = plan(fleet(charts["repository"], "9.0.0"), fleet(charts["repository"]))
    assert "Incomplete: web-eu not rendered: before this change, the repository has no" in text


def test_the_login_of_helm_repo_add_is_used(plan, charts, monkeypatch, tmp_path):
    monkeypatch.setenv("HELM_REPOSITORY_CONFIG", str(tmp_path / "repositories.yaml"))
    url = charts["repository"]["repo"] + "/private"
    run("helm", "repo", "add", "mine", f"{url}/", "--username=me", "--password=CANARY").ok()
    place = {"repo": url, "name": "web"}
    assert objects_of(plan(fleet(place), fleet(place, "2.0.0"))) == UPGRADE


def test_the_lock_file_chooses_a_dependencys_version(
    plan, workspace, charts, tmp_path, monkeypatch
):
    monkeypatch.setenv("HELM_REPOSITORY_CONFIG", str(tmp_path / "repositories.yaml"))
    url, public = "https://git.test/infra.git", charts["repository"]["repo"]
    commit(workspace.directory)
    git(workspace.directory, "remote", "add", "origin", url)
    run(
        "helm", "repo", "add", "mine", f"{public}/private", "--username=me", "--password=CANARY"
    ).ok()

    def outer(version):
        needs = [
            {"name": "web", "version": version, "repository": f"{public}/private"},
            {"name": "web", "version": version, "repository": public, "alias": "twin"},
        ]
        own = {"apiVersion": "v2", "name": "outer", "version": "1.0.0", "dependencies": needs}
        return {"outer/Chart.yaml": own}

    write_files(tmp_path, outer(">=1.0.0"))
    run("helm", "dependency", "update", tmp_path / "outer").ok()
    newest = (tmp_path / "outer/Chart.lock").read_text()
    files = outer(">=1.0.0") | {"fleet.yaml": fleet({"repo": url, "path": "outer"}, "HEAD")}
    before = files | {"outer/Chart.lock": locked(outer(">=1.0.0"), "1.0.0")}
    assert changes_of(plan(before, {"outer/Chart.lock": newest})) == UPGRADE

    stale = workspace.plan({}, outer("2.x"), "--manifests")
    assert (stale.code, "the lock file of chart outer does not match" in stale.stderr) == (1, True)


def locked(files, version):
    """The Chart.lock that Helm wrote when this version was the newest."""
    needs = files["outer/Chart.yaml"]["dependencies"]
    pinned = [{"name": "web", "version": version, "repository": n["repository"]} for n in needs]
    text = json.dumps([needs, pinned], separators=(",", ":")).replace(">", "\\u003e")
    return {"dependencies": pinned, "digest": f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"}


def test_a_set_with_its_own_helm_settings_and_a_chart_with_a_dependency(plan, tmp_path):
    needs = [{"name": "web", "version": "1.0.0", "repository": "file://../web"}]
    outer = {"apiVersion": "v2", "name": "outer", "version": "1.0.0", "dependencies": needs}
    files = {"outer/Chart.yaml": outer, "env/eu.yaml": {"web": {"replicas": 5}}}
    write_files(tmp_path / "git", chart_files("1.0.0") | files)
    commit(tmp_path / "git")

    def with_helm(**settings):
        made = appset("web", selecting())
        source = {"repoURL": (tmp_path / "git").as_uri(), "path": "outer", "helm": settings}
        made["spec"]["generators"] = [
            {"list": {"elements": [{"name": "eu", "server": "https://eu.test"}]}}
        ]
        made["spec"]["template"]["spec"]["source"] = source
        return {"clusters": [cluster("eu")], "applicationSets": [made]}

    after = with_helm(parameters=[{"name": "web.replicas", "value": "7"}])
    assert objects_of(plan(with_helm(valueFiles=["../env/eu.yaml"]), after)) == [
        f"~ Deployment web-eu {EU}",
        "    spec.replicas: 5 -> 7",
    ]
