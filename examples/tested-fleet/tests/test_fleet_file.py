import json
from pathlib import Path

from appset_bridge import predict_applications

TESTS = Path(__file__).parent


def test_production_runs_three_replicas():
    applications = predict_applications(TESTS.parent, states={"infra": TESTS / "infra.tfstate"})
    assert list(applications) == ["podinfo-dev-eu", "podinfo-prod-eu"]
    helm = applications["podinfo-prod-eu"]["spec"]["source"]["helm"]
    assert json.loads(helm["values"]) == {"replicaCount": 3}
