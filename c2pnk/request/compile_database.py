"""Reading a file's flags from compile_commands.json."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from c2pnk.base.diagnostics import Location, error
from c2pnk.base.frozen import frozen
from c2pnk.request import Source, target
from c2pnk.request.flags import expanded, plain

COMPILER = re.compile(r"(.+-)?(cc|gcc|clang|c\+\+|g\+\+|clang\+\+)(-[\d.]+)?")


@frozen
class _Entry:
    file: Path
    directory: Path
    command: tuple[str, ...]

    def compiler(self) -> tuple[str, ...]:
        """Unless CC names another, and only if this machine has it."""
        named = [word for word in self.command[:3] if COMPILER.fullmatch(Path(word).name) and shutil.which(word)]
        return () if os.environ.get("CC") else tuple(named[-1:])

    def flags(self) -> tuple[str, ...]:
        return tuple(plain(flags_of(self.command, self.file, self.directory), self.directory))


def sources_from(
    database: Path, files: Sequence[Path], extra_flags: Sequence[str], wanted: Sequence[str] = ()
) -> tuple[Source, ...]:
    """Where a file has several entries, those count whose directory or command holds every text in `wanted`."""
    if database.is_dir():
        database /= "compile_commands.json"
    entries, extra = list(_entries(database)), plain(extra_flags, Path.cwd())
    chosen = [_choose(file, entries, wanted, Location(str(database))) for file in files]
    return tuple(Source(entry.file, (*entry.flags(), *extra), entry.directory, entry.compiler()) for entry in chosen)


def _entries(database: Path) -> Iterator[_Entry]:
    where = Location(str(database))
    if not database.is_file():
        remedy = "have CMake or Meson write one, or run make under bear; or give the flags after '--'"
        raise error("compile-commands", "no such file", where, remedy)
    try:
        for entry in json.loads(database.read_bytes()):
            directory = database.parent.absolute() / entry["directory"]
            program, *words = entry["arguments"] if "arguments" in entry else shlex.split(entry["command"])
            if words[:1] != ["-cc1"]:  # bear also records clang calling itself
                yield _Entry((directory / entry["file"]).resolve(), directory, tuple(map(str, (program, *words))))
    except json.JSONDecodeError as failure:
        at = Location(str(database), failure.lineno, failure.colno)
        raise error("compile-commands", f"not valid JSON: {failure.msg}", at) from None
    except (KeyError, TypeError, ValueError):
        text = "expected a list of entries, each with 'directory', 'file', and 'arguments' or 'command'"
        raise error("compile-commands", text, where) from None


def _choose(file: Path, entries: Sequence[_Entry], wanted: Sequence[str], where: Location) -> _Entry:
    path = file.resolve()
    found = [entry for entry in entries if entry.file == path]
    if not found:
        raise error("compile-commands", f"no entry for '{file}'", where, "give its flags after '--' instead")
    matching = [e for e in found if all(text in " ".join((str(e.directory), *e.command)) for text in wanted)]
    different = {entry.flags(): entry for entry in matching or found}
    if len(different) == 1 and matching:
        return matching[0]
    text = f"{len(different)} different entries compile '{file}'" if matching else f"--entry matches none for '{file}'"
    for entry in different.values():
        own = [word for word in entry.command if not all(word in other.command for other in different.values())]
        text += f"\n  in {entry.directory}: {shlex.join(own or entry.command)}"
    raise error("compile-commands", text, where, "choose one with --entry TEXT, giving any text that only it holds")


def flags_of(command: Sequence[str], file: Path, directory: Path) -> list[str]:
    """A compiler command without launchers, the compiler and the source. A cross compiler's name gives the target."""
    if "--launcher" in command and "--" in command:  # our own
        command = command[command.index("--") + 1 :]
    programs = next((n for n, word in enumerate(command) if word.startswith(("-", "@"))), len(command))
    start = max((n for n in range(programs) if COMPILER.fullmatch(Path(command[n]).name)), default=0)
    words = expanded(command[start + 1 :], directory)
    flags = [word for word in words if word.startswith("-") or (directory / word).resolve() != file]
    cross = re.fullmatch(r"(\w+-.+)-(gcc|cc|clang)(-[\d.]+)?", Path(command[start]).name)
    if cross and not target.triple_in(flags):
        # One RISC-V gcc builds for both widths, whatever its name.
        is_wide = any(flag.startswith(("-march=rv64", "-mabi=lp64")) for flag in flags)
        flags.insert(0, f"--target={re.sub(r'^riscv(32)?-', 'riscv64-', cross[1]) if is_wide else cross[1]}")
    return flags
