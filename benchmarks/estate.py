"""A state for each of 1,000 clusters, in 20 accounts, against one request after another."""

import json
import os
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

from benchmarks.measure import Result, check_same, measure
from benchmarks.states import delayed, made_up_state
from tools.s3_server import BUCKET, CREDENTIALS, s3_server

ACCOUNTS = 20
RESOURCES = 60  # about as many as terraform-aws-modules/eks makes
MOST_MIB = 500
ROUNDS = 3

# Each program prints the seconds of its work without its start-up, and how many states it read.
_OURS = """
import json, pathlib, sys, time
from appset_bridge._core.problems import Location, Problems
from appset_bridge._fleet.inputs import Fragment
from appset_bridge._fleet.source_items import source_spec
from appset_bridge._sources.load import Access, SourceRequest, load_sources
started, problems, at = time.perf_counter(), Problems(), Location("bench")
source = {
    "forEach": json.loads(sys.argv[2]),
    "terraform": "s3://%s/${{ each.key }}/*/terraform.tfstate" % sys.argv[1],
    "backend": {"assume_role": {"role_arn": "${{ each.value }}"}},
}
request = SourceRequest(source_spec(Fragment(source, at), {}, problems), at, pathlib.Path())
loaded = load_sources({"eks": request}, Access(None), problems)
problems.check()
print(time.perf_counter() - started, len(loaded["eks"].value))
"""
_ONE_BY_ONE = """
import json, sys, time
started = time.perf_counter()
import boto3
sts, bucket, outputs = boto3.client("sts"), sys.argv[1], []
for account, role in json.loads(sys.argv[2]).items():
    keys = sts.assume_role(RoleArn=role, RoleSessionName="bench")["Credentials"]
    s3 = boto3.client(
        "s3", aws_access_key_id=keys["AccessKeyId"], aws_secret_access_key=keys["SecretAccessKey"]
    )
    for page in s3.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=account + "/"):
        for entry in page["Contents"]:
            body = s3.get_object(Bucket=bucket, Key=entry["Key"])["Body"].read()
            outputs.append(json.loads(body)["outputs"])
print(time.perf_counter() - started, len(outputs))
"""
_GRANTED = """<AssumeRoleResponse><AssumeRoleResult><Credentials>
<AccessKeyId>{AWS_ACCESS_KEY_ID}</AccessKeyId>
<SecretAccessKey>{AWS_SECRET_ACCESS_KEY}</SecretAccessKey><SessionToken></SessionToken>
</Credentials></AssumeRoleResult></AssumeRoleResponse>""".format_map(CREDENTIALS).encode()


def run(clusters: int = 1000) -> Iterator[Result]:
    roles = {f"account-{n}": f"arn:aws:iam::{n:012}:role/state-reader" for n in range(ACCOUNTS)}
    keys = [f"account-{n % ACCOUNTS}/{n}/terraform.tfstate" for n in range(clusters)]
    state, assumed = made_up_state(resources=RESOURCES, outputs=5), Counter[str]()
    with (
        s3_server() as server,
        delayed(server.port) as s3,
        _token_service(assumed) as port,
        delayed(port) as sts,
    ):
        for key in keys:
            server.put(key, state)
        env = os.environ | CREDENTIALS | {"AWS_DEFAULT_REGION": CREDENTIALS["AWS_REGION"]}
        env["AWS_ENDPOINT_URL_S3"] = f"http://127.0.0.1:{s3}"
        env["AWS_ENDPOINT_URL_STS"] = f"http://127.0.0.1:{sts}"

        def cost(program: str) -> tuple[float, float]:
            assumed.clear()
            done = measure([sys.executable, "-c", program, BUCKET, json.dumps(roles)], env=env)
            seconds, found = done.stdout.split()
            check_same("the number of states", int(found), clusters)
            check_same("assuming each role once", assumed, Counter(roles.values()))
            return float(seconds), done.peak_mib

        seconds, memory = zip(*(cost(_OURS) for _ in range(ROUNDS)), strict=True)
        peer, _ = cost(_ONE_BY_ONE)
    work = f"{clusters:,} states of {len(state) // 1000} kB in {ACCOUNTS} accounts"
    yield Result(f"{work} at 50 ms, against one by one", min(seconds), peer, "s", 0.08)
    yield Result(f"Memory for {work}, against the limit", max(memory), MOST_MIB, "MiB", 1)


@contextmanager
def _token_service(assumed: Counter[str]) -> Iterator[int]:
    """Stands in for STS, which the S3 server lacks. It grants that server's keys for any role."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            assumed.update(parse_qs(body.decode())["RoleArn"])
            self.send_response(200)
            self.send_header("Content-Length", str(len(_GRANTED)))
            self.end_headers()
            self.wfile.write(_GRANTED)

        def log_message(self, *_: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()
