"""SeaweedFS on loopback, as the S3 server of tests and benchmarks."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from appset_bridge._sandbox.processes import Processes, free_port
from tools.programs import PACKAGES

BUCKET = "tfstate"
CREDENTIALS = {
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "CANARY-s3-secret",
    "AWS_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}


@dataclass(frozen=True, slots=True)
class S3Server:
    port: int
    client: Any

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def put(self, key: str, content: bytes) -> None:
        self.client.put_object(Bucket=BUCKET, Key=key, Body=content)


@contextmanager
def s3_server() -> Iterator[S3Server]:
    ports = {part: free_port() for part in ("s3", "master", "volume", "filer")}
    client = boto3.Session(*list(CREDENTIALS.values())[:2], region_name="us-east-1").client(
        "s3",
        endpoint_url=f"http://127.0.0.1:{ports['s3']}",
        config=Config(retries={"total_max_attempts": 1}),
    )
    server = S3Server(ports["s3"], client)

    def takes_writes() -> bool:
        try:
            if not client.list_buckets().get("Buckets"):
                client.create_bucket(Bucket=BUCKET)
            server.put("ready", b"ready")
        except (BotoCoreError, ClientError):
            return False
        return True

    weed = PACKAGES["seaweedfs"].install() / "weed"
    processes = Processes(None)
    try:
        processes.start(
            "weed",
            *(str(weed), "server", "-s3", f"-dir={processes.scratch}", "-s3.port.iceberg=0"),
            *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.peers=none"),
            *("-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=32"),
            *(f"-{part}.port={port}" for part, port in ports.items()),
            *(f"-{part}.port.grpc={free_port()}" for part in ports),
            env=CREDENTIALS,
        )
        processes.wait("weed", takes_writes)
        yield server
    finally:
        processes.stop()
