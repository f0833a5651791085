"""How the real C compiler reads C, where libclang would read it otherwise: its macros, type headers and layouts."""

import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path, PurePath
from typing import Any

from c2pnk.base.diagnostics import InputError, Location, ToolError
from c2pnk.base.frozen import frozen
from c2pnk.base.resources import RULES
from c2pnk.toolchain.cc import Compiler, choose_compiler

Layout = tuple[int, tuple[tuple[str, int], ...]]  # the size, and the first bit of each named member
_CLANG_NAMES = (
    "__clang__",
    "__llvm__",
    "__clang_major__",
    "__clang_minor__",
    "__clang_patchlevel__",
    "__clang_version__",
)
_MATTERS = re.compile(
    r"__(GNUC\w*|VERSION|clang_m\w+|clang_patchlevel|U?INT\w+_(TYPE|MAX|WIDTH)|W(CHAR|INT)_\w+|SIG_ATOMIC_\w+)__|__U?INT\w+_C"
)


@frozen
class Dialect:
    compiler: Compiler | None = None
    flags: tuple[str, ...] = ()  # for libclang

    @property
    def is_gcc(self) -> bool:
        return self.compiler is not None and not self.compiler.is_clang


CLANG = Dialect()


@cache
def find(flags: tuple[str, ...], command: tuple[str, ...], named: str) -> Dialect:
    """That of `command`, or of the compiler `named` in CC, or of the one that would build the glue. A clang that nobody
    named is taken to be like libclang."""
    if not (command or named) and shutil.which("clang"):
        return CLANG
    try:
        compiler = choose_compiler(flags, command)
        listing = compiler.run([*_without_includes(flags), "-w", "-dM", "-E", "-x", "c", os.devnull], "list its macros")
    except (ToolError, InputError):  # whatever builds the glue must then pass the checks in it
        return CLANG
    macros = re.findall(r"^#define (\w+)(\(\w\))? (.*)", listing.decode(errors="replace"), re.MULTILINE)
    defined = [
        f
        for name, given, value in macros
        if _MATTERS.fullmatch(name)
        for f in (f"-U{name}", f"-D{name}{given}={value}")
    ]
    if compiler.is_clang:
        return Dialect(compiler, tuple(defined))
    headers = compiler.run(["-print-file-name=include"], "name its headers").decode().strip()
    for_gcc = (
        "-isystem",
        str(RULES / "gcc"),
        f'-DC2PNK_GCC_STDINT="{headers}/stdint.h"',
        "-include",
        str(RULES / "gcc" / "builtins.h"),
    )
    return Dialect(compiler, (*(f"-U{name}" for name in _CLANG_NAMES), *defined, *for_gcc))


def _without_includes(flags: Sequence[str]) -> list[str]:
    return [flag for before, flag in zip(("", *flags), flags, strict=False) if "-include" not in (before, flag)]


class Layouts:
    """The structs of one file, from the debugging information that the real compiler writes for it."""

    def __init__(self, compiler: Compiler, source: Path, flags: Sequence[str]) -> None:
        self._compiler, self._source, self._flags = compiler, source, flags
        self.compiler = PurePath(compiler.command[-1]).name

    def agree(self, where: Location, layout: Layout, has_bit_fields: bool) -> bool:
        """For another clang, the glue's own checks leave only the positions of bits open."""
        if self._compiler.is_clang and not has_bit_fields:
            return True
        names = [name for name, _ in layout[1]]
        found = [one for one in self._all.get(PurePath(where.file).name, ()) if [name for name, _ in one[1]] == names]
        return not found or layout in found

    @cached_property
    def _all(self) -> dict[str, set[Layout]]:
        from elftools.elf.elffile import ELFFile  # slow to import, and most runs do without

        found: dict[str, set[Layout]] = {}
        flags = [
            *self._flags,
            "-g",
            "-gdwarf-4",
            "-fno-eliminate-unused-debug-types",
            "-fno-lto",
            "-fno-debug-types-section",
        ]
        with tempfile.TemporaryDirectory(prefix="c2pnk-") as scratch:
            made = self._compiler.compile(self._source, flags, Path(scratch) / "types.o")
            with made.open("rb") as file:
                info = ELFFile(file).get_dwarf_info(relocate_dwarf_sections=True)
                for unit in info.iter_CUs():
                    files = [
                        PurePath(os.fsdecode(entry.name)).name for entry in info.line_program_for_CU(unit)["file_entry"]
                    ]
                    for entry in unit.iter_DIEs():
                        if (
                            entry.tag in ("DW_TAG_structure_type", "DW_TAG_union_type")
                            and "DW_AT_decl_file" in entry.attributes
                        ):
                            found.setdefault(files[_value(entry, "decl_file") - 1], set()).add(_layout(entry))
        return found


def _value(entry: Any, name: str) -> Any:
    return entry.attributes[f"DW_AT_{name}"].value if f"DW_AT_{name}" in entry.attributes else 0


def _layout(record: Any) -> Layout:
    def first_bit(member: Any) -> int:
        start: int = _value(member, "data_member_location") * 8 + _value(member, "data_bit_offset")
        if "DW_AT_bit_offset" in member.attributes:  # counted down from the top of its unit
            below = _value(member, "bit_offset")
            start += (
                _value(member, "byte_size") * 8
                - (below - (below >> 63 << 64) * (below > 0))
                - _value(member, "bit_size")
            )
        return start

    members = (child for child in record.iter_children() if child.tag == "DW_TAG_member" and _value(child, "name"))
    return _value(record, "byte_size"), tuple((os.fsdecode(_value(m, "name")), first_bit(m)) for m in members)
