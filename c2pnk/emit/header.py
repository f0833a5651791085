"""The layout header."""

import zlib
from collections.abc import Iterator

from c2pnk.base.templates import render
from c2pnk.emit.names import Names
from c2pnk.ir.symbols import Object
from c2pnk.ir.types import Array, Record, Type
from c2pnk.layout.heap import HeapMap
from c2pnk.layout.stack import Sizes


class Layout:
    def __init__(self, heap: HeapMap, sizes: Sizes, symbol: str) -> None:
        self.sizes, self.heap_symbol = sizes, f"c2pnk_{symbol}_heap"
        self._prefix = f"{'C_' * symbol[0].isdigit()}{symbol.upper()}"
        macros = Names(f"{self._prefix}_{word}" for word in ("HEAP_BYTES", "STACK_BYTES", "LAYOUT_H"))
        self._entries = [
            _entry(item, place.offset, macros.fresh(f"{self._prefix}_{item.name}"))
            for item, place in heap.placed.items()
            if isinstance(item, Object) and place.kind == "object" and item.kind != "local"
            if item.location and not item.is_derived
        ]
        # The header reaches the heap by this name, so one that describes another layout does not link.
        self.stamped_symbol = f"c2pnk_{symbol}_layout_{zlib.crc32(repr(self._entries).encode()):08x}"

    def text(self, heading: str) -> str:
        values = {"heading": heading, "prefix": self._prefix, "heap": self.stamped_symbol, "sizes": self.sizes}
        return render(__package__, "layout.h.j2", **values, entries=self._entries)


def _entry(item: Object, offset: int, macro: str) -> dict[str, object]:
    element, type_ = f"*(__typeof__({item.spelling}) *)0", item.type
    while isinstance(type_, Array):
        element, type_ = f"*{element}", type_.element
    return {
        "macro": macro,
        "offset": offset,
        "size": item.size,
        "type": item.spelling or f"unsigned char[{item.size}]",
        "type_size": item.type.size,
        "checked": bool(item.pins and item.spelling and item.type.size),
        "element": element,
        "fields": list(_fields(type_, "", 0)),
    }


def _fields(type_: Type, path: str, offset: int) -> Iterator[tuple[str, int]]:
    if isinstance(type_, Array) and type_.length:
        yield from _fields(type_.element, f"{path}[0]", offset)
    for member in type_.fields if isinstance(type_, Record) else ():
        inner = f"{path}.{member.name}".strip(".") if member.name else path
        if member.bit_width is None:
            yield from [(inner, offset + member.offset)] if member.name else ()
            yield from _fields(member.type, inner, offset + member.offset)
