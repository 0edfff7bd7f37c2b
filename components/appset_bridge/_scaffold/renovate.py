"""A Renovate configuration that finds the versions in fleet files."""

from __future__ import annotations

import json

# For a version that the query cannot tie to its chart, such as one in a stack's `vars`.
_ANNOTATED = (
    r"# renovate: datasource=(?<datasource>\S+) depName=(?<depName>\S+)"
    r"(?: registryUrl=(?<registryUrl>\S+))?\s+"
    r"(?:- )?[\w.-]+: *[\"']?(?<currentValue>[\w.+-]+)"
)


def renovate_config(query: str) -> str:
    """Renovate's configuration. ``query`` is the JSONata that finds a YAML file's dependencies."""
    files = {"managerFilePatterns": [r"/\.ya?ml$/"]}  # any of them may be included in the fleet
    managers = [
        {
            "description": "The versions in appset-bridge fleet files",
            "customType": "jsonata",
            "fileFormat": "yaml",
            **files,
            "matchStrings": [" ".join(query.split())],
        },
        {
            "description": "A version on the line after a `# renovate:` comment",
            "customType": "regex",
            **files,
            "matchStrings": [_ANNOTATED],
        },
    ]
    schema = "https://docs.renovatebot.com/renovate-schema.json"
    config = {"$schema": schema, "extends": ["config:recommended"], "customManagers": managers}
    return json.dumps(config, indent=2) + "\n"
