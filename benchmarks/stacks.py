"""A Pulumi stack of the benchmarks' fleet, on a hub of its own."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from appset_bridge._sandbox.kubernetes import ApiServer
from benchmarks.fleet import STACK, Shape
from benchmarks.hub import quiet_hub
from benchmarks.measure import Cost, environment, measure
from tools.provider import ensure_provider

_NO_CHECKPOINTS = {"PULUMI_EXPERIMENTAL": "true", "PULUMI_SKIP_CHECKPOINTS": "true"}


@dataclass(frozen=True)
class Stack:
    directory: Path
    hub: ApiServer
    clone: str | None = None  # another checkout, whose code runs

    def run(self, *command: str, checkpoints: bool = True) -> Cost:
        env = environment(self.clone) | {
            "KUBECONFIG": str(self.hub.kubeconfig),
            "PULUMI_BACKEND_URL": self.directory.as_uri(),
            "PULUMI_CREDENTIALS_PATH": str(self.directory / ".credentials"),
            "PULUMI_CONFIG_PASSPHRASE": "benchmark",
            "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
            **({} if checkpoints else _NO_CHECKPOINTS),
        }
        return measure(command, cwd=self.directory, env=env)

    def preview(self) -> Cost:
        return self.run("pulumi", "preview", "--expect-no-changes")

    def up(self, *, checkpoints: bool = True) -> Cost:
        return self.run("pulumi", "up", "--yes", "--skip-preview", checkpoints=checkpoints)

    def state_mib(self) -> float:
        [state] = self.directory.glob(f".pulumi/stacks/*/{STACK}.json")
        return state.stat().st_size / 2**20


@contextmanager
def deployed(shape: Shape, clone: str | None = None) -> Iterator[Stack]:
    """A stack after its first run, on a hub that holds all its Applications."""
    ensure_provider()
    with quiet_hub() as hub, tempfile.TemporaryDirectory() as directory:
        stack = Stack(shape.write(Path(directory)), hub.api, clone)
        stack.run("pulumi", "stack", "init", STACK)
        stack.up(checkpoints=False)
        hub.add_applications(shape)
        yield stack
