"""The user's Microkit SDK: where a board's files are, and the tool that makes an image."""

from collections.abc import Mapping
from pathlib import Path

from c2pnk.base.diagnostics import ToolError
from c2pnk.base.frozen import frozen
from c2pnk.toolchain.process import messages, run_tool

CONFIGS = ("debug", "benchmark", "release")
HOW_TO_GET = "download it from github.com/seL4/microkit/releases, and set MICROKIT_SDK or pass --sdk"

# How code for a protection domain is compiled. Devices' memory cannot take unaligned accesses.
FLAGS: Mapping[str, tuple[str, ...]] = {
    "aarch64": ("--target=aarch64-none-elf", "-ffreestanding", "-O2", "-mstrict-align", "-mcpu=cortex-a53"),
    "riscv64": ("--target=riscv64-none-elf", "-ffreestanding", "-O2", "-mstrict-align", "-march=rv64imafdc"),
    "x86_64": ("--target=x86_64-none-elf", "-ffreestanding", "-O2"),
}


@frozen
class Board:
    """One configuration of one board in an SDK."""

    sdk: Path
    name: str
    config: str

    @property
    def include(self) -> Path:
        return self.sdk / "board" / self.name / self.config / "include"

    @property
    def lib(self) -> Path:
        return self.include.with_name("lib")

    @property
    def library(self) -> Path:
        return self.lib / "libmicrokit.a"


def find_board(sdk: Path | None, name: str, config: str) -> Board:
    if sdk is None:
        raise ToolError("a Microkit SDK is needed", HOW_TO_GET)
    if not (sdk / "board").is_dir():
        raise ToolError(f"'{sdk}' is not a Microkit SDK", HOW_TO_GET)
    board = Board(sdk.absolute(), name, config)
    if not board.include.is_dir():
        raise ToolError(f"the Microkit SDK '{sdk}' has no {config} configuration for {name}", HOW_TO_GET)
    return board


def make_image(board: Board, system: Path, programs: Path, image: Path) -> None:
    """Combine the kernel with the programs that the system description names."""
    tool = board.sdk / "bin" / "microkit"
    if not tool.is_file():
        raise ToolError(f"the Microkit SDK '{board.sdk}' has no bin/microkit", HOW_TO_GET)
    command: list[str | Path] = [
        tool, system, "--search-path", programs, "--board", board.name, "--config", board.config,
        "--output", image, "--report", programs / "report.txt",
    ]  # fmt: skip
    done = run_tool(command)
    if done.returncode:
        raise ToolError(f"the Microkit tool failed:\n{messages(done)}", "use Microkit 2.3.0")
