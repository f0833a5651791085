"""`c2pnk corpus`."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from c2pnk.cli import failures, output, saving
from c2pnk.cli.backend_options import backend_options
from c2pnk.cli.microkit_options import config_option, sdk_option
from c2pnk.cli.options import PATH, level_option, prove_option, whole_option
from c2pnk.cli.progress import progress
from c2pnk.cli.tables import table
from c2pnk.cli.warning_options import adjusted
from c2pnk.integrate.corpus import drift
from c2pnk.integrate.corpus.components import bundled_components, is_selected, listed_components, read_listing
from c2pnk.integrate.corpus.listing import FILE_NAME
from c2pnk.integrate.corpus.survey import Row, survey
from c2pnk.toolchain.backend import Backend, Cake, StandIn

_HEADINGS = ("component", "origin", "target", "C lines", "Pancake lines", "translated", "left in C")


@click.command(epilog="Examples: c2pnk corpus --sddf . -o pancake --check; c2pnk corpus --sddf . -O2 --only 'timer/*'")
@click.option("--sddf", type=PATH, metavar="DIR", help="Add this sDDF checkout's components.")
@click.option("--components", "own", type=PATH, help=f"Your own list [default: {FILE_NAME} in the checkout].")
@click.option("--only", "patterns", multiple=True, metavar="GLOB", help="Take just the components with such names.")
@click.option("-o", "directory", type=click.Path(file_okay=False, path_type=Path), help="Write the translations here.")
@click.option("--check", is_flag=True, help="Write nothing, and fail where they differ from those in -o.")
@click.option("-j", "--jobs", type=click.IntRange(1), default=os.cpu_count() or 1, help="[default: one for each core]")
@sdk_option
@config_option("release")
@level_option()
@whole_option
@prove_option
@saving.force_option
@backend_options
@output.format_option
def command(
    sddf: Path | None, own: Path | None, patterns: tuple[str, ...], directory: Path | None, check: bool, jobs: int,
    sdk: Path | None, config: str, level: int, whole: bool, prove: bool, backend: Backend,
) -> None:  # fmt: skip
    """Translate and check the bundled components, sDDF's and your own.

    Without an SDK, bundled declarations stand in for Microkit's. If the real cake is found, it compiles each
    component too, though with --check only if --backend asks. A component fails on an error, on a warning from cake,
    or if a function that events reach is left in C.
    """
    if check and not directory:
        raise click.UsageError("--check needs -o, the directory to check")
    if check and not click.get_current_context().params["backend"]:
        backend = StandIn()
    listed = read_listing(sddf, own)
    bundled = [component for component in bundled_components(sdk, config) if is_selected(component.name, patterns)]
    components = [*(each for each in bundled if each.name not in listed.entries)]
    components += listed_components(listed, sdk, config, patterns)
    components = [replace(each, request=replace(each.request, whole=whole, prove=prove)) for each in components]
    if not components:
        raise click.BadParameter("no component has such a name", param_hint="--only")

    finished = {}
    files: dict[Path, str] = {}
    with progress(len(components)) as advance:
        for row in survey(components, level, backend, jobs, failures.explain):
            made = {directory / row.name / name: text for name, text in row.files} if directory else {}
            changes = drift.differences(row.name, made, row.functions_left_in_c) if check else ()
            finished[row.name] = replace(row, diagnostics=tuple(adjusted([*row.diagnostics, *changes])))
            files |= made
            advance(row.name, 1)
    rows = [finished[component.name] for component in components]
    general = [*drift.unlisted(sddf, listed)] if sddf and not patterns else []
    general += drift.left_over(directory, list(finished)) if directory and check and not patterns else ()
    diagnostics = adjusted([*(diagnostic for row in rows for diagnostic in row.diagnostics), *general])
    ok = not any(diagnostic.severity == "error" for diagnostic in diagnostics)
    if not check:
        saving.write(dict(sorted(files.items())))

    checks = "translated, checked and compiled by cake" if isinstance(backend, Cake) else "translated and checked"
    where = f", {'against' if check else 'into'} {directory}" if directory else ""
    text = (
        f"{_table(rows, prove)}\n{sum(row.ok for row in rows)} of {len(rows)} components {checks} at -O{level}{where}"
    )
    output.finish({"ok": ok, "level": level, "config": config, "rows": list(map(_as_data, rows))}, text, diagnostics)
    click.get_current_context().exit(0 if ok else 1)


def _as_data(row: Row) -> dict[str, Any]:
    hashes = {name: hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest() for name, text in row.files}
    return {**asdict(row), "ok": row.ok, "files": hashes, "diagnostics": list(map(output.as_data, row.diagnostics))}


def _table(rows: Sequence[Row], has_proofs: bool) -> str:
    def cells(row: Row) -> tuple[object, ...]:
        counts = (row.c_lines, row.pancake_lines, row.functions_translated, len(row.functions_left_in_c))
        proved = [f"{row.proved or 0} of {row.functions or 0}"] * has_proofs
        return (row.name, row.origin, row.architecture, *counts, *proved, "ok" if row.ok else "FAILED")

    headings = (*_HEADINGS, *["proved"] * has_proofs, "result")
    return table("<<<>>>>" + ">" * has_proofs + "<", headings, map(cells, rows))
