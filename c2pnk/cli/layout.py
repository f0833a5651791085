"""`c2pnk layout`."""

from pathlib import Path

import click

from c2pnk.base.ownership import sealed
from c2pnk.cli import output, saving, tables
from c2pnk.cli.examining import findings, heap_size_option
from c2pnk.cli.options import DashesCommand, reads_c
from c2pnk.emit import heap_map
from c2pnk.layout import table
from c2pnk.request import Request


@click.command(cls=DashesCommand, epilog="Example: c2pnk layout ethernet.c --svg heap.svg")
@reads_c()
@click.option("--svg", type=click.Path(dir_okay=False, path_type=Path), help="Also draw the heap in this file.")
@heap_size_option
@saving.force_option
@output.format_option
def command(request: Request, svg: Path | None, heap_size: int | None) -> None:
    """Show where each object lives, and why, in C or in hand-written Pancake. A layout with faults is still shown."""
    found, inputs = findings(request, heap_size)
    if svg:
        saving.write({svg: sealed(".svg", heap_map.picture(request.name, found.rows))}, inputs)
    ok = not any(diagnostic.severity == "error" for diagnostic in found.diagnostics)
    output.finish({"ok": ok, "rows": [row.as_data() for row in found.rows]}, _text(found.rows), found.diagnostics)
    if not ok:
        raise click.exceptions.Exit(1)


def _text(rows: list[table.Row]) -> str:
    def cells(row: table.Row) -> tuple[object, ...]:
        how = "" if row.home != "heap" else "pinned" if row.pinned else "placed"
        return ("" if row.offset is None else row.offset, row.size, row.name, row.home, how, row.note)

    return tables.table(">><<<<", ("offset", "size", "object", "home", "", "why"), map(cells, rows))
