"""A Kubernetes client that cannot change anything, because each of its writes is a dry run."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from appset_bridge._kube.client import Client, KubeError

if TYPE_CHECKING:
    from urllib3 import BaseHTTPResponse


class ServedKind(NamedTuple):
    plural: str
    is_namespaced: bool


class DryRunClient(Client):
    def served_kinds(self, api_version: str) -> dict[str, ServedKind]:
        """The kinds of one API, which are none if the cluster lacks it."""
        path = f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
        try:
            resources = json.loads(self._send("GET", path, {}).data)["resources"]
            return {
                each["kind"]: ServedKind(each["name"], each["namespaced"])
                for each in resources
                if "/" not in each["name"]
            }
        except (ValueError, LookupError, TypeError):
            raise KubeError(f"{self.server} did not answer as an API server does") from None
        except KubeError as error:
            if error.status != 404:
                raise
        return {}

    def _send(
        self, method: str, path: str, query: Mapping[str, str], *more: Any, **named: Any
    ) -> "BaseHTTPResponse":
        marked = query if method == "GET" else {**query, "dryRun": "All"}
        return super()._send(method, path, marked, *more, **named)
