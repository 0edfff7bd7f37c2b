"""`appset-bridge generate`: its forms of input, its output and its exit codes."""

import base64
import json
import subprocess
import sys

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from appset_bridge._cli.main import main
from appset_bridge._core.yaml_read import read_yaml
from appset_bridge._core.yaml_write import write_yaml
from support.engine_cases import PROD, commit
from support.engine_sets import CLUSTERS, appset, clusters, rows, showing, shown, template
from support.hub import cluster_secret

BY_CLUSTER = template("{{ .nameNormalized }}", destination={"name": "{{ .name }}"})
SET = appset(PROD, BY_CLUSTER)
PROD_NAMES = ["prod-eu", "prod-us"]


def project(name):
    return {"kind": "AppProject", "metadata": {"name": name}}


def within(namespace, manifests):
    return [m | {"metadata": m["metadata"] | {"namespace": namespace}} for m in manifests]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Gives the exit code, the Applications by name, and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(content, *arguments):
        data = content if isinstance(content, bytes) else write_yaml(*content).encode()
        (tmp_path / "in.yaml").write_bytes(data)
        code = main(["generate", "-o", "json", *(arguments or ["in.yaml"])])
        out, err = capsys.readouterr()
        return code, {app["metadata"]["name"]: app for app in json.loads(out or "[]")}, err

    return run


@pytest.mark.parametrize(
    "content",
    [
        pytest.param([None, SET, *CLUSTERS, {"kind": "Service"}], id="documents"),
        pytest.param([{"kind": "List", "items": [SET, *CLUSTERS]}], id="List"),
        pytest.param(json.dumps([SET | {"x": "😀"}, *CLUSTERS]).encode(), id="JSON array"),
        pytest.param(
            write_yaml(SET, *CLUSTERS).replace("\n", "\r\n").encode("utf-16"), id="UTF-16"
        ),
        pytest.param([SET, SET, *CLUSTERS, *CLUSTERS], id="given twice"),
        pytest.param([*within("team", [SET]), *within("argocd", CLUSTERS)], id="any namespace"),
        pytest.param([SET, *CLUSTERS, project("other")], id="default project"),
        pytest.param(
            [appset({"clusters": {"selector": "env in (prod),region"}}, BY_CLUSTER), *CLUSTERS],
            id="our selector",
        ),
    ],
)
def test_forms_of_input(run, content):
    code, applications, err = run(content)
    assert (code, list(applications), err) == (0, PROD_NAMES, "")


@pytest.mark.parametrize(
    ("content", "code", "names", "said"),
    [
        pytest.param(
            [SET, appset({"plugin": {}}, BY_CLUSTER, name="b")],
            *(0, PROD_NAMES, "warning[not-predicted]"),
            id="not predicted",
        ),
        pytest.param(
            [SET, appset(PROD, template("{{ .a-b }}"), name="b")],
            *(1, PROD_NAMES, "error[set-stopped] at spec.template.metadata.name"),
            id="one set stops",
        ),
        pytest.param(
            [appset(rows({"a": "x"}, {"a": "z"}, {"a": "x"}), template("{{ .a }}"))],
            *(1, ["z"], "duplicate name"),
            id="duplicate in a set",
        ),
        pytest.param(
            [SET, appset(clusters(region="us"), BY_CLUSTER, name="b")],
            *(1, PROD_NAMES, "also yields prod-us"),
            id="duplicate across sets",
        ),
        pytest.param(
            [appset(rows({"a": 1}), template(project="gone")), project("other")],
            *(1, [], 'the project "gone"'),
            id="project",
        ),
        pytest.param(
            [SET, *within("default", [cluster_secret("far", labels={"env": "prod"})])],
            *(0, PROD_NAMES, "does not see 1 cluster Secret"),
            id="Secret elsewhere",
        ),
        pytest.param(
            [appset({"clusterInfo": {"configMap": "a/b"}}, BY_CLUSTER)],
            *(0, [], "do not hold the configMap a/b"),
            id="no information",
        ),
        pytest.param([], 1, [], "hold no ApplicationSet", id="no set"),
        pytest.param([SET, "text"], 1, [], "not a manifest, but text", id="no manifest"),
        pytest.param(
            [SET, cluster_secret("a", labels={"gpu": True})],
            *(1, [], "error[type] at metadata.labels.gpu"),
            id="label",
        ),
    ],
)
def test_exit_codes(run, content, code, names, said):
    result = run([*content, *CLUSTERS])
    assert (result[0], list(result[1])) == (code, names)
    assert said in result[2]
    assert result[2].startswith("in.yaml")


def test_cluster_info_is_read_from_the_files(run):
    information = {"kind": "ConfigMap", "metadata": {"name": "b"}, "data": {"prod-eu": "size: big"}}
    generator = {"clusterInfo": {"select": "gpu", "configMap": "a/b"}}
    code, applications, _ = run([appset(generator, showing("{{ .size }}")), information, *CLUSTERS])
    assert (code, shown(applications["app"])) == (0, ["big"])


@pytest.mark.parametrize("damage", ["", "!"], ids=["whole", "not base64"])
def test_credentials_are_never_printed(run, damage):
    config = base64.b64encode(b'{"bearerToken": "hunter2"}').decode()
    applied = {"kubectl.kubernetes.io/last-applied-configuration": f"hunter2 {config}"}
    secret = cluster_secret("a", labels={"env": "prod"}, annotations=applied)
    result = run([appset(PROD, showing("{{ . }}")), secret | {"data": {"config": config + damage}}])
    assert (result[0], len(result[1])) == ((1, 0) if damage else (0, 1))
    assert "hunter2" not in str(result)
    assert config not in str(result)


def test_a_directory_and_a_named_clone(run, tmp_path):
    commit(tmp_path / "clone", {"apps/web/values.yaml": "a: 1", "apps/web/t.yaml": "{{ a }}: ["})
    git = {"repoURL": "https://git.test/a", "revision": "main", "directories": [{"path": "apps/*"}]}
    content = [appset({"git": git}, template("{{ .path.basename }}"))]
    assert list(run(content, ".", "--repo", "git@git.test:a.git=clone")[1]) == ["web"]
    assert "absent.yaml: error[file]" in run(content, "absent.yaml")[2]


def test_a_whole_process_reads_stdin_and_imports_nothing_heavy():
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "appset_bridge",
        "generate",
        "-o",
        "text",
        "-",
    ]
    text = write_yaml(SET, *CLUSTERS)
    done = subprocess.run(
        command, input=text, capture_output=True, text=True, timeout=120, check=True
    )
    assert [line.split()[0] for line in done.stdout.splitlines()] == ["NAME", *PROD_NAMES]
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "yaml" in imported
    assert not imported & {"jinja2", "kubernetes", "pulumi", "pydantic", "subprocess"}


PIECES = [*"ab01 \n\t:#-.'\"|/=@,_\\", "é", "😀", "\x85", "\r", "null", "y", "<<", "---", "k" * 300]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)
LEAVES = TEXTS | st.sampled_from([None, True, 0, -1, 1.5, 1e30, 1e-7])
DATA = st.recursive(
    LEAVES, lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner), max_leaves=8
)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(DATA)
def test_the_yaml_reads_back_the_same(data):
    text = write_yaml({"a": data, "z": 1}, separator=True)
    assert read_yaml(text, "")[0].data == yaml.safe_load(text) == {"a": data, "z": 1}
