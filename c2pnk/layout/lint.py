"""Faults in where objects are asked to live."""

from collections.abc import Iterable, Iterator

from c2pnk.base import limits
from c2pnk.base.diagnostics import Diagnostic, Location
from c2pnk.ir.component import Component
from c2pnk.ir.symbols import Object
from c2pnk.layout.heap import RESERVED_BYTES, HeapMap


def check(component: Component) -> Iterator[Diagnostic]:
    pinned = [item for item in component.objects if item.pins]

    for item in pinned:
        yield from _conflicts(item)
        yield from _place(item)
    for first, second in overlaps(pinned):
        text = f"'{second.name}' ({_bytes(second)}) overlaps '{first.name}' ({_bytes(first)})"
        remedy = f"move one; '{first.name}' ends before byte {(first.pin or 0) + first.size}"
        yield Diagnostic(
            "error", "overlap", text, second.pins[0][1], remedy, ((first.pins[0][1], f"'{first.name}' is here"),)
        )
    for function in component.functions:
        if function.marked_ffi and function.marked_export:
            text = f"conflicting annotations: '{function.name}' is marked both PNK_FFI and PNK_EXPORT"
            notes = ((function.marked_ffi, "PNK_FFI is here"),)
            yield Diagnostic("error", "conflict", text, function.marked_export, "remove one", notes)


def check_size(heap: HeapMap) -> Iterator[Diagnostic]:
    if heap.size > limits.HEAP_BYTES:
        last = max(heap.placed.values(), key=lambda place: place.end).symbol
        text = f"'{last.name}' makes the heap {heap.size} bytes, and the limit is {limits.HEAP_BYTES}"
        yield Diagnostic("error", "limit", text, last.location, "keep large objects in C memory with PNK_SHARED")


def overlaps(pinned: Iterable[Object]) -> Iterator[tuple[Object, Object]]:
    still_open: list[Object] = []
    for item in sorted((item for item in pinned if item.size), key=lambda item: item.pin or 0):
        still_open = [other for other in still_open if (other.pin or 0) + other.size > (item.pin or 0)]
        yield from ((other, item) for other in still_open)
        still_open.append(item)


def _bytes(item: Object) -> str:
    return f"bytes {item.pin} to {(item.pin or 0) + item.size - 1}"


def _conflicts(item: Object) -> Iterator[Diagnostic]:
    offset, where = item.pins[0]

    def conflict(text: str, location: Location | None, remedy: str) -> Diagnostic:
        notes = ((where, f"PNK_HEAP({offset}) is here"),) if location != where else ()
        return Diagnostic(
            "error", "conflict", f"conflicting annotations: '{item.name}' {text}", location, remedy, notes
        )

    for other, location in item.pins[1:]:
        if other != offset:
            yield conflict(f"is pinned at both {offset} and {other}", location, "use one offset everywhere")
    if item.marked_shared:
        yield conflict("is marked both PNK_HEAP and PNK_SHARED", item.marked_shared, "remove one")
    if item.must_be_in_c:
        yield conflict(f"is marked PNK_HEAP, but must stay in C: {item.must_be_in_c}", where, "remove PNK_HEAP")


def _place(item: Object) -> Iterator[Diagnostic]:
    offset, where = item.pins[0]
    if offset < RESERVED_BYTES:
        what = "a negative offset" if offset < 0 else f"in bytes 0 to {RESERVED_BYTES - 1}, which are reserved"
        text = f"'{item.name}' is pinned at {offset}, {what}"
        yield Diagnostic("error", "reserved", text, where, f"use an offset of {RESERVED_BYTES} or more")
    if offset % item.align:
        text = f"'{item.name}' is misaligned at offset {offset}: it needs {item.align}-byte alignment"
        yield Diagnostic("error", "misaligned", text, where, f"use {offset - offset % item.align + item.align}")
