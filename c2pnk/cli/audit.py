"""`c2pnk audit`."""

from dataclasses import asdict
from pathlib import Path

import click

from c2pnk.cli import output
from c2pnk.cli.options import PATH
from c2pnk.cli.tables import table
from c2pnk.measure.audit import ORIGINS, audit


@click.command(epilog="Example: c2pnk audit build/eth_driver.elf")
@click.argument("program", type=PATH, metavar="X.elf")
@output.format_option
def command(program: Path) -> None:
    """Say where each instruction of a linked domain came from.

    It is cake's verified code, cake's entry code, one of c2pnk's assembly stubs, or other: a C compiler's, or
    hand-written.
    """
    rows = audit(program)
    totals = {origin: sum(row.instructions for row in rows if row.origin == origin) for origin in ORIGINS}
    other = sum(totals.values()) - totals["verified"]
    cells = ((row.symbol, row.origin, row.instructions) for row in sorted(rows, key=lambda r: ORIGINS.index(r.origin)))
    text = (
        f"{table('<<>', ('symbol', 'origin', 'instructions'), cells)}\n"
        f"{totals['verified']} instructions are cake's verified code, and {other} are not: {totals['entry']} of its "
        f"entry code, {totals['stub']} of stubs and {totals['other']} from elsewhere, such as a C compiler"
    )
    data = {"verified": totals["verified"], "other": other, "origins": totals, "rows": list(map(asdict, rows))}
    output.finish({"ok": True, **data}, text)
