"""One level of an add-on's settings: the fleet's defaults, the add-on itself, or an override."""

from __future__ import annotations

from collections.abc import Iterable
from fnmatch import fnmatchcase

from appset_bridge._core.marks import Unknown, Value
from appset_bridge._core.problems import BadInput, Problem, Problems
from appset_bridge._core.validation import NotKnown, keys_of, validate
from appset_bridge._expr.template import Template
from appset_bridge._fleet.evaluation import compiled, given_fields, refuse_sensitive
from appset_bridge._fleet.inputs import Fragment, Scope
from appset_bridge._fleet.spec.addon import Override, Settings

# What reads one of these names is evaluated again for each Application.
PER_RELEASE = ("cluster", "each")

_KEYS = {*keys_of(Settings), "version"}
_APART = ("values", "valuesFiles", "secrets", "manifests", "externalSecrets")
# These have fields of any type, such as helm.valuesObject.
_FREE_FORM = ("sources", "kustomize")
# An unknown text inside one of these hides nothing: the Application exists all the same.
_MAY_HOLD_UNKNOWNS = ("helm", "kustomize", "directory", "info")


class Layer:
    def __init__(
        self, fragment: Fragment, problems: Problems, *, is_defaults: bool = False
    ) -> None:
        self.fragment = fragment
        self.is_defaults = is_defaults
        self.values_at = fragment.at.child("values")
        self.templates: dict[str, Template] = {
            key: compiled(fragment.child(key), problems)
            for key, data in fragment.data.items()
            if key in _KEYS and data is not None
        }
        self.varying = {
            key for key, each in self.templates.items() if not each.names.isdisjoint(PER_RELEASE)
        }
        self._settings_keys = [key for key in self.templates if key not in _APART]
        self._constant: dict[str, Value] = {}

    def field(self, key: str, scope: Scope) -> Value:
        """Evaluate and validate one key of the layer. Raises ``BadInput`` or ``NotKnown``."""
        if key in self._constant:
            return self._constant[key]
        errors: list[Problem] = []
        data = self.templates[key].evaluate(scope, errors)
        if errors:
            raise BadInput(*errors)
        try:
            checked = given_fields(validate(Override, {key: data}, self.fragment.at)).get(key)
        except NotKnown as error:
            if key not in _MAY_HOLD_UNKNOWNS or isinstance(data, Unknown):
                raise
            checked = error.data[key]
        if key in _FREE_FORM:
            refuse_sensitive(checked, self.fragment.at.child(key))
        if key not in self.varying:
            self._constant[key] = checked
        return checked

    def settings(self, scope: Scope) -> dict[str, Value]:
        found: dict[str, Value] = {}
        errors: list[Problem] = []
        for key in self._settings_keys:
            try:
                if (value := self.field(key, scope)) is not None:
                    found[key] = value
            except BadInput as error:
                errors += error.problems
        if errors:
            raise BadInput(*errors)
        return found

    @property
    def same_settings_everywhere(self) -> bool:
        return self.varying.isdisjoint(self._settings_keys)


def named_by(name: str, patterns: Iterable[str]) -> bool:
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)
