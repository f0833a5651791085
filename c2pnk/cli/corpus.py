"""`c2pnk corpus`."""

import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from c2pnk.cli import failures, output
from c2pnk.cli.backend_options import backend_options
from c2pnk.cli.microkit_options import config_option, sdk_option
from c2pnk.cli.options import PATH, level_option
from c2pnk.cli.progress import progress
from c2pnk.cli.tables import table
from c2pnk.cli.warning_options import adjusted
from c2pnk.integrate.corpus.components import bundled_components, is_selected, upstream_components
from c2pnk.integrate.corpus.survey import Row, survey
from c2pnk.toolchain.backend import Backend, Cake

_HEADINGS = ("component", "origin", "target", "C lines", "Pancake lines", "translated", "left in C", "result")


@click.command(epilog="Examples: c2pnk corpus; c2pnk corpus --sddf ~/sddf -O2 --only 'timer/*'")
@click.option("--sddf", type=PATH, metavar="DIR", help="Add this sDDF checkout's components.")
@click.option("--only", "patterns", multiple=True, metavar="GLOB", help="Take just the components with such names.")
@click.option("-j", "--jobs", type=click.IntRange(1), default=os.cpu_count() or 1, help="[default: one for each core]")
@sdk_option
@config_option("release")
@level_option()
@backend_options
@output.format_option
def command(
    sddf: Path | None, patterns: tuple[str, ...], jobs: int, sdk: Path | None, config: str, level: int, backend: Backend
) -> None:
    """Translate and check the bundled components, and sDDF's.

    Without an SDK, bundled declarations stand in for Microkit's. If the real cake is found, it compiles each
    component too. A component fails on an error, on a warning from cake, or if a function that events reach is
    left in C.
    """
    components = [component for component in bundled_components(sdk, config) if is_selected(component.name, patterns)]
    if sddf:
        components += upstream_components(sddf, sdk, config, patterns)
    if not components:
        raise click.BadParameter("no component has such a name", param_hint="--only")

    finished = {}
    with progress(len(components)) as advance:
        for row in survey(components, level, backend, jobs, failures.explain):
            finished[row.name] = replace(row, diagnostics=tuple(adjusted(row.diagnostics)))
            advance(row.name, 1)
    rows = [finished[component.name] for component in components]

    passed = sum(row.ok for row in rows)
    checks = "translated, checked and compiled by cake" if isinstance(backend, Cake) else "translated and checked"
    text = f"{_table(rows)}\n{passed} of {len(rows)} components {checks} at -O{level}"
    result = {"ok": passed == len(rows), "level": level, "config": config, "rows": [_as_data(row) for row in rows]}
    output.finish(result, text, [diagnostic for row in rows for diagnostic in row.diagnostics])
    click.get_current_context().exit(0 if result["ok"] else 1)


def _as_data(row: Row) -> dict[str, Any]:
    return {**asdict(row), "ok": row.ok, "diagnostics": [output.as_data(diagnostic) for diagnostic in row.diagnostics]}


def _table(rows: Sequence[Row]) -> str:
    def cells(row: Row) -> tuple[object, ...]:
        counts = (row.c_lines, row.pancake_lines, row.functions_translated, len(row.functions_left_in_c))
        return (row.name, row.origin, row.architecture, *counts, "ok" if row.ok else "FAILED")

    return table("<<<>>>><", _HEADINGS, map(cells, rows))
