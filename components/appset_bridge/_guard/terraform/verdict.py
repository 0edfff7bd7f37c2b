"""Stop a Terraform plan that destroys a cluster or a resource that Applications still need."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from appset_bridge._applications.application import App
from appset_bridge._core.problems import Location, Problem, arranged, counted, listed, warning
from appset_bridge._guard.allow_delete import fleet_line
from appset_bridge._guard.terraform.estate import ENTRY_PREFIX, Estate, Identifier
from appset_bridge._guard.terraform.lost_clusters import LostCluster, lost_clusters
from appset_bridge._guard.terraform.mentions import mentions
from appset_bridge._guard.verdict import Verdict
from appset_bridge._plan.comparison import Comparison
from appset_bridge._terraform.identifiers import may_be_chance
from appset_bridge._terraform.planned import PlannedResources

_MOST_SHOWN = 30
_IF_MEANT = "if this is meant, put this line in the fleet"

# By a destroyed resource's address: the keys of its identifiers in use, and the Applications.
_Uses = dict[str, tuple[set[str], set[str]]]


def guard_plans(
    verdict: Verdict, comparison: Comparison, plans: Mapping[str, PlannedResources]
) -> Verdict:
    """Add the findings on Terraform's plans, which are given by NAME or NAME/MATCH."""
    checks = _Checks(comparison, Estate(comparison.bundle, plans))
    found = list(checks.problems())
    used = {comparison.bundle.allow_delete[pattern] for pattern in checks.used}
    warnings = [w for w in verdict.warnings if w.code != "unused-allow-delete" or w.at not in used]
    return replace(
        verdict,
        stops=arranged([*verdict.stops, *(each for each in found if each.severity == "error")]),
        warnings=arranged([*warnings, *(each for each in found if each.severity == "warning")]),
    )


class _Checks:
    def __init__(self, comparison: Comparison, estate: Estate) -> None:
        self._comparison = comparison
        self._bundle = comparison.bundle
        self._estate = estate
        self.used: set[str] = set()  # the entries of `allowDelete` that have allowed something

    def problems(self) -> Iterator[Problem]:
        for state, plan in self._estate.plans.items():
            if plan.leaves_nothing and "/" not in state:
                cause = f'the plan leaves nothing in source "{state}", which the fleet still reads'
                fix = "drop the source and what uses it, or every run fails once this is applied"
                yield warning("destroyed-source", self._estate.place_of(state), cause, fix)
        if any(self._estate.destroyed()):
            lost = list(lost_clusters(self._comparison.transition, self._estate))
            yield from self._clusters(lost)
            yield from self._resources({each.server for each in lost if not each.is_replaced})

    def _allows(self, name: str) -> bool:
        matching = self._bundle.allowed.matching(name)
        self.used.update(matching)
        return bool(matching)

    def _applications(self, *, after: bool) -> list[App]:
        """Anyone's Applications, before or after the change."""
        comparison, deployed = self._comparison, self._comparison.deployed
        apps: dict[str, App | None] = dict(deployed.applications)
        for outcome in comparison.forecast.outcomes.values():
            apps |= outcome.apps
        apps |= {each.name: each.after if after else each.before for each in comparison.changes}
        return [*filter(None, apps.values()), *deployed.other_namespaces.applications]

    def _clusters(self, lost: Collection[LostCluster]) -> Iterator[Problem]:
        servers = self._comparison.transition.old.servers
        on_server: dict[str, list[str]] = {each.server: [] for each in lost}
        for app in self._applications(after=False) if lost else ():
            on_server.get(app.server(servers), []).append(app.name)
        refused = [
            (each, names)
            for each in lost
            if not (each.is_replaced and each.name in self._bundle.checks.replaceable)
            if not all(self._allows(ENTRY_PREFIX + address) for address in each.addresses)
            if (names := sorted(n for n in on_server[each.server] if not self._allows(n)))
        ]
        replaced = [each.name for each, _ in refused if each.is_replaced]
        removed = [name for each, names in refused if not each.is_replaced for name in names]
        may_replace = fleet_line("allowReplace", [*self._bundle.checks.allow_replace, *replaced])
        may_delete = fleet_line("allowDelete", [*self._bundle.allow_delete, *removed])
        for each, names in refused:
            cause = (
                f'the plan for "{each.state}" {"replaces" if each.is_replaced else "destroys"} '
                f"cluster {each.name} ({listed(each.addresses, 3)}), with the workloads of "
                f"{counted(len(names), 'Application')}: {listed(names, _MOST_SHOWN)}"
            )
            at = self._estate.place_of(each.state)
            if each.is_replaced:
                yield Problem("cluster-replaced", at, cause, f"{_IF_MEANT}:\n{may_replace}")
            else:
                fix = f"retire the cluster from the fleet first. Or,\n{_IF_MEANT}:\n{may_delete}"
                yield Problem("cluster-destroyed", at, cause, fix)

    def _resources(self, gone_servers: Collection[str]) -> Iterator[Problem]:
        estate, servers = self._estate, self._comparison.transition.new.servers
        apps = self._applications(after=True)
        if gone_servers:  # those Applications are judged with their cluster
            apps = [app for app in apps if app.server(servers) not in gone_servers]
        certain: dict[Location, _Uses] = {}
        doubtful: dict[Location, _Uses] = {}
        for text, users in mentions(apps, estate.identifiers).items():
            for each in () if text in estate.remaining_identifiers else estate.identifiers[text]:
                if not self._allows(ENTRY_PREFIX + each.resource.address):
                    group = doubtful if self._is_in_doubt(each, text) else certain
                    uses = group.setdefault(estate.place_of(each.state), {})
                    keys, names = uses.setdefault(each.resource.address, (set(), set()))
                    keys.add(each.key)
                    names.update(app.name for app in users)

        for at, uses in certain.items():
            head = "the plan destroys what Applications still have in their values:"
            fix = self._fix(address for each in certain.values() for address in each)
            yield Problem("destroyed-in-use", at, _described(head, uses), fix)
        for at, uses in doubtful.items():
            if rest := {k: v for k, v in uses.items() if k not in certain.get(at, ())}:
                head = "the plan destroys what Applications may still have in their values:"
                yield warning("destroyed-maybe-in-use", at, _described(head, rest), self._fix(rest))

    def _is_in_doubt(self, identifier: Identifier, text: str) -> bool:
        """Whether the match may be chance, or the thing that the text names may go on existing."""
        resource = identifier.resource
        name = (resource.successor or {}).get("name")
        # What is made anew under the same name gets back an ARN or a link that is built from that.
        comes_back = isinstance(name, str) and re.search(f"[:/]{re.escape(name)}$", text)
        return (
            may_be_chance(identifier.key, text)
            or bool(comes_back)
            or text in self._estate.remaining_texts
        )

    def _fix(self, addresses: Iterable[str]) -> str:
        entries = [*self._bundle.allow_delete, *sorted({ENTRY_PREFIX + a for a in addresses})]
        line = fleet_line("allowDelete", entries)
        return f"first take it out of the values, and deploy that. Or,\n{_IF_MEANT}:\n{line}"


def _described(head: str, uses: _Uses) -> str:
    lines = [
        f"{address}: its {listed(sorted(keys))} is in {listed(sorted(names), _MOST_SHOWN)}"
        for address, (keys, names) in sorted(uses.items())
    ]
    more = [f"and {len(lines) - _MOST_SHOWN:,} more"] * (len(lines) > _MOST_SHOWN)
    return "\n".join([head, *lines[:_MOST_SHOWN], *more])
