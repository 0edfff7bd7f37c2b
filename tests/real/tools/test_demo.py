"""./dev demo, as the README gives it."""

import signal
import subprocess

from support.hub import wait_for
from support.paths import ROOT
from support.processes import descendants, is_alive
from support.project import run


def test_the_demo_runs_to_its_end():
    output = run(ROOT / "dev", "demo").ok().output
    assert output.index("podinfo-dev-edge") < output.index("== 2.")
    assert 'accountId: "012345678901"' in output
    assert output.count("same uid") == 8
    assert "No Secret or Application was recreated." in output
    assert "made-up-token" not in output


def test_ctrl_c_stops_all_that_it_started():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([ROOT / "dev", "demo"], **pipes) as demo:
        try:
            assert any(line.startswith("$ pulumi up") for line in demo.stdout)
            wait_for(lambda: any("pulumi-" in name for name in descendants(demo.pid).values()))
            started = descendants(demo.pid)
            demo.send_signal(signal.SIGINT)
            output, _ = demo.communicate(timeout=120)
        finally:
            demo.kill()
    assert (demo.returncode, "Traceback" in output) == (130, False)
    assert {"etcd", "kube-apiserver"} <= set(started.values())
    wait_for(lambda: not any(map(is_alive, started)), 30, lambda: [*filter(is_alive, started)])
