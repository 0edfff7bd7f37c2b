"""Hold a new chart version or values file until the stack that `promotion` names has proven it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from appset_bridge._fleet.entries.entry import Entry
from appset_bridge._fleet.rollouts.policy import Promotion
from appset_bridge._ledger.addon import AddonLedger, Proof
from appset_bridge._ledger.ingredients import NOTHING, Ingredient, Ingredients, charts_of
from appset_bridge._plan.deployed import EarlierStack
from appset_bridge._plan.hold_reasons import Why
from appset_bridge._plan.hub_entries import SetChange
from appset_bridge._plan.ingredients import AddonIngredients
from appset_bridge._rollout.wording import timestamp


def news_in(
    gated: Mapping[str, Sequence[Entry]],
    change: SetChange,
    ledger: AddonLedger,
    wanted: AddonIngredients,
) -> Iterator[tuple[str, Ingredients, Ingredients]]:
    """For each entry with a new ingredient: its cluster, the new ones, and those it has now."""
    for cluster, entries in gated.items():
        for entry in entries:
            old, has = change.before.entries.get(entry.name), NOTHING
            if old:
                running = ledger.ingredients.running.get(entry.name, NOTHING)
                has = charts_of(old).union(each for each in running if each.kind == "file")
            if news := wanted.by_application.get(entry.name, NOTHING) - has:
                yield cluster, news, has


class PromotionCheck:
    def __init__(
        self, promotion: Promotion, earlier: EarlierStack, wanted: AddonIngredients, now: float
    ) -> None:
        self._promotion, self._earlier, self._wanted, self._now = promotion, earlier, wanted, now
        self._theirs, self._stack = earlier.ledger.ingredients, f"stack {promotion.stack}"

    def why_held(self, news: Ingredients, has: Ingredients) -> Why | None:
        lifted_by = f"a run after {self._stack} has proven it, or allowUnproven"
        if self._earlier.trouble:
            return Why(f"{self._stack} {self._earlier.trouble}", lifted_by)
        needed = sorted(each for each in news if self._is_needed(each, has))
        for each in needed:
            if application := self._failures.get(each):
                return Why(
                    f"{_named(each)} has failed in {self._stack}, on {application}", lifted_by
                )
            if each not in self._proofs:
                return Why(f"{self._stack} has not proven {_named(each)}", lifted_by)
        last = max(needed, key=self._proofs.__getitem__, default=None)
        seconds = self._promotion.proven_for
        if last is None or not seconds or self._proofs[last] + seconds <= self._now:
            return None
        until = timestamp(math.ceil(self._proofs[last] + seconds))
        reason = f"{_named(last)} must stay proven in {self._stack} until {until}"
        return Why(reason, "a run after that, or allowUnproven", self._proofs[last])

    def _is_needed(self, new: Ingredient, has: Ingredients) -> bool:
        match new.kind:
            case "chart":
                return True
            case "repository":  # each stack may have a mirror of its own
                own = (each for each in has if each.kind == "repository")
                return any(each in self._in_use or each in self._proofs for each in own)
            case "file":  # the other stack may have yet to run with a file that is new to both
                is_same_addon = self._theirs.defined_in == self._wanted.addon.fragment.at.file
                is_shared = is_same_addon and new.name in self._wanted.files_of_every_stack
                return is_shared or new.name in self._files_in_use

    @cached_property
    def _proofs(self) -> dict[Ingredient, float]:
        return self._theirs.proofs(self._earlier.ledger.proven_since())

    @cached_property
    def _in_use(self) -> Ingredients:
        return NOTHING.union(*{*self._theirs.wanted.values(), *self._theirs.running.values()})

    @cached_property
    def _files_in_use(self) -> set[str]:
        return {each.name for each in self._in_use if each.kind == "file"}

    @cached_property
    def _failures(self) -> dict[Ingredient, str]:
        """An entry that was never proven is blamed only for what is new in it."""
        ledger, found = self._earlier.ledger, dict[Ingredient, str]()
        failing = {*self._earlier.broken, *ledger.named(Proof.FAILED)}
        for name in sorted(failing & self._theirs.wanted.keys(), reverse=True):
            running = self._theirs.running.get(name, NOTHING)
            is_proven = ledger.mark(name).proof is Proof.PROVEN
            found |= dict.fromkeys(
                running if is_proven else running & self._theirs.new_in(name), name
            )
        return found


def _named(ingredient: Ingredient) -> str:
    match ingredient.kind:
        case "chart":
            return f"version {ingredient.value or 'HEAD'} of {ingredient.name or 'the source'}"
        case "repository":
            return f"the new repository of {ingredient.name or 'the source'}"
        case "file":
            return f"this content of {ingredient.name}"
