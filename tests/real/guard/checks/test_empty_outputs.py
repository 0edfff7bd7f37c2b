"""`pulumi up` stops for an Output or a secret that has become empty, and not for a literal."""

from support.fleets import CHART, values_of
from support.hub import decoded

PROGRAM = """
from pulumi import Output
from appset_bridge import Fleet

Fleet(
    "fleet",
    clusters=[{cluster} | {{"info": {{"host": Output.from_input({out!r})}}}}],
    addons={{
        "x": {{
            "chart": {chart},
            "values": {{
                "out": Output.from_input({out!r}),
                "own": {own!r},
                "url": "x://${{{{ cluster.info.host }}}}/",
            }},
            "secrets": {{
                "db": {{"string_data": {{"out": Output.from_input({out!r}), "own": {own!r}}}}},
                "url": {{"url": "pg://u:${{{{ secrets.password }}}}@db"}},
            }},
        }},
        "y": {{"chart": {chart}, "values_files": ["v.yaml"], "values": Output.from_input({over})}},
    }},
)
"""


def test_nothing_empty_is_written(hub, destination, make_project):
    login = {"bearerToken": destination.token, "tlsClientConfig": {"caData": destination.ca_data}}
    cluster = {"name": "a", "server": destination.server, "config": login}

    def program(**given):
        return {"__main__.py": PROGRAM.format(cluster=cluster, chart=CHART, **given)}

    project = make_project(program(out="o", own="o", over={"b": 2}) | {"v.yaml": {"a": 1}}, hub)
    stack = project.stack()
    stack.config("secrets.password", "CANARY", secret=True)
    stack.up()

    project.write(program(out="", own="", over={}))
    stack.config("secrets.password", "", secret=True)
    update = stack.up(check=False)
    assert update.code != 0
    for said in (
        'Application x-a: values.out is now ""',
        'Application x-a: secrets.db.out is now ""',
        "Application x-a: secrets.url.url is now empty in part, as secrets.password gives nothing",
        "Application x-a: values.url is now empty in part",
        "Application y-a: values.b is gone",
    ):
        assert said in update.output
    assert ".own is now" not in update.output and "CANARY" not in update.output
    assert values_of(hub.applications(2)["x-a"]) == {"out": "o", "own": "o", "url": "x://o/"}
    assert decoded(destination.get("Secret", "url", "x")) == {"url": "pg://u:CANARY@db"}
