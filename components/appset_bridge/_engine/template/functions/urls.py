"""Sprig's URL functions. Go refuses much that Python's urlsplit accepts, such as git@host:path."""

from __future__ import annotations

import re

from appset_bridge._engine.golang.values import from_bytes, to_bytes
from appset_bridge._engine.run import Rejected
from appset_bridge._engine.template.functions.table import Map, Table

table = Table()

_PARTS = ("scheme", "host", "path", "query", "opaque", "fragment", "userinfo")
# The punctuation that each part may hold unescaped, beside - _ . ~
_IN_HOST = "!$&'()*+,;=:[]<>\""
_IN_PATH = "$&+,/:;=@"
_IN_FRAGMENT = "$&+,/:;=?@!()*"
_IN_USER = "$&+,;="


def _invalid(what: str) -> Rejected:
    return Rejected(f"the URL has {what}")


def _escaped(text: str, safe: str) -> str:
    from urllib.parse import quote

    return quote(to_bytes(text), safe)


def _unescaped(text: str) -> str:
    from urllib.parse import unquote_to_bytes

    if re.search(r"%(?![0-9A-Fa-f]{2})", text):
        raise _invalid("a % that starts no escape")
    return from_bytes(unquote_to_bytes(to_bytes(text)))


def _user(text: str) -> str:
    if not re.fullmatch(r"[\w.:~!$&'()*+,;=%@-]*", text, re.ASCII):
        raise _invalid("a character that a user name cannot hold")
    return ":".join(_escaped(_unescaped(part), _IN_USER) for part in text.split(":", 1))


def _host(text: str, scheme: str) -> tuple[str, str]:
    """With its port, and without."""
    plain = rf"(?:[\w.~{re.escape(_IN_HOST)}-]|[^\0-\x7f]|%25|%[89a-fA-F][0-9a-fA-F])*"
    found = re.fullmatch(r"\[([0-9A-Fa-f.]*:[0-9A-Fa-f:.]*(?:%25[^\]]+)?)\](?::[0-9]*)?", text)
    if "[" not in text:
        name = "[^:]*" if scheme in ("http", "https") else ".*"
        found = re.fullmatch(rf"({name}):[0-9]*" if ":" in text else "(.*)", text)
    if found is None or not re.fullmatch(plain, text):
        raise _invalid("a malformed host or port")
    return _unescaped(text), _unescaped(found[1])


@table.add("urlParse")
def _parse(url: str) -> Map:
    rest, _, fragment = url.partition("#")
    if re.search(r"[\0-\x1f\x7f]|^:", rest):
        raise _invalid("a control character, or an empty scheme")
    parts = dict.fromkeys((*_PARTS, "hostname"), "") | {"fragment": _unescaped(fragment)}
    if scheme := re.match(r"[A-Za-z][A-Za-z0-9+.-]*(?=:)", rest):
        parts["scheme"], rest = scheme[0].lower(), rest[scheme.end() + 1 :]
    rest, _, parts["query"] = rest.partition("?")
    if scheme and not rest.startswith("/"):
        return parts | {"opaque": rest}
    if ":" in rest.partition("/")[0]:
        raise _invalid("a colon in its first segment, but no scheme")
    if rest.startswith("//") and (scheme or not rest.startswith("///")):
        authority, slash, rest = rest[2:].partition("/")
        user, _, host = authority.rpartition("@")
        parts["host"], parts["hostname"] = _host(host, parts["scheme"])
        parts["userinfo"], rest = _user(user), slash + rest
    return parts | {"path": _unescaped(rest)}


@table.add("urlJoin")
def _join(parts: Map) -> str:
    texts = [parts.get(name, "") for name in _PARTS]
    if not all(isinstance(text, str) for text in texts):
        raise Rejected("every part of a URL must be text")
    scheme, host, path, query, opaque, fragment, user = texts
    if user:
        # Sprig reads the user out of a URL that it builds around it.
        address = f"proto://{user}@host"
        has_user = "@" in re.split("[/?#]", address.removeprefix("proto://"))[0]
        user = _parse(address)["userinfo"] + "@" * has_user
    url = f"{scheme}:" if scheme else ""
    if opaque:
        url += opaque
    else:
        if host or user or (scheme and path):
            url += f"//{user}{_escaped(host, _IN_HOST)}"
        path = path if path == "*" else _escaped(path, _IN_PATH)
        if host and path[:1] not in ("", "/"):
            url += "/"
        url += f"./{path}" if not url and ":" in path.partition("/")[0] else path
    url += f"?{query}" if query else ""
    return f"{url}#{_escaped(fragment, _IN_FRAGMENT)}" if fragment else url
