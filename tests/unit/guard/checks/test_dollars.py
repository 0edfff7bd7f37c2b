import pytest

from support.rendering import addon, fleet, hand_written


@pytest.mark.parametrize(
    ("value", "is_cut"),
    [
        ("$2a$10$abcDEF.xyz", True),
        ("pa$word", True),
        ("$ARGOCD_APP_NAME_x", True),
        ("$$2a$$10$$abcDEF.xyz", False),
        ("${ARGOCD_APP_NAME}_$ARGOCD_APP_REVISION_SHORT", False),
        ("^(a|b)$", False),
    ],
)
def test_a_dollar_that_argo_cd_would_expand_is_a_warning(workspace, value, is_cut):
    helm = {"parameters": [{"name": "hash", "value": value}]}
    source = {"repoURL": "https://charts.test", "chart": "web", "helm": helm}
    files = fleet({"web": addon("web", helm=helm)}, [hand_written("own", source)])
    plan = workspace.plan(fleet(), files).ok().stdout
    listing = workspace.run("apps").ok().stderr
    assert [text.count("warning[dollar]") for text in (plan, listing)] == [2 * is_cut] * 2
    assert value not in listing
