"""Values files and globs that would otherwise be ignored silently are reported."""

import pytest

from support.fleets import addon, cluster

BY_NAME = {"path": "values/${{ cluster.name }}.yaml", "optional": True}


def fleet(*files, name="prod-eu", **keys):
    clusters = [cluster(name), cluster("lab")]
    return {"clusters": clusters, "addons": {"x": addon(valuesFiles=list(files))}, **keys}


OPTIONAL = {
    "one cluster has it": ("prod-eu", "values/lab.yaml", None),
    "another folder": ("prod-eu", "value/lab.yaml", "correct the path"),
    "another ending": ("prod-eu", "values/lab.yml", 'did you mean "values/lab.yml"'),
    "another separator": ("prod-eu", "values/prod_eu.yaml", 'did you mean "values/prod_eu.yaml"'),
    "another stack's file": ("${{ stack }}-eu", "values/prod-eu.yaml", None),
    "no file in any stack": ("${{ stack }}-eu", "value/prod-eu.yaml", "correct the path"),
}


@pytest.mark.parametrize(("name", "file", "fix"), OPTIONAL.values(), ids=OPTIONAL)
def test_an_optional_file_that_no_cluster_has(workspace, name, file, fix):
    files = {"fleet.yaml": fleet(BY_NAME, name=name), file: {"a": 1}}
    said = workspace.plan(files, files, "-s", "dev").ok().stdout
    assert ("warning[no-match-file]" in said and fix in said) if fix else "warning" not in said


def test_an_optional_default_needs_only_one_add_on_also_in_a_plan(workspace):
    defaults = {"valuesFiles": [{"path": "${{ addon.name }}.yaml", "optional": True}]}
    before = {
        "clusters": [cluster("a")],
        "defaults": defaults,
        "addons": {"x": addon(), "y": addon()},
    }
    after = before | {"addons": {"x": addon(), "y": addon(values={"b": 1})}}
    assert "warning" not in workspace.plan({"fleet.yaml": before, "x.yaml": {}}, after).ok().stdout
    workspace.write({"x.yaml": None})
    assert "no-match-file" in workspace.run("plan", "--base", "main").ok().stdout


SYNTAX = {
    "a dollar": ("v.j2", "a: 1\nb: ${{ cluster.name }}", "v.j2:2: warning[dollar-in-j2]"),
    "a dollar that is meant": ("v.j2", "b: {{ '$' }}{{ cluster.name }}", ""),
    "a raw block": ("v.j2", "b: '{% raw %}${{ github.sha }}{% endraw %}'", ""),
    "ours in a plain file": (
        "v.yaml",
        "a: 1\nb: ${{ cluster.name }}",
        "v.yaml:2: warning[not-eval",
    ),
    "Jinja in a plain file": ("v.yaml", "b: '{{ sources.s.outputs.a }}'", "warning[not-evaluated]"),
    "others' in a plain file": ("v.yaml", "b: '${{ github.sha }} {{cluster}} {{ .Values.a }}'", ""),
}


@pytest.mark.parametrize(("file", "text", "said"), SYNTAX.values(), ids=SYNTAX)
def test_an_expression_in_the_wrong_syntax(workspace, file, text, said):
    workspace.write({"fleet.yaml": fleet(file), file: text})
    stderr = workspace.run("apps").ok().stderr
    assert said in stderr if said else stderr == ""


@pytest.mark.parametrize("pattern", ["teams/**/*.yaml", "teams/**.yaml", "teams/**"])
def test_two_stars_match_any_number_of_folders_also_at_the_base(workspace, pattern):
    places = {"top": "teams", "one": "teams/a", "deep": "teams/a/b/c", "hidden": "teams/.old"}
    files = {
        f"{folder}/{name}.yaml": {"addons": {name: addon()}} for name, folder in places.items()
    }
    files["fleet.yaml"] = {"clusters": [cluster("a")], "include": [pattern]}
    done = workspace.plan(files, {"teams/a/b/c/deep.yaml": None})
    assert done.code == 3 and "allowDelete: [deep-a]" in done.stdout
    assert "1 to delete, 2 unchanged" in done.stdout
