"""`history`: the ledger's rows, read one day at a time to save memory."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial

from appset_bridge._core import names
from appset_bridge._deploy.commands.lookup import addon_names, check_addons, despite_commits
from appset_bridge._deploy.ledger_store import LedgerStore
from appset_bridge._fleet.objects.secret_data import secret_field
from appset_bridge._ledger.head import Head
from appset_bridge._ledger.history import Day, HistoryRow, day_parts
from appset_bridge._selectors.selector import Selector


def history(
    store: LedgerStore, addon: str | None = None, selector: Selector | None = None
) -> Iterator[HistoryRow]:
    """Oldest first. With a selector, each row keeps the clusters that match it today."""
    labels = _cluster_labels(store) if selector else {}

    @cache
    def selects(addon: str, cluster: str) -> bool:
        known = {names.CLUSTER_NAME_LABEL: names.name_in_labels(cluster), names.ADDON_LABEL: addon}
        return not selector or selector.matches(known | labels.get(cluster, {})) is not False

    seen = set()
    for row in _rows(store):
        seen.add(row.addon)
        if addon not in (None, row.addon):
            continue
        if not selector:
            yield row
        elif clusters := tuple(name for name in row.clusters if selects(row.addon, name)):
            yield row.model_copy(update={"clusters": clusters})
    if addon is not None and addon not in seen:
        check_addons([addon], seen | addon_names(store))


def _rows(store: LedgerStore) -> Iterator[HistoryRow]:
    def day(name: str, head: Head) -> Day:
        return store.read_part(head.parts[name], Day) if name in head.parts else Day()

    head = store.read_head().head
    for name in day_parts(head):
        yield from despite_commits(store, partial(day, name), head).rows


def _cluster_labels(store: LedgerStore) -> dict[str, dict[str, str]]:
    found = store.hub.each("Secret", selector=f"{names.SECRET_TYPE_LABEL}=cluster")
    return {secret_field(live, "name"): live["metadata"]["labels"] for _, live in found}
