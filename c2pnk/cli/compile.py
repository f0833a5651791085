"""`c2pnk compile`."""

from dataclasses import replace
from pathlib import Path

import click

from c2pnk.cli import output
from c2pnk.cli.backend_options import backend_options, backend_remarks
from c2pnk.cli.options import DashesCommand, after_dashes, pancake_option, prove_option, reads_c
from c2pnk.cli.saving import dependency_options, save
from c2pnk.integrate import proving
from c2pnk.request import Request
from c2pnk.request.edited import with_pancake
from c2pnk.toolchain.backend import Backend
from c2pnk.toolchain.component import object_code


@click.command(cls=DashesCommand, epilog="Example: c2pnk compile -O2 --target aarch64 ethernet.c -o ethernet.o")
@reads_c()
@click.option("-o", "path", type=click.Path(dir_okay=False, path_type=Path), help="The object [default: NAME.o].")
@pancake_option
@prove_option
@dependency_options
@backend_options
@output.format_option
def command(request: Request, path: Path | None, pancake: Path | None, prove: bool, backend: Backend) -> None:
    """Translate and compile to one object that replaces the C's. The layout header goes beside it."""
    path = path or Path(f"{request.name}.o")
    request = with_pancake(replace(request, prove=prove), pancake)
    translation = proving.translated(request)
    diagnostics = [*translation.diagnostics, *backend_remarks(backend)]
    output.stop_if_fatal(diagnostics)
    name = f"{request.name}_layout.h"
    header = {path.with_name(name): translation.files()[name]} if path.is_file() or not path.exists() else {}
    save({path: object_code(translation, backend)}, request, translation, after_dashes(), extra=header)
    result = {"ok": True, "object": str(path), "backend": backend.name, "report": translation.report}
    output.finish(result, diagnostics=diagnostics)
