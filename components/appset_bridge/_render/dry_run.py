"""Have each affected cluster try the changed objects, and record what it answers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from appset_bridge._core.copies import Secrets
from appset_bridge._core.marks import Unknown
from appset_bridge._deploy.destinations import Destinations, OutOfReach
from appset_bridge._deploy.dry_run import Answer, ClusterDryRun, Outcome
from appset_bridge._deploy.logins import connection_to
from appset_bridge._guard.objects.model import Finding, described
from appset_bridge._guard.objects.placeholders import without_stand_ins
from appset_bridge._guard.objects.review import Placed
from appset_bridge._kube.client import Connection, KubeError
from appset_bridge._kube.dry_run import DryRunClient
from appset_bridge._plan.comparison import Comparison
from appset_bridge._project.progress import counting
from appset_bridge._render.findings import Findings

_AT_ONCE = 16


def ask_clusters(
    clusters: Mapping[str | None, Sequence[Placed]],
    comparison: Comparison,
    hub: Connection | Unknown,
    secrets: Secrets,
    findings: Findings,
) -> None:
    def connect(name: str) -> DryRunClient:
        if (cluster := comparison.bundle.clusters.get(name)) is None:
            raise KubeError("the cluster is not one of the fleet's")
        if isinstance(connection := connection_to(cluster, hub), Unknown):
            raise KubeError(f"its login needs {connection.origin}, which is not known here")
        return DryRunClient(connection)

    def ask(name: str | None) -> tuple[list[Answer], OutOfReach | None]:
        answers: list[Answer] = []
        try:
            # One for each cluster, so that its connections end with its turn.
            answers += ClusterDryRun(Destinations(connect), name or "", clusters[name]).answers()
        except OutOfReach as error:
            return answers, error
        return answers, None

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        results = zip(clusters, pool.map(ask, clusters), strict=True)
        for name, (answers, silence) in counting(results, "Clusters asked", len(clusters)):
            for answer in answers:
                _record(answer, findings.safe(KubeError(answer.reason), secrets), findings)
            for each in clusters[name] if silence else ():
                if silence and each.changes:
                    why = findings.safe(silence, secrets)
                    findings.incomplete(each.app, f"had no dry run on cluster {name}: {why}")


def _record(answer: Answer, reason: str, findings: Findings) -> None:
    app, key, subject = answer.app, answer.key, described(answer.key)
    if answer.outcome is Outcome.NOT_ASKED:
        findings.incomplete(app, without_stand_ins(f"had no dry run of {subject}: {reason}"))
    elif answer.outcome is Outcome.NOT_SERVED:
        cause = f"may not sync: the cluster cannot take {subject}, as {reason}"
        fix = "deploy its CRD first, or correct its apiVersion and kind"
        findings.verdicts.add([(app, Finding("refused", cause, fix, "warning", key))])
    elif not findings.verdicts.has_judged(app, key):
        cause = f"would not sync: the cluster refuses {subject}: {reason}"
        fix = "change the object, or the cluster's policy or quota"
        findings.verdicts.add([(app, Finding("refused", cause, fix, key=key))])
