"""`c2pnk build`."""

import os
import sys
from dataclasses import asdict
from pathlib import Path

import click

from c2pnk.cli import output, saving
from c2pnk.cli.backend_options import backend_options, backend_remarks
from c2pnk.cli.options import (
    DashesCommand,
    after_dashes,
    ignore_flag_option,
    level_option,
    prove_option,
    specialise_option,
    specialising_level,
    stack_size_option,
    strict_option,
    whole_option,
)
from c2pnk.cli.warning_options import adjusted
from c2pnk.integrate.build import session
from c2pnk.integrate.build.journal import Linked
from c2pnk.integrate.build.plan import Plan
from c2pnk.integrate.build.selection import Glob, Selection
from c2pnk.toolchain.backend import Backend


def _glob(text: str) -> Glob:
    return Glob(text, Path.cwd())


def _level(text: str) -> tuple[Glob, int]:
    pattern, _, level = text.rpartition("=")
    if not pattern or level not in ("1", "2"):
        raise ValueError("expected GLOB=1 or GLOB=2")
    return _glob(pattern), int(level)


def _file(text: str) -> tuple[Glob, Path]:
    pattern, file = ("*", text) if "=" not in text or Path(text).is_file() else text.split("=", 1)
    if not Path(file).is_file():
        raise ValueError(f"there is no file '{file}'")
    return _glob(pattern), Path(file).absolute()


@click.command(cls=DashesCommand, epilog="Example: c2pnk build --translate imx/ethernet.c 'components/*.c' -- make -j4")
@click.option(
    "--translate", "globs", type=_glob, multiple=True, required=True, metavar="GLOB...",
    help="Translate the sources whose paths end like this.",
)  # fmt: skip
@click.argument("more_globs", type=_glob, nargs=-1, metavar="")
@level_option(2)
@click.option("--level", "levels", type=_level, multiple=True, metavar="GLOB=N", help="-O for just these sources.")
@click.option(
    "--annotations", type=_file, multiple=True, metavar="[GLOB=]FILE",
    help="A TOML file of annotations, for these sources' components or for all.",
)  # fmt: skip
@click.option(
    "--pancake", "edits", type=_file, multiple=True, metavar="[GLOB=]FILE",
    help="Edited Pancake, in place of what is generated for these sources' component.",
)  # fmt: skip
@ignore_flag_option
@strict_option
@whole_option
@prove_option
@specialise_option
@stack_size_option
@click.option("-o", "keep", type=click.Path(path_type=Path, resolve_path=True), help="Keep the generated files here.")
@click.option("--launcher", is_flag=True, help="The command is one compiler or linker, and your build calls c2pnk.")
@saving.force_option
@backend_options
@output.format_option
def command(
    globs: tuple[Glob, ...], more_globs: tuple[Glob, ...], level: int, levels: tuple[tuple[Glob, int], ...],
    annotations: tuple[tuple[Glob, Path], ...], strict: bool, stack_size: int | None, keep: Path | None,
    ignored: tuple[str, ...], launcher: bool, edits: tuple[tuple[Glob, Path], ...], whole: bool, prove: bool,
    specialise: bool, backend: Backend,
) -> None:  # fmt: skip
    """Run your own build, with some sources translated.

    The command after -- runs unchanged. At each link, the objects of the matching sources are replaced by one
    that is translated from them together.
    """
    if not after_dashes():
        raise click.UsageError("give the build command after '--'")
    if specialise and launcher:
        raise click.UsageError("--specialise must see the whole build, so it cannot go with --launcher")
    plan = Plan(
        Selection((*globs, *more_globs), whole),
        backend,
        specialising_level(level) if specialise else level,
        strict,
        levels,
        annotations,
        stack_size,
        keep,
        ignored,
        saving.is_forced(),
        edits,
        prove,
        specialise,
    )
    if launcher:
        click.get_current_context().exit(_launch(plan))
    result = session.run(plan, after_dashes(), sys.stderr if output.wants_json() else None)
    rows = [
        {**asdict(linked), "program": str(linked.program), "sources": list(map(str, linked.sources))}
        for linked in result.linked
    ]
    special = [f"{os.path.relpath(program)}: specialised for its configuration" for program in result.specialised]
    text = "\n".join([*(_summary(linked, backend) for linked in result.linked), *special])
    diagnostics = adjusted([*result.diagnostics, *(backend_remarks(backend) if result.linked else [])])
    ok = not any(diagnostic.severity == "error" for diagnostic in diagnostics)
    data = {"ok": ok, "backend": backend.name, "rows": rows, "specialised": list(map(str, result.specialised))}
    output.finish(data, text, diagnostics)
    click.get_current_context().exit(0 if ok else 1)


def _launch(plan: Plan) -> int:
    """Standard output is the tool's alone, since the build may be reading it."""
    status, result = session.launch(plan, after_dashes())
    diagnostics = adjusted([*result.diagnostics, *(backend_remarks(plan.backend) if result.linked else [])])
    output.show(diagnostics)
    is_fatal = any(diagnostic.severity == "error" for diagnostic in diagnostics)
    for linked in result.linked:
        if is_fatal:
            linked.program.unlink()  # or the next build would find it up to date
        else:
            click.echo(_summary(linked, plan.backend), err=True)
    return status or int(is_fatal)


def _summary(linked: Linked, backend: Backend) -> str:
    sources = ", ".join(source.name for source in linked.sources)
    left = f"; left in C: {', '.join(linked.left_in_c)}" if linked.left_in_c else ""
    how = f"in Pancake at -O{linked.level}, built with {backend.name}"
    return f"{os.path.relpath(linked.program)}: {linked.translated} functions of {sources} {how}{left}"
