"""Find the clusters that a selector may match, without trying each of them."""

from __future__ import annotations

from collections.abc import Mapping

from appset_bridge._selectors.selector import LabelRule, Labels, Node, Selector, SelectorGroup


class LabelIndex:
    def __init__(self, labels: Mapping[str, Labels]) -> None:
        """``labels`` are by cluster name."""
        self.labels = labels
        # Clusters by key and then by value, where None is a value that is not known yet.
        self.holders: dict[str, dict[str | None, list[str]]] = {}
        for name, own in labels.items():
            for key, value in own.items():
                known = value if isinstance(value, str) else None
                self.holders.setdefault(key, {}).setdefault(known, []).append(name)

    def candidates(self, selector: Selector) -> Mapping[str, Labels]:
        """The clusters that the selector may match, and perhaps others, sorted by name."""
        holders = self._narrowed(selector.root)
        if holders is None:
            return self.labels
        return {name: self.labels[name] for name in sorted({n for each in holders for n in each})}

    def _narrowed(self, node: Node) -> list[list[str]] | None:
        """Lists of names, left unjoined since most are not needed. None stands for all."""
        if isinstance(node, LabelRule) and node.values and not (node.negated or node.templated):
            values = (None, *node.values | node.label_values)
            return [self.holders.get(node.key, {}).get(value, []) for value in values]
        if not isinstance(node, SelectorGroup):
            return None
        parts = [found for part in node.parts if (found := self._narrowed(part)) is not None]
        if not node.any_of:
            return min(parts, key=lambda lists: sum(map(len, lists)), default=None)
        return [each for part in parts for each in part] if len(parts) == len(node.parts) else None
