"""The options that every command which reads C shares."""

import functools
import os
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from c2pnk.base.diagnostics import InputError
from c2pnk.cli import output
from c2pnk.integrate.corpus import inference
from c2pnk.pancake.preprocess import SUFFIXES
from c2pnk.request import Request, Source, target
from c2pnk.request.compile_database import sources_from
from c2pnk.request.flags import expanded, without

_AFTER_DASHES = "c2pnk.after_dashes"


class DashesCommand(click.Command):
    """A command that keeps whatever follows `--` apart from its own arguments."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        ctx.meta[_AFTER_DASHES] = tuple(args[split + 1 :])
        try:
            return super().parse_args(ctx, args[:split])
        except click.NoSuchOption as failure:
            if failure.option_name.startswith("--"):
                raise
            # click reads -ffreestanding as a run of one-letter options, and blames only -f.
            flag = next((word for word in args if word.startswith(failure.option_name)), failure.option_name)
            raise click.UsageError(f"No such option '{flag}'. A compiler's flags go after '--'.", ctx) from None

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- ...]"]


class _Bytes(click.IntRange):
    name = "number of bytes"


def after_dashes() -> tuple[str, ...]:
    found: tuple[str, ...] = click.get_current_context().meta[_AFTER_DASHES]
    return found


def level_option(default: int = 1) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(
        "-O", "level", type=click.Choice([1, 2]), default=default, show_default=True,
        help="1 is the readable form, 2 the fast form.",
    )  # fmt: skip


def specialising_level(level: int) -> int:
    if level == 1 and click.get_current_context().get_parameter_source("level") == ParameterSource.COMMANDLINE:
        raise click.UsageError("only -O2 can be specialised")
    return 2


def _triple(_context: click.Context, _parameter: click.Parameter, value: str | None) -> str | None:
    """A bare architecture means bare metal, as Microkit is, unless it is this host's."""
    if value is None:
        return None
    try:
        chosen = target.from_triple(value)
    except InputError:
        raise click.BadParameter(f"use {', '.join(target.TARGETS)} or a triple that starts with one") from None
    if "-" in value:
        return value
    return None if chosen == target.host() else f"{chosen.architecture}-none-elf"


PATH = click.Path(path_type=Path)
strict_option = click.option("--strict", is_flag=True, help="Fail if a function cannot be translated.")
whole_option = click.option("--whole", is_flag=True, help="Make the whole protection domain, with no C left.")
prove_option = click.option(
    "--prove", is_flag=True, help="Prove each translation, and fail unless all of it is proved."
)
specialise_option = click.option("--specialise", is_flag=True, help="Specialise for the configuration that is used.")
stack_size_option = click.option(
    "--stack-size", type=_Bytes(1, 1 << 30), metavar="BYTES", help="The stack for recursion."
)
ignore_flag_option = click.option(
    "--ignore-flag", "ignored", multiple=True, metavar="GLOB", help="Leave out the compiler flags that match."
)
_SETTINGS = (
    "level",
    "strict",
    "whole",
    "annotations",
    "keep_in_c",
    "only",
    "stack_size",
    "systems",
    "print_after",
    "time_passes",
)
pancake_option = click.option("--pancake", type=PATH, help="Use this edited .pnk in place of the generated one.")
components_pancake_option = click.option(
    "--pancake", "edits", type=PATH, multiple=True, help="Use this edited NAME.pnk for the component of that name."
)
_OPTIONS = (
    click.argument("files", nargs=-1, type=PATH, metavar="FILE.c..."),
    click.option("-I", "includes", multiple=True, metavar="DIR", help="Search DIR for headers."),
    click.option("-D", "defines", multiple=True, metavar="NAME[=VALUE]", help="Define a macro."),
    click.option("-U", "undefines", multiple=True, metavar="NAME", help="Undefine a macro."),
    click.option("-std", "standard", metavar="STANDARD", help="The C standard, as clang names it."),
    click.option("-g", "debugs", is_flag=True, help="Put debugging data in machine code."),
    click.option("--target", "triple", callback=_triple, help="aarch64, riscv64, x86_64 or a triple [default: host]."),
    click.option("-p", "database", type=PATH, help="Take each file's flags from this compile_commands.json."),
    click.option("--entry", "entries", multiple=True, metavar="TEXT", help="With -p, take the entry that holds TEXT."),
    ignore_flag_option,
    click.option("--annotations", multiple=True, type=PATH, help="A TOML file of annotations."),
    click.option("--name", help="The component's name [default: the first file's stem]."),
    strict_option,
    whole_option,
    click.option(
        "--config-section",
        "sections",
        multiple=True,
        metavar="SECTION=FILE",
        help="Specialise for the bytes that this section will hold. It implies -O2.",
    ),
    click.option("--keep-in-c", multiple=True, metavar="FUNCTION", help="Leave this function in C."),
    click.option("--only", multiple=True, metavar="FUNCTION", help="Translate just the functions named."),
    stack_size_option,
    click.option(
        "--system", "systems", multiple=True, type=PATH, help="Keep the symbols that this Microkit system sets."
    ),
    click.option("--print-after", multiple=True, metavar="PASS|all", help="Print the IR after this pass."),
    click.option("--time-passes", is_flag=True, help="Print the time that each pass takes."),
)


def reads_c(level: int = 1, files_required: bool = True) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a `DashesCommand` the shared options, which reach its function as one `Request`, its first argument."""

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(function)
        def with_request(**given: Any) -> None:
            request = _take_request(given)
            if files_required and not request.sources:
                raise click.UsageError("name at least one file")
            function(request, **given)

        decorated = level_option(level)(with_request)
        for option in reversed(_OPTIONS):
            decorated = option(decorated)
        return decorated

    return decorate


class _Status:
    """Names the pass that is running, once a translation has taken a while."""

    def __init__(self) -> None:
        self._start = time.monotonic()

    def show(self, step: str) -> None:
        if time.monotonic() - self._start > 1:
            click.echo(f"\r\x1b[K{step and f'c2pnk: {step}...'}", nl=False, err=True, color=True)


def by_component(files: Sequence[Path], names: Sequence[str]) -> dict[str, Path]:
    found = {names[0] if len(names) == 1 else file.stem: file for file in files}
    if len(found) < len(files) or found.keys() - names:
        raise click.BadParameter(f"give at most one file each for {', '.join(names)}, so named", param_hint="--pancake")
    return found


def _take_request(given: dict[str, Any]) -> Request:
    files, database = given.pop("files"), given.pop("database")
    standard, triple, name = given.pop("standard"), given.pop("triple"), given.pop("name")
    if name is not None and (not name or "/" in name):
        raise click.BadParameter("a name is not a path; choose the directory with -o", param_hint="--name")
    flags = (
        *([f"--target={triple}"] if triple else []),
        *([f"-std={standard}"] if standard else []),
        *(["-g"] if given.pop("debugs") else []),
        *(f"-I{Path(directory).absolute()}" for directory in given.pop("includes")),
        *(f"-D{macro}" for macro in given.pop("defines")),
        *(f"-U{macro}" for macro in given.pop("undefines")),
        *expanded(after_dashes()),
    )
    entries, ignored = given.pop("entries"), given.pop("ignored")
    if entries and not database:
        raise click.UsageError("--entry goes with -p")
    sources = sources_from(database, files, flags, entries) if database else tuple(Source(f, flags) for f in files)
    sources = tuple(replace(source, flags=without(ignored, source.flags, source.directory)) for source in sources)
    settings = {key: given.pop(key) for key in _SETTINGS}
    sections = [text.partition("=")[::2] for text in given.pop("sections")]
    if not all(name and file for name, file in sections) or len(dict(sections)) < len(sections):
        raise click.BadParameter("write SECTION=FILE, once for each section", param_hint="--config-section")
    if sections:
        settings["level"] = specialising_level(settings["level"])
        settings["configuration"] = tuple((name, Path(file).read_bytes()) for name, file in sections)
        settings["configuration_files"] = tuple(Path(file) for _, file in sections)
    if settings["whole"] and settings["only"]:
        raise click.UsageError("--whole translates everything, so it cannot go with --only")
    settings |= {"progress": _Status().show} if sys.stderr.isatty() else {}
    main = files and files[-1 if files[-1].suffix in SUFFIXES else 0]  # Pancake's headers come first
    request = Request(sources, name or (main.stem if files else ""), **settings)
    if database or not files:
        return request
    has_target = click.get_current_context().get_parameter_source("triple") == ParameterSource.COMMANDLINE
    sdk = given.get("sdk") or os.environ.get("MICROKIT_SDK")
    request, inferred = inference.complete(request, has_target, Path(sdk) if sdk else None)
    output.mention_inferred(inferred)
    return request
