"""``appset-bridge sandbox`` leaves nothing behind, however it ends."""

import signal
import subprocess
from pathlib import Path

import psutil
import pytest

from appset_bridge._sandbox import conda, processes
from appset_bridge._sandbox.conda import SetupError
from appset_bridge._sandbox.sandbox import Sandbox
from support.hub import Cluster, Hub, cluster_secret, wait_for
from support.processes import is_alive
from support.project import run


@pytest.mark.parametrize(
    ("number", "when_ready", "code"),
    [
        pytest.param(signal.SIGINT, True, 0, id="Ctrl-C"),
        pytest.param(signal.SIGTERM, False, 0, id="SIGTERM while starting"),
        pytest.param(signal.SIGKILL, False, -9, id="SIGKILL while starting"),
    ],
)
def test_a_signal_stops_every_server(number, when_ready, code):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with psutil.Popen(["appset-bridge", "sandbox"], **pipes) as command:
        try:
            if when_ready:
                assert command.stdout.readline().startswith("export KUBECONFIG=/")
            wait_for(lambda: len(command.children()) >= 3)
            servers = command.children()
            scratch = Path(max(servers, key=lambda it: it.name() == "etcd").cwd())
            sockets = [it for server in servers for it in server.net_connections("inet")]
            assert {it.laddr.ip for it in sockets} == {"127.0.0.1"}
        finally:
            command.send_signal(number)
        assert "Traceback" not in command.communicate(timeout=90)[1]
    assert command.returncode == code
    wait_for(lambda: not any(map(is_alive, servers)) and not scratch.exists())


def test_a_command_gets_the_hub_and_gives_the_exit_code():
    script = "kubectl get appprojects -n argocd -o name; exit 7"
    done = run("appset-bridge", "sandbox", "--", "sh", "-c", script)
    assert (done.code, done.stdout) == (7, "appproject.argoproj.io/default\n")


def test_a_failed_start_shows_the_log_and_stops_the_rest(tmp_path, monkeypatch):
    (tmp_path / "kube-apiserver").write_text("#!/bin/sh\necho out of order; exit 3\n")
    (tmp_path / "kube-apiserver").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    before = set(psutil.Process().children())
    with pytest.raises(SetupError, match=r"(?s)hub ended with 3.*out of order"), Sandbox():
        pass
    assert set(psutil.Process().children()) <= before


def test_missing_programs_are_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("APPSET_BRIDGE_CACHE", str(tmp_path))
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(SetupError, match=r"needs etcd, argocd on PATH.*\[sandbox\]"):
        processes.locate([conda.ETCD, conda.ARGOCD])


def test_programs_off_the_path_come_from_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    [folder] = processes.locate([conda.ETCD])
    assert conda.ETCD.version in run(folder / "etcd", "--version").stdout


@pytest.mark.parametrize(
    ("option", "cause"),
    [("directory", "holds other files"), ("crds", "holds the CRD of Application, ApplicationSet")],
)
def test_a_wrong_folder_is_refused_and_left_alone(tmp_path, option, cause):
    (tmp_path / "mine.yaml").write_text("a: 1\n")
    with pytest.raises(SetupError, match=cause), Sandbox(**{option: tmp_path}):
        pass
    assert [path.name for path in tmp_path.iterdir()] == ["mine.yaml"]


def test_a_full_sync_deploys_and_its_delete_cascades(tmp_path):
    chart = tmp_path / "chart"
    (chart / "templates").mkdir(parents=True)
    (chart / "Chart.yaml").write_text("apiVersion: v2\nname: web\nversion: 1.0.0\n")
    (chart / "templates" / "map.yaml").write_text(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata: {a: '{{ .Values.a }}'}\n"
    )
    git = ("git", "-C", chart, "-c", "user.name=test", "-c", "user.email=test@example.test")
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Add a chart"]):
        run(*git, *step).ok()

    with Sandbox(tmp_path / "hub", sync=True) as sandbox:
        hub, edge = Hub(sandbox), Cluster(sandbox.destination)
        config = f'{{"bearerToken":"{edge.token}","tlsClientConfig":{{"caData":"{edge.ca_data}"}}}}'
        spec = {
            "project": "default",
            "source": {"repoURL": chart.as_uri(), "path": ".", "helm": {"values": "a: b"}},
            "destination": {"name": "edge", "namespace": "default"},
            "syncPolicy": {"automated": {}},
        }
        metadata = {"name": "web", "finalizers": ["resources-finalizer.argocd.argoproj.io"]}
        hub.apply(cluster_secret("edge", edge.server, config=config))
        hub.apply({"kind": "Application", "metadata": metadata, "spec": spec})
        hub.synced("web")
        assert edge.get("ConfigMap", "web")["data"] == {"a": "b"}
        hub.delete("Application", "web")
        edge.wait_for(lambda: edge.get("ConfigMap", "web") is None)
        with pytest.raises(SetupError, match="another sandbox"), Sandbox(tmp_path / "hub"):
            pass
