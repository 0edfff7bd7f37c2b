"""The engine's differential tests, with older versions of Argo CD as the referee."""

import os
import subprocess
import sys

import pytest

from appset_bridge._sandbox import conda
from support.paths import ROOT

SECONDS = 1800


@pytest.mark.timeout(2 * SECONDS)
@pytest.mark.parametrize("version", ["3.3.6", "3.1.9"])
def test_the_engine_agrees_with_argocd(version):
    # In a process of its own, because py-rattler's threads can crash an interpreter at its exit.
    install = f"conda.ARGOCD._replace(version={version!r}).install(); os._exit(0)"
    program = f"import os; from appset_bridge._sandbox import conda; {install}"
    subprocess.run([sys.executable, "-c", program], check=True, timeout=SECONDS)
    folder = conda.ARGOCD._replace(version=version).prefix / "bin"
    env = os.environ | {"PATH": os.pathsep.join([str(folder), *os.get_exec_path()])}
    client = ["argocd", "version", "--client", "--short"]
    assert f"v{version}" in subprocess.check_output(client, env=env, text=True, timeout=60)

    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", "tests/real/engine"]
    assert subprocess.run(command, cwd=ROOT, env=env, timeout=SECONDS).returncode == 0
