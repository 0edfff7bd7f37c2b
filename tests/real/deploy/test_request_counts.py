"""What a run asks of the hub: how often it writes, how it reads, and how it takes a refusal."""

import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
import urllib3

from appset_bridge._cli.main import main
from appset_bridge._core.yaml_write import write_yaml
from appset_bridge._deploy import reader
from appset_bridge._kube import client
from appset_bridge._project.project import Project, forget_hubs
from support.fleets import addon, state, writes

FLEET = {
    "sources": {"tf": {"terraform": "main.tfstate"}},
    "clusters": [
        {
            "forEach": "${{ sources.tf.outputs.roles }}",
            "name": "${{ each.key }}",
            "server": "https://${{ each.key }}.test",
        }
    ],
    "addons": {
        name: addon(values={"role": "${{ sources.tf.outputs.roles[cluster.name] }}"})
        for name in ("dns", "logs")
    },
}
ROLES = {"a": "one", "b": "two", "c": "three"}
BOTH_SETS = ["patch applicationsets/dev-dns", "patch applicationsets/dev-logs"]
FILES = {"fleet.yaml": FLEET, "main.tfstate": state(roles=ROLES)}


def test_only_what_changes_is_written(hub, make_project):
    stack = make_project(FILES, hub).stack()
    stack.up()
    hub.applications(6)
    hub.requests()
    stack.up()
    assert writes(hub, "secrets", "configmaps", "applicationsets", ledger=True) == []
    steps = {
        "the serial": (state(2, roles=ROLES), []),
        "one cluster's values": (state(3, roles=ROLES | {"b": "new"}), BOTH_SETS),
    }
    for change, (content, expected) in steps.items():
        stack.project.write({"main.tfstate": content})
        stack.up()
        assert writes(hub, "secrets", "applicationsets") == expected, change

    # Pulumi would write its whole state again for each of these that an upgrade moved.
    resources = stack.export()["deployment"]["resources"]
    placed = {each["type"] for each in resources if "sourcePosition" in each}
    assert placed <= {"pulumi:pulumi:Stack", "appset-bridge:index:Fleet"}


class Relay(ThreadingHTTPServer):
    """Passes reads on to the hub, except that it answers 429 while ``is_busy`` says so."""

    def __init__(self, hub):
        super().__init__(("127.0.0.1", 0), Relayed)
        self.hub = hub
        self.pool = urllib3.PoolManager(ssl_context=ssl.create_default_context(cadata=hub.ca))
        self.seen = []  # the path, the query and the Accept header
        self.is_busy = lambda target: False

    def reads_of(self, plural):
        return [(query, accept) for path, query, accept in self.seen if f"/{plural}" in path]


class Relayed(BaseHTTPRequestHandler):
    def do_GET(self):
        relay, target, accept = self.server, urlsplit(self.path), self.headers["Accept"]
        relay.seen.append((f"{target.path}/", parse_qs(target.query), accept))
        status, body = 429, b"Too many requests, please try again later."
        if not relay.is_busy(self.path):
            headers = {"Accept": accept, "Authorization": f"Bearer {relay.hub.token}"}
            answer = relay.pool.request("GET", relay.hub.server + self.path, headers=headers)
            status, body = answer.status, answer.data
        self.send_response(status)
        self.send_header("Retry-After", "0")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def relay(hub, make_project, monkeypatch):
    """A project as the current directory, whose hub holds three pages of others' Applications."""
    for number in range(7):
        spec = {"project": "default", "destination": {"server": "https://other.test"}}
        hub.apply({"kind": "Application", "metadata": {"name": f"other-{number}"}, "spec": spec})
    monkeypatch.setattr(client, "PAGE_SIZE", 3)
    with Relay(hub) as server:
        kubeconfig = {
            "current-context": "relay",
            "contexts": [{"name": "relay", "context": {"cluster": "relay", "user": "relay"}}],
            "clusters": [
                {"name": "relay", "cluster": {"server": f"http://127.0.0.1:{server.server_port}"}}
            ],
            "users": [{"name": "relay", "user": {}}],
        }
        config = {"config": {"kubernetes:kubeconfig": write_yaml(kubeconfig)}}
        monkeypatch.chdir(make_project(FILES | {"stacks/Pulumi.dev.yaml": config}).directory)
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.shutdown()
    forget_hubs()


def test_the_guard_pages_through_metadata(relay, tmp_path):
    project = Project.open(tmp_path.cwd(), "dev", live=True)
    assert len(project.deployed(project.bundle()).applications_metadata) == 7
    reads = relay.reads_of("applications/")
    assert [("continue" in query, query["limit"]) for query, _ in reads] == [
        (False, ["3"]),
        (True, ["3"]),
        (True, ["3"]),
    ]
    assert all("PartialObjectMetadataList" in accept for _, accept in reads)


def test_many_applications_are_listed_only_on_demand(relay, tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "MANY", 3)
    project = Project.open(tmp_path.cwd(), "dev", live=True)
    assert not project.deployed(project.bundle()).is_listed
    assert len(relay.reads_of("applications/")) == 1
    assert len(project.view("argocd").listing()) == 7


def test_a_plan_reads_no_application_of_another_owner_whole(relay):
    assert main(["plan", "--live"]) == 0
    assert {"PartialObjectMetadata" in each for _, each in relay.reads_of("applications/")} == {
        True
    }


def test_a_hub_that_is_busy_at_times_is_asked_again(relay, capsys):
    asked = []
    relay.is_busy = lambda target: asked.append(target) or asked.count(target) <= 2
    assert main(["apps", "--live", "--all"]) == 0
    assert capsys.readouterr().out.count("other-") == 7
    assert len(relay.reads_of("applications/")) == 9


@pytest.mark.parametrize("command", ["apps --live -o json", "plan --live"])
@pytest.mark.parametrize("busy_for", ["/", "continue="], ids=["throughout", "from the second page"])
def test_a_hub_that_stays_busy_is_an_error_and_no_shorter_list(relay, capsys, command, busy_for):
    relay.is_busy = lambda target: busy_for in target
    assert main(command.split()) == 1
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "429" in printed.err
    assert "when the hub is less busy" in printed.err
