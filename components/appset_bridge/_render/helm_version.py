"""Warn when charts are rendered with another major version of Helm than the hub's."""

from __future__ import annotations

from collections.abc import Iterator

from appset_bridge._core.problems import Problem, warning
from appset_bridge._engine.versions import parse_version
from appset_bridge._plan.comparison import Comparison

_FIRST_WITH_HELM_4 = (3, 5)  # of Argo CD


def other_helm(comparison: Comparison, local: str | None) -> Iterator[Problem]:
    """``local`` is the version of the Helm that was used, if one was."""
    stated = parse_version(comparison.bundle.settings.argocd.version or "")
    argocd = comparison.deployed.argocd_version or stated
    if not (local and argocd):
        return
    major = 4 if argocd[:2] >= _FIRST_WITH_HELM_4 else 3
    if not local.removeprefix("v").startswith(f"{major}."):
        cause = (
            f"charts were rendered with Helm {local}, but Argo CD {argocd[0]}.{argocd[1]} has "
            f"Helm {major}, which treats null values differently"
        )
        yield warning("helm-version", comparison.bundle.at, cause, f"put Helm {major} on PATH")
