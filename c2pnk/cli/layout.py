"""`c2pnk layout`."""

from pathlib import Path

import click

from c2pnk.base.ownership import sealed
from c2pnk.cli import output, saving, tables
from c2pnk.cli.options import DashesCommand, reads_c
from c2pnk.emit import heap_map
from c2pnk.layout import table
from c2pnk.pipeline import examine
from c2pnk.request import Request


@click.command(cls=DashesCommand, epilog="Example: c2pnk layout ethernet.c --svg heap.svg")
@reads_c()
@click.option("--svg", type=click.Path(dir_okay=False, path_type=Path), help="Also draw the heap in this file.")
@saving.force_option
@output.format_option
def command(request: Request, svg: Path | None) -> None:
    """Show where each object lives, and why. A layout with faults is still shown."""
    lowered = examine(request)
    rows = table.rows(lowered.component, lowered.program, lowered.heap, lowered.homes)
    if svg:
        saving.write({svg: sealed(".svg", heap_map.picture(request.name, rows))}, lowered.component.files)
    ok = not any(found.severity == "error" for found in lowered.diagnostics)
    output.finish({"ok": ok, "rows": [row.as_data() for row in rows]}, _text(rows), lowered.diagnostics)
    if not ok:
        raise click.exceptions.Exit(1)


def _text(rows: list[table.Row]) -> str:
    def cells(row: table.Row) -> tuple[object, ...]:
        how = "" if row.home != "heap" else "pinned" if row.pinned else "placed"
        return ("" if row.offset is None else row.offset, row.size, row.name, row.home, how, row.note)

    return tables.table(">><<<<", ("offset", "size", "object", "home", "", "why"), map(cells, rows))
