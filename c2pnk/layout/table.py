"""The memory map as rows: where each object lives, and why."""

from dataclasses import asdict
from typing import Any, Literal

from c2pnk.analysis.homes import Homes
from c2pnk.base.frozen import frozen
from c2pnk.ir.component import Component
from c2pnk.ir.symbols import Object, Program
from c2pnk.layout import lint
from c2pnk.layout.heap import RESERVED_BYTES, HeapMap, Placed

_KINDS = {
    "global": "only Pancake uses it",
    "static": "only Pancake uses it",
    "local": "a local whose address is needed",
    "string": "a string that only Pancake reads",
}


@frozen
class Row:
    name: str
    home: Literal["heap", "pancake global", "C memory", "gap"]
    offset: int | None
    size: int
    why: str = ""
    pinned: bool = False
    overlaps: tuple[str, ...] = ()
    at: str | None = None

    @property
    def note(self) -> str:
        return f"OVERLAPS {', '.join(self.overlaps)}" if self.overlaps else self.why

    def as_data(self) -> dict[str, Any]:
        return {**asdict(self), "overlaps": list(self.overlaps)}


def rows(component: Component, program: Program, heap: HeapMap, homes: Homes) -> list[Row]:
    clashes = [*lint.overlaps(homes.pinned)]
    clashes += [(second, first) for first, second in clashes]

    def on_heap(place: Placed) -> Row:
        item = place.symbol
        if place.kind == "address" or not isinstance(item, Object):
            return Row(f"&{item.name}", "heap", place.offset, place.size, "holds an address in C")
        why = "PNK_HEAP" if item.pins else _KINDS[item.kind] if item.location else "the translator's own"
        others = tuple(other.name for one, other in clashes if one is item)
        return Row(item.name, "heap", place.offset, place.size, why, bool(item.pins), others, item.defined_at)

    found = [Row("(reserved)", "heap", 0, RESERVED_BYTES, "the compiler's proof reserves it")]
    found += [*map(on_heap, heap.placed.values()), *(Row("", "gap", offset, size) for offset, size in heap.gaps())]
    found.sort(key=lambda row: row.offset or 0)
    why = "a private scalar that nothing points at"
    found += [Row(item.name, "pancake global", None, 8, why, at=item.defined_at) for _, item in program.globals]
    in_c = dict.fromkeys((*(item for item in component.objects if homes.in_c(item)), *heap.in_c))
    found += [Row(item.name, "C memory", None, item.size, homes.escaped[item], at=item.defined_at) for item in in_c]
    return found
