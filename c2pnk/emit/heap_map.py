"""The memory map, as a table and as a picture."""

from math import log2

from c2pnk.emit.rendering import render
from c2pnk.layout.table import Row

_TOP = 44
_LINE = 22


def _note(row: Row) -> str:
    return f"OVERLAPS {', '.join(row.overlaps)}" if row.overlaps else row.why


def text(rows: list[Row]) -> str:
    def cells(row: Row) -> tuple[str, ...]:
        how = "" if row.home != "heap" else "pinned" if row.pinned else "placed"
        return ("" if row.offset is None else str(row.offset), str(row.size), row.name, row.home, how, _note(row))

    table = [("offset", "size", "object", "home", "", "why"), *map(cells, rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join(
        "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(line, ">><<<<", widths, strict=True)).rstrip()
        for line in table
    )


def picture(name: str, rows: list[Row]) -> str:
    """One box for each part of the heap. Heights grow with the logarithm of size, so that every name fits."""
    boxes, y = [], _TOP
    for row in (row for row in rows if row.offset is not None):
        height = _LINE + round(3 * log2(max(row.size / 8, 1)))
        kind = "overlap" if row.overlaps else "gap" if row.home == "gap" else "pinned" if row.pinned else "placed"
        boxes.append({"row": row, "y": y, "height": height, "kind": kind, "note": _note(row) or "free"})
        y += height
    width = max(220, 8 * max(len(row.name) for row in rows) + 16)
    title = "".join(c if c.isprintable() else "?" for c in name)
    return render("heap.svg.j2", name=title, boxes=boxes, height=y + 16, width=width)
