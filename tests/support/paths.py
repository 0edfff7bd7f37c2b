"""Where the repository and the optional outside data are."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"

CRD_SETS = {"minimal CRDs": None}
if (SHARED / "argocd-crds").is_dir():
    CRD_SETS["full CRDs"] = SHARED / "argocd-crds"
