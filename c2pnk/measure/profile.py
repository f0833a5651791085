"""Every instruction that a measurement ran, with what is known of its purpose."""

import re
import shutil
import tempfile
from pathlib import Path

from c2pnk.base.diagnostics import ToolError
from c2pnk.base.frozen import frozen
from c2pnk.measure.bench import Measurement, Side
from c2pnk.toolchain.process import run_tool

_LISTED = re.compile(r"^ *([0-9a-f]+):\s+(.*?)\s*(?:(?://|<).*)?$", re.MULTILINE)


@frozen
class Instruction:
    address: int
    count: float  # for one packet
    function: str
    text: str
    touches: str  # shared memory
    line: str  # of C; cake writes no line numbers


@frozen
class Profile:
    component: str
    burst: int
    c: list[Instruction]
    pancake: list[Instruction]


def profile_of(measured: Measurement) -> Profile:
    return Profile(measured.component, measured.burst, _instructions(measured.c), _instructions(measured.pancake))


def _instructions(side: Side) -> list[Instruction]:
    texts, found = _disassemble(side.image.elf), []
    for address, count in side.executed.items():
        routine, at = side.image.routine_at(address), side.image.lines.find(address)
        line = f"{Path(at.file).name}:{at.line}" if at else ""
        name, touches = routine.name if routine else "", side.touched.get(address, "")
        found.append(Instruction(address, count, name, texts.get(address, "?"), touches, line))
    return found


def _disassemble(elf: bytes) -> dict[int, str]:
    tool = shutil.which("llvm-objdump") or shutil.which("aarch64-linux-gnu-objdump")
    if tool is None:
        raise ToolError("a profile needs llvm-objdump, which is not on PATH", "install llvm")
    with tempfile.NamedTemporaryFile(prefix="c2pnk-") as file:
        # cake writes its code as bytes, which are marked as data until their mapping symbols say otherwise.
        file.write(elf.replace(b"\0$d", b"\0$x"))
        file.flush()
        listing = run_tool([tool, "-d", "--no-show-raw-insn", file.name]).stdout.decode(errors="replace")
    return {int(address, 16): " ".join(text.split()) for address, text in _LISTED.findall(listing)}
