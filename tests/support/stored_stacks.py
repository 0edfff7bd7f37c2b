"""Stored stacks: a Pulumi state, with the objects that its release left on the hub and clusters."""

import base64
import json
import re
import zlib
from contextlib import suppress

from appset_bridge._kube.client import KubeError
from tools import programs
from tools.stored_stack import FOLDER

SYNCING_PROJECT = FOLDER / "syncing_project"
APPLICATIONS = 21  # that this project makes
_BASE64 = re.compile(r"[A-Za-z0-9+/]{8,}={0,2}")


def local_values(world=None):
    """What differs from one test run to the next, by the word that a stored stack has for it."""
    values = {"PROVIDER_VERSION": programs.provider_version()}
    if world:
        login = world.destination
        values |= {"__REPO__": world.repo, "__CA__": login.ca_data, "__TOKEN__": login.token}
        # Not whole addresses: a set stores the text that its entries share apart from the rest.
        for name in ("a", "b", "c", "edge", "access", "theirs", "lone"):
            values[f"__PORT_{name.upper()}__"] = world.port(name).server.rpartition(":")[2]
    return values


def substituted(text, replacements):
    """The text with the replacements made, also inside base64 such as a Secret's data."""

    def inside(match):
        with suppress(ValueError):
            plain = base64.b64decode(match[0]).decode()
            if (changed := substituted(plain, replacements)) != plain:
                return base64.b64encode(changed.encode()).decode()
        return match[0]

    for old, new in replacements.items():
        text = text.replace(old, new)
    return _BASE64.sub(inside, text)


def with_ledger_part(manifest, convert):
    """Compress or decompress a part of the ledger. Stored in clear, it can be substituted too."""
    if "appset-bridge/ledger-part" not in manifest["metadata"].get("labels", {}):
        return manifest
    converted = convert(base64.b64decode(manifest["data"]["part"]))
    return manifest | {"data": {"part": base64.b64encode(converted).decode()}}


def project_files(world):
    files = (path for path in SYNCING_PROJECT.iterdir() if path.is_file())
    return {path.name: substituted(path.read_text(), local_values(world)) for path in files}


def wait_until_synced(hub):
    for name in hub.applications(APPLICATIONS):
        hub.synced(name)


def restore(cluster, objects):
    """With their field managers, so that the cluster is as that release left it."""
    for plural, stored in objects:
        manifest = with_ledger_part(stored, zlib.compress)
        cluster.wait_for(lambda: _created(cluster, plural, manifest))  # noqa: B023
        metadata = manifest["metadata"]
        address = manifest["apiVersion"], plural, metadata.get("namespace"), metadata["name"]
        if managers := metadata.get("managedFields"):  # a create gives all to its own manager
            cluster.client.patch(*address, {"metadata": {"managedFields": managers}})


def _created(cluster, plural, manifest):
    try:
        return cluster.client.create(manifest, plural)
    except KubeError as error:
        if error.status not in (404, 409):
            raise
        return error.status == 409  # CRDs and namespaces outlive a test; a new CRD is slow


def imported(project, export):
    stack = project.stack()
    project.write({"export.json": json.dumps(export)})
    stack.pulumi("stack", "import", "--file", "export.json")
    return stack
