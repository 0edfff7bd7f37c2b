"""Build the rendering jobs for both sides of a changed Application, without sensitive values."""

from __future__ import annotations

import json
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import zip_longest
from typing import NamedTuple

from appset_bridge._applications.application import App, sources_of
from appset_bridge._core.build_environment import REVISIONS, expanded
from appset_bridge._core.copies import Secrets
from appset_bridge._core.marks import (
    NOT_COMPARED_TEXT,
    SENSITIVE_TEXT,
    UNKNOWN_TEXT,
    JsonText,
    Manifest,
    Value,
    as_text,
    first_sensitive,
    masked,
    to_json,
)
from appset_bridge._core.names import REVISION_ANNOTATION
from appset_bridge._core.problems import BadInput
from appset_bridge._core.repository_urls import OCI_SCHEME
from appset_bridge._engine.tag_prefix import TAG_PREFIX, with_prefix
from appset_bridge._expr.values_file import read_values
from appset_bridge._fleet.explain import ABSENT, leaves
from appset_bridge._fleet.kinds.manifests_source import is_manifests_source
from appset_bridge._render.capabilities import Capabilities
from appset_bridge._render.failures import NotRendered, WillNotSync
from appset_bridge._render.source_files import patched
from appset_bridge._render.stand_ins import NUMBER_STAND_INS, STAND_INS, stood_in

_PLACEHOLDERS = (UNKNOWN_TEXT, NOT_COMPARED_TEXT, SENSITIVE_TEXT, *STAND_INS)
_HELM_FLAGS = {"skipSchemaValidation": "--skip-schema-validation"}
_COLLECTIONS = ("parameters", "apiVersions", "images", "commonLabels", "commonAnnotations")


class Tool(StrEnum):
    """The key of a source that holds the tool's settings."""

    HELM = "helm"
    KUSTOMIZE = "kustomize"
    DIRECTORY = "directory"


@dataclass(frozen=True, slots=True)
class SourceAddress:
    """A chart in a Helm repository or a registry, or a path in Git."""

    repo: str
    version: str
    name: str | None
    path: str
    is_new: bool  # a branch of this repository is another tree on each side
    tag_prefix: str = ""  # of the tags among which to look, if the version is a range

    @property
    def in_git(self) -> bool:
        return self.name is None and not self.repo.startswith(OCI_SCHEME)

    def __str__(self) -> str:
        return f"{self.name or self.path or 'the chart'} {self.version}".strip()


class Parameter(NamedTuple):
    flag: str  # such as --set
    name: str
    value: str


@dataclass(frozen=True, slots=True)
class Job:
    """One source of one Application. Equal jobs render the same objects."""

    place: SourceAddress
    tool: Tool | None  # None: the files decide
    release: str
    namespace: str
    capabilities: Capabilities
    settings: str = "{}"  # JSON, for Kustomize or a directory
    values: str = "{}"  # JSON
    files: tuple[SourceAddress | str, ...] = ()  # in Git, or in a chart from a Helm repository
    optional_files: bool = False
    parameters: tuple[Parameter, ...] = ()
    file_parameters: tuple[tuple[str, SourceAddress | str], ...] = ()
    flags: tuple[str, ...] = ()
    exact: bool = True  # False: something stands in for a value that Argo CD would have
    # Set until the `.argocd-source` files are applied, which needs the source fetched.
    reader: SourceReader | None = field(default=None, compare=False, repr=False)


def jobs(before: App | None, after: App | None, secrets: Secrets) -> list[list[Job]]:
    """The old side's jobs and the new side's. Raises ``NotRendered``."""
    sides = [list(_sources(app)) if app else [] for app in (before, after)]
    found: list[list[Job]] = [[], []]
    for old, new in zip_longest(*sides):
        values = [ABSENT if side is None else side[1] for side in (old, new)]
        # A secret that gains its mark may have been anywhere in the plain values.
        gains = first_sensitive(values[1]) is not None and first_sensitive(values[0]) is None
        safe = stood_in(values[0], values[1], secrets, gains)
        for is_new, (app, side) in enumerate(((before, old), (after, new))):
            if app and side:
                hide_all = gains and not is_new
                source = SourceReader(app, side[0], bool(is_new), secrets, hide_all)
                found[is_new].append(replace(source.job(safe[is_new]), reader=source))
    return found


def unchanged_jobs(app: App, secrets: Secrets, *, is_new: bool) -> list[Job]:
    """One side of ``jobs(app, app, secrets)``."""
    found = []
    for source, values in _sources(app):
        reader = SourceReader(app, source, is_new, secrets)
        safe = stood_in(values, values, secrets, False)[is_new]
        found.append(replace(reader.job(safe), reader=reader))
    return found


def places_in_git(app: App) -> Iterator[SourceAddress]:
    """The directories and the values files that an Application reads from Git."""
    for given in _rendered_sources(app):
        source = SourceReader(app, given, True, Secrets())
        files = [*source.files(), *(file for _, file in source.file_parameters())]
        yield from (p for p in (source.place, *files) if isinstance(p, SourceAddress) and p.in_git)


def _rendered_sources(app: App) -> Iterator[Manifest]:
    """The sources to render. Inline manifests are left out, as they are compared without Helm."""
    for index, source in enumerate(sources_of(app.manifest)):
        if is_manifests_source(source):
            continue
        if source.get("ref") and not any(masked(source.get(key)) for key in ("chart", "path")):
            continue  # it only lends its files to another
        if index == 0 and app.release and (in_git := app.release.entry.values_repo):
            # The add-on's values hold these files already, as the change would leave them.
            helm = source["helm"]
            others = [name for name in helm["valueFiles"] if name not in in_git.files]
            whole = JsonText(app.release.values)
            source = source | {"helm": helm | {"valueFiles": others, "values": whole}}
        yield source


def _sources(app: App) -> Iterator[tuple[Manifest, Value]]:
    return ((source, _values_of(source)) for source in _rendered_sources(app))


def _values_of(source: Manifest) -> Value:
    helm = source.get("helm") or {}
    values = helm.get("valuesObject") or helm.get("values") or {}
    if isinstance(values, JsonText):
        values = values.value
    elif isinstance(values, str):
        with suppress(BadInput):
            values = read_values(values, "").data
    if not isinstance(values, dict):
        raise NotRendered("its values are not a map that can be read here")
    return values


class SourceReader:
    """Reads one source of an Application as Argo CD's repo server does."""

    def __init__(
        self, app: App, source: Manifest, is_new: bool, secrets: Secrets, hide_all: bool = False
    ) -> None:
        self._app = app
        self._application = application = app.manifest
        self._secrets = secrets
        self._hide_all = hide_all  # any parameter may be a secret that has no mark yet
        self._source = source
        self._is_new = is_new
        self._helm = masked({k: v for k, v in (source.get("helm") or {}).items() if k != "values"})
        self._lacks_variable = False
        self.place = _place(source, is_new)
        destination = application["spec"].get("destination") or {}
        self._namespace = masked(destination.get("namespace")) or "default"

    @property
    def application_name(self) -> str:
        return self._app.name

    def overridden(self, job: Job, patches: Sequence[Manifest]) -> Job:
        """This source's job, with the patches of its `.argocd-source` files applied."""
        if not patches:
            return replace(job, reader=None)
        source = masked({key: item for key, item in self._source.items() if key != "helm"})
        given = self._source.get("helm") or {}
        helm = {key: item for key, item in self._helm.items() if key != "valuesObject"}
        if given.get("valuesObject"):  # the job's values have the stand-ins
            helm["valuesObject"] = json.loads(job.values)
        elif given.get("values"):
            helm["values"] = job.values
        source = before = source | ({"helm": helm} if helm else {})
        for patch in patches:
            source = patched(source, patch)
        release = self._app.release
        if release and release.entry.values_repo and _values_in(source) != _values_in(before):
            raise NotRendered("an .argocd-source file replaces values that are kept in Git")
        reader = SourceReader(self._app, source, self._is_new, self._secrets, self._hide_all)
        return reader.job(_values_of(source))

    def job(self, values: Value) -> Job:
        place, helm, tool = self.place, self._helm, self._tool()
        if _has_placeholder([place.repo, place.version, place.name, place.path, place.tag_prefix]):
            raise NotRendered("its source is not known yet")
        settings = masked(self._source.get("kustomize") or self._source.get("directory") or {})
        if _has_placeholder([helm.get("valueFiles"), helm.get("fileParameters")]):
            raise NotRendered("its values files are not known yet")
        collections = [(helm | settings).get(key) for key in _COLLECTIONS]
        if any(type(each) is str for each in (*collections, *helm.get("parameters", ()))):
            raise NotRendered("its settings are not known yet")
        job = Job(
            place=place,
            tool=tool,
            release=helm.get("releaseName") or self._application["metadata"]["name"],
            namespace=helm.get("namespace") or self._namespace,
            capabilities=Capabilities.of(helm or settings),
            settings=to_json(self._with_variables(settings)),
            values=to_json(values),
            files=tuple(self.files()),
            optional_files=bool(helm.get("ignoreMissingValueFiles")),
            parameters=tuple(self._parameters()),
            file_parameters=tuple(self.file_parameters()),
            flags=(
                *(() if helm.get("skipCrds") else ("--include-crds",)),
                *(flag for key, flag in _HELM_FLAGS.items() if helm.get(key)),
            ),
        )
        given = [values, helm, settings, job.namespace, [each.value for each in job.parameters]]
        return replace(job, exact=not (self._lacks_variable or _has_placeholder(given)))

    def _tool(self) -> Tool | None:
        if self._source.get("plugin") is not None:
            raise NotRendered("a plugin renders it")
        tools = [
            tool for tool in Tool if any(map(bool, masked(self._source.get(tool) or {}).values()))
        ]
        if len(tools) > 1:
            cause = f"one source has settings for both {tools[0]} and {tools[1]}"
            raise WillNotSync(cause, "keep those of one tool")
        return next(iter(tools), None) if self.place.in_git else Tool.HELM

    def files(self) -> Iterator[SourceAddress | str]:
        return map(self._file, self._helm.get("valueFiles") or ())

    def file_parameters(self) -> Iterator[tuple[str, SourceAddress | str]]:
        for each in self._helm.get("fileParameters") or ():
            if isinstance(each, dict):  # or else it is not known yet
                yield each.get("name", ""), self._file(each.get("path", ""))

    def _file(self, name: str) -> SourceAddress | str:
        ref, _, path = name.partition("/")
        for other in sources_of(self._application):
            if other.get("ref") and ref == f"${other['ref']}":
                # Argo CD finds a referenced source's files without its tagPrefix.
                place = _place(other | {TAG_PREFIX: ""}, self._is_new)
                return replace(place, path=self._expanded(path))
        name = self._expanded(name)
        if self.place.in_git and "://" not in name:  # it may lie anywhere in the repository
            return replace(self.place, path=posixpath.join(self.place.path, name))
        return name

    def _parameters(self) -> Iterator[Parameter]:
        for each in self._helm.get("parameters") or ():
            value = self._expanded(given := as_text(each.get("value", "")))
            if self._hide_all or any(map(self._secrets.found_in, (given, value))):
                value = STAND_INS[self._is_new]
            if not (value.startswith("{") and value.endswith("}")):  # which is Helm's list
                value = value.replace("\\,", ",").replace(",", "\\,")
            flag = "--set-string" if each.get("forceString") else "--set"
            yield Parameter(flag, each.get("name", ""), value)

    def _with_variables(self, settings: Manifest) -> Manifest:
        found = dict(settings)
        if images := settings.get("images"):
            found["images"] = list(map(self._expanded, images))
        annotations = ["commonAnnotations"] if settings.get("commonAnnotationsEnvsubst") else []
        for key in ("commonLabels", *annotations):
            if texts := settings.get(key):
                found[key] = {name: self._expanded(text) for name, text in texts.items()}
        return found

    def _expanded(self, text: str) -> str:
        """Substitute Argo CD's build environment. As in Argo CD, an unknown variable is empty."""
        return expanded(text, self._variable)

    def _variable(self, name: str) -> str:
        if name in REVISIONS:
            self._lacks_variable = True
            return name.lower()
        variables: Mapping[str, str] = {
            "$": "$",
            "ARGOCD_APP_NAME": self._application["metadata"]["name"],
            "ARGOCD_APP_NAMESPACE": self._namespace,
            "ARGOCD_APP_PROJECT_NAME": masked(self._application["spec"].get("project", "")),
            "ARGOCD_APP_SOURCE_REPO_URL": self.place.repo,
            "ARGOCD_APP_SOURCE_PATH": self.place.path,
            "ARGOCD_APP_SOURCE_TARGET_REVISION": masked(self._source.get("targetRevision", "")),
        }
        return variables.get(name, "")


def _values_in(source: Manifest) -> list[Value]:
    return [(source.get("helm") or {}).get(key) for key in ("valueFiles", "values", "valuesObject")]


def _place(source: Manifest, is_new: bool) -> SourceAddress:
    repo, version, name, path = (
        masked(source.get(key, "")) or "" for key in ("repoURL", "targetRevision", "chart", "path")
    )
    place = SourceAddress(repo, version, name or None, path, is_new)
    if not place.in_git:
        return replace(place, is_new=False)
    version, prefix = with_prefix(version, masked(source.get(TAG_PREFIX)) or "")
    return replace(place, version=version, tag_prefix=prefix)


def _has_placeholder(value: Value) -> bool:
    """Whether a value holds a stand-in for something sensitive or unknown.

    The checksum that `restartOnRotation` adds does not count, since no chart checks it.
    """
    printed = repr(value)  # searching this is much quicker than walking the value
    return any(str(each) in printed for each in (*_PLACEHOLDERS, *NUMBER_STAND_INS)) and any(
        any(text in leaf for text in _PLACEHOLDERS)
        if isinstance(leaf, str)
        else leaf in NUMBER_STAND_INS
        for path, leaf in leaves(value)
        if path[-1] != REVISION_ANNOTATION
    )
