"""Provide one stack's files, sources and hub to the layers that do no I/O."""

from __future__ import annotations

import os
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from appset_bridge._core.copies import Secrets
from appset_bridge._core.marks import Manifest, Unknown, Value
from appset_bridge._core.names import type_token
from appset_bridge._core.problems import BadInput, Location, Problem, Problems, suggestion, warning
from appset_bridge._core.text import decode
from appset_bridge._deploy.gate_reading import with_gates
from appset_bridge._deploy.reader import Claim, Namespace, View, reading
from appset_bridge._expr.usage import sources_in
from appset_bridge._fleet.build import build, source_requests
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.checks import without_ignored
from appset_bridge._fleet.declared_vars import with_declared_vars
from appset_bridge._fleet.evaluation import resolved
from appset_bridge._fleet.includes import gather, read_fleet_file
from appset_bridge._fleet.inputs import Fragment, LastDeploy, LoadedSource, RotationKey
from appset_bridge._fleet.known_secrets import exposed_secrets, known_secrets
from appset_bridge._fleet.model import FleetCluster
from appset_bridge._fleet.objects.manifests import ROTATION_KEY, Role
from appset_bridge._fleet.objects.record import key_secret_name
from appset_bridge._fleet.objects.secret_data import secret_field
from appset_bridge._fleet.source_use import unknowns_in_use
from appset_bridge._fleet.spec.fleet import FleetSettings
from appset_bridge._fleet.spec.source import SourceSpec
from appset_bridge._kube.client import Client, Connection, KubeError
from appset_bridge._plan.deployed import Deployed
from appset_bridge._plan.source_paths import path_problems
from appset_bridge._project.hidden_inputs import python_only
from appset_bridge._project.last_deploy import last_deploy
from appset_bridge._project.progress import counting
from appset_bridge._project.revision import Revision
from appset_bridge._project.stack_config import ProjectFiles, StackConfig, unreadable
from appset_bridge._project.typos import typo_errors
from appset_bridge._sources.files import Disk, Files
from appset_bridge._sources.git import repository_root
from appset_bridge._sources.load import Access, Loaded, SourceRequest, load_sources, read_object
from appset_bridge._sources.stacks import HOW_TO_DECRYPT

if TYPE_CHECKING:
    from appset_bridge._plan.prediction import Git

T = TypeVar("T")

FLEET_RESOURCE = "fleet"  # the name that Fleet.from_stack() gives its component


@cache
def _client(connection: Connection) -> Client:
    return Client(connection)


@cache
def _namespace(connection: Connection, name: str) -> Namespace:
    return Namespace(_client(connection), name, counting)


def forget_hubs() -> None:
    """Drop what was cached of each hub, because something may have written to it since."""
    _namespace.cache_clear()


def _locked_in_use(bundle: Bundle) -> Iterator[Problem]:
    """An error for each secret of another stack that is in use and cannot be decrypted."""
    sources = sources_in(bundle.scope)
    for unknown in unknowns_in_use(sources) if sources else ():
        if not unknown.pending:
            cause = f"{unknown.origin} is a secret of another stack that cannot be decrypted here"
            yield Problem("source-unreachable", bundle.at.child("sources"), cause, HOW_TO_DECRYPT)


@dataclass
class Project:
    """One stack of a Pulumi project, with access to its files, its sources and its hub."""

    directory: Path
    config: StackConfig
    claim: Claim
    root: Path | None = None  # where Pulumi.yaml is, if the program runs elsewhere
    files: Files = field(default_factory=Disk)
    live: bool = False  # the hub is in use, so one that cannot be read is an error
    strict: bool = False  # so is any source that is out of reach
    read_stack: Callable[[str], dict[str, Value]] | None = None
    plans: Mapping[str, Path] = field(default_factory=dict)  # --tf-plan
    repositories: Mapping[str, Path] = field(default_factory=dict)  # --repo
    target: str | None = None  # --base: the branch that the change would land on
    states: dict[Any, Any] = field(default_factory=dict)  # shared with other revisions
    notes: list[Problem] = field(default_factory=list)  # warnings about what is out of reach
    isolated: bool = False  # under Pulumi's mocks, where no hub and no backend may be reached
    adjust_cluster: Callable[[FleetCluster], FleetCluster] | None = None  # --kube-version

    def __post_init__(self) -> None:
        self._texts: dict[str, str | None] = {}
        self._views: dict[str, View] = {}
        self._keys: dict[str, RotationKey] = {}

    @classmethod
    def open(cls, directory: Path, stack: str | None, *, live: bool = False) -> Project:
        """Open a project from its files alone, as the command does, without a Pulumi backend."""
        found = ProjectFiles(directory, Disk())
        config = found.config(found.choose_stack(stack))
        kind = type_token("Fleet")
        urn = f"urn:pulumi:{config.stack}::{config.project}::{kind}::{FLEET_RESOURCE}"
        claim = Claim(urn, any_name=True)
        return cls(found.program_directory, config, claim, live=live, root=directory)

    def at_revision(self, reference: str) -> Project:
        """The same stack at a Git revision, with no Terraform plan applied."""
        revision = Revision.at(self.directory, reference)
        config = ProjectFiles(self.root or self.directory, revision).config(self.config.stack)
        if isinstance(config.hub, Unknown) or config.project != self.config.project:
            config = replace(config, hub=self.config.hub)
        return replace(self, config=config, files=revision, plans={}, notes=[])

    def has_fleet(self) -> bool:
        return self.text(self.config.fleet) is not None

    def fleet_file(self) -> Fragment:
        named_at = Location(self.config.fleet)
        if self.text(self.config.fleet) is None and not self.glob("", "Pulumi.y*ml"):
            fix = "run this in the project's directory, or start one with `appset-bridge init`"
            raise BadInput(Problem("missing-file", named_at, "there is no fleet file here", fix))
        if self.text(self.config.fleet) is None and self.root:
            name = ProjectFiles(self.root, self.files).program.name
            if problem := python_only(self.text(name), name, self.config.fleet):
                raise BadInput(problem)
        return read_fleet_file(os.path.normpath(self.config.fleet), self, named_at)

    def scope(self, root: Fragment, *, checked: bool = True) -> dict[str, Value]:
        """The stack's names for expressions, with the defaults of the vars that ``root`` declares.

        What needs only a part of the fleet is not ``checked``, so that no other var can stop it.
        """
        problems, config = Problems(), self.config
        scope = with_declared_vars(root, config.scope, config.vars_at, problems)
        if checked and problems.errors:
            raise BadInput(*problems.errors, *config.warnings)
        return scope

    def bundle(
        self, root: Fragment | None = None, *, alone: bool = False, earlier: Bundle | None = None
    ) -> Bundle:
        root = root or self.fleet_file()
        esc = [self.config.esc] if self.config.esc else []
        try:
            bundle = self._built(root, alone, earlier)
        except BadInput as error:  # a var that is missing may be one of the environment's
            raise BadInput(*error.problems, *esc) from None
        if self.strict and (locked := list(_locked_in_use(bundle))):
            raise BadInput(*locked)
        found = Problems()
        if not isinstance(self.files, Revision):  # a mistake at the base must not stop its repair
            found.add(*path_problems(bundle, self.git), *exposed_secrets(bundle))
            found.extend(typo_errors(bundle, self._other_stacks()))
        found.check()
        notes = [*esc, *self.config.warnings, *dict.fromkeys(self.notes)]
        warnings = [*notes, *bundle.warnings, *found.warnings]
        return replace(bundle, warnings=without_ignored(warnings, bundle.settings))

    def _built(self, root: Fragment, alone: bool, earlier: Bundle | None) -> Bundle:
        make = partial(build, root, self.scope(root), self.claim.urn, self, alone=alone)
        make = partial(make, adjust_cluster=self.adjust_cluster)
        try:
            return make(earlier=earlier)
        except BadInput as error:
            if isinstance(self.files, Revision) and any(
                p.code == "sensitive" for p in error.problems
            ):
                return make(tolerate="sensitive values")  # so that the repair can be planned
            raise

    def _other_stacks(self) -> Iterator[Bundle]:
        """The fleet of each of the project's other stacks, as far as it can be built here."""
        directory = self.root or self.directory
        for stack in () if self.isolated else ProjectFiles(directory, Disk()).stacks():
            with suppress(BadInput):
                if stack != self.config.stack:
                    yield Project.open(directory, stack).as_far_as_it_builds()

    def as_far_as_it_builds(self) -> Bundle:
        root = self.fleet_file()
        return build(root, self.scope(root, checked=False), self.claim.urn, self, tolerate="errors")

    def secrets(self) -> Secrets:
        """What the fleet knows to be secret, as far as it can be evaluated."""
        try:
            bundle = self.as_far_as_it_builds()
        except BadInput:
            return Secrets()
        return Secrets(known_secrets(bundle), bundle.scope["sources"].public)

    def deployed(self, bundle: Bundle) -> Deployed:
        uses_info = any(item.role is Role.INFO for item in bundle.others)
        deployed = self.view(bundle.namespace).deployed(uses_info=uses_info)
        return with_gates(deployed, bundle, self._hub_client, self._stacks)

    def _hub_client(self, context: str | None) -> Client:
        own = self.connection()
        return _client(replace(own, context=context) if context else own)

    def _stacks(self) -> list[str]:
        return ProjectFiles(self.root or self.directory, self.files).stacks()

    def namespace(self) -> str:
        """Argo CD's namespace, taken from the fleet file without loading any source."""
        if not self.has_fleet():
            return FleetSettings().namespace
        root, problems = self.fleet_file(), Problems()
        given = root.only("namespace") if isinstance(root.data, dict) else root
        settings = resolved(FleetSettings, given, self.scope(root, checked=False), problems)
        problems.check()
        assert settings
        return settings.namespace

    def view(self, namespace: str) -> View:
        if namespace not in self._views:
            at = Location(f"stack {self.config.stack}")
            with reading(at):
                self._views[namespace] = View(
                    _namespace(self.connection(), namespace), self.claim, at
                )
        return self._views[namespace]

    def connection(self) -> Connection:
        if self.isolated:
            raise KubeError("no hub is read under Pulumi's mocks")
        if isinstance(self.config.hub, Unknown):
            raise KubeError(f"{self.config.hub.origin} is a secret that cannot be decrypted here")
        return self.config.hub

    @cached_property
    def git(self) -> Git:
        """Local checkouts, for Git generators."""

        @cache
        def checkouts() -> Git:
            from appset_bridge._sources.git_checkout import local_checkouts

            head = self.files.commit if isinstance(self.files, Revision) else None
            return local_checkouts(
                self.repositories,
                self.directory,
                working_tree=not head,
                head=head,
                target=self.target,
            )

        return lambda url, revision: checkouts()(url, revision)

    def load_source(self, name: str) -> Loaded:
        """Load one of the fleet's sources by name, or else a Terraform state by path or URL."""
        problems, fragments, scope = Problems(), {}, self.config.scope
        is_address = "/" in name or (self.directory / name).exists()
        if self.has_fleet() or not is_address:
            scope = self.scope(root := self.fleet_file(), checked=False)
            fragments = gather(root, scope, self, problems).named["sources"]
        if name not in fragments and not is_address:
            fix = suggestion(name, fragments, "The sources")
            problems.add(
                Problem(
                    "unknown-source",
                    Location(self.config.fleet),
                    f'there is no source "{name}"',
                    fix,
                )
            )
            problems.check()
        if name not in fragments:
            fragments, name = {"state": Fragment({"terraform": name}, Location("SOURCE"))}, "state"
        problems = Problems()
        requests, _ = source_requests({name: fragments[name]}, scope, problems)
        loaded = self._load(requests, problems)
        problems.check()
        self.notes += problems.warnings
        if name in loaded and len(fragments) > 1:  # another source may mark what this one repeats
            requests, _ = source_requests(fragments, scope, Problems())
            loaded = self._load(requests, Problems())
        if name not in loaded:
            cause = "the source's settings hold a secret that cannot be decrypted here"
            raise BadInput(
                Problem("not-known", fragments[name].at, cause, "set PULUMI_CONFIG_PASSPHRASE")
            )
        return loaded[name]

    # What the core asks for: see Inputs.

    def text(self, path: str) -> str | None:
        if path not in self._texts:
            try:
                self._texts[path] = decode(self.files.read(self.directory / path), path)
            except (FileNotFoundError, NotADirectoryError, ValueError):
                self._texts[path] = None
            except OSError as error:
                raise BadInput(unreadable(path, error)) from None
        return self._texts[path]

    def glob(self, directory: str, pattern: str) -> list[str]:
        try:
            found = self.files.glob(self.directory / directory, pattern)
        except OSError as error:
            raise BadInput(unreadable(str(Path(directory, pattern)), error)) from None
        return sorted(os.path.relpath(path, self.directory) for path in found if not path.is_dir())

    def place_in_repository(self) -> str | None:
        return self._place

    @cached_property
    def _place(self) -> str | None:
        root = repository_root(self.directory)
        return self.directory.resolve().relative_to(root).as_posix() if root else None

    def sources(
        self, requests: Mapping[str, tuple[SourceSpec, Fragment]], problems: Problems
    ) -> dict[str, LoadedSource]:
        loaded = self._load(requests, problems)
        return {
            name: LoadedSource(each.value, each.stamps, each.is_glob, each.unread)
            for name, each in loaded.items()
        }

    def _load(
        self, requests: Mapping[str, tuple[SourceSpec, Fragment]], problems: Problems
    ) -> dict[str, Loaded]:
        located = {
            name: SourceRequest(spec, fragment.at, self.directory / fragment.directory)
            for name, (spec, fragment) in requests.items()
        }
        return load_sources(located, self._access(), problems)

    def _access(self) -> Access:
        files = (
            replace(self.files, lenient=True) if isinstance(self.files, Revision) else self.files
        )
        return Access(
            hub=lambda: _client(self.connection()),
            read_stack=self.read_stack,
            strict=self.strict,
            plans=self.plans,
            files=files,
            cache=self.states,
            isolated=self.isolated,
            progress=lambda items, total: counting(items, "States", total),
        )

    def read_object(
        self, kind: Literal["configMap", "secret"], name: str, at: Location, problems: Problems
    ) -> dict[str, Value] | Unknown:
        return read_object(kind, name, at, self._access(), problems)

    def foreign_clusters(self, namespace: str, at: Location) -> Sequence[Manifest] | Unknown:
        try:
            return self.view(namespace).foreign_clusters()
        except BadInput as error:
            if self.live:
                raise
            cause = f"{error.problems[0].cause}. Discovered clusters are left out"
            self.notes.append(warning("hub", at, cause, error.problems[0].fix))
            return Unknown("the hub", pending=False)

    def last_deploy(self, namespace: str) -> LastDeploy | None:
        return last_deploy(self.view(namespace).deployed()) if self.live else None

    def progress(self, items: Iterable[T], total: int) -> Iterable[T]:
        return counting(items, "Add-ons", total)

    def rotation_key(self, namespace: str) -> RotationKey | Unknown:
        if not self.live:
            return Unknown("the hub's rotation key", pending=False)
        if namespace not in self._keys:
            view = self.view(namespace)
            name = key_secret_name(view.record_name)
            key = secret_field(view.secret(name) or {}, ROTATION_KEY) or secrets.token_hex(32)
            self._keys[namespace] = RotationKey(name, key)
        return self._keys[namespace]
