"""`c2pnk prove`."""

import os
from dataclasses import asdict
from pathlib import Path

import click

from c2pnk.base.text import suggestion
from c2pnk.cli import output
from c2pnk.cli.options import DashesCommand, after_dashes, pancake_option, reads_c
from c2pnk.cli.progress import progress
from c2pnk.cli.saving import force_option, save
from c2pnk.cli.tables import table
from c2pnk.integrate import proving
from c2pnk.pipeline import translate
from c2pnk.request import Request
from c2pnk.request.edited import with_pancake

_DIRECTORY = click.Path(file_okay=False, path_type=Path)


@click.command(cls=DashesCommand, epilog="Example: c2pnk prove -O2 --target aarch64 -I include ethernet.c")
@reads_c()
@pancake_option
@click.option("--function", "functions", multiple=True, metavar="NAME", help="Give a verdict on just this function.")
@click.option(
    "--timeout", type=click.FloatRange(0, min_open=True), default=300, show_default=True, metavar="SECONDS",
    help="The proof's CPU time.",
)  # fmt: skip
@click.option("-j", "--jobs", type=click.IntRange(1), default=os.cpu_count() or 1, help="Runs of clang at once.")
@click.option("--smt", type=_DIRECTORY, metavar="DIR", help="Write each query that the proof rests on, in SMT-LIB.")
@click.option("--safety", is_flag=True, help="Prove too that the C stays in its arrays and regions, and the like.")
@click.option("-o", "directory", type=_DIRECTORY, help="Write the translation here, with the result in its report.")
@force_option
@output.format_option
def command(
    request: Request, pancake: Path | None, functions: tuple[str, ...], timeout: float, jobs: int, smt: Path | None,
    safety: bool, directory: Path | None,
) -> None:  # fmt: skip
    """Prove that a component's translation behaves as its C does, and that the C keeps its contracts.

    Each C function is proved, refuted or unknown. The exit status is 0 only if all are proved.
    """
    request = with_pancake(request, pancake)
    translation = translate(request)
    names = [function["name"] for function in translation.report["functions"]["translated"]]
    for name in (name for name in functions if name not in names):
        hint = suggestion(name, names, "it may have stayed in C")
        raise click.BadParameter(f"no function '{name}' was translated; {hint}", param_hint="--function")
    if smt:
        smt.mkdir(parents=True, exist_ok=True)
    with progress(len(translation.report["functions"]["entered_from_c"]) + 1) as advance:
        seen: set[str] = set()

        def tell(topic: str) -> None:
            if topic not in seen:
                advance(topic, bool(seen))
            seen.add(topic)

        proof = proving.with_contracts(
            request, translation, seconds=timeout, functions=functions, jobs=jobs, smt=smt, safety=safety, progress=tell
        )
    if directory:
        recorded = proving.recorded(translation, proof)
        save({directory / name: text for name, text in recorded.files().items()}, request, recorded, after_dashes())

    rows = [(row.function, row.verdict, f"{row.seconds:.1f}") for row in proof.rows]
    lines = [table("<<>", ("function", "verdict", "seconds"), rows)]
    lines.append(
        f"{sum(row.verdict == 'proved' for row in proof.rows)} of {len(rows)} functions proved at -O{request.level}"
    )
    if partial := sum(row.partial for row in proof.rows):
        lines.append(f"{partial} of the unknown ones are right in the runs that call no entry point which failed")
    for title, is_safety in (("contracts", False), ("safety checks", True)):
        if checks := [check for check in proof.contracts if check.contract.startswith("no ") == is_safety]:
            shown = [
                (c.at, c.verdict, c.contract + f" ({c.reason})" * (c.verdict == "proved" and bool(c.reason)))
                for c in checks
                if not is_safety or c.verdict != "proved"
            ]
            lines += [table("<<<", ("at", "verdict", title[:-1]), shown)] if shown else []
            lines.append(f"{sum(check.verdict == 'proved' for check in checks)} of {len(checks)} {title} proved")
    lists = {
        "assuming": proof.assumptions,
        "no defined run reaches": proof.unreachable,
        "in no stated region": proof.unchecked,
    }
    lines += [f"  {title}: {', '.join(items)}" for title, items in lists.items() if items]
    result = {key: value for key, value in asdict(proof).items() if key != "diagnostics"}
    result["rows"] += result.pop("contracts")
    output.finish({"ok": proof.ok, **result}, "\n".join(lines), [*translation.diagnostics, *proof.diagnostics])
    click.get_current_context().exit(0 if proof.ok else 1)
