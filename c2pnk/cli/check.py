"""`c2pnk check`."""

from pathlib import Path

import click

from c2pnk.base.diagnostics import Diagnostic, Location, stop_on_errors
from c2pnk.cli import output
from c2pnk.cli.options import PATH
from c2pnk.pancake.check import check_text
from c2pnk.pancake.preprocess import read_source


@click.command(epilog="Example: c2pnk check ethernet.pnk")
@click.argument("files", nargs=-1, required=True, type=PATH, metavar="FILE.pnk...")
@output.format_option
def command(files: tuple[Path, ...]) -> None:
    """Parse and statically check Pancake, as cake would.

    Each file is a whole program. Nothing is printed for one without faults.
    """
    diagnostics: list[Diagnostic] = []
    if sources := [file for file in files if file.suffix in (".c", ".h")]:
        raise click.UsageError(f"{sources[0]} is C, and this command checks Pancake. Use 'c2pnk lint'.")
    for file in files:
        try:
            diagnostics += check_text(read_source(file), str(file))
        except OSError as failure:
            diagnostics.append(Diagnostic("error", "file", failure.strerror or str(failure), Location(str(file))))
    stop_on_errors(diagnostics)
    output.finish({"ok": True, "files": list(map(str, files))}, diagnostics=diagnostics)
