"""The rules on objects in a plan that renders nothing."""

from support.fleets import CHART, addon, appset, cluster, selecting
from support.objects import edited, made, workload

WEB = workload("Deployment", "web")
VAULT = {"store": "ClusterSecretStore/vault", "dataFrom": ["a/b"]}


def fleet(addons, version="1.30", **fields):
    clusters = [cluster(name, env="prod") | {"kubeVersion": version} for name in ("eu", "us")]
    return {"clusters": clusters, "manifestsChart": CHART, "addons": addons, **fields}


def test_an_immutable_field_stops_until_the_object_is_named(workspace):
    before = fleet({"app": {"manifests": [WEB]}})
    changed = {"app": {"manifests": [edited(WEB, {"spec.selector.matchLabels.tier": "b"})]}}
    result = workspace.plan(before, fleet(changed))
    assert result.code == 3
    assert "app-eu, app-us would not sync: spec.selector of Deployment web" in result.stdout
    assert 'allowDelete: ["Deployment/web"]' in result.stdout
    workspace.write(fleet(changed, allowDelete=["Deployment/web"]))
    assert "warning" not in workspace.run("plan", "--base", "main").ok().output


def test_a_new_version_of_kubernetes_alone_is_checked(workspace):
    addons = {"app": {"manifests": [made("CronJob") | {"apiVersion": "batch/v1beta1"}]}}
    assert workspace.plan(fleet(addons, "1.23"), fleet(addons, "1.24")).code == 0
    result = workspace.plan(fleet(addons, "1.24"), fleet(addons, "v1.25.3-eks-1"))
    assert (result.code, "use batch/v1," in result.stdout) == (3, True)


def test_instances_that_deploy_one_object(workspace):
    def tenants(name):
        role = made("ClusterRole", name)
        return fleet({"team": {"forEach": ["a", "b"], "manifests": [role]}})

    assert "two-owners" not in workspace.plan(fleet({}), tenants("${{ each.value }}")).ok().output
    text = workspace.plan(fleet({}), tenants("reader")).ok().stdout
    assert "would fight over ClusterRole reader with add-on team (a)" in text


def test_a_secret_of_one_addon_and_an_external_secret_of_another(workspace):
    external = {"a": {"namespace": "shop", "externalSecrets": {"db": VAULT}}}

    def with_secret(namespace):
        return fleet(external | {"b": addon(namespace=namespace, secrets={"db": {"k": "v"}})})

    assert workspace.plan(fleet(external), with_secret("other")).code == 0
    result = workspace.plan(fleet(external | {"b": addon(namespace="shop")}), with_secret("shop"))
    assert (result.code, "error[two-owners]" in result.stdout) == (3, True)


def test_apps_reports_settings_that_do_nothing(workspace):
    both = {"values": "a: 1", "valuesObject": {"b": 2}}
    own = edited(appset("own", selecting(env="prod")), {"spec.template.spec.source.helm": both})
    addons = {
        "a": addon(syncOptions=["CreateNamspace=true"]),
        "b": {"externalSecrets": {"db": VAULT | {"refreshInterval": "2d"}}},
    }
    workspace.write(fleet(addons, applicationSets=[own]))
    result = workspace.run("apps")
    assert result.code == 1
    for text in ('mean "CreateNamespace=true"?', 'mean "48h"?', "Argo CD ignores helm.values"):
        assert text in result.stderr


def test_convert_says_that_it_leaves_ignored_values_out(workspace):
    def converted(helm):
        own = edited(appset("own", selecting(env="prod")), {"spec.template.spec.source.helm": helm})
        workspace.write({"fleet.yaml": fleet({}), "set.yaml": own})
        return workspace.run("convert", "set.yaml").ok().stderr

    assert "warning[no-effect]" in converted({"values": "a: 1", "valuesObject": {"b": 2}})
    assert "warning[no-effect]" not in converted({"valuesObject": {"b": 2}})


def test_an_entry_that_a_rendering_may_need_is_not_called_unused(workspace):
    def plan(values):
        after = fleet({"a": addon(values=values)}, allowDelete=["Deployment/web"])
        return workspace.plan(fleet({"a": addon(values={"a": 1})}), after).ok().stdout

    assert "unused-allow-delete" not in plan({"a": 2})
    assert "unused-allow-delete" in plan({"a": 1})
