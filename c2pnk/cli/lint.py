"""`c2pnk lint`."""

import click

from c2pnk.cli import output
from c2pnk.cli.examining import findings, heap_size_option
from c2pnk.cli.options import DashesCommand, reads_c
from c2pnk.cli.warning_options import adjusted
from c2pnk.request import Request


@click.command(cls=DashesCommand, epilog="Example: c2pnk lint --annotations ethernet.toml ethernet.c")
@reads_c()
@heap_size_option
@output.format_option
def command(request: Request, heap_size: int | None) -> None:
    """Check the layout, the annotations and the boundary with C. Writes nothing.

    It also takes hand-written Pancake: FILE.pnk, after any files that its build puts in front of it.
    """
    found = findings(request, heap_size)[0]
    diagnostics = adjusted(found.diagnostics)
    warnings = sum(diagnostic.severity == "warning" for diagnostic in diagnostics)
    text = f"{request.name}: no faults{f', {warnings} warning(s)' * bool(warnings)}"
    if found.least_heap and heap_size is None:
        text += f", if the heap has at least {found.least_heap} bytes (see --heap-size)"
    output.finish({"ok": True}, text, diagnostics)
