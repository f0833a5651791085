"""Copying and clearing aggregates, in pieces that Pancake can load and store."""

from dataclasses import replace
from math import gcd

from c2pnk.frontend import places
from c2pnk.frontend.context import Context
from c2pnk.frontend.libclang import Node
from c2pnk.frontend.places import Memory, read, write
from c2pnk.frontend.types import has_volatile_member
from c2pnk.ir import build
from c2pnk.ir.nodes import Address, Bulk, Const, Expr, Var
from c2pnk.ir.types import (
    WORD,
    WORD_BYTES,
    Array,
    Int,
    Record,
    Type,
    chunks,
    is_scalar,
    name_at,
)

# Beyond this many loads and stores, a copy or a clear is a loop.
_MOST_PIECES = 16


def _chunk(place: Memory, offset: int, size: int) -> Memory:
    volatile = place.volatile or has_volatile_member(place.type)
    name = name_at(place.type, offset) or place.name
    return replace(place.part(offset, Int(size * 8, False)), name=name, volatile=volatile, promises=())


def copy(cx: Context, target: Memory, source: Memory) -> None:
    size, align = target.type.size, min(target.align, source.align)
    volatile = target.volatile or source.volatile or has_volatile_member(target.type)
    if size > _MOST_PIECES * min(align, 8) and not volatile:
        cx.emit(Bulk(None, "memcpy", (target.address, source.address, Const(size)), target.location))
        return
    source = replace(source, address=_shared_address(cx, source.address, "source"))
    target = replace(target, address=_shared_address(cx, target.address, "target"))
    for offset, width in _volatile_pieces(cx, target.type, align) if volatile else chunks(size, align):
        write(cx, _chunk(target, offset, width), read(cx, _chunk(source, offset, width)))


def _volatile_pieces(cx: Context, type_: Type, align: int) -> list[tuple[int, int]]:
    """C leaves these widths open, but a device does not. As with compilers, a struct the size of a register takes one
    access. Otherwise `packed` and `aligned` make no difference to how wide its members are."""
    if type_.size in (2, 4) and (align >= type_.size or not cx.unit.strict_alignment):
        return [(0, type_.size)]
    pieces, offset = [], 0
    while offset < type_.size:
        pieces.append((offset, _width_at(type_, offset) or 1))
        offset += pieces[-1][1]
    widest = max((width for _, width in pieces), default=1)
    return chunks(type_.size, widest) if align >= widest else pieces


def _width_at(type_: Type, offset: int) -> int:
    """The size of the widest scalar, or unit of bit-fields, that starts at a byte; 0 if none does."""
    if isinstance(type_, Array):
        return _width_at(type_.element, offset % type_.element.size) if type_.element.size else 0
    if not isinstance(type_, Record):
        width = type_.size if is_scalar(type_) else gcd(type_.size, WORD_BYTES)
        return 0 if offset % width else width
    starts = ((f.offset - (f.offset % f.type.size if f.bit_width else 0), f.type) for f in type_.fields)
    inside = [_width_at(inner, offset - start) for start, inner in starts if 0 <= offset - start < inner.size]
    return max((width for width in inside if offset + width <= type_.size), default=0)


def _shared_address(cx: Context, address: Expr, name: str) -> Expr:
    base, _ = build.split_offset(address)
    return address if isinstance(base, Var | Address) else cx.keep(address, name, WORD)


def clear(cx: Context, target: Memory) -> None:
    if target.type.size > _MOST_PIECES * min(target.align, 8):
        cx.emit(Bulk(None, "memset", (target.address, build.ZERO, Const(target.type.size)), target.location))
        return
    for offset, width in chunks(target.type.size, target.align):
        write(cx, _chunk(target, offset, width), build.ZERO)


def scratch(cx: Context, node: Node, name: str, type_: Type | None = None) -> Memory:
    return places.whole(cx.scratch(name, type_ or cx.type_of(node), node), node.location)


def snapshot(cx: Context, node: Node, source: Memory, name: str = "copy") -> Memory:
    target = scratch(cx, node, name, source.type)
    copy(cx, target, source)
    return target
