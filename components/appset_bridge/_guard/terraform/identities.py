"""Warn of a ServiceAccount that names a cloud identity which does not trust it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property

from appset_bridge._applications.application import App
from appset_bridge._core.marks import Manifest
from appset_bridge._core.problems import Problem, listed, warning
from appset_bridge._engine.world import part
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._guard.terraform.estate import Estate
from appset_bridge._plan.prediction import place_of
from appset_bridge._terraform.resources import Resources
from appset_bridge._terraform.trust import ANNOTATIONS, Trust, trusts


class Identities:
    """The identities of an estate, after its plans."""

    def __init__(self, bundle: Bundle, estate: Estate) -> None:
        self._bundle = bundle
        self._estate = estate

    @cached_property
    def _before(self) -> dict[tuple[str, str], Trust]:
        plans = self._estate.plans.items()
        earlier = {state: Resources(plan.before.__iter__, state) for state, plan in plans}
        return trusts((self._estate.states | earlier).values()) if earlier else {}

    @cached_property
    def _after(self) -> dict[tuple[str, str], Trust]:
        found = trusts(self._estate.states.values())
        for key, trust in found.items():
            if trust.subjects is None and key in self._before and self._before[key].subjects:
                found[key] = trust._replace(subjects=frozenset())  # a plan takes its last grant
        return found

    def changed(self) -> set[str]:
        """The names of the identities whose trust a plan changes."""
        before = self._before.items()
        return {k[1] for k, old in before if self._after.get(k, old).subjects != old.subjects}

    def warnings(self, accounts: Iterable[tuple[App, Manifest]]) -> Iterator[Problem]:
        """``accounts`` holds the metadata of ServiceAccounts, each with its Application."""
        refused: dict[tuple[str | None, str, Trust], set[str]] = {}
        for app, metadata in accounts:
            for account, trust in self._refusing(app, metadata):
                refused.setdefault((app.set_name, account, trust), set()).add(app.name)
        for (set_name, account, trust), apps in refused.items():
            trusted = f"only {listed(trust.accounts)}" if trust.accounts else "no ServiceAccount"
            cause = (
                f"ServiceAccount {account} of {listed(sorted(apps))} names {trust.address}, "
                f"which trusts {trusted}"
            )
            fix = "make the identity trust that namespace and name, or change them in the add-on"
            yield warning("untrusted-account", place_of(self._bundle, set_name), cause, fix)

    def _refusing(self, app: App, metadata: Manifest) -> Iterator[tuple[str, Trust]]:
        for annotation, value in part(metadata, "annotations").items():
            is_identity = annotation in ANNOTATIONS and isinstance(value, str)
            if is_identity and (trust := self._after.get((annotation, value))):
                default = part(app.manifest, "spec", "destination").get("namespace")
                namespace, name = metadata.get("namespace") or default, metadata.get("name")
                if isinstance(namespace, str) and namespace and trust.refuses(namespace, str(name)):
                    yield f"{namespace}/{name}", trust
