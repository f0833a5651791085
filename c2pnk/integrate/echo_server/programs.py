"""From objects to an image: compiling the C, linking each protection domain, and filling in its configuration."""

import shutil
from collections.abc import Container, Mapping
from pathlib import Path

from elftools.elf.elffile import ELFFile

from c2pnk.base import resources
from c2pnk.base.diagnostics import Location, ToolError, error
from c2pnk.integrate.corpus.components import bundled_flags
from c2pnk.integrate.echo_server import system
from c2pnk.toolchain import microkit
from c2pnk.toolchain.process import messages, run_tool

COMPILER, LINKER = "clang", "ld.lld"
DESCRIPTION = "echo_server.system"


def require_tools() -> None:
    missing = [tool for tool in (COMPILER, LINKER) if not shutil.which(tool)]
    if missing:
        raise ToolError(f"not on PATH: {', '.join(missing)}", "install clang and lld (Debian: apt install clang lld)")


def compile_all(board: microkit.Board, identity: system.Identity, work: Path) -> dict[str, Path]:
    """An object for each domain, one for the support library and one that holds the configuration."""
    sources = {name: resources.CORPUS / f"{name}.c" for name in (*system.DOMAINS, "support")}
    sources["configuration"] = work / "configuration.c"
    sources["configuration"].write_text(system.configuration(identity), encoding="utf-8")
    flags = (*bundled_flags(board.sdk, board.config), f"-I{resources.CORPUS}")
    for name, source in sources.items():
        _run(COMPILER, *flags, "-c", source, "-o", work / f"{name}.o")
    return {name: work / f"{name}.o" for name in sources}


def make_image(board: microkit.Board, objects: Mapping[str, Path], work: Path, whole: Container[str] = ()) -> bytes:
    work.mkdir()
    for domain in system.DOMAINS:
        program = work / f"{domain}.elf"
        inputs = (objects[domain], *(() if domain in whole else (objects["support"], board.lib / "libmicrokit.a")))
        _run(LINKER, *inputs, "-T", board.lib / "microkit.ld", "-o", program)
        _fill_section(program, f".{domain}_config", objects["configuration"])
    (work / DESCRIPTION).write_text(system.description(), encoding="utf-8")
    microkit.make_image(board, work / DESCRIPTION, work, work / "image")
    return (work / "image").read_bytes()


def _fill_section(program: Path, name: str, donor: Path) -> None:
    with donor.open("rb") as file:
        data = ELFFile(file).get_section_by_name(name).data()
    with program.open("r+b") as file:
        section = ELFFile(file).get_section_by_name(name)
        if section is None or section["sh_type"] != "SHT_PROGBITS" or section["sh_size"] != len(data):
            raise error("echo-server", f"no section {name} of {len(data)} bytes to fill in", Location(program.name))
        file.seek(section["sh_offset"])
        file.write(data)


def _run(*command: str | Path) -> None:
    done = run_tool(command)
    if done.returncode:
        raise ToolError(f"{command[0]} failed:\n{messages(done)}", "use Microkit 2.3.0 and a clang for AArch64")
