"""The rows that say which run changed which add-on where. Stored format: one part for each day."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from enum import StrEnum

from appset_bridge._core.marks import masked
from appset_bridge._fleet.entries.entry import Entry
from appset_bridge._ledger.head import Head, LedgerModel, Writer

DAYS_KEPT = 90
_PREFIX = "history/"


class Outcome(StrEnum):
    INTERRUPTED = "interrupted"  # or under way: a row has this until its run knows better
    WRITTEN = "written"  # the run did not wait
    READY = "ready"
    HELD = "held"  # a later run goes on with it
    FAILED = "failed"
    ROLLED_BACK = "rolled-back"


class HistoryRow(LedgerModel):
    time: float
    run: str
    commit: str | None
    by: str
    addon: str
    clusters: tuple[str, ...]
    old_version: str | None  # None: the add-on was not there
    new_version: str | None  # None: it was removed
    outcome: Outcome = Outcome.INTERRUPTED


class Day(LedgerModel):
    rows: tuple[HistoryRow, ...] = ()

    def with_writes(
        self,
        writer: Writer,
        addon: str,
        pairs: Iterable[tuple[Entry | None, Entry | None]],
        now: float,
    ) -> Day:
        """The day with these changes of entries. One run has a row for each pair of versions."""
        reached: dict[tuple[str | None, str | None], list[str]] = {}
        for old, new in pairs:
            if entry := old or new:
                reached.setdefault((version_of(old), version_of(new)), []).append(entry.cluster)
        rows = list(self.rows)
        for index, row in enumerate(rows):
            versions = (row.old_version, row.new_version)
            if (row.run, row.addon) == (writer.id, addon) and versions in reached:
                clusters = tuple(sorted({*row.clusters, *reached.pop(versions)}))
                rows[index] = row.model_copy(update={"clusters": clusters})
        rows += (
            HistoryRow(
                time=round(now, 3),
                run=writer.id,
                commit=writer.commit.id if writer.commit else None,
                by=writer.by,
                addon=addon,
                clusters=tuple(sorted(set(clusters))),
                old_version=old_version,
                new_version=new_version,
            )
            for (old_version, new_version), clusters in reached.items()
        )
        return Day(rows=tuple(rows))

    def with_outcomes(self, run: str, outcomes: Mapping[str, Outcome]) -> Day:
        """The day with the outcome of each add-on's rows that have none yet."""
        return Day(
            rows=tuple(
                row.model_copy(update={"outcome": outcomes[row.addon]})
                if row.run == run and row.addon in outcomes and row.outcome is Outcome.INTERRUPTED
                else row
                for row in self.rows
            )
        )


def day_part(time: float) -> str:
    return f"{_PREFIX}{datetime.fromtimestamp(time, UTC).date()}"


def day_parts(head: Head) -> list[str]:
    return sorted(name for name in head.parts if name.startswith(_PREFIX))


def outdated_days(head: Head, now: float) -> Iterator[str]:
    first = day_part(max(now - DAYS_KEPT * 86_400, 0))
    return (name for name in day_parts(head) if name < first)


def version_of(entry: Entry | None) -> str | None:
    return str(masked(entry.source["targetRevision"])) if entry else None
