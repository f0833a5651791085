"""What `aligned` and `_Alignas` ask of a variable. libclang shows their arguments only as printed text."""

import re
from collections.abc import Iterator
from itertools import accumulate

from c2pnk.frontend.libclang import Kind, Node
from c2pnk.frontend.unit import Unit
from c2pnk.ir.types import Array, Type

_MARK = re.compile(r"(?:__attribute__\(\(|\[\[\w+::)_*aligned_*\b|\b(?:_Alignas|alignas)\b")
_BIGGEST_TYPE = 16  # what `aligned` means without an argument


def declared(unit: Unit, node: Node) -> int | None:
    """1 if nothing is asked, and None if the amount cannot be worked out."""
    others = unit.named.get(node.spelling, []) if node.has_linkage else []
    amounts = [_amount(unit, node, text) for one in (node, *others) for text in _arguments(one)]
    return None if None in amounts else max(filter(None, amounts), default=1)


def of_abi(unit: Unit, type_: Type) -> int:
    """x86-64 asks more of a large array than of its elements, and compiled C relies on that for vector moves."""
    is_large = unit.architecture == "x86_64" and isinstance(type_, Array) and type_.size >= _BIGGEST_TYPE
    return _BIGGEST_TYPE if is_large else 1


def _arguments(node: Node) -> Iterator[str]:
    """Each with its parentheses, or empty if it has none."""
    text = node.pretty(head_only=True) if node.attributes else ""
    for mark in _MARK.finditer(text):
        rest = text[mark.end() :]
        depths = accumulate((c == "(") - (c == ")") for c in rest)
        yield rest[: next(n for n, depth in enumerate(depths, 1) if not depth)] if rest.startswith("(") else ""


def _amount(unit: Unit, node: Node, argument: str) -> int | None:
    if not argument:
        return _BIGGEST_TYPE
    if number := re.fullmatch(r"\(+(\d+)[UL]*\)+", argument):
        return int(number[1])
    # Clang is asked at the end of the file, where a function's own names are not in scope.
    parent = Node(node.cursor.semantic_parent, node.tree)
    inside = parent.descendants() if parent.kind == Kind.FUNCTION else []
    local = {inner.spelling for inner in inside if inner.kind <= Kind.TYPEDEF}
    if not local.isdisjoint(re.findall(r"\w+", argument)):
        return None
    return unit.constant(f"_Alignof(struct {{ _Alignas{argument} char c; }})")
