"""Build an add-on's entry for one cluster from its options, values and objects."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest, Sensitive, Value, marks_in, to_json
from appset_bridge._core.problems import BadInput, Location, Problem, Problems
from appset_bridge._engine.tag_prefix import FIRST_VERSION, TAG_PREFIX, ignored_prefix
from appset_bridge._engine.versions import parse_version
from appset_bridge._fleet.addons.context import BuildContext
from appset_bridge._fleet.addons.manifests import DeclaredObject
from appset_bridge._fleet.addons.parameters import overruled_values
from appset_bridge._fleet.addons.values import Computed, Values
from appset_bridge._fleet.entries.entry import Entry, ValuesInGit
from appset_bridge._fleet.evaluation import given_fields
from appset_bridge._fleet.kinds.external_secret_defaults import overlooking_defaults
from appset_bridge._fleet.kinds.history_limit import HistoryLimits
from appset_bridge._fleet.kinds.manifests_source import as_main_source, manifests_source
from appset_bridge._fleet.kinds.sync_order import in_sync_order, operators_among
from appset_bridge._fleet.model import FleetCluster, Instance, Options


class EntryBuilder:
    def __init__(
        self, addon: str, at: Location, context: BuildContext, values: Values, *, inline: bool
    ) -> None:
        self._addon = addon
        self._at = at
        self._context = context
        self._values = values
        self._inline = inline
        self._history = HistoryLimits(at)
        repo = context.settings.values_repo
        self._values_repo = given_fields(repo) if repo else None
        version = parse_version(context.settings.argocd.version or "")
        self._lacks_tag_prefix = version is not None and version < FIRST_VERSION

    def entry(
        self,
        cluster: FleetCluster,
        instance: Instance | None,
        options: Options,
        computed: Computed,
        objects: Mapping[str, DeclaredObject],
        problems: Problems,
    ) -> Entry:
        source, further = options.source, options.further_sources
        if self._lacks_tag_prefix and any(TAG_PREFIX in each for each in (source or (), *further)):
            problems.add(ignored_prefix(self._at.child("sources")))
        parts = [source, *further]
        if objects:
            parts += [each.manifest for each in objects.values()]
        values_repo, values, size = None, None, 0
        if options.kind == "chart":
            values_repo, values = self._split(computed, options)
            size = sum([piece.size for piece in computed.pieces])
            if source and len(source["helm"]) > 1:  # most have only a release's name
                problems.extend(overruled_values(computed, source))
        if source is None:
            source, values = as_main_source(self._chart(), self.carried(objects, options))
        elif objects:
            further = (*further, manifests_source(self._chart(), self.carried(objects, options)))

        labels = {**self._context.application_labels[cluster.name], **options.labels}
        labels[names.ADDON_LABEL] = self._addon
        if instance:
            labels[names.INSTANCE_LABEL] = instance.name
        annotations = options.annotations
        if self._inline:
            paths = [path for path, mark in marks_in(values) if isinstance(mark, Sensitive)]
            annotations = {**annotations, names.SENSITIVE_ANNOTATION: to_json(paths)}
        preserve = options.preserve if cluster.preserve is None else cluster.preserve
        prefix = release_name(self._addon, instance)
        entry = Entry(
            name=options.application or f"{prefix}-{cluster.scope['nameNormalized']}",
            cluster=cluster.name,
            server=cluster.server,
            namespace=options.namespace if options.in_destination else "",
            project=options.project,
            source=source,
            values=values,
            labels=labels,
            annotations=annotations,
            settings=options.settings,
            preserve=cluster.discovered if preserve is None else preserve,
            values_repo=values_repo,
            further_sources=further,
            by_name=options.by_name,
        )
        if objects:
            entry = overlooking_defaults(entry, (each.manifest for each in objects.values()))
        return self._history.applied(entry, parts, size, problems)

    def carried(
        self, objects: Mapping[str, DeclaredObject], options: Options
    ) -> dict[str, Manifest]:
        """The objects as Argo CD gets them, sorted so that reordering a file changes nothing."""
        manifests = {key: objects[key].manifest for key in sorted(objects)}
        if options.source is None:
            return manifests
        places = (
            each.get("chart", each.get("path"))
            for each in (options.source, *options.further_sources)
        )
        operators = operators_among([self._addon, *(p for p in places if isinstance(p, str))])
        return {key: in_sync_order(each, operators) for key, each in manifests.items()}

    def _chart(self) -> Manifest:
        if self._context.manifests_chart is None:
            cause = "manifests and externalSecrets travel in a chart, and the fleet names none"
            fix = (
                "run `appset-bridge chart charts/manifests`, commit the result, and add to the "
                "fleet file\nmanifestsChart: {repo: URL, path: charts/manifests, version: main}"
            )
            raise BadInput(Problem("manifests-chart", self._at, cause, fix))
        return self._context.manifests_chart

    def _split(self, computed: Computed, options: Options) -> tuple[ValuesInGit | None, Value]:
        """Split the values into files that Argo CD reads from Git, and values for the entry."""
        if not (repo := options.values_repo or self._values_repo):
            return None, computed.values
        files, carried = self._values.split(computed)
        place = repo.get("path", self._context.inputs.place_in_repository())
        paths = [posixpath.normpath(posixpath.join(place or "", file)) for file in files]
        if any(path.startswith(("../", "/")) for path in paths):
            cause = "a values file lies outside the repository that valuesRepo names"
            fix = "move the file, or set valuesRepo.path to the project's directory there"
            raise BadInput(Problem("values-repo", self._at.child("valuesFiles"), cause, fix))
        if paths and any(each.get("ref") == "values" for each in options.further_sources):
            cause = 'a source has the ref "values", which valuesRepo needs for itself'
            raise BadInput(Problem("conflict", self._at.child("sources"), cause, "rename that ref"))
        in_git = ValuesInGit(repo["url"], repo["revision"], tuple(f"$values/{p}" for p in paths))
        return in_git if paths else None, carried


def release_name(addon: str, instance: Instance | None) -> str:
    """The Helm release's name by default, with which the Application's name starts."""
    return f"{addon}-{instance.name}" if instance else addon
