"""Read a kubeconfig, and choose its cluster and user as kubectl does.

In a KUBECONFIG list the first ``current-context`` wins. No error quotes a credential.
"""

import base64
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from appset_bridge._core.problems import BadInput, suggestion
from appset_bridge._core.text import decode
from appset_bridge._core.yaml_read import read_yaml

Entry: TypeAlias = dict[str, Any]

_SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_PATH_KEYS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")


class KubeError(Exception):
    """A request failed. The message quotes neither credentials nor an object's content."""

    def __init__(self, message: str, status: int | None = None, fields: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.status = status  # None when no answer came: no route, no trust or no login
        self.fields = fields  # those that the server objected to


@dataclass(frozen=True, slots=True, repr=False)
class Connection:
    """How to reach a cluster.

    ``kubeconfig`` is a path or inline text. None means what kubectl would use.
    """

    kubeconfig: str | None = None
    context: str | None = None

    def __repr__(self) -> str:
        return f"Connection(context={self.context!r})"


def is_inline(kubeconfig: str) -> bool:
    return "\n" in kubeconfig.strip() or kubeconfig.lstrip("\ufeff \t\r\n").startswith("{")


def resolve(connection: Connection) -> tuple[Entry, Entry]:
    """The kubeconfig's ``cluster`` and ``user`` entries, with paths made absolute."""
    configs = _configs(connection.kubeconfig)
    if not configs:
        return in_cluster(connection)
    current = next(filter(None, (config.get("current-context") for config, _ in configs)), None)
    if not (name := connection.context or current):
        raise KubeError("the kubeconfig has no current-context, and no context was named")
    context = _entry(configs, "context", name)
    cluster = _entry(configs, "cluster", context.get("cluster"))
    if not cluster.get("server") or not isinstance(cluster["server"], str):
        raise KubeError(f'the cluster of kubeconfig context "{name}" has no server')
    return cluster, _entry(configs, "user", context["user"]) if context.get("user") else {}


def _configs(kubeconfig: str | None) -> list[tuple[Entry, Path]]:
    if kubeconfig and is_inline(kubeconfig):
        return [(_parse(kubeconfig.encode(), "the inline kubeconfig"), Path.cwd())]
    listed = kubeconfig or os.environ.get("KUBECONFIG") or "~/.kube/config"
    configs = []
    for name in filter(None, listed.strip().split(os.pathsep)):
        path = Path(os.path.expanduser(name)).absolute()  # noqa: PTH111 (raises on ~unknown)
        if os.path.exists(path):  # noqa: PTH110 (raises on a long name, quoting it)
            try:
                configs.append((_parse(path.read_bytes(), str(path)), path.parent))
            except OSError as error:
                raise KubeError(f"cannot read the kubeconfig {path}: {error.strerror}") from None
    if kubeconfig and not configs:
        # What is not clearly a path may be a credential that was put in the wrong place.
        is_path = kubeconfig.startswith(("/", "~", ".")) and len(kubeconfig) < 256
        named = f" {kubeconfig}" if is_path else ""
        raise KubeError(f"the kubeconfig{named} is neither an existing file nor YAML text")
    return configs


def _parse(content: bytes, name: str) -> Entry:
    try:
        documents = read_yaml(decode(content, name), name)
    except BadInput as error:
        raise KubeError(f"{error.problems[0].at}: the kubeconfig is not valid YAML") from None
    config = documents[0].data if documents else None
    if not isinstance(config, dict | None):
        raise KubeError(f"{name} is not a kubeconfig: it has no clusters, contexts or users")
    return config or {}


def _entry(configs: list[tuple[Entry, Path]], kind: str, name: object) -> Entry:
    names = []
    for config, folder in configs:
        items = config.get(f"{kind}s") or []
        if not isinstance(items, list) or not all(
            isinstance(item, dict) and isinstance(item.get(kind), dict | None) for item in items
        ):
            raise KubeError(f"the kubeconfig's {kind}s must be a list of name and {kind} pairs")
        for item in items:
            if str(item.get("name")) == str(name):
                return _anchored(item.get(kind) or {}, folder)
            names.append(str(item.get("name")))
    hint = suggestion(str(name), names, f"Its {kind}s")
    raise KubeError(f'the kubeconfig has no {kind} "{name}": {hint}')


def _anchored(entry: Entry, folder: Path) -> Entry:
    entry = entry | {key: str(folder / str(entry[key])) for key in _PATH_KEYS if entry.get(key)}
    plugin = entry.get("exec")
    if isinstance(plugin, dict) and os.sep in (command := str(plugin.get("command"))):
        entry["exec"] = plugin | {"command": str(folder / command)}
    return entry


def in_cluster(connection: Connection) -> tuple[Entry, Entry]:
    host, port = (os.environ.get(f"KUBERNETES_SERVICE_{part}") for part in ("HOST", "PORT"))
    if connection.context or not (host and port):
        raise KubeError("there is no kubeconfig: set KUBECONFIG, or write ~/.kube/config")
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    return (
        {"server": server, "certificate-authority": str(_SERVICE_ACCOUNT / "ca.crt")},
        {"tokenFile": str(_SERVICE_ACCOUNT / "token")},
    )


def pem(entry: Entry, key: str) -> bytes:
    """A certificate or key of a kubeconfig entry, whether it is inline or in a file."""
    if data := entry.get(f"{key}-data"):
        try:
            return base64.b64decode(data)
        except (TypeError, ValueError):
            raise KubeError(f"the kubeconfig's {key}-data is not base64") from None
    return read_file(entry, key) if entry.get(key) else b""


def read_file(entry: Entry, key: str) -> bytes:
    try:
        return Path(entry[key]).read_bytes()
    except OSError as error:
        raise KubeError(f"cannot read the kubeconfig's {key} file: {error.strerror}") from None
