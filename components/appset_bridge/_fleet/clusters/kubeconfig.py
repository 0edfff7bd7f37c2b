"""Turn one context of a kubeconfig into Argo CD's `server` and `config`."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass

from appset_bridge._core.marks import (
    Sensitive,
    Value,
    first_sensitive,
    first_unknown,
    mark_sensitive,
    marks_in,
    revealed,
)
from appset_bridge._core.problems import BadInput, Problem, suggestion
from appset_bridge._core.yaml_read import read_yaml
from appset_bridge._fleet.includes import missing_file
from appset_bridge._fleet.inputs import Fragment, Inputs


def is_path(kubeconfig: Value) -> bool:
    return isinstance(kubeconfig, str) and "\n" not in kubeconfig and "{" not in kubeconfig


def login_from(kubeconfig: Fragment, context: str | None, inputs: Inputs) -> dict[str, Value]:
    """The `server` and `config` for one context of a kubeconfig.

    The server is never marked as sensitive, even if the kubeconfig is: every Application shows it.
    """
    mark = first_sensitive(kubeconfig.data)
    content = revealed(kubeconfig.data, keep_unknown=True)
    if (unknown := first_unknown(content)) is not None:
        return {"server": unknown, "config": {"bearerToken": unknown}}
    _refuse_sensitive_variable_names(kubeconfig)
    reader = _KubeconfigReader(kubeconfig, inputs, mark, kubeconfig.directory)
    if is_path(content) and mark is None:
        path = kubeconfig.path(content)
        content = reader.file(path)
        reader.directory = posixpath.dirname(path)
    server, config = reader.login(reader.parsed(content), context)
    return {
        "server": server,
        "config": config if mark is None else mark_sensitive(config, mark.origin),
    }


def _refuse_sensitive_variable_names(kubeconfig: Fragment) -> None:
    """Refuse sensitive names for an exec plugin's variables, since plans show them as keys.

    They are allowed in a plugin that is sensitive as a whole.
    """
    marks = dict(marks_in(kubeconfig.data))
    for path, mark in marks.items():
        is_name = path[-3:-2] == ("env",) and path[-1] == "name"
        if is_name and isinstance(mark, Sensitive) and (*path[:-3], "command") not in marks:
            cause = f"plans show this name, but it comes from {mark.origin}, which is sensitive"
            fix = "write the name out, and take only its value from there"
            raise BadInput(Problem("sensitive", kubeconfig.at.child(*path), cause, fix))


@dataclass
class _KubeconfigReader:
    fragment: Fragment
    inputs: Inputs
    mark: Sensitive | None
    directory: str

    def bad(self, cause: str, fix: str) -> BadInput:
        return BadInput(Problem("kubeconfig", self.fragment.at, f"the kubeconfig {cause}", fix))

    def file(self, path: str) -> str:
        text = self.inputs.text(path)
        if text is None:
            raise BadInput(missing_file(path, self.inputs, self.fragment.at))
        return text

    def parsed(self, content: Value) -> dict[str, Value]:
        fix = "give what `kubectl config view --raw --flatten` prints"
        if isinstance(content, str):
            try:
                content = next((doc.data for doc in read_yaml(content, "kubeconfig")), None)
            except BadInput:
                raise self.bad("is not valid YAML", fix) from None
        if not isinstance(content, dict):
            raise self.bad("is not a map of clusters, users and contexts", fix)
        return content

    def named(self, document: dict[str, Value], kind: str, name: Value) -> dict[str, Value]:
        items = document.get(f"{kind}s")
        found = {
            str(item["name"]): item[kind]
            for item in (items if isinstance(items, list) else ())
            if isinstance(item, dict) and isinstance(item.get(kind), dict)
            if isinstance(item.get("name"), str | int)
        }
        wanted = str(name) if isinstance(name, str | int) else ""
        if not wanted and len(found) == 1:
            [wanted] = found
        if wanted in found:
            return dict(found[wanted])
        fix = "set context: to one of its contexts"
        if found and self.mark is None:
            fix = suggestion(wanted, found, f"Its {kind}s")
        raise self.bad(f"does not hold the {kind} that is asked for", fix)

    def embedded(self, section: dict[str, Value], key: str, file_key: str) -> Value:
        if section.get(key) or not isinstance(section.get(file_key), str):
            return section.get(key)
        if self.mark is not None:
            raise self.bad(f"names a file in {file_key}", f"embed it as {key}")
        return self.file(posixpath.join(self.directory, section[file_key])).strip()

    def login(self, document: dict[str, Value], name: str | None) -> tuple[Value, Value]:
        context = self.named(document, "context", name or document.get("current-context"))
        cluster = self.named(document, "cluster", context.get("cluster"))
        user = self.named(document, "user", context["user"]) if context.get("user") else {}
        if "auth-provider" in user:
            raise self.bad(
                "uses auth-provider, which Argo CD lacks", "use an exec plugin or a token"
            )
        if not cluster.get("server"):
            raise self.bad("gives no server for its cluster", "add the API server's URL to it")
        tls = {
            "insecure": cluster.get("insecure-skip-tls-verify"),
            "serverName": cluster.get("tls-server-name"),
            "caData": self.embedded(cluster, "certificate-authority-data", "certificate-authority"),
            "certData": self.embedded(user, "client-certificate-data", "client-certificate"),
            "keyData": self.embedded(user, "client-key-data", "client-key"),
        }
        config = {
            "bearerToken": self.embedded(user, "token", "tokenFile"),
            "username": user.get("username"),
            "password": user.get("password"),
            "tlsClientConfig": _given(tls) or None,
            "execProviderConfig": self.plugin(user.get("exec")),
            "proxyUrl": cluster.get("proxy-url"),
            "disableCompression": cluster.get("disable-compression"),
        }
        return cluster["server"], _given(config)

    def plugin(self, plugin: Value) -> Value:
        if not isinstance(plugin, dict):
            return plugin
        try:
            env = {item["name"]: item["value"] for item in plugin.get("env") or ()}
        except (TypeError, KeyError):
            raise self.bad("has a bad exec.env", "give each entry a name and a value") from None
        keys = ("command", "args", "apiVersion", "installHint")
        return _given({key: plugin.get(key) for key in keys} | {"env": env or None})


def _given(fields: dict[str, Value]) -> dict[str, Value]:
    return {key: value for key, value in fields.items() if value not in (None, "")}
