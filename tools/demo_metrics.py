"""The metrics of the demo's shop, which a real Prometheus scrapes."""

import tempfile
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from appset_bridge._core.yaml_write import write_yaml
from appset_bridge._sandbox.sandbox import Sandbox
from tools.prometheus import running_prometheus


@contextmanager
def shop_metrics(hub: Sandbox, clusters: Collection[str], lossy_version: str) -> Iterator[str]:
    """Gives Prometheus's URL. A shop loses a fifth of its orders while it runs that version."""

    class Exporter(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.end_headers()
            for cluster in clusters:
                if shop := hub.destination.client.get("v1", "configmaps", cluster, "shop"):
                    ratio = 0.2 if shop["data"]["version"] == lossy_version else 0.001
                    self.wfile.write(f'shop_error_ratio{{cluster="{cluster}"}} {ratio}\n'.encode())

        def log_message(self, *arguments: object) -> None:
            pass

    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Exporter) as server,
        tempfile.TemporaryDirectory() as data,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        targets = [{"targets": [f"127.0.0.1:{server.server_port}"]}]
        job = {"job_name": "shop", "scrape_interval": "1s", "static_configs": targets}
        try:
            with running_prometheus(Path(data), write_yaml({"scrape_configs": [job]})) as url:
                yield url
        finally:
            server.shutdown()
