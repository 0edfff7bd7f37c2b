"""Optional data from other projects, in ../shared, and marks for the extra tests that read it."""

import pytest

from support.paths import ROOT

_FOLDER = ROOT.parent / "shared"

ARGOCD_CRDS = _FOLDER / "argocd-crds"
EXTERNAL_SECRET_CRD = _FOLDER / "external-secrets-crd/externalsecret-crd.yaml"
EXTERNAL_SECRET_VERSIONS = sorted((_FOLDER / "external-secrets-crd/versions").glob("*.yaml"))
STATE_SAMPLES = sorted((_FOLDER / "terraform-states/fleet").glob("*.json*"))


def _needs(what, present):
    return pytest.mark.skipif(
        not present, reason=f"this extra test had no data: ../shared lacks {what}"
    )


needs_argocd_crds = _needs("Argo CD's full CRDs", ARGOCD_CRDS.is_dir())
needs_external_secret_crd = _needs("the ExternalSecret CRD", EXTERNAL_SECRET_CRD.is_file())
needs_external_secret_versions = _needs("older ExternalSecret CRDs", EXTERNAL_SECRET_VERSIONS)
needs_state_samples = _needs("the sample Terraform states", STATE_SAMPLES)
