"""The memory map as a picture."""

from itertools import count, pairwise
from math import log2
from typing import Any

from c2pnk.base.templates import render
from c2pnk.layout.table import Row

_TOP, _LINE, _HEADING, _CHARACTER = 44, 22, 44, 8
_ELSEWHERE = {"pancake global": "Pancake globals", "C memory": "C memory, reached by shared loads and stores"}


def picture(name: str, rows: list[Row]) -> str:
    """Objects that share bytes stand side by side, with those bytes marked across them."""
    heap = [(row.offset, row.offset + row.size, row) for row in rows if row.offset is not None and row.size]
    edges = sorted({edge for start, end, _ in heap for edge in (start, end)}) or [0]
    # Heights grow with the logarithm of size, so that every name fits.
    y_of, bands = {edges[0]: _TOP}, []
    for start, end in pairwise(edges):
        height = _LINE * max(sum(first == start for first, _, _ in heap), 1) + round(
            3 * log2(max((end - start) / 8, 1))
        )
        y_of[end] = y_of[start] + height
        if sum(first <= start < last and bool(row.overlaps) for first, last, row in heap) > 1:
            bands.append({"y": y_of[start], "height": height})

    boxes: list[dict[str, Any]] = []
    for start, end, row in heap:
        beside = [box for box in boxes if box["y"] + box["height"] > y_of[start]]
        lane = next(lane for lane in count() if all(box["lane"] != lane for box in beside))
        kind = "overlap" if row.overlaps else "gap" if row.home == "gap" else "pinned" if row.pinned else "placed"
        line = sum(box["y"] == y_of[start] for box in beside)
        boxes.append(_box(row, kind, y_of[start], y_of[end] - y_of[start], lane, line))

    y, headings = y_of[edges[-1]], []
    for home, heading in _ELSEWHERE.items():
        if found := [row for row in rows if row.home == home]:
            headings.append((y + _HEADING - 10, heading))
            y += _HEADING
            kind = "shared" if home == "C memory" else "placed"
            boxes += [_box(row, kind, y + _LINE * index, _LINE) for index, row in enumerate(found)]
            y += _LINE * len(found)
    lane_width = max(160, _CHARACTER * max((len(row.name) for row in rows), default=0) + 16)
    return render(
        __package__, "heap.svg.j2", name=name, boxes=boxes, bands=bands, edges=y_of, headings=headings, height=y + 16,
        lane_width=lane_width, lanes=1 + max((box["lane"] for box in boxes), default=0),
        note_width=_CHARACTER * max([24, *(len(box["note"]) for box in boxes)]),
    )  # fmt: skip


def _box(row: Row, kind: str, y: int, height: int, lane: int = 0, line: int = 0) -> dict[str, Any]:
    note = f"{row.name + ': ' if row.overlaps else ''}{row.size} bytes, {row.note or 'free'}"
    return {"name": row.name, "kind": kind, "y": y, "height": height, "lane": lane, "line": _LINE * line, "note": note}
