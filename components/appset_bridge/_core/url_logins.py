"""Find the passwords and tokens in URLs, wherever in a text those stand."""

import re
from collections.abc import Iterator

# What follows the colon is a port if it is a number that ends the host. @sha256: is a digest.
_BEFORE_THE_HOST = re.compile(
    r"""://(?P<login>(?P<user>[^\s/:"'\[{?#]*)"""
    r"""(?::(?!\d+[/,?#;"'])(?P<password>[^\s"/]+|[^\s"@]{1,128})?)?)@(?!sha256:)"""
)
_IN_THE_QUERY = re.compile(
    r"""://[^\s"?]{1,2048}\?(?:[^\s"]{0,2048}?&)??"""
    r"""[\w-]{0,32}?(?:token|password|secret|sig|signature|api_?key)=(?P<login>[^\s"'&#\\]{6,})""",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(r"\$[({]|\$[A-Z_]+$|\{\{|\{\w+\}$|%[sv(]|<.*>$|\*+$|PASSWORD$|TOKEN$")
_TOKEN_PREFIX = re.compile(r"gh[pousr]_|github_pat_|gl[a-z]{2,4}-")
# Words in lower or camel case, each perhaps with a number: gitlab-ci-token, JaneDoe, jdoe2.
_USER_NAME = re.compile(
    r"(?:[A-Z]?[a-z]{1,15}+(?![a-z])\d{0,4}+(?:[._@-]|%40|$|(?<!\d)(?=[A-Z][a-z]{2})))+\d{0,4}"
)
_USER_OR_KEY = re.compile(r"(?<!ssh)://[^/]*@|[?&][^=&]*(sig|token|password|key)", re.IGNORECASE)
_SHORTEST_TOKEN = 6


def logins_in(text: str) -> list[str]:
    """Each password or token. A user's name, as in ssh://git@host, and a placeholder are none."""
    return [secret for secret, _ in _logins(text)] if "://" in text else []


def may_hold_login(url: str) -> bool:
    """For an address that is given with credentials, where any user but SSH's may be a token."""
    return bool(logins_in(url) or _USER_OR_KEY.search(url))


def without_logins(text: str) -> str:
    """The text with an ellipsis in place of each login that ``logins_in`` finds."""
    while "://" in text and (found := next(_logins(text), None)):
        start, end = found[1]
        text = f"{text[:start]}…{text[end:]}"
    return text


def _logins(text: str) -> Iterator[tuple[str, tuple[int, int]]]:
    """Each secret, with the span of the login that it is part of."""
    for found in _BEFORE_THE_HOST.finditer(text) if "@" in text else ():
        user, password = found["user"], found["password"]
        if password and not _PLACEHOLDER.match(password):
            yield password, found.span("login")
        is_ssh = text.endswith("ssh", 0, found.start())
        # Azure DevOps and Bitbucket put the account both before the host and in the path.
        if not is_ssh and _is_token(user) and f"/{user}/" not in text[found.end() :]:
            yield user, found.span("login")
    for found in _IN_THE_QUERY.finditer(text) if "?" in text else ():
        if not _PLACEHOLDER.match(found["login"]):
            yield found["login"], found.span("login")


def _is_token(user: str) -> bool:
    if len(user) < _SHORTEST_TOKEN or _PLACEHOLDER.match(user):
        return False
    return bool(_TOKEN_PREFIX.match(user)) or not _USER_NAME.fullmatch(user)
