"""Windows and promotion together: what they hold, and what a run notes in the ledger for them."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache

from appset_bridge._core.marks import Manifest
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.entries.pins import unpinned
from appset_bridge._fleet.rollouts.policy import Promotion
from appset_bridge._ledger.addon import AddonLedger, FirstSeen
from appset_bridge._ledger.fields import deploys_the_same
from appset_bridge._ledger.ingredients import unpinned_digest
from appset_bridge._plan.deployed import Deployed, EarlierStack
from appset_bridge._plan.gated import gated_entries
from appset_bridge._plan.hold_reasons import Why
from appset_bridge._plan.hub_entries import SetChange
from appset_bridge._plan.ingredients import AddonIngredients
from appset_bridge._plan.promotion import PromotionCheck, news_in
from appset_bridge._plan.windows import AddonWindows, addon_windows, wanted_digest, window_reasons

_NOT_READ = EarlierStack(trouble="was not read")


@dataclass(frozen=True)
class Gate:
    """One add-on's windows and promotion."""

    change: SetChange  # as if nothing were held
    ingredients: AddonIngredients
    frozen: Collection[str]  # clusters, which prove nothing and need not
    promotion: Promotion | None
    windows: AddonWindows | None
    closed: Mapping[str, Why]  # by cluster
    unproven: Mapping[str, Why]  # the same, for what `allowUnproven` overrules

    def noted(self, ledger: AddonLedger, now: float) -> AddonLedger:
        """The ledger with what this run wants. It is the same object if that is no news."""
        if not self.change.after.entries:
            return ledger
        if self.windows or ledger.first_seen:
            digest = wanted_digest(self.change)
            if not (ledger.first_seen and ledger.first_seen.digest == digest):
                ledger = ledger.model_copy(update={"first_seen": FirstSeen(digest, round(now))})
        return self._with_ingredients(ledger, now)

    def _with_ingredients(self, ledger: AddonLedger, now: float) -> AddonLedger:
        change, known, every = self.change, ledger.ingredients, self.ingredients.by_application
        changed = {
            new.name: (old, new)
            for old, new in change.pairs(change.changed)
            if old and not deploys_the_same(unpinned(old), unpinned(new))
        }
        never_landed = {  # a run has ended between noting an entry and writing it
            name
            for name, (old, _) in changed.items()
            if name in known.written and known.written[name] != unpinned_digest(old)
        }
        landed = {name: own for name, own in known.running.items() if name not in never_landed}
        behind = {*change.created, *changed}
        running = {name: own for name, own in every.items() if name not in behind}
        running |= {name: landed[name] for name in changed if name in landed}
        frozen = {it.name for each in self.frozen for it in change.after.by_cluster.get(each, ())}
        wanted = {name: own for name, own in every.items() if name not in frozen}
        # A target stays while it describes what is wanted, so that an idle run has no news.
        targets = {n: it for n, it in known.targets.items() if known.wanted.get(n) == wanted.get(n)}
        update = {
            "wanted": wanted,
            "running": running,
            "targets": targets | {name: unpinned_digest(new) for name, (_, new) in changed.items()},
            "defined_in": self.ingredients.addon.fragment.at.file,
            "promoted_from": self.promotion and (self.promotion.stack, self.promotion.context),
        }
        if all(getattr(known, key) == value for key, value in update.items()):
            return ledger
        proven_since = ledger.proven_since()
        noted = known.model_copy(update={"running": landed}).settled(proven_since)
        noted = noted.model_copy(update=update).only(change.after.entries.keys() | every.keys())
        if known.defined_in:  # an edit that changes no entry is proven at once, but only from now
            noted = noted.settled(dict.fromkeys(proven_since, now))
        return ledger.model_copy(update={"ingredients": noted})


def gate_of(
    change: SetChange,
    bundle: Bundle,
    deployed: Deployed,
    ledger: AddonLedger,
    projects: Mapping[str, Manifest],
    held: Mapping[str, Why],
    new_clusters: Collection[str],
) -> Gate:
    """``projects`` are those with sync windows, and ``held`` what is held for another reason."""
    addon, policy, now = change.addon, bundle.rollout_policy, deployed.read_at
    ingredients, promotion = AddonIngredients(bundle.addons[addon]), policy.promotions.get(addon)
    windows, closed, unproven = None, dict[str, Why](), dict[str, Why]()
    if now and change.written and (promotion or projects or addon in policy.windows):
        gated = gated_entries(change, ledger, new_clusters, deployed.ailing)
        if promotion:
            earlier = deployed.earlier_stacks.get(addon, _NOT_READ)
            why_held = cache(PromotionCheck(promotion, earlier, ingredients, now).why_held)
            for cluster, news, has in news_in(gated, change, ledger, ingredients):
                if cluster not in held and (why := why_held(news, has)):
                    unproven.setdefault(cluster, why)
        if windows := addon_windows(addon, gated, bundle, projects):
            others = held if addon in bundle.allow_unproven else {**unproven, **held}
            closed, behind = window_reasons(windows, change, ledger, others, now)
            unproven = behind | unproven
    frozen = {cluster for cluster, why in held.items() if why.at}
    return Gate(change, ingredients, frozen, promotion, windows, closed, unproven)
