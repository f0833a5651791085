"""The memory map as a picture."""

from math import log2

from c2pnk.base.templates import render
from c2pnk.layout.table import Row

_TOP = 44
_LINE = 22


def picture(name: str, rows: list[Row]) -> str:
    """One box for each part of the heap. Heights grow with the logarithm of size, so that every name fits."""
    boxes, y = [], _TOP
    for row in (row for row in rows if row.offset is not None):
        height = _LINE + round(3 * log2(max(row.size / 8, 1)))
        kind = "overlap" if row.overlaps else "gap" if row.home == "gap" else "pinned" if row.pinned else "placed"
        boxes.append({"row": row, "y": y, "height": height, "kind": kind, "note": row.note or "free"})
        y += height
    width = max(220, 8 * max(len(row.name) for row in rows) + 16)
    return render(__package__, "heap.svg.j2", name=name, boxes=boxes, height=y + 16, width=width)
