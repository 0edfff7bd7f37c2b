"""Which Argo CD the sandbox runs. `./dev compat` puts other versions on PATH."""

import functools
import subprocess

from appset_bridge._engine.versions import parse_version


@functools.cache
def version():
    command = ["argocd", "version", "--client", "--short"]
    return parse_version(subprocess.check_output(command, text=True, timeout=120).split()[-1])
