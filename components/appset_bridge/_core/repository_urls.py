"""Compare the URLs of Git, Helm and OCI repositories, and recognise a commit."""

import re
from functools import lru_cache

OCI_SCHEME = "oci://"
COMMIT = re.compile(r"[0-9a-f]{7,64}")  # in full or abbreviated

_SCP_FORM = re.compile(r"[^/:]*@[^@]+")
_BEFORE_THE_PATH = re.compile(r"(?:[\w+]+://)?(?:[^/]*@)?([^/:]*)(?::\d*(?=/|$))?[:/]*")


@lru_cache(maxsize=4096)
def normalized_url(url: str) -> str:
    """The form in which Argo CD compares a source with a project's rules and with logins.

    Case, a final .git and the two spellings of SSH do not count. The scheme and a final / do.
    """
    text = url.strip().lower()
    if _SCP_FORM.fullmatch(text):
        text = text.replace(":", "/", 1)
    return text.removesuffix(".git").removeprefix("ssh://")


def host_and_path(url: str) -> str:
    """What is left of the normalized URL without its scheme, user, port and final slash.

    It is equal for all the ways to reach one repository, which Argo CD takes for different ones.
    """
    text = _BEFORE_THE_PATH.sub(r"\1/", normalized_url(url), count=1)
    return text.rstrip("/").removesuffix(".git")


def registry_path(url: str, chart: str = "") -> str:
    """An OCI repository, or a chart in it, without the scheme and the final slash."""
    return f"{url.removeprefix(OCI_SCHEME).rstrip('/')}/{chart}".rstrip("/")
