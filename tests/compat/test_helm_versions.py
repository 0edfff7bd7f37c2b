"""The rendering tests, with the Helm of Argo CD 3.5 for us and for the repo server."""

import os
import subprocess
import sys

import pytest

from appset_bridge._sandbox import conda
from support.paths import ROOT

SECONDS = 1800
VERSION = "4.2.0"


@pytest.mark.timeout(2 * SECONDS)
def test_rendering_with_helm_4():
    # In a process of its own, because py-rattler's threads can crash an interpreter at its exit.
    install = f"conda.HELM._replace(version={VERSION!r}).install(); os._exit(0)"
    program = f"import os; from appset_bridge._sandbox import conda; {install}"
    subprocess.run([sys.executable, "-c", program], check=True, timeout=SECONDS)
    folder = conda.HELM._replace(version=VERSION).prefix / "bin"
    env = os.environ | {"PATH": os.pathsep.join([str(folder), *os.get_exec_path()])}
    asked = ["helm", "version", "--short"]
    assert f"v{VERSION}" in subprocess.check_output(asked, env=env, text=True, timeout=60)

    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", "tests/real/render"]
    assert subprocess.run(command, cwd=ROOT, env=env, timeout=SECONDS).returncode == 0
