"""A hub on loopback: a real API server, and Argo CD's own programs."""

import fcntl
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Self

from appset_bridge._core.marks import Manifest
from appset_bridge._kube.client import KubeError
from appset_bridge._sandbox import conda, manifests
from appset_bridge._sandbox.conda import SetupError
from appset_bridge._sandbox.finalizers import Finalizers
from appset_bridge._sandbox.kubernetes import ApiServer, start_etcd
from appset_bridge._sandbox.manifests import CONTROLLER, NAMESPACE
from appset_bridge._sandbox.processes import Processes, free_port, listens

_FOR_REPOSITORIES = (conda.REDIS, conda.HELM, conda.KUSTOMIZE, conda.GIT)


class Sandbox:
    """Starts an empty hub on entry, and leaves no process behind however the program ends.

    ``directory`` keeps the kubeconfig and the logs. ``crds`` is a folder with Argo CD's own CRDs.
    ``sync`` adds the application controller, which opens its metrics port on every interface.
    The repo server, the oracle and the destination can also be started later.
    """

    namespace = NAMESPACE

    def __init__(
        self,
        directory: Path | None = None,
        *,
        crds: Path | None = None,
        audit: bool = False,
        repo_server: bool = False,
        oracle: bool = False,
        sync: bool = False,
        controller_flags: Sequence[str] = (),
    ) -> None:
        self._directory, self._crds, self._audit = directory, crds, audit
        self._repo_server, self._oracle, self._sync = repo_server or sync, oracle, sync
        self._controller_flags = controller_flags
        self._redis_port, self._repo_port, self._oracle_port = (free_port() for _ in range(3))
        self.controller_metrics = f"127.0.0.1:{free_port()}"
        self._cleanup = ExitStack()
        self.installation = manifests.installation(sync=sync)
        self.cascaded: list[str] = []  # see Finalizers; stays empty with `sync`

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            self._start(cleanup)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def check(self) -> None:
        """Raise ``SetupError`` if a server has ended."""
        self._processes.check()

    def log(self, name: str = CONTROLLER) -> str:
        return self._processes.log(name).read_text(errors="replace")

    @cached_property
    def destination(self) -> ApiServer:
        """A second, bare cluster, started on first use."""
        cluster = ApiServer(self._processes, "destination", self._etcd)
        cluster.collect_garbage()
        return cluster

    def start_repo_server(self) -> None:
        """Start argocd-repo-server, which Git generators and charts need."""
        if "argocd-repo-server" in self._processes:
            return
        self._processes.need(*_FOR_REPOSITORIES)
        self._start_redis()
        scratch = self._processes.scratch
        for folder in ("ssh", "tls", "plugins"):
            (scratch / folder).mkdir()
        self._argocd(
            "argocd-repo-server",
            "--address=127.0.0.1",
            f"--port={self._repo_port}",
            "--metrics-address=127.0.0.1",
            f"--metrics-port={free_port()}",
            f"--redis=127.0.0.1:{self._redis_port}",
        )
        self._processes.wait("argocd-repo-server", lambda: listens(self._repo_port))

    def start_oracle(self) -> str:
        """Start argocd-server with no login, and return the URL that generates a set's apps."""
        if "argocd-server" not in self._processes:
            self._start_redis()
            self._argocd(
                "argocd-server",
                *self._shared_flags(),
                "--insecure",
                "--disable-auth",
                "--address=127.0.0.1",
                f"--port={self._oracle_port}",
                "--metrics-address=127.0.0.1",
                f"--metrics-port={free_port()}",
                f"--dex-server=127.0.0.1:{free_port()}",
                "--appset-enable-scm-providers=false",
            )
            self._processes.wait("argocd-server", lambda: "serving on" in self.log("argocd-server"))
        return f"http://127.0.0.1:{self._oracle_port}/api/v1/applicationsets/generate"

    def _start(self, cleanup: ExitStack) -> None:
        definitions = manifests.definitions(self._crds)
        processes = self._processes = Processes(self._claim_directory(cleanup))
        cleanup.callback(processes.stop)
        extra = _FOR_REPOSITORIES if self._repo_server else ()
        processes.need(conda.ETCD, conda.KUBERNETES, conda.ARGOCD, *extra)
        self._etcd = start_etcd(processes)
        hub = self.hub = ApiServer(processes, "hub", self._etcd, audit=self._audit)
        self.kubeconfig, self.client = hub.kubeconfig, hub.client
        self.server, self.token, self.ca = hub.server, hub.token, hub.ca
        self._install(definitions)
        hub.collect_garbage()
        self._start_controller()
        if self._repo_server:
            self.start_repo_server()
        if self._oracle:
            self.start_oracle()
        if self._sync:
            self._start_application_controller()
        else:
            finalizers = Finalizers(hub.housekeeper)
            self.cascaded = finalizers.cascaded
            cleanup.callback(finalizers.stopping.set)
            finalizers.start()

    def _claim_directory(self, cleanup: ExitStack) -> Path | None:
        if self._directory is None:
            return None
        directory = self._directory.absolute()
        marker = directory / ".sandbox"
        try:
            directory.mkdir(parents=True, exist_ok=True)
            if not marker.exists() and any(directory.iterdir()):
                raise SetupError(f"{directory} holds other files; name a new or an empty folder")
            fcntl.flock(cleanup.enter_context(marker.open("w")), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SetupError(f"another sandbox is running in {directory}") from None
        except OSError as error:
            raise SetupError(f"cannot use {directory} as a folder: {error.strerror}") from None
        (directory / "hub-audit.log").unlink(missing_ok=True)
        return directory

    def _install(self, definitions: list[Manifest]) -> None:
        def is_served(plural: str) -> bool:
            try:
                next(self.hub.housekeeper.list(manifests.ARGO, plural, NAMESPACE), None)
            except KubeError:
                return False
            return True

        for definition in definitions:
            self.hub.housekeeper.create(definition, manifests.plural(definition))
        kinds = ("applications", "applicationsets", "appprojects")
        self._processes.wait("hub", lambda: all(map(is_served, kinds)))
        for manifest in self.installation:
            self.hub.housekeeper.create(manifest, manifests.plural(manifest), manager="sandbox")

    def _start_controller(self) -> None:
        kubeconfig = self._processes.scratch / "controller.kubeconfig"
        kubeconfig.write_text(self.hub.kubeconfig_text(self.hub.token_for(NAMESPACE, CONTROLLER)))
        self._argocd(
            CONTROLLER,
            f"--namespace={NAMESPACE}",
            f"--metrics-addr={self.controller_metrics}",
            "--probe-addr=0",
            f"--webhook-addr=127.0.0.1:{free_port()}",
            f"--argocd-repo-server=127.0.0.1:{self._repo_port}",
            "--enable-scm-providers=false",
            *self._controller_flags,
            kubeconfig=kubeconfig,
        )
        self._processes.wait(CONTROLLER, lambda: "Starting workers" in self.log())

    def _start_application_controller(self) -> None:
        name, metrics = "argocd-application-controller", free_port()
        self._argocd(
            name,
            *self._shared_flags(),
            f"--metrics-port={metrics}",
            f"--commit-server=127.0.0.1:{free_port()}",
            "--persist-resource-health",  # so that an Application says which object is unhealthy
        )
        self._processes.wait(name, lambda: listens(metrics))

    def _start_redis(self) -> None:
        if "redis" not in self._processes:
            self._processes.need(conda.REDIS)
            address = ("--bind", "127.0.0.1", "--port", str(self._redis_port))
            self._processes.start("redis", "redis-server", *address, "--save", "")
            self._processes.wait("redis", lambda: listens(self._redis_port))

    def _shared_flags(self) -> list[str]:
        return [
            f"--namespace={NAMESPACE}",
            f"--redis=127.0.0.1:{self._redis_port}",
            f"--repo-server=127.0.0.1:{self._repo_port}",
        ]

    def _argocd(self, component: str, *flags: str, kubeconfig: Path | None = None) -> None:
        scratch = self._processes.scratch
        env = {
            "ARGOCD_BINARY_NAME": component,
            "KUBECONFIG": str(kubeconfig or self.kubeconfig),
            "ARGOCD_GPG_ENABLED": "false",
            "ARGOCD_SSH_DATA_PATH": str(scratch / "ssh"),
            "ARGOCD_TLS_DATA_PATH": str(scratch / "tls"),
            "ARGOCD_ASK_PASS_SOCK": str(scratch / "askpass.sock"),
            "ARGOCD_PLUGINSOCKFILEPATH": str(scratch / "plugins"),
        }
        self._processes.start(component, "argocd", *flags, env=env)
