"""A plan that cannot see all that the program deploys says so."""

import pytest

from support.fleets import addon, cluster

FLEET = {"clusters": [cluster("eu")], "addons": {"dns": addon(), "web": addon()}}
PYTHON = {"Pulumi.yaml": {"name": "p", "runtime": {"name": "python"}}, "fleet.yaml": FLEET}
WHOLE = "from appset_bridge import Fleet\nFleet.from_stack()\n"
ADDS = 'from appset_bridge import Fleet\nFleet("f", include=["fleet.yaml"], addons={})\n'
NODE = {"Pulumi.yaml": {"name": "p", "runtime": "nodejs"}}


def in_yaml(**properties):
    resources = {"f": {"type": "appset-bridge:Fleet", "properties": properties}}
    return {"Pulumi.yaml": {"name": "p", "runtime": "yaml", "resources": resources}}


PARTIAL = {
    "an include": {"__main__.py": ADDS},
    "in a module": {"__main__.py": "import a.b", "a/b.py": "from . import c", "a/c.py": ADDS},
    "a library's wrapper": {"__main__.py": "import company\ncompany.deploy()"},
    "a lone cluster": {"__main__.py": WHOLE + "import appset_bridge as ab\nab.Cluster('a')"},
    "a second fleet": {"__main__.py": WHOLE + "from appset_bridge import Fleet as F\nF('b')"},
    "YAML": in_yaml(include=["fleet.yaml"]),
    "TypeScript": NODE | {"index.ts": 'new Fleet("f", {include: ["fleet.yaml"]})'},
}
SOUND = {
    "from_stack": {"__main__.py": WHOLE},
    "in a module": {"__main__.py": "from a import b", "a/b.py": WHOLE, "a/unused.py": ADDS},
    "another package's Cluster": {"__main__.py": WHOLE + "from eks import Cluster\nCluster('a')"},
    "an annotation": {"__main__.py": WHOLE + "def use(fleet: Fleet): ..."},
    "YAML": in_yaml(fromStack=True),
    "TypeScript": NODE | {"index.ts": 'new Fleet("f", {fromStack: true})'},
}


@pytest.mark.parametrize("files", PARTIAL.values(), ids=PARTIAL)
def test_it_never_says_that_nothing_changes(workspace, files):
    done = workspace.plan(PYTHON | files, {"README": ""}).ok()
    assert done.stdout.startswith("Applications: 2 unchanged.\nIncomplete: ")
    assert done.stdout.count("Incomplete") == 1


@pytest.mark.parametrize("files", SOUND.values(), ids=SOUND)
def test_a_program_that_deploys_the_file_is_quiet(workspace, files):
    done = workspace.plan(PYTHON | files, {"README": ""}).ok()
    assert done.output == "No changes. Applications: 2 unchanged.\n"


def test_what_leaves_the_file_is_deleted_unless_the_program_may_have_taken_it(workspace):
    before = PYTHON | {"__main__.py": ADDS}
    after = {"fleet.yaml": FLEET | {"addons": {"dns": addon()}}}
    assert workspace.plan(before, after).code == 3
    moved = workspace.plan(before, after | {"__main__.py": ADDS.replace("{}", "{'web': web}")})
    assert moved.ok().stdout.startswith("Applications: 1 unchanged.\nIncomplete: __main__.py")


def test_the_program_at_the_base_counts_too(workspace):
    done = workspace.plan(PYTHON | {"__main__.py": ADDS}, {"__main__.py": WHOLE}).ok()
    assert "Incomplete: before this change, __main__.py builds the fleet itself" in done.stdout


def test_a_fleet_that_the_program_names_is_not_compared_with_the_hub(workspace):
    workspace.write(PYTHON | {"__main__.py": ADDS.replace("addons={}", "name='other'")})
    done = workspace.run("plan", "--live")
    assert done.code == 1 and "the program sets the fleet's name" in done.stderr
