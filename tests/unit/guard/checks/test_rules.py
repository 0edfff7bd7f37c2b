"""The team's own rules, strict mode, and which warnings are given."""

from dataclasses import replace

import pytest
import yaml

from appset_bridge._guard.verdict import guard
from appset_bridge._plan.comparison import compare
from appset_bridge._plan.deployed import deployed_from
from appset_bridge._project.project import Project
from appset_bridge._report.build import make_plan
from support.fleets import CHART, addon, appset, cluster, selecting, state
from support.pages import blocks

CLUSTERS = [cluster("dev", env="dev"), cluster("prod", env="prod")]
PINNED = {
    "name": "pinned",
    "select": "env=prod",
    "require": "${{ application.spec.source.targetRevision != 'main' }}",
    "message": "pin ${{ addon.name }} in ${{ cluster.name }}",
}


def fleet(*rules, version="1.0.0", use=None, **keys):
    addons = {"x": addon(chart=CHART | {"version": version}, **use or {})}
    return {"clusters": CLUSTERS, "addons": addons, "rules": list(rules), **keys}


def test_a_breach_stops_for_the_selected_clusters_and_a_warning_does_not(workspace):
    assert "[rule]" not in workspace.plan(fleet(), fleet(PINNED)).ok().output
    done = workspace.plan(fleet(), fleet(PINNED, version="main"))
    assert done.code == 3
    assert 'Application x-prod: the rule "pinned" is broken\n  fix:   pin x in prod' in done.stdout
    done = workspace.plan(fleet(), fleet(PINNED | {"severity": "warning"}, version="main"))
    assert "warning[rule] at rules[0]" in done.ok().stdout


def test_rules_of_an_included_file_hold_for_hand_written_sets_and_several_sources(workspace):
    manifest = appset("raw", selecting(env="prod"))
    spec = manifest["spec"]["template"]["spec"]
    spec["sources"] = [spec.pop("source") | {"targetRevision": "main", "helm": {"values": "n: 1"}}]
    replicas = {"name": "two", "require": "${{ values.replicas | default(1) > 1 }}"}
    main = {"clusters": CLUSTERS, "applicationSets": [manifest], "include": ["rules.yaml"]}
    done = workspace.plan(
        {"clusters": []}, {"fleet.yaml": main, "rules.yaml": {"rules": [PINNED, replicas]}}
    )
    assert done.code == 3 and "pin raw in prod" in done.stdout and '"two" is broken' in done.stdout


def test_previous_is_the_application_before_or_none(workspace):
    major = ".spec.source.targetRevision[0]"
    same = f"previous is none or previous{major} == application{major}"
    rule = {"name": "major", "require": f"${{{{ {same} }}}}"}
    workspace.plan({"clusters": []}, fleet(rule)).ok()
    workspace.plan(fleet(rule), fleet(rule)).ok()
    workspace.plan(fleet(rule), fleet(rule, version="1.1.0")).ok()
    assert workspace.plan(fleet(rule), fleet(rule, version="2.0.0")).code == 3


def test_a_rule_shows_no_sensitive_value(workspace):
    use = {"inlineSensitive": True, "values": {"p": "${{ sources.s.outputs.p }}"}}
    rule = {
        "name": "long",
        "require": "${{ values.p | length > 20 }}",
        "message": "is ${{ values.p }}",
    }
    workspace.write({"s.tfstate": state(p="CANARY", sensitive=["p"])})
    given = fleet(rule, use=use, sources={"s": {"terraform": "s.tfstate"}})
    done = workspace.plan(given, given)
    assert done.code == 3 and "CANARY" not in done.output


BAD_RULES = {
    "a misspelt name": ({"require": "${{ aplication.spec }}"}, 1, 'did you mean "application"'),
    "no expression": ({"require": "a != b"}, 1, "write it as ${{ CONDITION }}"),
    "bad syntax": ({"require": "${{ a != }}"}, 1, "at rules[0].require"),
    "a bad selector": ({"select": "env in"}, 1, "at rules[0].select"),
    "a misspelt key": ({"severty": "warning"}, 1, 'did you mean "severity"'),
    "a missing field": ({"require": "${{ values.nope > 1 }}"}, 3, "cannot be evaluated"),
    "no condition": ({"require": "${{ cluster.name }}"}, 3, "gives text, and not true or false"),
}


@pytest.mark.parametrize(("fields", "code", "text"), BAD_RULES.values(), ids=BAD_RULES)
def test_a_rule_that_cannot_be_used_never_passes(workspace, fields, code, text):
    done = workspace.plan(fleet(), fleet(PINNED | fields))
    assert done.code == code and text in done.output


@pytest.mark.parametrize("command", ["apps", "render", "plan --base main -o json"])
def test_strict_and_ignore_warnings(workspace, command):
    warns = fleet(use={"exclude": ["nowhere"]})
    workspace.plan(warns, warns).ok()
    done = workspace.run(*command.split(), "--strict")
    assert done.code == 1 and "warning[no-match]" in done.stderr and "error[strict]" in done.stderr
    workspace.write(warns | {"ignoreWarnings": ["no-match"]})
    assert "matches no" not in workspace.run(*command.split(), "--strict").ok().output


def test_strict_in_the_fleet_fails_an_incomplete_plan_and_errors_cannot_be_ignored(workspace):
    previews = appset("previews", {"pullRequest": {"github": {"owner": "o", "repo": "r"}}})
    given = fleet(applicationSets=[previews])
    workspace.plan(given, given).ok()
    assert workspace.plan(given, given | {"strict": True}).code == 1
    ignoring = fleet(PINNED, version="main", ignoreWarnings=["rule"], strict=True)
    assert workspace.plan(fleet(), ignoring).code == 3


BY_STACK = [cluster("${{ stack }}-eu", env="${{ stack }}")]
SELECTIONS = {
    "another stack's cluster": (BY_STACK, {"overrides": [{"clusters": ["prod-eu"]}]}, None),
    "another stack's region": (BY_STACK, {"exclude": ["dev-us", "prod-*"]}, None),
    "another stack's label": (BY_STACK, {"overrides": [{"select": "env=prod"}]}, None),
    "a slip in a name": (BY_STACK, {"overrides": [{"clusters": ["dev-ue"]}]}, "no-match"),
    "a slip in a label": (BY_STACK, {"select": "evn=dev"}, "matches-nothing"),
    "a slip in a value": (BY_STACK, {"select": "env=Dev"}, "matches-nothing"),
    "the same clusters in each stack": (CLUSTERS, {"exclude": ["lab"]}, "no-match"),
    "an opt-out label": ([cluster("a", skip="yes"), cluster("b")], {"select": "skip!=yes"}, None),
    "a label that none has": (CLUSTERS, {"select": "skip!=yes"}, None),
    "a label that one lacks": (
        [*CLUSTERS, cluster("b")],
        {"select": "env!=dev"},
        "not-in-unlabelled",
    ),
}


@pytest.mark.parametrize(("clusters", "use", "code"), SELECTIONS.values(), ids=SELECTIONS)
def test_a_selection_warns_only_when_it_looks_wrong(workspace, clusters, use, code):
    workspace.write({"clusters": clusters, "addons": {"x": addon(**use)}})
    said = workspace.run("apps", "-s", "dev").ok().stderr
    assert f"warning[{code}]" in said if code else said == ""


def test_the_manuals_rules_and_settings_work(workspace):
    rules, settings = (yaml.safe_load(each) for each in blocks("docs/reference/checks.md", "yaml"))
    workspace.plan(fleet(), fleet() | rules | settings).ok()
    assert "pin a version of x" in workspace.plan(fleet(), fleet(version="main") | rules).stdout


def test_a_label_that_is_being_added_has_a_true_cause(workspace):
    workspace.write(fleet())
    project = Project.open(workspace.directory, "dev")
    bundle = project.bundle()
    hub = replace(deployed_from(bundle, None), bundle=None)
    stored = hub.objects["Secret/cluster-dev"]
    labels = {"argocd.argoproj.io/secret-type": "cluster", "stale": "x"}
    manifest = stored.manifest | {"metadata": stored.manifest["metadata"] | {"labels": labels}}
    hub = replace(
        hub, objects=hub.objects | {"Secret/cluster-dev": replace(stored, manifest=manifest)}
    )
    comparison = compare(hub, bundle, None)
    plan = make_plan(comparison, guard(comparison), "the hub", project)
    causes = {field.path[-1]: field.cause for each in plan.changes for field in each.fields}
    assert causes["argocd.argoproj.io/cluster-name"] == "appset-bridge sets it"
    assert causes["env"].startswith("set at fleet.yaml")
    assert causes["stale"] == "the fleet does not set it"


def test_a_hand_written_set_for_another_stacks_clusters_is_quiet(workspace):
    sets = [appset("a", selecting(env="prod")), appset("b", selecting(env="dve"))]
    workspace.write({"clusters": BY_STACK, "applicationSets": sets})
    said = workspace.run("apps", "-s", "dev").ok().stderr
    assert said.count("warning[") == 1 and "at applicationSets[1]" in said
