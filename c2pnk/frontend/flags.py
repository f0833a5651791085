"""Turning a build's compiler flags into ones that work from any directory, for parsing and for the glue."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from c2pnk.base.diagnostics import Diagnostic
from c2pnk.base.frozen import frozen
from c2pnk.base.resources import ANNOTATIONS
from c2pnk.request import Source

_SEARCH = ("-iquote", "-isystem", "-idirafter", "-I")
_PATHS = (*_SEARCH, "-include", "-imacros", "-isysroot", "--sysroot=", "--sysroot")
_DROPPED_WITH_VALUE = ("-o", "-MF", "-MT", "-MQ", "-MJ", "-x")
_DROPPED = ("-c", "-S", "-E", "-M", "-MM", "-MD", "-MMD", "-MP", "-MG", "-pipe", "-pedantic", "-pedantic-errors", "-w")
_DROPPED_PREFIXES = ("-W", "-MF", "-MT", "-flto", "-save-temps", "-fsyntax-only")
_NOT_REPRODUCED = re.compile(
    r"-ftrapv|-fsanitize=.*|-ftrivial-auto-var-init=(zero|pattern)|-finstrument-functions.*|-pg|--coverage"
    r"|-funsigned-bitfields|-fno-signed-bitfields"
)


@frozen
class Flags:
    path: Path
    short_name: str  # what __FILE__ says
    arguments: tuple[str, ...]
    search: tuple[Path, ...]


def normalise(source: Source) -> Flags:
    def absolute(path: str | Path) -> Path:
        return Path(os.path.realpath(source.directory / path))

    arguments: list[str] = []
    search: list[Path] = []
    pending = iter(_unwrapped(source.flags))
    for flag in pending:
        option = next((o for o in _PATHS if flag.startswith(o)), None)
        if option:
            value = flag.removeprefix(option) or next(pending, "")
            # -include also searches the include path.
            path = absolute(value) if option in _SEARCH or absolute(value).exists() else Path(value)
            arguments += [option.rstrip("="), str(path)]
            search += [path] if option in _SEARCH else []
        elif flag in _DROPPED_WITH_VALUE:
            next(pending, None)
        elif flag.startswith("-Wno-") or not (flag in _DROPPED or flag.startswith(_DROPPED_PREFIXES)):
            arguments.append(flag)
    path = absolute(source.path.parent) / source.path.name
    short_name = source.path.name if source.path.is_absolute() else str(source.path)
    # Keeps absolute paths out of __FILE__. Where two prefixes match, the later one counts.
    prefixes = {f"{directory}/": "" for directory in search} | {f"{path.parent}/": short_name[: -len(path.name)]}
    maps = [f"-ffile-prefix-map={old}={prefixes[old]}" for old in sorted(prefixes, key=len)]
    return Flags(path, short_name, (*arguments, "-I", str(ANNOTATIONS), *maps), (*search, ANNOTATIONS))


def not_reproduced(flags: Flags) -> Iterator[Diagnostic]:
    """These change what compiled C does, in ways that the syntax tree does not show."""
    for flag in filter(_NOT_REPRODUCED.fullmatch, flags.arguments):
        text = f"the Pancake behaves as the C does without '{flag}'"
        yield Diagnostic("warning", "flags", text, remedy="make sure that the code does not rely on that flag")


def _unwrapped(flags: tuple[str, ...]) -> list[str]:
    """`-Wp,` hides preprocessor flags, which matter, among the warnings, which do not."""
    found: list[str] = []
    for flag in flags:
        if not flag.startswith("-Wp,"):
            found.append(flag)
        elif not flag.startswith("-Wp,-M"):
            found += flag.split(",")[1:]
    return found
