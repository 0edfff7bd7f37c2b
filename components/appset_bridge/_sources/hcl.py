"""Read the blocks of a file in HCL, the language of Terraform's configuration."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from appset_bridge._sources.hcl_values import Scope, evaluate, no_scope

if TYPE_CHECKING:
    from tree_sitter import Node


class Block(NamedTuple):
    """A block, or a whole file."""

    node: Node

    @classmethod
    def parse(cls, text: str) -> Block:
        import tree_sitter_hcl
        from tree_sitter import Language, Parser

        return cls(Parser(Language(tree_sitter_hcl.language())).parse(text.encode()).root_node)

    @property
    def has_syntax_error(self) -> bool:
        """Whether the text is invalid. The parser recovers, so some blocks may still be found."""
        return self.node.has_error

    @property
    def header(self) -> list[str]:
        """The block's type, then its labels."""
        words = self.node.named_children
        return [_text(word) for word in words if word.type in ("identifier", "string_lit")]

    def blocks(self) -> list[Block]:
        return list(map(Block, self._items("block")))

    def attributes(self) -> dict[str, str]:
        """Each value as it is written, without its quotes."""
        pairs = (each.named_children for each in self._items("attribute"))
        return {_text(name): _text(value) for name, *_, value in pairs}

    def value(self, name: str, scope: Scope) -> Any:
        pairs = (each.named_children for each in self._items("attribute"))
        return next(evaluate(value, scope) for key, *_, value in pairs if _text(key) == name)

    def values(self, scope: Scope = no_scope) -> dict[str, Any]:
        """The attributes' values, and those of each nested block under its type."""
        nested = {block.header[0]: block.values(scope) for block in self.blocks()}
        return nested | {name: self.value(name, scope) for name in self.attributes()}

    def _items(self, kind: str) -> Iterator[Node]:
        for body in self.node.named_children:
            if body.type == "body":
                yield from (item for item in body.named_children if item.type == kind)


def _text(node: Node) -> str:
    return (node.text or b"").decode().strip('"')
