"""Tell from its ciphertext that a stack secret has changed, where it cannot be decrypted."""

from __future__ import annotations

from dataclasses import replace

from appset_bridge._core.marks import Sensitive, Value, as_unknown
from appset_bridge._project.project import Project
from appset_bridge._project.stack_config import ProjectFiles, StackConfig, is_secure

_ENCRYPTION_KEYS = ("encryptionsalt", "encryptedkey", "secretsprovider")


def with_rotations(project: Project, base: Project) -> StackConfig:
    """The stack's configuration, in which each such secret counts as about to change."""
    config = project.config
    old, new = _written(base), _written(project)
    if old["encryption"] != new["encryption"]:  # then every ciphertext differs
        return config
    return replace(
        config,
        vars=_marked(config.vars, old["vars"], new["vars"]),
        secrets=_marked(config.secrets, old["secrets"], new["secrets"]),
    )


def _written(project: Project) -> dict[str, Value]:
    files = ProjectFiles(project.root or project.directory, project.files)
    own = files.stack_file(project.config.stack)
    sections = {key: files.written(own, f"{files.name}:{key}")[0] for key in ("vars", "secrets")}
    return sections | {"encryption": [own and own.data.get(key) for key in _ENCRYPTION_KEYS]}


def _marked(value: Value, old: Value, new: Value) -> Value:
    if is_secure(old) and is_secure(new):
        unknown = as_unknown(value)
        if unknown is not None and old != new:
            return Sensitive(replace(unknown, pending=True), unknown.origin)
    elif all(isinstance(each, dict) for each in (value, old, new)):
        return {key: _marked(item, old.get(key), new.get(key)) for key, item in value.items()}
    elif all(isinstance(each, list) for each in (value, old, new)):
        return [*map(_marked, value, old, new), *value[len(old) :]]
    return value
