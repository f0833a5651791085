"""`c2pnk translate`."""

from pathlib import Path

import click

from c2pnk.cli import output
from c2pnk.cli.options import DashesCommand, after_dashes, reads_c
from c2pnk.cli.saving import dependency_options, save
from c2pnk.emit.report import summary
from c2pnk.pipeline import translate
from c2pnk.request import Request


@click.command(cls=DashesCommand, epilog="Example: c2pnk translate --target aarch64 -I include ethernet.c -o build")
@reads_c()
@click.option(
    "-o", "directory", type=click.Path(file_okay=False, path_type=Path), default=".",
    help="Where the four files go [default: here].",
)  # fmt: skip
@dependency_options
@output.format_option
def command(request: Request, directory: Path) -> None:
    """Translate one component to Pancake, a layout header, glue and a report."""
    translation = translate(request)
    files = {directory / name: text for name, text in translation.files().items()}
    save(files, request, translation, after_dashes())
    text = "\n".join([*summary(translation.report), f"  wrote {', '.join(map(str, files))}"])
    output.finish(
        {"ok": True, "files": list(map(str, files)), "report": translation.report}, text, translation.diagnostics
    )
