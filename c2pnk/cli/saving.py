"""Writing a command's files without losing the user's, with a dependency file for make if one is wanted."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import click

from c2pnk.base.diagnostics import Location, error
from c2pnk.base.files import refuse_inputs, write_files
from c2pnk.base.ownership import require_ours
from c2pnk.cli import output
from c2pnk.request import Request, Translation

_OPTIONS = "c2pnk.saving"


def _remember(context: click.Context, parameter: click.Parameter, value: object) -> None:
    context.meta.setdefault(_OPTIONS, {})[parameter.name] = value


force_option = click.option(
    "--force", is_flag=True, expose_value=False, callback=_remember,
    help="Replace files that c2pnk did not write, or that have been edited.",
)  # fmt: skip


def is_forced() -> bool:
    return bool(click.get_current_context().meta.get(_OPTIONS, {}).get("force"))


def write(files: Mapping[Path, str | bytes], inputs: Sequence[Path] = (), records: Mapping[Path, str] = {}) -> None:
    refuse_inputs(files, inputs)
    if not is_forced():
        require_ours(files)
    write_files({**files, **records})


def origin_record(directory: Path, request: Request) -> dict[Path, str]:
    """A hidden file that says which source the output is of, so that another of the same name cannot replace it.

    The output itself holds no path. No record is needed where it lies beside its source.
    """
    source, record = request.inputs()[0].resolve(), directory / f".{request.name}.c2pnk-source"
    beside = f"{request.name}.c"
    earlier = directory.resolve() / (os.fsdecode(record.read_bytes()).rstrip("\n") if record.is_file() else beside)
    is_other = earlier.is_file() and not any(map(earlier.samefile, request.inputs()))
    if is_other and (pancake := directory / f"{request.name}.pnk").exists() and not is_forced():
        text = f"this was translated from another source, {os.path.relpath(earlier)}"
        remedy = "choose another --name or directory for the output, or replace it with --force"
        raise error("overwrite", text, Location(str(pancake)), remedy)
    path = os.path.relpath(source, directory.resolve())
    return {record: f"{path}\n"} if path != beside or record.exists() else {}


def dependency_options(function: Callable[..., None]) -> Callable[..., None]:
    """Add `--force`, `-MD`, `-MF` and `-MT`, which `save` obeys."""
    options = (
        force_option,
        click.option(
            "-MD", "-MMD", "wanted", is_flag=True, expose_value=False, callback=_remember,
            help="Also write a dependency file for make, beside the output.",
        ),
        click.option(
            "-MF", "file", type=click.Path(dir_okay=False), expose_value=False, callback=_remember,
            help="Write the dependency file here.",
        ),
        click.option(
            "-MT", "target", metavar="TARGET", expose_value=False, callback=_remember,
            help="The dependency file's target [default: the outputs].",
        ),
        click.option("-MP", "phony", is_flag=True, expose_value=False, hidden=True),  # always in effect
    )  # fmt: skip
    for option in reversed(options):
        function = option(function)
    return function


def save(
    files: Mapping[Path, str | bytes], request: Request, translation: Translation, compiler_flags: Sequence[str] = (),
    records: Mapping[Path, str] = {}, extra: Mapping[Path, str] = {},
) -> None:  # fmt: skip
    """Write all of `files` or none, and none if `-Werror` makes a warning fatal.

    The dependency file is named after the first, and is silent on `extra`.
    `compiler_flags` may ask for it too, as a makefile's CFLAGS do.
    """
    output.stop_if_fatal(translation.diagnostics)
    inputs = (*request.inputs(), *translation.dependencies)
    given = click.get_current_context().meta.get(_OPTIONS, {})
    named = given.get("file") or _value_of("-MF", compiler_flags)
    if named or given.get("wanted") or {"-MD", "-MMD"} & set(compiler_flags):
        path = Path(named) if named else next(iter(files)).with_suffix(".d")
        if path.resolve() in [file.resolve() for file in files]:
            raise click.BadParameter(f"{path} is another of the outputs", param_hint="-MF")
        target = given.get("target") or _value_of("-MT", compiler_flags) or " ".join(map(_for_make, files))
        files = {**files, path: _rule(target, inputs)}
    write({**files, **extra}, inputs, records)


def _value_of(option: str, flags: Sequence[str]) -> str | None:
    pairs = zip(flags, (*flags[1:], ""), strict=False)
    return next((flag.removeprefix(option) or following for flag, following in pairs if flag.startswith(option)), None)


def _rule(target: str, inputs: Iterable[Path]) -> str:
    """Each input also gets an empty rule, so that make goes on when a header has been deleted."""
    here = Path.cwd()
    paths = (Path(os.path.realpath(path)) for path in inputs)
    names = list(dict.fromkeys(_for_make(p.relative_to(here) if p.is_relative_to(here) else p) for p in paths))
    return " \\\n  ".join([f"{target}:", *names]) + "\n\n" + "".join(f"{name}:\n" for name in names[1:])


def _for_make(path: Path) -> str:
    return re.sub(r"[ \t#:]", r"\\\g<0>", str(path)).replace("$", "$$")
