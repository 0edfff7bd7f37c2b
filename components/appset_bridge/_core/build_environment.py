"""The `$` variables that Argo CD's repo server expands, by the rules of Go's `os.Expand`."""

import re
from collections.abc import Callable

REVISIONS = ("ARGOCD_APP_REVISION", "ARGOCD_APP_REVISION_SHORT", "ARGOCD_APP_REVISION_SHORT_8")
_NAMES = frozenset(
    {
        "$",
        "ARGOCD_APP_NAME",
        "ARGOCD_APP_NAMESPACE",
        "ARGOCD_APP_PROJECT_NAME",
        "ARGOCD_APP_SOURCE_PATH",
        "ARGOCD_APP_SOURCE_REPO_URL",
        "ARGOCD_APP_SOURCE_TARGET_REVISION",
        *REVISIONS,
    }
)
# A digit or one of the shell's special characters is a whole name, and an unclosed ${ has none.
_VARIABLE = re.compile(r"\$(?:\{([^}]*)\}|\{|([-*#$@!?0-9]|\w+))", re.ASCII)


def expanded(text: str, value_of: Callable[[str], str]) -> str:
    return _VARIABLE.sub(lambda found: value_of(_name(found)), text)


def loses_text(text: str) -> bool:
    """Whether a `$` starts something that is no variable, which Argo CD then drops."""
    return any(_name(found) not in _NAMES for found in _VARIABLE.finditer(text))


def _name(found: re.Match[str]) -> str:
    return found[1] or found[2] or ""
