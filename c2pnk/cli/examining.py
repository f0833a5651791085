"""What `lint` and `layout` share: the memory map and the faults of C, or of hand-written Pancake."""

from pathlib import Path

import click

from c2pnk.base import deep_stack
from c2pnk.layout import hand_written, table
from c2pnk.layout.hand_written import Findings
from c2pnk.pancake.preprocess import SUFFIXES
from c2pnk.request import Request
from c2pnk.request.flags import plain

heap_size_option = click.option(
    "--heap-size", type=click.IntRange(0), metavar="BYTES", help="The heap that hand-written Pancake is given."
)


def findings(request: Request, heap_size: int | None) -> tuple[Findings, tuple[Path, ...]]:
    """Gives the files that were read too."""
    files = [source.path for source in request.sources]
    if any(file.suffix in SUFFIXES for file in files):
        if any(file.suffix == ".c" for file in files):
            raise click.UsageError("name either C files, or Pancake files and their headers")
        flags = [flag for flag in plain(request.sources[0].flags, Path()) if not flag.startswith("--target=")]
        return deep_stack.run(lambda: hand_written.examine(files, flags, heap_size)), tuple(files)
    if heap_size is not None:
        raise click.UsageError("--heap-size is for hand-written Pancake; a translation's heap is as large as it needs")
    from c2pnk.pipeline import examine  # loads libclang, which Pancake alone does not need

    lowered = examine(request)
    rows = table.rows(lowered.component, lowered.program, lowered.heap, lowered.homes)
    return Findings(rows, lowered.diagnostics), (*request.inputs(), *lowered.component.files)
