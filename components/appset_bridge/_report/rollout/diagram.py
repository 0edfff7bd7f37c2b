"""A plan's waves and dependencies as a Mermaid flowchart, which GitHub and GitLab draw."""

from __future__ import annotations

import re
from collections.abc import Iterator

from appset_bridge._core.problems import counted, listed
from appset_bridge._report.model import RunOrder
from appset_bridge._report.rollout.order import alike, batching
from appset_bridge._rollout.order import AddonOrder, WaveOrder
from appset_bridge._rollout.wording import duration

_MOST_BOXES = 40  # a larger diagram is not read, and the text says the same
_NAMES_IN_A_BOX = 3
_LONGEST_LINE = 80
_SPECIAL = re.compile(r"[^A-Za-z0-9 ,-]")
# The start of a formula, an icon, a line break or a statement. A zero-width space keeps it text.
_READ_EVEN_IF_ESCAPED = re.compile(r"[$:\\]|direction(?= )")


def flowchart(run: RunOrder) -> list[str]:
    """The flowchart's lines, or none if there is no order to show or it would be too large."""
    groups = alike(run.addons)
    group_of = {each.name: index for index, group in enumerate(groups) for each in group}
    boxes = [list(_boxes(group[0])) for group in groups]
    edges = {
        (group_of[name], index)
        for index, group in enumerate(groups)
        for name in group[0].depends_on
        if name in group_of
    }
    has_order = edges or any(len(group[0].waves) > 1 for group in groups)
    if not has_order or sum(map(len, boxes)) > _MOST_BOXES:
        return []
    lines = ["flowchart TB"]
    for index, group in enumerate(groups):
        title = listed([each.name for each in group], _NAMES_IN_A_BOX)
        lines += [f"  subgraph addon{index} [{_label([title])}]", "    direction LR"]
        lines += (f"    step{index}_{n}[{_label(box)}]" for n, box in enumerate(boxes[index]))
        waves = range(len(group[0].waves) - 1)
        lines += [*(f"    step{index}_{n} --> step{index}_{n + 1}" for n in waves), "  end"]
    return lines + [f"  addon{a} -->|ready on each cluster| addon{b}" for a, b in sorted(edges)]


def _boxes(order: AddonOrder) -> Iterator[list[str]]:
    yield from map(_wave, order.waves)
    if order.unordered:
        yield ["at once", _clusters(list(order.unordered))]


def _wave(wave: WaveOrder) -> list[str]:
    clusters = [name for batch in wave.batches for name in batch]
    what = _clusters(clusters) + batching(wave) if clusters else "must be ready"
    return [wave.name, what, *([f"soak {duration(wave.soak)}"] if wave.soak else [])]


def _clusters(names: list[str]) -> str:
    return listed(names) if len(names) <= _NAMES_IN_A_BOX else counted(len(names), "cluster")


def _label(lines: list[str]) -> str:
    """A box's label. Special characters become #NUMBER; so that Mermaid shows them as text."""
    cut = (" ".join(line[:_LONGEST_LINE].split()) for line in lines)
    broken = [_READ_EVEN_IF_ESCAPED.sub("\\g<0>\N{ZERO WIDTH SPACE}", line) for line in cut]
    text = "<br>".join(_SPECIAL.sub(lambda c: f"#{ord(c[0])};", line) for line in broken)
    # Mermaid 11.4 reads a label as Markdown after it has unescaped it, unless it is an HTML block.
    is_plain = all(line[:1].isalnum() and not _SPECIAL.search(line) for line in broken)
    return f'"{text}"' if is_plain else f'"<div>{text}</div>"'
