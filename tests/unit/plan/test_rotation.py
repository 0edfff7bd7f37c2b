"""A rotation under `restartOnRotation` restarts pods, so its Application counts as changed."""

import pytest

from support.fleets import addon, cluster, state

RESTARTS = 'podAnnotations["appset-bridge/secrets-revision"]: '
PLANNED = {
    "format_version": "1.2",
    "planned_values": {"outputs": {"key": {"sensitive": True}}},
    "output_changes": {"key": {"actions": ["update"], "after_unknown": True}},
}


def files(key="CANARY-1", ciphertext="eA==", salt="one", restart=True, **labels):
    secrets = {"from": {"a": "${{ sources.s.outputs.key }}", "b": "${{ secrets.token }}"}}
    secrets["from"] = {"stringData": secrets["from"], "labels": labels}
    config = {"p:secrets": {"token": {"secure": f"v1:eA==:{ciphertext}"}}}
    return {
        "Pulumi.yaml": {"name": "p", "runtime": "python"},
        "Pulumi.dev.yaml": {"encryptionsalt": f"v1:{salt}", "config": config},
        "s.tfstate": state(key=key, sensitive=["key"]),
        "fleet.yaml": {
            "sources": {"s": {"terraform": "s.tfstate"}},
            "clusters": [cluster("eu")],
            "addons": {"web": addon(secrets=secrets, restartOnRotation=restart), "dns": addon()},
        },
    }


@pytest.fixture(autouse=True)
def _no_passphrase(monkeypatch):
    monkeypatch.delenv("PULUMI_CONFIG_PASSPHRASE", raising=False)


@pytest.mark.parametrize(
    ("after", "arguments"),
    [
        pytest.param(files(key="CANARY-2"), (), id="an output"),
        pytest.param(files(ciphertext="eQ=="), (), id="a stack secret that cannot be decrypted"),
        pytest.param(files() | {"next.json": PLANNED}, ("--tf-plan=s=next.json",), id="a plan"),
    ],
)
def test_a_rotation_changes_the_application(workspace, after, arguments):
    done = workspace.plan(files(), after, *arguments).ok()
    assert done.stdout.startswith("Applications: 1 to change, 1 unchanged.")
    assert "~ Application web-eu: restartOnRotation follows its Secrets" in done.stdout
    assert RESTARTS in done.stdout and "CANARY" not in done.output


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param(files(), files(), id="nothing"),
        pytest.param(files(), files(team="a"), id="a label of the Secret"),
        pytest.param(files(), files(ciphertext="eQ==", salt="two"), id="a new passphrase"),
        pytest.param(files(restart=False), files(key="CANARY-2", restart=False), id="no restart"),
    ],
)
def test_nothing_else_does(workspace, before, after):
    assert "Applications: 2 unchanged." in workspace.plan(before, after).ok().stdout
