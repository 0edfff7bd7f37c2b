"""Read what windows and promotion need beyond the hub's objects: repairs, and other stacks."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from appset_bridge._applications.readiness import State, readiness
from appset_bridge._core import names
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.owner import Owner
from appset_bridge._core.problems import BadInput, Problem, Problems, suggestion
from appset_bridge._deploy.ledger_store import LedgerDamaged, LedgerStore
from appset_bridge._deploy.normalize import owner_of
from appset_bridge._deploy.objects import HubObjects
from appset_bridge._deploy.reader import reading
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.objects.record import ledger_name
from appset_bridge._fleet.rollouts.policy import Promotion
from appset_bridge._kube.client import Client, KubeError
from appset_bridge._ledger.ledger import Ledger
from appset_bridge._plan.deployed import Deployed, EarlierStack
from appset_bridge._plan.gated import gated_entries
from appset_bridge._plan.hub_entries import set_changes
from appset_bridge._plan.ingredients import AddonIngredients
from appset_bridge._plan.promotion import news_in
from appset_bridge._plan.windows import projects_with_windows

Hubs = Callable[[str | None], Client]  # by kubeconfig context. None is the stack's own hub


def with_gates(
    deployed: Deployed, bundle: Bundle, hubs: Hubs, stacks: Callable[[], Collection[str]]
) -> Deployed:
    """``stacks`` gives those that have a file in the project. Raises ``BadInput``.

    Another stack is read only for a change that it may hold, or for a `promotion` that is new.
    """
    policy, has_sync_windows = bundle.rollout_policy, projects_with_windows(bundle, deployed)
    if not (policy.windows or policy.promotions or has_sync_windows):
        return deployed
    hub, others = HubObjects(hubs(None), bundle.namespace), _OtherStacks(bundle, hubs, stacks)
    ailing, earlier, problems = set[str](), dict[str, EarlierStack](), Problems()
    for change in set_changes(bundle, deployed):
        addon, ledger = change.addon, deployed.ledger.addon(change.addon)
        promotion = policy.promotions.get(addon)
        if not (promotion or has_sync_windows or addon in policy.windows):
            continue
        back = {name for name in change.changed if ledger.goes_back(change.after.entries[name])}
        with reading(bundle.at):
            states = dict(_states(hub, back, bundle.name, addon))
        ailing.update(name for name in back if states.get(name) is not State.READY)
        if promotion and change.after.entries:
            gated = gated_entries(change, ledger, (), ailing)
            has_news = any(news_in(gated, change, ledger, AddonIngredients(bundle.addons[addon])))
            if has_news or ledger.ingredients.promoted_from != (promotion.stack, promotion.context):
                with problems.caught():
                    earlier[addon] = others.read(addon, promotion)
    if problems.errors:
        raise BadInput(*dict.fromkeys(problems.errors))
    return replace(deployed, ailing=frozenset(ailing), earlier_stacks=earlier)


def _states(
    hub: HubObjects, applications: Collection[str], fleet: str, addon: str
) -> Iterator[tuple[str, State]]:
    selector = f"{names.FLEET_LABEL}={fleet},{names.ADDON_LABEL}={addon}"
    for _, live in hub.get_many(
        [ObjectKey.of("Application", n) for n in applications], selector=selector
    ):
        yield live["metadata"]["name"], readiness(live, None).state


class _OtherStacks:
    def __init__(self, bundle: Bundle, hubs: Hubs, stacks: Callable[[], Collection[str]]) -> None:
        self._me, self._namespace = Owner.of(bundle.owner), bundle.namespace
        self._hubs, self._stacks = hubs, stacks
        self._known: dict[tuple[str, str | None], list[Ledger] | str] = {}

    def read(self, addon: str, promotion: Promotion) -> EarlierStack:
        ledgers = self._ledgers(promotion.stack, promotion.context)
        if isinstance(ledgers, str):
            return EarlierStack(trouble=f"cannot be read: {ledgers}", is_unreadable=True)
        if not ledgers and promotion.stack not in (stacks := self._stacks()):
            cause = f'stack "{promotion.stack}" has no file in the project, and no ledger'
            fix = "deploy that stack first"
            if others := set(stacks) - {self._me.stack}:
                fix = suggestion(promotion.stack, others, "The other stacks")
            raise BadInput(Problem("stack", promotion.at, cause, fix))
        if not ledgers:
            where = f"context {promotion.context}" if promotion.context else "this hub"
            return EarlierStack(trouble=f"has no ledger on {where}", is_unreadable=True)
        self._refuse_cycle(addon, promotion)
        ledger = _with_addon(ledgers, addon)
        if ledger is None:
            return EarlierStack(trouble=f"has not deployed {addon}")
        own = ledger.addon(addon)
        try:
            hub = HubObjects(self._hubs(promotion.context), self._namespace)
            states = dict(_states(hub, own.ingredients.wanted, ledger.head.fleet, addon))
        except KubeError as error:
            return EarlierStack(trouble=f"cannot be read: {error}", is_unreadable=True)
        return EarlierStack(own, frozenset(n for n, it in states.items() if it is State.FAILED))

    def _refuse_cycle(self, addon: str, promotion: Promotion) -> None:
        chain, stack, context = [self._me.stack], promotion.stack, promotion.context
        while stack not in chain:
            chain.append(stack)
            ledgers = self._ledgers(stack, context)
            ledger = None if isinstance(ledgers, str) else _with_addon(ledgers, addon)
            if not (ledger and (source := ledger.addon(addon).ingredients.promoted_from)):
                return
            stack, context = source[0], source[1] or context
        if stack == self._me.stack:
            cause = (
                f"these stacks would wait for each other for ever: {' -> '.join([*chain, stack])}"
            )
            fix = "take promotion out of one of them, and deploy that one first"
            raise BadInput(Problem("cycle", promotion.at, cause, fix))

    def _ledgers(self, stack: str, context: str | None) -> list[Ledger] | str:
        """Those of a stack's fleets, or why they cannot be read."""
        if (stack, context) not in self._known:
            try:
                self._known[stack, context] = list(self._read_ledgers(stack, context))
            except (KubeError, LedgerDamaged) as error:
                self._known[stack, context] = str(error)
        return self._known[stack, context]

    def _read_ledgers(self, stack: str, context: str | None) -> Iterator[Ledger]:
        """The fleet with this one's name in the program comes first."""
        hub, twin = HubObjects(self._hubs(context), self._namespace), replace(self._me, stack=stack)
        found = hub.each("ConfigMap", selector=names.LEDGER_LABEL)
        heads = {live["metadata"]["name"]: owner_of(live) or "" for _, live in found}
        for name, urn in sorted(heads.items(), key=lambda pair: Owner.of(pair[1]) != twin):
            if Owner.of(urn).same_stack(twin):
                yield LedgerStore(hub, name.removesuffix(ledger_name("")), urn).read()


def _with_addon(ledgers: list[Ledger], addon: str) -> Ledger | None:
    return next((each for each in ledgers if each.addon(addon).ingredients.defined_in), None)
