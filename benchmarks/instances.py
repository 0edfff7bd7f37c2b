"""One add-on with `forEach`: 20 tenants on each cluster, against a tenth as many clusters."""

import json
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from appset_bridge._core.object_size import MAX_OBJECT_BYTES, bytes_of
from benchmarks.commands import COMMAND
from benchmarks.measure import Result, check_same, measure, medians

TENANTS = 20

_FLEET = """\
manifestsChart: {repo: https://git.test/infra, path: charts/manifests, version: main}
clusters:
  - forEach: ${{ range(CLUSTERS) | list }}
    name: prod-${{ each.value }}
    server: https://prod-${{ each.value }}.eks.example.com
    config: {bearerToken: made-up}
addons:
  shop:
    forEach: ${{ range(TENANTS) | list }}
    chart: {repo: https://charts.test, name: shop, version: 1.0.0}
    namespace: tenant-${{ each.key }}
    values:
      host: ${{ each.key }}.${{ cluster.name }}.example.com
      replicas: ${{ 1 + each.value % 3 }}
    manifests:
      - apiVersion: v1
        kind: ResourceQuota
        metadata: {name: compute}
        spec: {hard: {requests.cpu: "${{ 4 * (1 + each.value) }}"}}
"""


def run(clusters: int = 200) -> Iterator[Result]:
    counts = (clusters, clusters // 10)
    with tempfile.TemporaryDirectory() as name:
        folders = [_written(Path(name, str(count)), count) for count in counts]
        costs = medians(*(partial(measure, [COMMAND, "apps"], cwd=f) for f in folders), rounds=3)
        listed = [len(cost.stdout.splitlines()) - 1 for cost in costs]
        check_same("the Applications", listed, [count * TENANTS for count in counts])
        large, small = map(_kib_of_the_set, folders)
    work = f"{TENANTS} instances on each of {clusters:,} clusters"
    fewer = f"peer: {counts[1]} clusters"
    yield Result(f"`apps`, {work}; {fewer}", costs[0].seconds, costs[1].seconds, "s", 10)
    yield Result(f"The set for {work}; {fewer}", large, small, "KiB", 11)
    yield Result(f"The set for {work}; peer: its limit", large, MAX_OBJECT_BYTES / 1024, "KiB", 1)


def _written(directory: Path, clusters: int) -> Path:
    directory.mkdir()
    text = _FLEET.replace("CLUSTERS", str(clusters)).replace("TENANTS", str(TENANTS))
    (directory / "fleet.yaml").write_text(text)
    return directory


def _kib_of_the_set(directory: Path) -> float:
    manifests = json.loads(measure([COMMAND, "render", "-o", "json"], cwd=directory).stdout)
    [only] = [each for each in manifests if each["kind"] == "ApplicationSet"]
    return bytes_of(only["spec"]) / 1024
