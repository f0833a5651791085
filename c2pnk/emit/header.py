"""The layout header."""

import re
from collections.abc import Iterator

from c2pnk.base.templates import render
from c2pnk.emit.glue import c_name
from c2pnk.emit.names import Names
from c2pnk.ir.component import Component
from c2pnk.ir.symbols import Object
from c2pnk.ir.types import Array, Record, Type
from c2pnk.layout.heap import HeapMap
from c2pnk.layout.stack import Sizes


def write(component: Component, heap: HeapMap, sizes: Sizes, names: dict[str, str]) -> str:
    macros = Names(f"{names['prefix']}_{word}" for word in ("HEAP_BYTES", "STACK_BYTES", "LAYOUT_H"))
    entries = [
        _entry(component, item, place.offset, macros.fresh(f"{names['prefix']}_{item.name}"))
        for item, place in heap.placed.items()
        if isinstance(item, Object) and place.kind == "object" and item.kind != "local" and item.location
    ]
    return render(__package__, "layout.h.j2", **names, sizes=sizes, entries=entries)


def _entry(component: Component, item: Object, offset: int, macro: str) -> dict[str, object]:
    renamed = component.texts[item.unit].renamed if item.kind == "global" else {}
    spelling = "" if renamed.keys() & set(re.findall(r"\w+", item.spelling)) else item.spelling
    anywhere = bool(item.pins and spelling)
    # The glue still declares each global, so there even a type without a name can be checked.
    checked = spelling if anywhere else c_name(component, item) if item.kind == "global" else ""
    element, type_ = f"*(__typeof__({checked}) *)0", item.type
    while isinstance(type_, Array):
        element, type_ = f"*{element}", type_.element
    return {
        "macro": macro,
        "offset": offset,
        "size": item.size,
        "type": spelling or f"unsigned char[{item.size}]",
        "type_size": item.type.size,
        "anywhere": anywhere,
        "checked": checked if item.type.size else "",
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
