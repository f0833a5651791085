"""The flags that a source is parsed with, and that its glue is built with."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from c2pnk.base import rules
from c2pnk.base.diagnostics import Diagnostic, error
from c2pnk.base.frozen import frozen
from c2pnk.base.resources import ANNOTATIONS
from c2pnk.request import Source, target
from c2pnk.request.flags import SEARCH, plain


@frozen
class Flags:
    path: Path
    short_name: str  # what __FILE__ says
    arguments: tuple[str, ...]
    search: tuple[Path, ...]


def normalise(source: Source) -> Flags:
    path = Path(os.path.realpath(source.directory / source.path.parent)) / source.path.name
    given = [f for f in plain(source.flags, source.directory) if f.startswith("-") or f != str(source.path)]
    arguments = _honoured(_without_precompiled(given))
    search = [Path(value) for option, value in pairwise(arguments) if option in SEARCH]
    short_name = source.path.name if source.path.is_absolute() else str(source.path)
    # Keeps absolute paths out of __FILE__. Where two prefixes match, the later one counts.
    prefixes = {f"{directory}/": "" for directory in search} | {f"{path.parent}/": short_name[: -len(path.name)]}
    maps = [f"-ffile-prefix-map={old}={prefixes[old]}" for old in sorted(prefixes, key=len)]
    return Flags(path, short_name, (*arguments, "-I", str(ANNOTATIONS), *maps), (*search, ANNOTATIONS))


def not_reproduced(flags: Flags) -> Iterator[Diagnostic]:
    """These change what compiled C does, in ways that the syntax tree does not show."""
    for flag in filter(rules.NOT_REPRODUCED_FLAG.fullmatch, flags.arguments):
        text = f"the Pancake behaves as the C does without '{flag}'"
        yield Diagnostic("warning", "flags", text, remedy="make sure that the code does not rely on that flag")


def way_round(flag: str) -> str:
    return f"if the code does not depend on it, leave it out with --ignore-flag={flag}"


def _without_precompiled(flags: list[str]) -> list[str]:
    """Only the compiler that wrote a precompiled header can read it. CMake names the header itself as well."""
    if "-include-pch" not in flags:
        return flags
    at = flags.index("-include-pch")
    header = flags[at + 1].rpartition(".")[0]
    if header not in flags:
        remedy = "turn precompiled headers off, or name the header with -include instead"
        raise error("flags", f"cannot read the precompiled header {flags[at + 1]}", remedy=remedy)
    return _without_precompiled(flags[:at] + flags[at + 2 :])


def _honoured(flags: Sequence[str]) -> list[str]:
    architecture = target.from_flags(flags).architecture
    for index, flag in enumerate(flags):
        opposite = f"-f{flag[5:]}" if flag.startswith("-fno-") else f"-fno-{flag[2:]}"
        kept = flag.removeprefix("-ffixed-") in rules.FIXED_REGISTERS[architecture]
        if not (kept or opposite in flags[index:] or rules.HARMLESS_FLAG.fullmatch(flag)):
            for pattern, reason in rules.REFUSED_FLAGS.items():
                if re.fullmatch(pattern, flag):
                    raise error("flags", f"cannot honour '{flag}': {reason}", remedy=way_round(flag))
    # This is gcc's name for AArch64's usual ABI.
    return [flag for flag in flags if (architecture, flag) != ("aarch64", "-mabi=lp64")]
