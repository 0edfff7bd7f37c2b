"""The pinned programs, and the folders that put them on PATH."""

import shlex
import shutil
from collections.abc import Iterable
from pathlib import Path

from appset_bridge._sandbox import conda
from appset_bridge._sandbox.conda import Package, building, cache_directory, is_built
from tools.python import PINS, digest, write_script

PULUMI = Package("pulumi-core", "3.125.0", ("pulumi",), ("pulumi-sdk-python",), standalone=True)
GO = Package("go-nocgo", "1.26.3", ("go",))
ESSENTIAL = (
    conda.ETCD,
    conda.KUBERNETES,
    conda.ARGOCD,
    conda.REDIS,
    conda.HELM,
    conda.KUSTOMIZE,
    PULUMI,
    Package("kubernetes-client", conda.KUBERNETES.version, ("kubectl",)),
    Package("opentofu", "1.11.5", ("tofu",)),
)
FOR_TESTS = (
    Package("seaweedfs", "4.18", ("weed",)),
    Package("postgresql", "18.6", ("postgres", "initdb", "pg_ctl", "pg_isready", "psql")),
    Package("consul", "1.7.3", ("consul",)),
    Package("terragrunt", "1.0.6", ("terragrunt",), standalone=True),
    Package("actionlint", "1.7.12", ("actionlint",)),
    Package("prometheus", "2.34.0", ("prometheus",)),
)
HELMFILE = Package("helmfile", "1.5.2", ("helmfile",), standalone=True)  # a benchmark's peer
PACKAGES = {package.name: package for package in (*ESSENTIAL, *FOR_TESTS, conda.GIT, HELMFILE)}

_ON_FIRST_USE = """#!/bin/sh
[ -e {prefix}/.complete ] || python -P -m tools.install {name} </dev/null || exit
exec {prefix}/bin/{command} "$@"
"""
# Only the commands that run a program wait for the provider.
_PULUMI = """#!/bin/sh
for word; do
  case $word in up | update | preview | pre | refresh | destroy | down | import | watch)
    [ -x "${{PULUMI_HOME:-$HOME/.pulumi}}"/{provider} ] && [ -x {prefix}/bin/pulumi-language-yaml ] ||
      python -P -m tools.install plugins </dev/null || exit
    break
  esac
done
exec {prefix}/bin/pulumi "$@"
"""  # noqa: E501


def pulumi_home() -> Path:
    return cache_directory() / "pulumi"


def provider_version() -> str:
    """The version of Pulumi's Kubernetes plugin, which is that of its pinned Python SDK."""
    pins = dict(line.split("==", 1) for line in PINS.read_text().splitlines() if "==" in line)
    return pins["pulumi-kubernetes"]


def provider_in(home: Path) -> Path:
    folder = f"resource-kubernetes-v{provider_version()}"
    return home / "plugins" / folder / "pulumi-resource-kubernetes"


def missing(packages: Iterable[Package]) -> list[str]:
    return [package.name for package in packages if not is_built(package.prefix)]


def search_path() -> list[Path]:
    """Folders that hold only the commands we want, so no package's own Python shadows ours."""
    on_first_use = FOR_TESTS if shutil.which("git") else (*FOR_TESTS, conda.GIT)
    scripts = {
        command: _ON_FIRST_USE.format(prefix=_quoted(package), name=package.name, command=command)
        for package in on_first_use
        for command in package.commands
    }
    scripts["pulumi"] = _PULUMI.format(prefix=_quoted(PULUMI), provider=provider_in(Path()))
    links = {
        command: package.prefix / "bin" / command
        for package in ESSENTIAL
        for command in package.commands
        if command not in scripts
    }
    folder = cache_directory() / "commands" / digest(repr(scripts), repr(links))
    if not is_built(folder):
        with building(folder) as needed:
            if needed:
                for command, script in scripts.items():
                    write_script(folder / command, script)
                for command, target in links.items():
                    (folder / command).symlink_to(target)
    # Pulumi warns about a language host on PATH unless it lies beside the real CLI.
    return [folder, PULUMI.prefix / "bin"]


def _quoted(package: Package) -> str:
    return shlex.quote(str(package.prefix))
