"""ExternalSecrets are Synced on a CRD that adds defaults which other versions refuse."""

from support.external_secrets import check_synced
from support.kinds import manifest

TEXT = {"type": "string"}


def having(defaults=(), **fields):
    filled = {key: TEXT | {"default": text} for key, text in dict(defaults).items()}
    return {"type": "object", "properties": fields | filled}


def list_of(items):
    return {"type": "array", "items": items}


def definition():
    """A small CRD with the defaults of several versions at once."""
    shared = {"conversionStrategy": "Default", "decodingStrategy": "None"}
    shared["nullBytePolicy"] = "Ignore"
    reference = having(shared | {"metadataPolicy": "None"}, key=TEXT)
    merge = {"conflictPolicy": "Error", "into": "", "strategy": "Extract"}
    rewrite = list_of(having(merge=having(merge | {"priorityPolicy": "Strict"})))
    keys = having(name=TEXT, items=list_of(having({"templateAs": "Values"}, key=TEXT)))
    template = having({"target": "Data", "valuesDecodingStrategy": "None"}, configMap=keys)
    spec = having(
        secretStoreRef=having(kind=TEXT, name=TEXT),
        data=list_of(having(secretKey=TEXT, remoteRef=reference)),
        dataFrom=list_of(
            having(extract=reference, find=having(shared, path=TEXT), rewrite=rewrite)
        ),
        target=having(template=having(templateFrom=list_of(template))),
    )
    version = {"name": "v1", "served": True, "storage": True}
    return manifest(
        "CustomResourceDefinition",
        "externalsecrets.external-secrets.io",
        "apiextensions.k8s.io/v1",
        spec={
            "group": "external-secrets.io",
            "scope": "Namespaced",
            "names": {"kind": "ExternalSecret", "plural": "externalsecrets"},
            "versions": [version | {"schema": {"openAPIV3Schema": having(spec=spec)}}],
        },
    )


def test_external_secrets_are_synced_and_their_changes_arrive(world, tmp_path):
    check_synced(world, tmp_path, definition())
