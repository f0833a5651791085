"""The two ways from Pancake to object code: the real cake, and the stand-in."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, TypeAlias

from c2pnk.base.diagnostics import ToolError
from c2pnk.base.frozen import frozen
from c2pnk.pancake import stand_in
from c2pnk.pancake.check import Program
from c2pnk.request.target import Target
from c2pnk.toolchain import dwarf
from c2pnk.toolchain.cake import WHERE_TO_GET, compile_program, find_cake
from c2pnk.toolchain.cc import Compiler, machine_flags


def _debugs(flags: Sequence[str]) -> bool:
    levels = [flag for flag in flags if re.fullmatch(r"-g(gdb)?\d?|-gdwarf.*|-gline-tables-only", flag)]
    return bool(levels) and not levels[-1].endswith("0")


@frozen
class Cake:
    path: Path
    name: ClassVar[str] = "cake"

    def build(
        self, program: Program, target: Target, compiler: Compiler, flags: Sequence[str], directory: Path
    ) -> list[Path]:
        source = directory / "pancake.S"
        assembly = compile_program(self.path, program, target)
        source.write_bytes(assembly + dwarf.describe(assembly, program) if _debugs(flags) else assembly)
        return [compiler.compile(source, machine_flags(flags), directory / "pancake.o")]


@frozen
class StandIn:
    checked: bool = False
    hosted: bool = True  # otherwise, whoever links the checked mode supplies pnk_stop and pnk_allocate
    name: ClassVar[str] = "stand-in"

    def build(
        self, program: Program, target: Target, compiler: Compiler, flags: Sequence[str], directory: Path
    ) -> list[Path]:
        source = directory / "pancake.c"
        source.write_text(stand_in.to_c(program, lines_of_c=not self.checked))
        common = [*machine_flags(flags), f"-I{stand_in.RUNTIME}", "-fno-strict-aliasing", "-fno-stack-protector"]
        common += ["-g", f"-fdebug-prefix-map={directory}=."] if _debugs(flags) else []
        common += ["-DPNK_CHECKED"] if self.checked else []
        common += [] if self.checked and self.hosted else ["-ffreestanding"]
        # A checked program is built to run once, so the time to compile it matters more than its speed.
        return [
            compiler.compile(source, [*common, "-O0" if self.checked else "-O2"], directory / "pancake.o"),
            compiler.compile(stand_in.RUNTIME / "stand_in.c", [*common, "-O1"], directory / "stand_in.o"),
        ]


Backend: TypeAlias = Cake | StandIn


def choose_backend(cake: Path | None = None, wanted: str | None = None) -> Backend:
    """cake whenever it is found, unless `wanted` names a back end."""
    if wanted == StandIn.name:
        return StandIn()
    found = find_cake(cake)
    if found is None and wanted == Cake.name:
        raise ToolError("the real Pancake compiler, cake, was not found", WHERE_TO_GET)
    return Cake(found) if found else StandIn()
