"""Tables for the terminal."""

from collections.abc import Iterable, Sequence


def table(sides: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """`sides` has a `<` or a `>` for each column, to align it."""
    cells = [headings, *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(line, sides, widths, strict=True)).rstrip()
        for line in cells
    )
