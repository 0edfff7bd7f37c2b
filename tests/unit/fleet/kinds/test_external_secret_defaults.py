"""Which Applications are told to overlook the defaults in an ExternalSecret."""

import pytest

from support.kinds import manifest, objects_of

APPLY, RESPECT = "ServerSideApply=true", "RespectIgnoreDifferences=true"
COMPARE = "argocd.argoproj.io/compare-options"
NULL_BYTES = '.spec.data[]?.remoteRef.nullBytePolicy | select(. == "Ignore")'
RULE = {"group": "external-secrets.io", "kind": "ExternalSecret", "jqPathExpressions": [NULL_BYTES]}
OWN = {"kind": "Service", "jsonPointers": ["/spec"]}


def secret(**fields):
    return {"externalSecrets": {"db": {"store": "SecretStore/s", "data": {"a": "k"}, **fields}}}


@pytest.mark.parametrize(
    ("addon", "ignored", "compare"),
    [
        pytest.param(secret(), None, None, id="client-side apply needs nothing"),
        pytest.param({"manifests": [manifest()], "syncOptions": [APPLY]}, None, None, id="none"),
        pytest.param(secret() | {"syncOptions": [APPLY]}, [RULE], None, id="server-side apply"),
        pytest.param(
            secret(annotations={"argocd.argoproj.io/sync-options": APPLY}),
            [RULE],
            None,
            id="of that object alone",
        ),
        pytest.param(
            secret() | {"syncOptions": [APPLY], "ignoreDifferences": [OWN]},
            [OWN, RULE],
            None,
            id="beside the user's",
        ),
        pytest.param(
            secret(data={"a": {"key": "k", "nullBytePolicy": "Fail"}}) | {"syncOptions": [APPLY]},
            None,
            None,
            id="nothing is left out",
        ),
        pytest.param(
            secret() | {"syncOptions": [APPLY, RESPECT], "annotations": {COMPARE: "Own=true"}},
            None,
            "Own=true,ServerSideDiff=true",
            id="a sync would keep what is ignored",
        ),
    ],
)
def test_what_the_application_gains(built, addon, ignored, compare):
    application = built(addon)["a-eu"]
    assert application["spec"].get("ignoreDifferences") == ignored
    assert application["metadata"].get("annotations", {}).get(COMPARE) == compare


def test_no_field_is_added_that_some_versions_refuse(built):
    given = secret(dataFrom=[{"find": {"path": "a"}, "rewrite": [{"merge": {}}]}])
    [found] = objects_of(built(given)["a-eu"]).values()
    [rewrite] = found["spec"]["dataFrom"][0]["rewrite"]
    assert rewrite == {"merge": {"conflictPolicy": "Error", "into": "", "strategy": "Extract"}}
