"""Running the clang that the `ziglang` package holds."""

import re
from collections.abc import Sequence
from pathlib import Path

import ziglang

from c2pnk.base.diagnostics import Location, error
from c2pnk.toolchain.process import messages, run_tool

_IR = ("-S", "-emit-llvm", "-g", "-gno-split-dwarf", "-fno-sanitize=all", "-Xclang", "-disable-llvm-passes")


def _run(path: Path, flags: Sequence[str], *mode: str) -> str:
    home = Path(ziglang.__file__).parent
    own = ("-isystem", str(home / "lib" / "include"), "-w", "-Wno-error=incompatible-pointer-types")
    result = run_tool([home / "zig", "clang", "-x", "c", *flags, *own, *mode, path, "-o", "-"])
    if result.returncode:
        raise error("prove", f"clang cannot compile this for the proof:\n{messages(result)}", Location(str(path)))
    return result.stdout.decode(errors="replace")


def ir(path: Path, flags: Sequence[str]) -> str:
    return _run(path, flags, *_IR)


def preprocessed(path: Path, flags: Sequence[str]) -> str:
    return re.sub(r"\n\s*\n", "\n", _run(path, flags, "-E", "-P"))
