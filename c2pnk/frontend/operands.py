"""Evaluating several operands in order, each safe from the side effects of those after it."""

from c2pnk.frontend import copies
from c2pnk.frontend.context import Context
from c2pnk.frontend.libclang import Node
from c2pnk.frontend.places import Memory
from c2pnk.ir import build
from c2pnk.ir.nodes import Expr
from c2pnk.ir.types import LONG, WORD_BYTES, Int128, is_aggregate


def as_word(cx: Context, node: Node) -> Expr:
    """C does not convert a shift count or an index, so either may have 128 bits. Only the low word can matter."""
    return cx.value(node, LONG if isinstance(cx.type_of(node), Int128) else None)


def pair(cx: Context, first: Node, second: Node) -> tuple[Expr, Expr]:
    """Two operands, evaluated from left to right as clang does."""
    left = as_word(cx, first)
    later, right = cx.apart(lambda: as_word(cx, second))
    left = cx.before(left, later, cx.type_of(first))
    cx.emit(*later)
    return left, right


def arguments_of(cx: Context, operands: list[Node]) -> tuple[Expr, ...]:
    return pointer_and_arguments(cx, None, operands)[1]


def pointer_and_arguments(
    cx: Context, pointer: Expr | None, operands: list[Node]
) -> tuple[Expr | None, tuple[Expr, ...]]:
    """Evaluate from left to right, keeping each value safe from the side effects of those after it."""
    parts = [cx.apart(lambda operand=operand: _argument(cx, operand)) for operand in operands]  # type: ignore[misc]
    if pointer is not None:
        pointer = cx.before(pointer, tuple(stmt for before, _ in parts for stmt in before))
    values = []
    for index, (before, found) in enumerate(parts):
        cx.emit(*before)
        later = tuple(stmt for statements, _ in parts[index + 1 :] for stmt in statements)
        if not isinstance(found, Memory):
            values.append(cx.before(found, later, cx.type_of(operands[index])))
            continue
        # The callee copies an aggregate on entry, a word at a time, so it is given an aligned and private one.
        item, offset = build.direct(found.address) or (None, 0)
        if later or found.volatile or item is None or item.kind != "local" or offset % WORD_BYTES:
            found = copies.snapshot(cx, operands[index], found, "argument")
        values.append(found.address)
    return pointer, tuple(values)


def _argument(cx: Context, node: Node) -> Expr | Memory:
    return cx.memory(node) if is_aggregate(cx.type_of(node)) else cx.value(node)
