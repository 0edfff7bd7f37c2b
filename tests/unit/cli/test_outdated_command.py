"""`outdated`, against a Helm repository and an OCI registry on loopback, and a Git repository."""

import base64
import json
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit

import pytest

from appset_bridge._project.chart_usage import is_comparable, newest
from appset_bridge._project.project import Project
from appset_bridge._project.repository_logins import login_for
from appset_bridge._sources.chart_versions import oci_tags
from appset_bridge._terraform.faults import Unreadable
from support.fleets import appset, cluster, selecting
from support.plans import commit, git, serving

LOGIN = "Basic " + base64.b64encode(b"deploy:CANARY").decode()
INDEX = b"""
apiVersion: v1
entries:
  dns:
    - version: 1.10
      dependencies: [{name: common, version: 9.0.0}]
      urls: []
    - {annotations: {version: 8.0.0}, version: 1.9.0}
    - version: 2.0.0-rc.1
  web: [{version: 1.0.0}]
"""
TAGS = ["0.9.0", "1.0.0", "latest", "sha256-0abc.sig", "1.2.0_build.1"]


class Server(BaseHTTPRequestHandler):
    def do_GET(self):
        url, login = urlsplit(self.path), self.headers["Authorization"]
        query = parse_qs(url.query)
        if url.path == "/helm/index.yaml" or (url.path, login) == ("/private/index.yaml", LOGIN):
            self.answer(200, INDEX)
        elif url.path == "/page/index.yaml":
            self.answer(200, b"<html>Sign in: here: now</html>")
        elif (url.path, login) == ("/token", LOGIN):
            self.answer(200, json.dumps({"token": query["scope"][0]}).encode())
        elif (url.path, login) == ("/v2/charts/mesh/tags/list", "Bearer repository:mesh:pull"):
            start = int(query.get("from", ["0"])[0])
            link = {"Link": f'<{url.path}?from={start + 2}>; rel="next"'} if start < 4 else {}
            self.answer(200, json.dumps({"tags": TAGS[start : start + 2]}).encode(), link)
        elif url.path.startswith(("/v2/", "/token", "/private/")):
            realm = f"http://{self.headers['Host']}/token"
            challenge = f'Bearer realm="{realm}",service="test",scope="repository:mesh:pull"'
            self.answer(401, b"", {"WWW-Authenticate": challenge})
        else:
            self.answer(404, b"")

    def answer(self, status, body, headers=None):
        self.send_response(status)
        for pair in (headers or {}).items():
            self.send_header(*pair)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def address(tmp_path, monkeypatch):
    monkeypatch.setenv("HELM_REGISTRY_CONFIG", str(tmp_path / "helm.json"))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    with serving(Server) as found:
        yield found


def chart(repo, name, version, **keys):
    return {"chart": {"repo": repo, "name": name, "version": version}, **keys}


def test_each_version_stands_beside_the_newest(workspace, address, tmp_path):
    (charts := tmp_path / "charts").mkdir()
    commit(charts)
    for tag in ("v1.0.0", "v1.1.0", "other-5.0.0", "20260101"):
        git(charts, "tag", tag)
    in_git = {"repo": charts.as_uri(), "path": "app"}
    web = appset("web", selecting(env="prod"))
    source = web["spec"]["template"]["spec"].pop("source") | {"repoURL": f"http://{address}/helm"}
    values = {"repoURL": "https://never-asked.test", "targetRevision": "v1.0.0", "ref": "values"}
    web["spec"]["template"]["spec"]["sources"] = [values, source]
    login = {"username": "deploy", "password": "CANARY"}
    canary = [{"clusters": ["dev"], "version": "1.10"}]
    workspace.write(
        {
            "clusters": [cluster("dev"), cluster("eu", env="prod"), cluster("us", env="prod")],
            "addons": {
                "dns": chart(f"http://{address}/private", "dns", "1.9.0", overrides=canary),
                "mesh": chart(f"oci://{address}/charts", "mesh", "1.0.0"),
                "app": {"chart": in_git | {"version": "v1.0.0"}},
                "edge": {"chart": in_git | {"version": "main"}},
            },
            "applicationSets": [web],
            "repositories": {
                "helm": {"url": f"http://{address}/private", "type": "helm", **login},
                "registry": {"url": f"oci://{address}", "template": True, **login},
            },
        }
    )
    done = workspace.run("outdated").ok()
    assert done.stdout == (
        "ADDON  CHART  VERSION  NEWEST         STATE        CLUSTERS\n"
        "app    app    v1.0.0   v1.1.0         outdated     dev, eu, us\n"
        "dns    dns    1.10     1.10           current      dev\n"
        "dns    dns    1.9.0    1.10           outdated     eu, us\n"
        "edge   app    main     -              unversioned  dev, eu, us\n"
        "mesh   mesh   1.0.0    1.2.0+build.1  outdated     dev, eu, us\n"
        "web    web    1.0.0    1.0.0          current      eu, us\n"
    )
    done = workspace.run("outdated", "-o", "json", "--detailed-exitcode")
    assert done.code == 2
    assert done.json()[2] == {
        "addon": "dns",
        "chart": "dns",
        "repo": f"http://{address}/private",
        "version": "1.9.0",
        "newest": "1.10",
        "state": "outdated",
        "clusters": ["eu", "us"],
    }


def test_the_login_that_helm_stored_is_used(workspace, address, tmp_path):
    addons = {"mesh": chart(f"{address}/charts", "mesh", "1.*")}
    workspace.write({"clusters": [cluster("eu")], "addons": addons})
    assert "wants other credentials (401)" in workspace.run("outdated").stderr
    stored = {"auths": {address: {"auth": LOGIN.removeprefix("Basic ")}}}
    (tmp_path / "helm.json").write_text(json.dumps(stored))
    assert "current" in workspace.run("outdated", "--detailed-exitcode").ok().stdout


@pytest.mark.parametrize(
    ("repo", "key", "is_used"),
    [
        ("docker.io/acme", "https://index.docker.io/v1/", True),
        ("oci://registry-1.docker.io/acme", "https://index.docker.io/v1/", True),
        ("index.docker.io/acme", "registry-1.docker.io", True),
        ("registry-1.docker.io/acme", "docker.io", True),
        ("Registry.test:5000/acme", "https://registry.test:5000", True),
        ("registry.test:5000/acme", "registry.test", False),
        ("registry.test/docker.io", "https://index.docker.io/v1/", False),
        ("docker.io.test/acme", "https://index.docker.io/v1/", False),
        ("docker.io/acme", "https://index.docker.io/v1/refresh-token", False),
    ],
)
def test_a_stored_login_goes_to_its_own_registry(workspace, address, tmp_path, repo, key, is_used):
    workspace.write({"clusters": [cluster("eu")]})
    bundle = Project.open(workspace.directory, None).bundle()
    (tmp_path / "helm.json").write_text(json.dumps({"auths": {key: {}}}))  # kept by a helper
    (tmp_path / "config.json").write_text(json.dumps({"auths": {key: {"auth": "c2VjcmV0"}}}))
    login = login_for(repo, bundle, is_registry=True)
    assert login == ({"Authorization": "Basic c2VjcmV0"} if is_used else {})


def registry_without_links(tags, size, last):
    """``last`` is what it does with that parameter: "obeys", "ignores", or a status."""

    class Registry(Server):
        def do_GET(self):
            after = parse_qs(urlsplit(self.path).query).get("last")
            if after and isinstance(last, int):
                return self.answer(last, b"")
            start = tags.index(after[0]) + 1 if after and last == "obeys" else 0
            return self.answer(200, json.dumps({"tags": tags[start:][:size] or None}).encode())

    return Registry


@pytest.mark.parametrize(
    ("count", "size", "last"),
    [
        pytest.param(2500, 1000, "obeys", id="pages as asked"),
        pytest.param(250, 100, "obeys", id="shorter pages"),
        pytest.param(200, 100, "obeys", id="a full last page"),
        pytest.param(0, 100, "obeys", id="no tags"),
        pytest.param(1500, None, "ignores", id="no pages"),
        pytest.param(3, 1000, 405, id="it takes no tag as last"),
    ],
)
def test_every_page_is_read_without_a_link(count, size, last):
    tags = [f"1.{number}.0_build" for number in range(count)]
    with serving(registry_without_links(tags, size, last)) as address:
        assert oci_tags(f"{address}/mesh", {}) == [tag.replace("_", "+") for tag in tags]


@pytest.mark.parametrize("last", ["ignores", 400])
def test_a_full_page_with_no_way_to_the_next_is_no_answer(last):
    tags = [f"1.{number}.0" for number in range(1001)]
    with serving(registry_without_links(tags, 1000, last)) as address, pytest.raises(Unreadable):
        oci_tags(f"{address}/mesh", {})


def test_only_tags_with_the_tag_prefix_count(workspace, tmp_path):
    (charts := tmp_path / "charts").mkdir()
    commit(charts)
    for tag in ("dns/1.0.0", "dns/1.1.0", "web/3.0.0", "2.0.0"):
        git(charts, "tag", tag)
    source = {"repoURL": charts.as_uri(), "path": "app", "tagPrefix": "dns/"}
    versions = {"pinned": "1.0.0", "range": "1.*"}
    addons = {k: {"sources": [source | {"targetRevision": v}]} for k, v in versions.items()}
    workspace.write({"clusters": [cluster("eu")], "addons": addons})
    rows = workspace.run("outdated", "-o", "json").ok().json()
    found = [(row["newest"], row["state"]) for row in rows]
    assert found == [("1.1.0", "outdated"), ("1.1.0", "current")]


def test_every_fault_is_told_and_the_rest_is_listed(workspace, address, tmp_path):
    workspace.write(f"""
clusters: [{json.dumps(cluster("eu"))}]
addons:
  bare: {{chart: {{repo: "http://{address}/helm", name: dns, version: 1.10}}}}
  typo: {{chart: {{repo: "http://{address}/helm", name: dsn, version: 1.0.0}}}}
  gone: {{chart: {{repo: "http://{address}/gone", name: dns, version: 1.0.0}}}}
  page: {{chart: {{repo: "http://{address}/page", name: dns, version: 1.0.0}}}}
  git: {{chart: {{repo: "{tmp_path.as_uri()}/absent", path: a, version: v1.0.0}}}}
""")
    done = workspace.run("outdated", "-o", "json")
    assert done.code == 1
    assert [row["state"] for row in done.json()] == ["current", *["unknown"] * 4]
    for said in (
        "fleet.yaml:4: warning[bare-version] at addons.bare.chart.version",
        'put it in quotes: "1.10"',
        'has no chart "dsn"\n  fix:   did you mean "dns"?',
        "fleet.yaml:6: error[repository] at addons.gone",
        "/page does not answer as a Helm repository does",
        "/absent cannot be read by Git",
    ):
        assert said in done.stderr


@pytest.mark.parametrize(
    ("version", "available", "expected"),
    [
        pytest.param("1.9.0", "1.9.0 1.10.0", ("1.10.0", True), id="by number"),
        pytest.param("1.0.0", "1.0.0 2.0.0-rc.1", ("1.0.0", False), id="no pre-release"),
        pytest.param("2.0.0-rc.1", "1.0.0 2.0.0-rc.2", ("2.0.0-rc.2", True), id="from one"),
        pytest.param("1.0.0", "v1.0.0", ("v1.0.0", False), id="with a v"),
        pytest.param("3.0.0", "2.0.0", ("2.0.0", False), id="ahead"),
        pytest.param("1.*", "1.4.0", ("1.4.0", False), id="in the range"),
        pytest.param("~1.2", "1.2.9 1.4.0", ("1.4.0", True), id="past the range"),
        pytest.param("1.2", "1.2.9", ("1.2.9", False), id="two numbers are a range"),
        pytest.param("v3", "v3 v4", ("v4", True), id="tags of one number"),
        pytest.param("dns-1.0.0", "dns-1.1.0 web-2.0.0 3.0.0", ("dns-1.1.0", True), id="a prefix"),
        pytest.param("release-1", "v1.0.0", (None, False), id="a branch with a number"),
    ],
)
def test_the_newest(version, available, expected):
    assert is_comparable(version)
    assert newest(version, available.split()) == expected


@pytest.mark.parametrize("version", ["main", "HEAD", "", "1234567", "0abc" * 10, "sha256:0abc"])
def test_what_is_no_version(version):
    assert not is_comparable(version)
