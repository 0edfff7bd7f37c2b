"""A demo from Terraform state to Argo CD Applications, on a hub that runs on loopback.

It works on a copy of this repository's infra files, so the clone is not changed.
"""

import argparse
import json
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from appset_bridge._core.marks import Manifest
from appset_bridge._core.names import ARGO_API_VERSION
from appset_bridge._core.yaml_write import write_yaml
from appset_bridge._fleet.objects.secret_data import secret_field
from appset_bridge._sandbox.conda import SetupError
from appset_bridge._sandbox.sandbox import Sandbox
from tools.demo_rollout import RolloutDemo
from tools.demo_shell import SECONDS, Shell, step
from tools.provider import ensure_provider
from tools.python import ROOT

FILES = ("Pulumi.yaml", "__main__.py", "fleet.yaml")
FOLDERS = ("stacks", "addons", "values", "terraform")
STACK = "dev"


def copy_project(directory: Path) -> None:
    for name in FILES:
        shutil.copy(ROOT / name, directory)
    for name in FOLDERS:
        shutil.copytree(ROOT / name, directory / name, ignore=shutil.ignore_patterns(".terraform*"))


class Demo(Shell):
    def __init__(self, scratch: Path) -> None:
        super().__init__(scratch)
        copy_project(self.project)
        for sample in self.project.glob("terraform/*.tfstate"):
            sample.unlink()

    def apply(self, token_generation: int) -> None:
        variables = (f"-var=env={STACK}", f"-var=token_generation={token_generation}")
        state = f"-state={STACK}.tfstate"
        self.run(
            "tofu", "-chdir=terraform", "apply", "-auto-approve", state, *variables, quiet=True
        )

    def up(self) -> None:
        self.run("pulumi", "up", "--stack", STACK, "--yes", "--skip-preview", "--non-interactive")

    def play(self) -> None:
        step(1, "Apply the Terraform configuration")
        self.apply(1)
        self.run("appset-bridge", "outputs", "-s", STACK, "infra")
        print("\nThe Applications that this should give, predicted with no cluster:")
        self.run("appset-bridge", "apps", "-s", STACK)
        predicted = json.loads(
            self.run("appset-bridge", "apps", "-s", STACK, "-o", "json", quiet=True)
        )
        ensure_provider()

        step(2, "Start a hub: etcd, kube-apiserver and Argo CD's ApplicationSet controller")
        with Sandbox() as hub:
            self.env["KUBECONFIG"] = str(hub.kubeconfig)
            print(f"It listens at {hub.server}")
            step(3, "Deploy")
            self.run("pulumi", "stack", "init", STACK, "--non-interactive", quiet=True)
            self.up()

            step(4, "The Applications that the controller generated, and their Helm values")
            wait(lambda: len(objects(hub, "applications")) == len(predicted), hub)
            for name, application in objects(hub, "applications").items():
                values = json.loads(application["spec"]["source"]["helm"]["values"])
                print(write_yaml({name: values}))

            step(5, "Rotate the clusters' tokens, and deploy again")
            before = objects(hub, "secrets") | objects(hub, "applications")
            self.apply(2)
            self.up()
            compare(before, objects(hub, "secrets") | objects(hub, "applications"))


def objects(hub: Sandbox, plural: str) -> dict[str, Manifest]:
    version = "v1" if plural == "secrets" else ARGO_API_VERSION
    found = hub.client.list(version, plural, hub.namespace, selector="appset-bridge/fleet")
    return {each["metadata"]["name"]: each for each in found}


def wait(done: Callable[[], bool], hub: Sandbox) -> None:
    deadline = time.monotonic() + SECONDS
    while not done():
        hub.check()
        if time.monotonic() > deadline:
            raise SetupError(f"the controller did not make the Applications:\n{hub.log()[-2000:]}")
        time.sleep(0.2)


def compare(before: dict[str, Manifest], after: dict[str, Manifest]) -> None:
    for name, old in before.items():
        new = after.get(name)
        if new is None or new["metadata"]["uid"] != old["metadata"]["uid"]:
            raise SetupError(f"{old['kind']} {name} was recreated")
        rotated = secret_field(old, "config") != secret_field(new, "config")
        if old["kind"] == "Secret" and not rotated:
            raise SetupError(f"Secret {name} still has its old token")
        note = ", new token" if rotated else ""
        print(f"{old['kind']:<12} {name:<22} same uid {new['metadata']['uid']}{note}")
    print("\nNo Secret or Application was recreated.")


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev demo")
    text = (
        "show a bad version stopped at the canary. This starts Argo CD's application controller,"
        " which opens its metrics port on every network interface"
    )
    parser.add_argument("--rollout", action="store_true", help=text)
    demo = RolloutDemo if parser.parse_args().rollout else Demo
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        with tempfile.TemporaryDirectory(prefix="appset-bridge-demo-") as scratch:
            demo(Path(scratch).resolve()).play()
    except KeyboardInterrupt:
        print("\nInterrupted. Everything that the demo started is stopped.", file=sys.stderr)
        return 130
    except (SetupError, subprocess.TimeoutExpired) as error:
        print(f"./dev demo: {error}", file=sys.stderr)
        return 1
    print("The hub is stopped.")
    if demo is Demo:
        print("To see a bad version stopped at the canary, run: ./dev demo --rollout")
    return 0


if __name__ == "__main__":
    sys.exit(main())
