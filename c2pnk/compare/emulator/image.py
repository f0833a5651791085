"""A linked component, ready to load."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from pathlib import Path

from elftools.elf.elffile import ELFFile

from c2pnk.compare.emulator.addresses import IMAGE, whole_pages
from c2pnk.compare.emulator.debug_info import LineTable

_ALLOCATED, _EXECUTABLE = 2, 4
_FROM_LINKER = {"", "_GLOBAL_OFFSET_TABLE_", "__global_pointer$", "__init_array_start", "__init_array_end"}


@dataclass(frozen=True, order=True)
class Routine:
    """Or a variable."""

    start: int
    end: int
    name: str


class Image:
    def __init__(self, path: Path, architecture: str, outside: frozenset[str]) -> None:
        self.architecture = architecture
        self.outside = outside  # the functions that it calls but does not define, each linked as a bare return
        self.elf = path.read_bytes()
        file = ELFFile(BytesIO(self.elf))
        sections = [s for s in file.iter_sections() if s["sh_flags"] & _ALLOCATED and s["sh_addr"] >= IMAGE]
        self.size = max(section["sh_addr"] + section["sh_size"] for section in sections) - IMAGE
        self.contents = {s["sh_addr"]: s.data() for s in sections if s["sh_type"] != "SHT_NOBITS" and s["sh_size"]}
        # Those that a build may fill in after linking.
        self.sections = {
            s.name: (s["sh_addr"], s["sh_size"]) for s in sections if _is_own(s.name) and not any(s.data())
        }
        table = b"".join(section.data() for section in sections if section.name == ".init_array")
        self.constructors = [int(address) for address in memoryview(table).cast("Q")]

        text_end = max(s["sh_addr"] + s["sh_size"] for s in sections if s["sh_flags"] & _EXECUTABLE)
        self.code_size = whole_pages(text_end - IMAGE)
        symbols = [s for s in file.get_section_by_name(".symtab").iter_symbols() if s.name[:1] not in ("", "$", ".")]
        symbols.sort(key=lambda s: (s["st_size"] > 0, s["st_info"]["bind"] != "STB_LOCAL"))  # the later one wins
        self.symbols: dict[str, int] = {s.name: s["st_value"] for s in symbols if s["st_shndx"] != "SHN_UNDEF"}
        variables = [s for s in symbols if s["st_info"]["type"] == "STT_OBJECT" and s["st_value"] >= text_end]
        self.variables = sorted(Routine(s["st_value"], s["st_value"] + s["st_size"], s.name) for s in variables)
        labels = {s["st_value"]: s for s in symbols if IMAGE <= s["st_value"] < text_end and s["st_shndx"] != "SHN_ABS"}
        self._starts = sorted(labels)
        self.routines = [
            Routine(start, start + labels[start]["st_size"] if labels[start]["st_size"] else end, labels[start].name)
            for start, end in zip(self._starts, [*self._starts[1:], text_end], strict=True)
        ]

    @cached_property
    def lines(self) -> LineTable:
        return LineTable(self.elf)

    def routine_at(self, address: int) -> Routine | None:
        index = bisect_right(self._starts, address) - 1
        return self.routines[index] if index >= 0 and address < self.routines[index].end else None

    def instruction_at(self, address: int) -> int:
        """The four bytes there. On RISC-V, the instruction may be just the first two."""
        return int.from_bytes(self.bytes_at(address, 4), "little")

    def bytes_at(self, address: int, size: int) -> bytes:
        start = max(start for start in self.contents if start <= address)
        return bytes(self.contents[start][address - start : address - start + size])

    def variable_at(self, address: int) -> Routine | None:
        index = bisect_right(self.variables, address, key=lambda variable: variable.start) - 1
        return self.variables[index] if index >= 0 and address < self.variables[index].end else None


def _is_own(section: str) -> bool:
    return not re.match(r"\.(s?data|s?bss|s?rodata|text|init_array|got|eh_frame)\b", section)


def undefined_symbols(objects: list[Path]) -> set[str]:
    wanted, defined = set(), set()
    for path in objects:
        for symbol in ELFFile(BytesIO(path.read_bytes())).get_section_by_name(".symtab").iter_symbols():
            if symbol["st_shndx"] == "SHN_UNDEF":
                wanted.add(symbol.name)
            elif symbol["st_info"]["bind"] != "STB_LOCAL":
                defined.add(symbol.name)
    return wanted - defined - _FROM_LINKER
