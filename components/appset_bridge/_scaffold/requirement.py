"""The requirements.txt of a new repository. It names the source of this installation."""

from __future__ import annotations

import json
from contextlib import suppress
from importlib import metadata
from urllib.parse import urlsplit

DISTRIBUTION = "pulumi-appset-bridge"

# A bare name would install whatever a stranger publishes under it.
_UNKNOWN = f"""\
# {DISTRIBUTION} is not on PyPI, and this installation does not say where it came from.
# Add one line that names its source, in one of these forms:
#   {DISTRIBUTION} @ git+https://HOST/PATH.git@COMMIT
#   {DISTRIBUTION} @ https://HOST/PATH.whl
"""
_LOCAL = "# This path is on one machine. For CI and colleagues, name a Git URL and a commit.\n"
_EXTRAS = f"# For remote state, add an extra to the name: {DISTRIBUTION}[s3], [gcs] or [azure].\n"


def installed_source() -> str | None:
    with suppress(metadata.PackageNotFoundError):
        return source_in(metadata.distribution(DISTRIBUTION).read_text("direct_url.json") or "")
    return None


def source_in(direct_url: str) -> str | None:
    """The URL for pip in a direct_url.json, without its login and query, which may be secret."""
    try:
        record = json.loads(direct_url)
        parts = urlsplit(record["url"])
        login, _, host = parts.netloc.rpartition("@")
        user = "git@" if login == "git" else ""
        url = f"{parts.scheme}://{user}{host}{parts.path}"
        if vcs := record.get("vcs_info"):
            url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    except (ValueError, KeyError, TypeError, AttributeError):
        return None
    return f"{url}#subdirectory={record['subdirectory']}" if "subdirectory" in record else url


def requirements_text(source: str | None) -> str:
    if source is None:
        return _UNKNOWN
    is_local = urlsplit(source).scheme.endswith("file")
    return f"{_EXTRAS}{_LOCAL if is_local else ''}{DISTRIBUTION} @ {source}\n"
