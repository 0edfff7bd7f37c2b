"""Pinned programs from conda-forge, kept in a per-user cache.

``./dev`` imports this before any package is installed, so it needs only the standard library
until something has to be fetched.
"""

import fcntl
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from appset_bridge._sources.cache_directory import cache_directory as cache_directory


class SetupError(Exception):
    """A program could not be found, installed or started. The message is for the user."""


def say(progress: str) -> None:
    print(progress, file=sys.stderr, flush=True)


def is_built(directory: Path) -> bool:
    return (directory / ".complete").exists()


@contextmanager
def building(directory: Path) -> Iterator[bool]:
    """Lock a cache entry, and yield whether it is still to be filled.

    The entry counts only once the block has succeeded, so an interrupted one starts over.
    """
    directory.parent.mkdir(parents=True, exist_ok=True)
    with directory.with_name(f"{directory.name}.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"Waiting for another process to set up {directory.name}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        if is_built(directory):
            yield False
            return
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir()
        yield True
        (directory / ".complete").touch()


class Package(NamedTuple):
    name: str
    version: str
    commands: tuple[str, ...]
    companions: tuple[str, ...] = ()  # packages of the same version that share its prefix
    standalone: bool = False  # its declared dependencies are left out

    @property
    def prefix(self) -> Path:
        return cache_directory() / "programs" / f"{self.name}-{self.version}"

    def install(self) -> Path:
        """Install the package unless the cache has it, and return the folder of its commands."""
        if not is_built(self.prefix):
            with building(self.prefix) as needed:
                if needed:
                    say(f"Installing {self.name} {self.version} from conda-forge")
                    self._fetch()
        return self.prefix / "bin"

    def _fetch(self) -> None:
        import asyncio

        import rattler

        names = (self.name, *self.companions)
        downloads = cache_directory() / "downloads"

        async def fetch() -> None:
            records = await rattler.solve(
                ["conda-forge"],
                [f"{name} =={self.version}" for name in names],
                gateway=rattler.Gateway(cache_dir=downloads / "index"),
                virtual_packages=rattler.VirtualPackage.detect(),
            )
            if self.standalone:
                records = [record for record in records if record.name.normalized in names]
            await rattler.install(
                records, self.prefix, cache_dir=downloads / "packages", show_progress=False
            )

        try:
            asyncio.run(asyncio.wait_for(fetch(), timeout=1800))
        except Exception as error:  # rattler's errors have no common base
            raise SetupError(
                f"cannot install {self.name} {self.version} from conda-forge: {error}"
            ) from error


ETCD = Package("etcd", "3.4.16", ("etcd",))
KUBERNETES = Package("kubernetes-server", "1.34.3", ("kube-apiserver", "kube-controller-manager"))
ARGOCD = Package("argocd-cli", "3.4.3", ("argocd",))
REDIS = Package("redis-server", "8.8.0", ("redis-server",))
HELM = Package("kubernetes-helm", "3.19.0", ("helm",))  # the minor version that Argo CD ships
KUSTOMIZE = Package("kustomize", "5.8.1", ("kustomize",))
GIT = Package("git", "2.56.0", ("git",))
