"""`c2pnk lint`."""

import click

from c2pnk.cli import output
from c2pnk.cli.options import DashesCommand, reads_c
from c2pnk.pipeline import examine
from c2pnk.request import Request


@click.command(cls=DashesCommand, epilog="Example: c2pnk lint --annotations ethernet.toml ethernet.c")
@reads_c()
@output.format_option
def command(request: Request) -> None:
    """Check the layout, the annotations and the boundary with C. Writes nothing."""
    output.finish({"ok": True}, f"{request.name}: no faults", examine(request).diagnostics)
