"""Who defines and who uses each symbol in a link, taken from a trial run of the linker itself."""

import io
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from c2pnk.base.diagnostics import ToolError
from c2pnk.base.frozen import frozen
from c2pnk.integrate.build.command_line import CommandLine

_TABLE_HEADING = "Cross Reference Table"


@frozen
class Symbol:
    is_function: bool
    is_weak: bool


@frozen
class TrialLink:
    # For each global symbol, the file whose definition won, then every other file that mentions it. A member of
    # an archive is "ARCHIVE(MEMBER)".
    files: dict[str, list[str]]
    data: frozenset[str]  # the symbols known not to be functions
    roots: frozenset[str]  # those that a loader looks for: the entry point, and the dynamic symbols


def trial_link(line: CommandLine, work: Path) -> TrialLink | None:
    """Link the C as it is, out of the way. None if that fails."""
    program, table = work / "trial", work / "trial.map"
    command = [*line.rewritten({}, str(program)), *line.for_linker("--cref", "--no-demangle", f"-Map={table}")]
    if subprocess.run(command, capture_output=True, env={**os.environ, "LC_ALL": "C"}, check=False).returncode:
        return None
    _, heading, text = os.fsdecode(table.read_bytes() if table.exists() else b"").rpartition(_TABLE_HEADING)
    if not heading:
        raise ToolError(f"{line.tool} wrote no cross-reference table", "link with GNU ld, or with lld 14 or later")
    files: dict[str, list[str]] = {}
    symbol = ""
    for row in filter(str.strip, text.splitlines()):
        if not row.startswith(" "):
            symbol, _, row = row.partition(" ")
        files.setdefault(symbol, []).append(row.strip())
    files.pop("Symbol", None)  # the column heading
    return TrialLink(files, *_classify(program.read_bytes()))


def _classify(program: bytes) -> tuple[frozenset[str], frozenset[str]]:
    elf = _elf(program)
    if elf is None:  # a linker can write a raw image
        return frozenset(), frozenset()
    symbols = list(_globals(elf, ".symtab"))
    data = {symbol.name for symbol in symbols if symbol["st_info"]["type"] in ("STT_OBJECT", "STT_TLS")}
    entry = {symbol.name for symbol in symbols if symbol["st_value"] == elf["e_entry"]}
    return frozenset(data), frozenset(entry | {symbol.name for symbol in _globals(elf, ".dynsym")})


def defined_in(content: bytes) -> dict[str, Symbol] | None:
    """An object's global definitions, or None if it is not ELF."""
    elf = _elf(content)
    if elf is None:
        return None
    return {
        symbol.name: Symbol(symbol["st_info"]["type"] == "STT_FUNC", symbol["st_info"]["bind"] == "STB_WEAK")
        for symbol in _globals(elf, ".symtab")
    }


def mentioned_in(content: bytes) -> set[str]:
    """The global symbols that an object defines or uses."""
    elf = _elf(content)
    return {s.name for s in _symbols(elf, ".symtab") if s["st_info"]["bind"] != "STB_LOCAL"} if elf else set()


def source_name(content: bytes) -> str | None:
    """The file name that the compiler put in an object."""
    elf = _elf(content)
    return next((s.name for s in _symbols(elf, ".symtab") if s["st_info"]["type"] == "STT_FILE"), None) if elf else None


def _elf(content: bytes) -> Any:
    try:
        return ELFFile(io.BytesIO(content))
    except ELFError:
        return None


def _symbols(elf: Any, table: str) -> Iterator[Any]:
    if (section := elf.get_section_by_name(table)) is not None:
        yield from section.iter_symbols()


def _globals(elf: Any, table: str) -> Iterator[Any]:
    return (s for s in _symbols(elf, table) if s["st_info"]["bind"] != "STB_LOCAL" and s["st_shndx"] != "SHN_UNDEF")
