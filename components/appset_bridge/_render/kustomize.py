"""Render a kustomization with the real Kustomize, after the edits that Argo CD makes to it."""

from __future__ import annotations

import json
import posixpath
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from appset_bridge._core.marks import Manifest, to_json
from appset_bridge._fleet.explain import leaves
from appset_bridge._render import programs
from appset_bridge._render.cache import RenderCache, digest_of
from appset_bridge._render.chart import read_map
from appset_bridge._render.checkouts import KUSTOMIZATIONS, Tree
from appset_bridge._render.failures import NotRendered, WillNotSync
from appset_bridge._render.jobs import Job
from appset_bridge._render.objects import Objects
from appset_bridge._render.programs import Refused

_SET = {"namePrefix": "nameprefix", "nameSuffix": "namesuffix", "namespace": "namespace"}
_ADDED = {
    ("commonLabels", "label"): {
        "forceCommonLabels": "--force",
        "labelWithoutSelector": "--without-selector",
        "labelIncludeTemplates": "--include-templates",
    },
    ("commonAnnotations", "annotation"): {"forceCommonAnnotations": "--force"},
}
_PLUGIN_KEYS = ("helmCharts", "helmChartInflationGenerator", "generators", "transformers")
_FILE_KEYS = {"resources", "bases", "components", "crds", "configurations", "files", "envs", "path"}


@dataclass(frozen=True)
class Kustomize:
    """The Kustomize on PATH, and the cache of what it has rendered."""

    cache: RenderCache
    scratch: Path

    @cached_property
    def version(self) -> str:
        return programs.run("kustomize", "version")


@dataclass(frozen=True)
class KustomizeSource:
    kustomize: Kustomize
    tree: Tree
    path: str

    @cached_property
    def _kustomizations(self) -> dict[str, Manifest]:
        files = self.tree.files.items()
        return {n: read_map(each) for n, each in files if posixpath.basename(n) in KUSTOMIZATIONS}

    @cached_property
    def _digest(self) -> str:
        return digest_of(self.tree.files)

    @property
    def has_charts(self) -> bool:
        return any(each.get("helmCharts") for each in self._kustomizations.values())

    def render(self, job: Job) -> Objects:
        settings = json.loads(job.settings)
        inputs = [self.kustomize.version, self._digest, self.path, job.settings]
        kept = None if any(self._other_inputs(settings)) else inputs
        return self.kustomize.cache.objects(kept, job.namespace, lambda: self._text(job, settings))

    def _text(self, job: Job, settings: Manifest) -> str:
        with tempfile.TemporaryDirectory(dir=self.kustomize.scratch) as root:
            self.tree.write(Path(root))
            try:
                return self._built(Path(root, self.path), job, settings)
            except Refused as error:
                said = str(error).replace(f"{root}/", "")
        if doubt := next(self._doubts(job, settings), None):
            raise NotRendered(f"Kustomize failed, but {doubt}: {said}")
        fix = "correct the kustomization, or the source's kustomize settings"
        raise WillNotSync(f"Kustomize refuses {job.place}: {said}", fix)

    def _built(self, directory: Path, job: Job, settings: Manifest) -> str:
        if patches := settings.get("patches"):
            file = next(directory / name for name in KUSTOMIZATIONS if (directory / name).is_file())
            if given := read_map(file.read_bytes()):  # else Kustomize will say what is wrong
                own = given["patches"] if isinstance(given.get("patches"), list) else []
                file.write_text(to_json(given | {"patches": own + patches}), "utf-8")
        for edit in _edits(settings, directory):
            programs.run("kustomize", "edit", *edit, directory=directory)
        known = job.capabilities
        return programs.run(
            *("kustomize", "build", "--enable-helm"),
            *([f"--helm-kube-version={known.kube_version}"] if known.kube_version else []),
            *(f"--helm-api-versions={name}" for name in sorted(known.api_versions)),
            directory=directory,
        )

    def _doubts(self, job: Job, settings: Manifest) -> Iterator[str]:
        """Why Argo CD may succeed where Kustomize failed here."""
        if not job.exact:
            yield "some of its settings are not known here"
        if not self.tree.is_whole:
            yield "a submodule or a linked directory is missing here"
        if settings.get("version"):
            yield "it names another version of Kustomize"
        yield from self._other_inputs(settings)
        for name, kustomization in self._kustomizations.items():
            folder = posixpath.dirname(name)
            for text in (leaf for _, leaf in leaves(kustomization) if isinstance(leaf, str)):
                target = posixpath.normpath(posixpath.join(folder, text.rpartition("=")[2]))
                if target in self.tree.files and folder and not target.startswith(f"{folder}/"):
                    yield "the hub may allow a file outside the kustomization's directory"

    def _other_inputs(self, settings: Manifest) -> Iterator[str]:
        """How the result depends on more than the files and the settings."""
        if any(map(_is_remote, settings.get("components") or ())):
            yield "it reads another repository"
        for kustomization in self._kustomizations.values():
            if any(map(kustomization.get, _PLUGIN_KEYS)):
                yield "it uses charts or plugins"
            for path, text in leaves(kustomization):
                if isinstance(text, str) and _is_remote(text) and _FILE_KEYS.intersection(path):
                    yield "it reads another repository"


def _is_remote(reference: str) -> bool:
    return ":" in reference or reference.startswith("github.com/")


def _edits(settings: Manifest, directory: Path) -> Iterator[list[str]]:
    for key, word in _SET.items():
        if settings.get(key):
            yield ["set", word, "--", settings[key]]
    if images := settings.get("images"):
        yield ["set", "image", "--", *images]
    if replicas := settings.get("replicas"):
        yield ["set", "replicas", "--", *(f"{r.get('name')}={r.get('count')}" for r in replicas)]
    for (key, word), options in _ADDED.items():
        if pairs := settings.get(key):
            flags = (flag for option, flag in options.items() if settings.get(option))
            yield ["add", word, *flags, "--", *(f"{name}:{text}" for name, text in pairs.items())]
    components = settings.get("components") or []
    if settings.get("ignoreMissingComponents"):
        components = [each for each in components if (directory / each).exists()]
    if components:
        yield ["add", "component", "--", *components]
