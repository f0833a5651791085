"""Where each instruction of a linked domain came from. It reads only the ELF's code and symbols."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, NamedTuple

import capstone
from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from c2pnk.base.diagnostics import Location, error
from c2pnk.base.frozen import frozen

Origin = Literal["verified", "entry", "stub", "other"]
ORIGINS: tuple[Origin, ...] = ("verified", "entry", "stub", "other")

_EXECUTABLE = 4
_CAKE_PADDING = 4096  # zeros after its code buffer
# What assemblers and linkers put between functions.
_FILLERS = {
    "EM_AARCH64": (b"\0\0\0\0", b"\x1f\x20\x03\xd5", b"\xd4\xd4\xd4\xd4"),
    "EM_RISCV": (b"\0\0", b"\x01\0", b"\x13\0\0\0"),
    "EM_X86_64": (b"\0", b"\x90", b"\xcc"),
}
# Those of cake's entry code that can follow its padding. An export also has a label that ends in _jmp.
_CAKE_ENTRIES = ("cml_enter", "cake_enter", "cml_return", "cake_return", "cake_err3", "cake_err")


@frozen
class Row:
    symbol: str
    origin: Origin
    instructions: int


class _Symbol(NamedTuple):
    address: int
    size: int
    is_data: bool
    name: str


def audit(path: Path) -> list[Row]:
    """In order of address."""
    where = Location(str(path))
    try:
        with path.open("rb") as file:
            elf = ELFFile(file)
            if elf["e_type"] not in ("ET_EXEC", "ET_DYN") or elf["e_machine"] not in _FILLERS:
                raise error(
                    "audit", "this is not a linked program for AArch64, RISC-V or x86-64", where, "name the .elf"
                )
            if (table := elf.get_section_by_name(".symtab")) is None:
                raise error("audit", "it has no symbols, so nothing can be attributed", where, "do not strip it")
            counts: Counter[tuple[str, Origin]] = Counter()
            symbols = list(table.iter_symbols())
            for index, section in enumerate(elf.iter_sections()):
                if section["sh_flags"] & _EXECUTABLE:
                    inside = [symbol for symbol in symbols if symbol["st_shndx"] == index and symbol.name]
                    counts.update(_Section(elf["e_machine"], section, inside).instructions())
    except ELFError:
        raise error("audit", "this is not an ELF file, or it is damaged", where, "name a domain's .elf") from None
    return [Row(symbol, origin, count) for (symbol, origin), count in counts.items()]


class _Section:
    def __init__(self, machine: str, section: Any, symbols: list[Any]) -> None:
        self.machine, self.start, self.code = machine, section["sh_addr"], section.data()
        found = [_Symbol(s["st_value"], s["st_size"], s["st_info"]["type"] == "STT_OBJECT", s.name) for s in symbols]
        self.at = {symbol.name: symbol.address for symbol in found}
        # An assembler marks where data and code start within a section.
        self.marks = sorted((s.address, s.name.startswith("$d")) for s in found if s.name.startswith(("$d", "$x")))
        typed = {s.name for s in symbols if s["st_info"]["type"] == "STT_FUNC"}
        named = sorted((s for s in found if not s.name.startswith(("$", ".L"))), key=lambda s: (s[:2], s.name in typed))
        self.symbols = {self.start: _Symbol(self.start, 0, False, section.name)} | {s.address: s for s in named}

    def _within(self, address: int, first: str, last: str, more: int = 0) -> bool:
        return first in self.at and last in self.at and self.at[first] <= address < self.at[last] + more

    def _origin(self, symbol: _Symbol) -> Origin:
        if self._within(symbol.address, "cake_main", "cake_codebuffer_begin"):
            return "verified"
        if self._within(symbol.address, "c2pnk_stubs", "c2pnk_stubs_end"):
            return "stub"
        is_export = f"{symbol.name.removesuffix('_jmp')}_jmp" in self.at or symbol.name in _CAKE_ENTRIES
        is_entry = self._within(symbol.address, "cml_main", "cake_main") or (is_export and "cake_enter" in self.at)
        return "entry" if is_entry else "other"

    def instructions(self) -> Iterator[tuple[str, Origin]]:
        """The symbol and the origin of each. Whatever is not known to be data or padding counts."""
        starts = sorted(address for address in self.symbols if address < self.start + len(self.code))
        for start, end in pairwise((*starts, self.start + len(self.code))):
            symbol, origin = self.symbols[start], self._origin(self.symbols[start])
            for address, code in self._split(start + symbol.size * symbol.is_data, end):
                is_sure = origin in ("verified", "stub") or address < start + symbol.size
                if is_sure or not (code in _FILLERS[self.machine] or self._is_data(address)):
                    yield symbol.name, origin

    def _is_data(self, address: int) -> bool:
        index = bisect_right(self.marks, (address, True)) - 1
        is_marked = index >= 0 and self.marks[index][1]
        return is_marked or self._within(address, "cake_codebuffer_begin", "cake_codebuffer_end", _CAKE_PADDING)

    def _split(self, start: int, end: int) -> Iterator[tuple[int, bytes]]:
        code, at = self.code[start - self.start : end - self.start], 0
        if self.machine == "EM_X86_64":
            disassembler = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
            disassembler.skipdata = True
            for address, size, name, _ in disassembler.disasm_lite(code, start):
                own = code[address - start : address - start + size]
                yield address, b"\0" if name == "nop" or not any(own) else own
            return
        while at < len(code):
            size = 2 if self.machine == "EM_RISCV" and code[at] & 3 != 3 else 4
            yield start + at, code[at : at + size].ljust(size, b"\0")
            at += size
