"""One level of an add-on's settings: the fleet's defaults, the add-on itself, or an override."""

from __future__ import annotations

from collections.abc import Iterable
from fnmatch import fnmatchcase

from appset_bridge._core.marks import Unknown, Value
from appset_bridge._core.problems import BadInput, Location, Problem, Problems
from appset_bridge._core.validation import keys_of, validate
from appset_bridge._expr.template import Template
from appset_bridge._fleet.evaluation import compiled, given_fields
from appset_bridge._fleet.inputs import Fragment, Scope
from appset_bridge._fleet.model import Options
from appset_bridge._fleet.spec.addon import Override, Settings

_KEYS = {*keys_of(Settings), "version"}
_APART = ("values", "valuesFiles", "secrets")
_MERGED = ("chart", "labels", "annotations")
_SPEC_KEYS = ("syncPolicy", "ignoreDifferences")  # these stand in an Application as they are
_DEFAULT_SYNC_POLICY = {"automated": {"selfHeal": True}, "syncOptions": ["CreateNamespace=true"]}


class Layer:
    def __init__(self, fragment: Fragment, problems: Problems) -> None:
        self.fragment = fragment
        self.templates: dict[str, Template] = {
            key: compiled(fragment.child(key), problems)
            for key, data in fragment.data.items()
            if key in _KEYS and data is not None
        }
        self.varying = {key for key, each in self.templates.items() if "cluster" in each.names}
        self._settings_keys = [key for key in self.templates if key not in _APART]
        self._constant: dict[str, Value] = {}

    def field(self, key: str, scope: Scope) -> Value:
        """A key's checked data. Raises ``BadInput`` or ``NotKnown``."""
        if key in self._constant:
            return self._constant[key]
        errors: list[Problem] = []
        data = self.templates[key].evaluate(scope, errors)
        if errors:
            raise BadInput(*errors)
        checked = given_fields(validate(Override, {key: data}, self.fragment.at)).get(key)
        if key not in self.varying:
            self._constant[key] = checked
        return checked

    def settings(self, scope: Scope, keys: Iterable[str] | None = None) -> dict[str, Value]:
        found: dict[str, Value] = {}
        errors: list[Problem] = []
        for key in self._settings_keys if keys is None else keys:
            try:
                if key in self.templates and (value := self.field(key, scope)) is not None:
                    found[key] = value
            except BadInput as error:
                errors += error.problems
        if errors:
            raise BadInput(*errors)
        if "version" in found:
            found["chart"] = {**found.get("chart", {}), "version": found.pop("version")}
        return found

    @property
    def same_settings_everywhere(self) -> bool:
        return self.varying.isdisjoint(self._settings_keys)


def combined(
    layers: Iterable[Layer], scope: Scope, keys: list[str] | None = None
) -> dict[str, Value]:
    """The later layer wins: key by key in the chart, labels and annotations, else as a whole."""
    whole: dict[str, Value] = {"syncPolicy": _DEFAULT_SYNC_POLICY}
    found = Problems()
    for layer in layers:
        with found.caught():
            for key, value in layer.settings(scope, keys).items():
                earlier = whole.get(key, {}) if key in _MERGED else None
                if key == "chart" and earlier and ("name" in value or "path" in value):
                    earlier = {k: v for k, v in earlier.items() if k not in ("name", "path")}
                whole[key] = value if earlier is None else earlier | value
    found.check()
    return whole


def options_from(addon: str, settings: dict[str, Value], at: Location) -> Options:
    chart = _chart(settings.get("chart", {}), at.child("chart"))
    where = {"chart": chart["name"]} if "name" in chart else {"path": chart["path"]}
    helm = {"releaseName": settings.get("releaseName", addon)}
    return Options(
        source={
            "repoURL": chart["repo"],
            **where,
            "targetRevision": chart["version"],
            "helm": helm,
        },
        namespace=settings.get("namespace", addon),
        project=settings.get("project", "default"),
        application=settings.get("applicationName"),
        labels=settings.get("labels", {}),
        annotations=settings.get("annotations", {}),
        settings={key: settings[key] for key in _SPEC_KEYS if settings.get(key)},
        values_repo=settings.get("valuesRepo"),
        restart_paths=tuple(settings.get("restartOnRotation", ())),
        preserve=settings.get("preserveResourcesOnDeletion"),
    )


def _chart(given: dict[str, Value], at: Location) -> dict[str, str | Unknown]:
    chart = dict(given)
    repo = chart.get("repo")
    if isinstance(repo, str) and repo.startswith("oci://") and "path" not in chart:
        # Argo CD knows a registry that holds charts by its having no scheme.
        chart["repo"] = repo.removeprefix("oci://").rstrip("/")
        if "name" not in chart and "/" in chart["repo"]:
            chart["repo"], chart["name"] = chart["repo"].rsplit("/", 1)
    fix = "write chart: {repo: URL, name: NAME, version: VERSION}, with path for name in Git"
    missing = [key for key in ("repo", "version") if key not in chart]
    if "name" not in chart and "path" not in chart:
        missing.insert(-1 if "version" in missing else len(missing), "name")
    if missing:
        raise BadInput(Problem("missing-key", at, f"the chart has no {' or '.join(missing)}", fix))
    if "name" in chart and "path" in chart:
        raise BadInput(Problem("conflict", at, "the chart has both a name and a path", fix))
    return {key: chart[key] for key in ("repo", "name", "path", "version") if key in chart}


def named_by(name: str, patterns: Iterable[str]) -> bool:
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)
