"""`plan --live` for a fleet file to which the program adds a cluster, an add-on and a project."""

from support.fleets import addon, cluster
from support.plans import changes_of

PROGRAM = f"""\
from appset_bridge import Fleet

Fleet(
    "platform",
    include=["fleet.yaml"],
    clusters=[{cluster("us", env="prod")!r}],
    addons={{"db": {addon()!r}}},
    projects={{"team": {{"source_repos": ["*"]}}}},
)
"""


def fleet(env):
    return {"clusters": [cluster("eu", env=env)], "addons": {"dns": addon(select="env=prod")}}


def test_only_the_deletions_that_the_file_decides_are_shown(hub, make_project):
    project = make_project({"__main__.py": PROGRAM, "fleet.yaml": fleet("prod")}, hub)
    stack = project.stack()
    stack.up()
    hub.applications(4)
    done = stack.cli("plan", "--live", "--detailed-exitcode").ok()
    assert done.stdout.startswith("Applications: 1 unchanged.\nIncomplete: __main__.py builds")

    project.write({"fleet.yaml": fleet("dev")})
    done = stack.cli("plan", "--live")
    deleted = [line.split(":")[0] for line in changes_of(done.stdout) if line[0] == "-"]
    assert (done.code, deleted) == (3, ["- Application dns-eu"])
