"""The checks beside a real Argo CD: it refuses what they name, and syncs their sound twins."""

import hashlib
import io
import json
import re
import ssl
import tarfile
from http.server import BaseHTTPRequestHandler

from appset_bridge._core.marks import revealed
from appset_bridge._project.project import Project
from appset_bridge._sandbox.pki import Authority
from support.fleets import addon, appset, selecting, state
from support.hub import cluster_secret, decoded, wait_for
from support.plans import serving
from support.project import write_files
from support.refusals import cases, fleet_of, rendered_cases

MANIFEST = "application/vnd.oci.image.manifest.v1+json"


def packed_chart():
    files = {
        "Chart.yaml": "apiVersion: v2\nname: workload\nversion: 1.0.0\n",
        "templates/a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: workload}\n",
    }
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(f"workload/{name}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


class PrivateCharts(BaseHTTPRequestHandler):
    """A Helm repository at every path, for whoever sends a login."""

    def do_GET(self):
        chart = {"apiVersion": "v2", "name": "workload", "version": "1.0.0", "urls": ["w.tgz"]}
        index = json.dumps({"apiVersion": "v1", "entries": {"workload": [chart]}}).encode()
        self.send_response(200 if self.headers["Authorization"] else 401)
        self.end_headers()
        self.wfile.write(packed_chart() if self.path.endswith(".tgz") else index)

    def log_message(self, *_):
        pass


class PrivateRegistry(PrivateCharts):
    """The same as an OCI registry."""

    blobs = (json.dumps({"name": "workload", "version": "1.0.0"}).encode(), packed_chart())

    def do_GET(self):
        media = "application/vnd.cncf.helm."
        kinds = (f"{media}config.v1+json", f"{media}chart.content.v1.tar+gzip")
        config, chart = (
            {"mediaType": kind, "digest": digest(blob), "size": len(blob)}
            for kind, blob in zip(kinds, self.blobs, strict=True)
        )
        manifest = {"schemaVersion": 2, "mediaType": MANIFEST, "config": config, "layers": [chart]}
        wanted = (blob for blob in self.blobs if self.path.endswith(digest(blob)))
        body = next(wanted, json.dumps(manifest).encode())
        self.send_response(200 if self.headers["Authorization"] else 401)
        self.send_header("WWW-Authenticate", 'Basic realm="charts"')
        self.send_header("Content-Type", MANIFEST)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Docker-Content-Digest", digest(body))
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET


def digest(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def loopback_tls(directory):
    pair = Authority().issue("CN=registry")
    (directory / "tls.pem").write_text(pair.certificate + pair.key)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(directory / "tls.pem")
    return context


def fate(application, is_held):
    """True once it has synced, the reason once it is refused, and None in between."""
    status = application.get("status", {})
    operation = status.get("operationState", {})
    errors = [each["message"] for each in status.get("conditions", ()) if "Error" in each["type"]]
    if operation.get("phase") == "Succeeded":
        return True
    if errors or operation.get("phase") in ("Failed", "Error") or operation.get("retryCount"):
        return errors[0] if errors else operation["message"]
    is_waiting = status.get("sync", {}).get("status") == "OutOfSync" and not operation
    return "no sync is started" if is_held and is_waiting else None


def test_argo_cd_refuses_exactly_what_the_checks_name(world, tmp_path):
    hub, destination = world.hub, world.destination
    with (
        serving(PrivateCharts) as plain,
        serving(PrivateRegistry, loopback_tls(tmp_path)) as secure,
    ):
        hosts = f"http://{plain}", secure.replace("127.0.0.1", "localhost")
        table = cases(world.repo, *hosts, destination.token, destination.ca_data)
        table |= rendered_cases()
        write_files(tmp_path, {"fleet.yaml": fleet_of(table, world.repo, world.cluster)})
        objects = Project.open(tmp_path, "dev").bundle().objects.values()
        sets_last = sorted(objects, key=lambda item: item.manifest["kind"] == "ApplicationSet")
        hub.apply(*(revealed(item.manifest) for item in sets_last))
        fates = {}

        def are_settled():
            refused_by_set, applications = hub.errors(), hub.applications()
            for name, case in table.items():
                found = fate(applications.get(name, {}), case.said == "warning[sync-window]")
                fates[name] = found or refused_by_set.get(name)
            return all(each is True or (each and table[name].said) for name, each in fates.items())

        wait_for(are_settled, 300, lambda: json.dumps(fates, indent=1), pause=1)
    synced = {name for name, each in fates.items() if each is True}
    assert synced == {name for name, case in table.items() if case.said is None}, fates


def test_a_plan_holds_rendered_objects_to_the_same_rules(world, workspace):
    table = rendered_cases()
    done = workspace.plan(
        {"clusters": []}, fleet_of(table, world.repo, world.cluster), "--manifests"
    )
    said = re.findall(r"(error\[[\w-]+\]).*\n  cause: Application (\S+):", done.stdout)
    assert done.code == 3, done.output
    assert sorted(said) == sorted((case.said, name) for name, case in table.items() if case.said)


def test_up_and_a_live_plan_deploy_nothing_empty(hub, destination, make_project):
    def files(password="CANARY", zone="z1", states="ab", **keys):
        login = {
            "bearerToken": destination.token,
            "tlsClientConfig": {"caData": destination.ca_data},
        }
        cluster = {
            "name": "a",
            "server": destination.server,
            "config": login,
            "labels": {"env": "prod"},
        }
        secrets = {"db": {"password": "${{ sources.eks.a.outputs.password }}"}}
        fleet = {
            "sources": {"eks": {"terraform": "*.tfstate"}},
            "clusters": [cluster | {"annotations": {"zone": zone} if zone else {}}],
            "addons": {"x": addon(secrets=secrets)},
        }
        given = {
            f"{name}.tfstate": state(password=password, sensitive=["password"]) for name in states
        }
        return {"fleet.yaml": fleet | keys, **given}

    theirs = appset("dns", selecting(env="prod"))
    zone = {"name": "zone", "value": '{{ index .metadata.annotations "zone" }}'}
    theirs["spec"]["template"]["spec"]["source"]["helm"] = {"parameters": [zone]}
    hub.apply(theirs, cluster_secret("other", labels={"env": "prod"}, annotations={"a": "b"}))
    project = make_project(files(), hub)
    stack = project.stack()
    assert "warning[" not in stack.up().output

    def zone_of(name):
        return hub.applications(3)[name]["spec"]["source"]["helm"]["parameters"][0].get("value")

    assert (zone_of("dns-a"), zone_of("dns-other")) == ("z1", None)

    project.write(files(password="", zone=None, states="a") | {"b.tfstate": None})
    plan, update = stack.cli("plan", "--live"), stack.up(check=False)
    assert plan.code == 3 and update.code != 0
    for done in (plan, update):
        assert 'sources.eks.a.outputs.password is now ""' in done.output
        assert "error[unfilled]" in done.output and "dns-other" not in done.output
    assert decoded(destination.get("Secret", "db", "x")) == {"password": "CANARY"}

    allowed = ["sources.eks.*.outputs.password"]
    project.write(files(password="", zone=None, states="a", allowEmpty=[*allowed, "*/dns-a"]))
    stack.up()
    hub.wait_for(lambda: not zone_of("dns-a"))
    assert decoded(destination.get("Secret", "db", "x")) == {"password": ""}
    assert "warning[unfilled]" in stack.cli("plan", "--live").ok().stdout
    project.write(files(password="", zone=None, states="a", allowEmpty=allowed, strict=True))
    again = stack.preview(check=False)
    assert "unused-allow-empty" in again.output and "error[strict]" in again.output
