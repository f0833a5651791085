"""`c2pnk compare`."""

from dataclasses import asdict, replace
from itertools import groupby
from pathlib import Path

import click

from c2pnk.base.diagnostics import Diagnostic, Location
from c2pnk.cli import output
from c2pnk.cli.backend_options import backend_options, backend_remarks
from c2pnk.cli.options import PATH, DashesCommand, pancake_option, reads_c, specialise_option, specialising_level
from c2pnk.compare.compare import Comparison, compare
from c2pnk.compare.scenario.file import load_scenario
from c2pnk.request import Request
from c2pnk.toolchain.backend import Backend


@click.command(cls=DashesCommand, epilog="Example: c2pnk compare copy.c -I microkit --scenario scenarios/copy.toml")
@reads_c()
@click.option("--scenario", "path", required=True, type=PATH, help="The TOML file of events.")
@pancake_option
@specialise_option
@click.option("--seed", type=int, help="Replace the scenario's seed.")
@click.option("--events", type=click.IntRange(0), help="Replace the scenario's number of events.")
@click.option(
    "--min-coverage", "least", type=click.FloatRange(0, 100), default=0, metavar="PERCENT",
    help="Fail if less of the C's own lines, or of the Pancake's, ran.",
)  # fmt: skip
@backend_options
@output.format_option
def command(
    request: Request,
    path: Path,
    pancake: Path | None,
    specialise: bool,
    seed: int | None,
    events: int | None,
    least: float,
    backend: Backend,
) -> None:
    """Drive the C and its translation alike, and report the first difference.

    Volatile accesses, fences, assembly and foreign calls are compared in order, and C memory at each fence, call
    and return. The status is 1 if they differ.
    """
    scenario = load_scenario(path)
    scenario = replace(
        scenario, seed=scenario.seed if seed is None else seed, count=scenario.count if events is None else events
    )
    request = replace(request, level=specialising_level(request.level)) if specialise else request
    result = compare(request, scenario, backend, pancake, specialise)
    data = {key: value for key, value in asdict(result).items() if key != "diagnostics"}
    shares = {"covered_share": result.covered_share, "pancake_covered_share": result.pancake_covered_share}
    faults = [
        Diagnostic("error", "coverage", f"only {share:.1%} of the {side} ran, not {least:g}%", Location(str(path)))
        for side, share in zip(("C", "Pancake"), shares.values(), strict=True)
        if share < least / 100
    ]
    data = {"ok": not faults, "backend": backend.name, **data, **shares}
    output.finish(data, _summary(result), [*result.diagnostics, *backend_remarks(backend), *faults])
    click.get_current_context().exit(int(bool(faults)))


def _summary(result: Comparison) -> str:
    lines = [
        f"no difference in {result.events:,} events: {result.volatile_accesses:,} volatile accesses, "
        f"{result.milestones:,} fences, assembly steps, foreign calls and returns"
    ]
    for file in (*result.coverage, *result.pancake_coverage):
        line = f"  {Path(file.file).name}: {file.covered} of {file.lines} lines ({100 * file.covered // file.lines}%)"
        lines.append(f"{line}, not {_ranges(file.missed)}" if file.missed else line)
    return "\n".join(lines)


def _ranges(numbers: tuple[int, ...]) -> str:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda item: item[1] - item[0])]
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
