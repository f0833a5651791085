"""`c2pnk translate`."""

from collections.abc import Iterator
from pathlib import Path

import click

from c2pnk.cli import output
from c2pnk.cli.options import DashesCommand, after_dashes, reads_c
from c2pnk.cli.saving import dependency_options, origin_record, save
from c2pnk.emit.report import Data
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
    save(files, request, translation, after_dashes(), origin_record(directory, request))
    text = "\n".join([*_summary(translation.report), f"  wrote {', '.join(map(str, files))}"])
    output.finish(
        {"ok": True, "files": list(map(str, files)), "report": translation.report}, text, translation.diagnostics
    )


def _summary(report: Data) -> Iterator[str]:
    found, memory = report["functions"], report["memory"]
    copies = f", {len(found['also_in_c'])} copied there" if found["also_in_c"] else ""
    yield (
        f"{report['name']}: {len(found['translated'])} functions translated, {len(found['left_in_c'])} left in C"
        f"{copies}; for {report['target']}; "
        f"{report['lines']['c']} lines of C, {report['lines']['pancake']} of Pancake"
    )
    yield from (f"  left in C: {function['name']} ({function['reason']})" for function in found["left_in_c"])
    lists = {
        "also kept in C": [function["name"] for function in found["also_in_c"]],
        "foreign calls": list(dict.fromkeys(call["callee"] or call["name"] for call in report["foreign_calls"])),
        "promises": [f"{promise['subject']} ({promise['kind']})" for promise in report["promises"]],
    }
    yield from (f"  {title}: {', '.join(items)}" for title, items in lists.items() if items)
    bound = "no bound, as it is recursive" if memory["stack_bound"] is None else f"at most {memory['stack_bound']} used"
    yield f"  heap: {memory['heap_bytes']} bytes; stack: {memory['stack_bytes']} bytes ({bound})"
