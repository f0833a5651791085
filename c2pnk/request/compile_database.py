"""Reading a file's flags from compile_commands.json."""

import json
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from c2pnk.base.diagnostics import Location, error
from c2pnk.request import Source, target


def sources_from(database: Path, files: Sequence[Path], extra_flags: Sequence[str]) -> tuple[Source, ...]:
    if database.is_dir():
        database /= "compile_commands.json"
    where = Location(str(database))
    if not database.is_file():
        remedy = "have CMake or Meson write one, or run make under bear; or give the flags after '--'"
        raise error("compile-commands", "no such file", where, remedy)
    commands = {}
    try:
        for entry in json.loads(database.read_bytes()):
            directory = database.parent.absolute() / entry["directory"]
            arguments = entry["arguments"] if "arguments" in entry else shlex.split(entry["command"])
            file = (directory / entry["file"]).resolve()
            commands[file] = Source(file, (*flags_of(arguments, file, directory), *extra_flags), directory)
    except json.JSONDecodeError as failure:
        at = Location(str(database), failure.lineno, failure.colno)
        raise error("compile-commands", f"not valid JSON: {failure.msg}", at) from None
    except (KeyError, TypeError, ValueError, IndexError):
        text = "expected a list of entries, each with 'directory', 'file', and 'arguments' or 'command'"
        raise error("compile-commands", text, where) from None
    for file in files:
        if file.resolve() not in commands:
            raise error("compile-commands", f"no entry for '{file}'", where, "give its flags after '--' instead")
    return tuple(commands[file.resolve()] for file in files)


def flags_of(command: Sequence[str], file: Path, directory: Path) -> list[str]:
    """A compiler command without the compiler and the source file. A cross compiler's name gives the target."""
    compiler, *arguments = command[1:] if Path(command[0]).name in ("ccache", "sccache") else command
    flags = [a for a in arguments if a.startswith("-") or (directory / a).resolve() != file]
    cross = re.fullmatch(r"(\w+-.+)-(gcc|cc|clang)(-[\d.]+)?", Path(compiler).name)
    if cross and not target.triple_in(flags):
        flags.insert(0, f"--target={cross[1]}")
    return flags
