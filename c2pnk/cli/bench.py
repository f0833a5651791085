"""`c2pnk bench`."""

import tempfile
from dataclasses import asdict, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import click

from c2pnk.base.diagnostics import Diagnostic
from c2pnk.base.ownership import sealed
from c2pnk.cli import output, saving
from c2pnk.cli.backend_options import cake_option
from c2pnk.cli.microkit_options import sdk_option
from c2pnk.cli.options import (
    PATH,
    DashesCommand,
    by_component,
    components_pancake_option,
    reads_c,
    specialise_option,
    specialising_level,
)
from c2pnk.cli.tables import table
from c2pnk.compare.scenario.file import load_scenario
from c2pnk.measure import bench
from c2pnk.measure import subjects as subjects_of
from c2pnk.measure.bench_table import Row, as_row, chart, totals
from c2pnk.measure.machine_code import KINDS
from c2pnk.measure.profile import Profile, profile_of
from c2pnk.request import Request, target
from c2pnk.request.edited import with_pancake
from c2pnk.toolchain import microkit
from c2pnk.toolchain.backend import Cake, choose_backend

_NO_SDK = Diagnostic(
    "remark", "bench", "there is no Microkit SDK, so neither count includes the inline notification code",
    remedy="name one in MICROKIT_SDK",
)  # fmt: skip
_NO_LIBRARY = replace(_NO_SDK, text="there is no Microkit SDK, so the C has c2pnk's event loop and system calls")


@click.command(cls=DashesCommand, epilog="Example: c2pnk bench --sddf ~/sddf --svg bench.svg")
@reads_c(level=2, files_required=False)
@click.option("--scenario", type=PATH, help="The workload for FILE.c.")
@click.option("--sddf", type=PATH, help="Measure this sDDF checkout's network components, not the bundled ones.")
@click.option("--no-annotations", "bare", is_flag=True, help="Translate the network components without promises.")
@click.option("--component", "chosen", multiple=True, help="Measure just this one; docs/performance.md lists them.")
@specialise_option
@click.option("--functions", is_flag=True, help="Break the counts and the code size down by function.")
@click.option("--kinds", is_flag=True, help="Break the counts down by the kind of instruction.")
@click.option("--profile", is_flag=True, help="List every instruction that ran, with its count per packet.")
@click.option("--keep", type=PATH, metavar="DIR", help="Leave the Pancake, the glue and both images in DIR.")
@click.option("--svg", type=click.Path(dir_okay=False, path_type=Path), help="Write a chart to this file.")
@components_pancake_option
@sdk_option
@cake_option
@saving.force_option
@output.format_option
def command(
    request: Request, scenario: Path | None, sddf: Path | None, bare: bool, chosen: tuple[str, ...], functions: bool,
    kinds: bool, profile: bool, keep: Path | None, svg: Path | None, edits: tuple[Path, ...],
    specialise: bool, sdk: Path | None, cake: Path | None,
) -> None:  # fmt: skip
    """Count instructions per packet, C against Pancake, on AArch64 or RISC-V.

    Without FILE.c it measures the bundled driver, virtualisers and copier. It needs the real cake, clang and lld.
    """
    if bool(request.sources) != bool(scenario):
        raise click.UsageError("FILE.c and --scenario go together")
    if scenario and (sddf or bare or chosen):
        raise click.UsageError("--sddf, --no-annotations and --component are for the network components, not FILE.c")
    if svg and svg.suffix != ".svg":
        raise click.BadParameter("name a file that ends in .svg", param_hint="--svg")
    backend = choose_backend(cake, Cake.name)
    assert isinstance(backend, Cake)
    request = replace(request, level=specialising_level(request.level)) if specialise else request
    if scenario:
        subjects = [bench.Subject(request.name, _for_aarch64(request), load_scenario(scenario))]
    else:
        if unknown := set(chosen) - set(subjects_of.names(sddf)):
            raise click.BadParameter(f"there is no component '{min(unknown)}'", param_hint="--component")
        triple = click.get_current_context().params["triple"] or "aarch64"
        subjects = subjects_of.find(request, chosen, sddf, sdk, not bare, target.from_triple(triple).architecture)
    edited = by_component(edits, [subject.name for subject in subjects])
    subjects = [replace(s, request=with_pancake(s.request, edited.get(s.name))) for s in subjects]

    measurements: list[bench.Measurement] = []
    diagnostics = [] if sdk or scenario else [_NO_LIBRARY if request.whole else _NO_SDK]
    with tempfile.TemporaryDirectory(prefix="c2pnk-") as scratch:
        for subject in subjects:
            directory = (keep or Path(scratch)) / subject.name
            measured, warnings = bench.measure(subject, backend, directory, saving.is_forced(), specialise)
            measurements += measured
            diagnostics += [warning for warning in warnings if warning.severity != "remark"]
    output.stop_if_fatal(diagnostics)
    rows = list(map(as_row, measurements))
    summed = totals(rows)
    profiles = list(map(profile_of, measurements)) if profile else []
    if svg:
        saving.write({svg: sealed(".svg", chart(rows))})
    parts = [
        *map(_listing, profiles),
        *(map(_breakdown, rows) if functions else ()),
        *([_kinds([*rows, *summed])] if kinds else ()),
        _table([*rows, *summed]),
    ]
    data = {"ok": True, "rows": list(map(_as_data, rows)), "totals": list(map(_as_data, summed))}
    output.finish({**data, "profiles": list(map(asdict, profiles))}, "\n\n".join(parts), diagnostics)


def _for_aarch64(request: Request) -> Request:
    sources = [
        s if target.triple_in(s.flags) else replace(s, flags=microkit.FLAGS["aarch64"] + s.flags)
        for s in request.sources
    ]
    return replace(request, sources=tuple(sources))


def _as_data(row: Row) -> dict[str, Any]:
    return {
        **asdict(row),
        "ratio": row.ratio,
        "ratio_specialised": row.c_specialised and row.pancake / row.c_specialised,
    }


def _table(rows: list[Row]) -> str:
    def cells(row: Row) -> tuple[object, ...]:
        counts = (f"{row.c:.1f}", f"{row.pancake:.1f}", f"{row.ratio:.2f}")
        sizes = (row.c_size, row.pancake_size, f"{row.pancake_size / max(row.c_size, 1):.2f}")
        special = (f"{row.c_specialised:.1f}", f"{row.pancake / row.c_specialised:.2f}") if row.c_specialised else ()
        return (row.component, row.burst, *counts, *special, *sizes)

    more = ("C specialised", "ratio") if rows[0].c_specialised else ()
    headings = ("component", "burst", "C", "Pancake", "ratio", *more, "C bytes", "Pancake bytes", "ratio")
    return table("<".ljust(len(headings), ">"), headings, map(cells, rows))


def _breakdown(row: Row) -> str:
    lines = []
    for side, counts, code in (
        ("C", row.c_functions, row.c_code),
        ("Pancake", row.pancake_functions, row.pancake_code),
    ):
        lines.append(f"{row.component}, burst {row.burst}, {side}: instructions per packet, bytes, function")
        lines += [f"{counts.get(name, 0):10.2f} {code.get(name, 0):7}  {name}" for name in {**counts, **code}]
    return "\n".join(lines)


def _kinds(rows: list[Row]) -> str:
    cells = (
        (row.component, row.burst, side, *(f"{counts[kind]:.1f}" for kind in KINDS))
        for row in rows
        for side, counts in (("C", row.c_kinds), ("Pancake", row.pancake_kinds))
    )
    return table("<><" + ">" * len(KINDS), ("component", "burst", "side", *KINDS), cells)


def _listing(found: Profile) -> str:
    lines = []
    for side, instructions in (("C", found.c), ("Pancake", found.pancake)):
        lines.append(f"== {found.component}, burst {found.burst}, {side}")
        for function, group in groupby(instructions, lambda each: each.function):
            lines.append(f"{function}:")
            lines += [f"{i.count:9.3f}  {i.address:x}  {i.text:40}  {i.touches:20}  {i.line}".rstrip() for i in group]
    return "\n".join(lines)
