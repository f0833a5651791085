"""The C compiler: `CC` where it can build for the target, and otherwise clang."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from c2pnk.base.diagnostics import Diagnostic, InputError, Location, ToolError
from c2pnk.base.frozen import frozen
from c2pnk.request import target
from c2pnk.request.flags import for_clang
from c2pnk.toolchain.process import messages, run_tool

_ERROR = re.compile(r"^(.+?):(\d+):(\d+): (?:fatal )?error: (.*)", re.MULTILINE)
_UNDEFINED = re.compile(r"undefined (?:reference to [`'‘]|symbol: )([\w.$]+)")  # noqa: RUF001
_MACHINE_FLAGS = ("--target=", "--sysroot=", "-m", "-fpic", "-fPIC", "-fpie", "-fPIE", "-fno-pic", "-fno-pie")
_SHOWN_LINES = 12


@frozen
class Compiler:
    command: tuple[str, ...]
    is_clang: bool
    machine: str  # the architecture that it builds for by default

    def run(self, arguments: Sequence[str | Path], doing: str) -> bytes:
        """Its standard output. A failure is an `InputError`, located where the compiler gives a place."""
        given = list(map(str, arguments))
        result = run_tool([*self.command, *(for_clang(given) if self.is_clang else _without_triple(given))])
        if result.returncode:
            raise _failure(messages(result), f"{self.command[0]} failed to {doing}")
        return result.stdout

    def compile(self, source: Path, flags: Sequence[str], output: Path) -> Path:
        self.run([*flags, "-w", "-c", source, "-o", output], f"compile {source.name}")
        return output

    def link(self, inputs: Sequence[str | Path], flags: Sequence[str], output: Path) -> None:
        linker = [f"--ld-path={find_lld()}"] if self._crosses(flags) else []
        # For bare x86-64, clang would hand the link to gcc.
        flags = [re.sub(r"^(--target=)?x86_64-.*(none|elf).*", r"\1x86_64-linux-gnu", flag) for flag in flags]
        self.run([*machine_flags(flags), *linker, *inputs, "-o", output], "link")

    def combine(self, objects: Sequence[Path], flags: Sequence[str], output: Path) -> None:
        """Several objects → one relocatable object."""
        if not self._crosses(flags):
            self.run([*machine_flags(flags), "-r", "-nostdlib", "-no-pie", *objects, "-o", output], "combine objects")
            return
        result = run_tool([find_lld(), "-r", *objects, "-o", output])
        if result.returncode:
            raise _failure(messages(result), "ld.lld failed to combine objects")

    def _crosses(self, flags: Sequence[str]) -> bool:
        triple = target.triple_in([*self.command, *flags])
        return self.is_clang and triple is not None and not (triple.startswith(self.machine) and "linux" in triple)


def choose_compiler(flags: Sequence[str], command: Sequence[str] | None = None) -> Compiler:
    """The compiler for code with these flags. A `command` that is given is used whatever it builds for."""
    if command:
        return _identify(tuple(command))
    architecture = target.from_flags(flags).architecture
    named = shlex.split(os.environ.get("CC", ""))
    if named:
        compiler = _identify(tuple(named))
        if compiler.is_clang or compiler.machine == architecture:
            return compiler
    for name in ("clang", "cc", "gcc", f"{architecture}-linux-gnu-gcc"):
        if shutil.which(name) and ((compiler := _identify((name,))).is_clang or compiler.machine == architecture):
            return compiler
    raise ToolError(f"found no C compiler for {architecture}", "install clang and lld, or name a compiler in CC")


def find_lld() -> str:
    found = shutil.which("ld.lld")
    if found is None:
        raise ToolError("linking for another target needs ld.lld, which is not on PATH", "install lld")
    return found


def machine_flags(flags: Sequence[str]) -> list[str]:
    """The flags that choose the processor and its ABI, which every object of a program must share."""
    triple = target.triple_in(flags)
    chosen = [f for f in _without_triple(flags) if f.startswith(_MACHINE_FLAGS) and f != "-mllvm"]
    return [f"--target={triple}", *chosen] if triple else chosen


@cache
def _identify(command: tuple[str, ...]) -> Compiler:
    result = run_tool([*command, "-v"])
    machine = re.search(r"^\S+: (\w+)-\w+-\S+$", messages(result), re.MULTILINE)
    if result.returncode or machine is None:
        raise ToolError(f"'{shlex.join(command)}' does not answer as gcc or clang does", "name one of them in CC")
    return Compiler(command, "clang version" in messages(result), machine[1])


def _without_triple(flags: Sequence[str]) -> list[str]:
    options = ("-target", "--target")
    pairs = zip(("", *flags), flags, strict=False)
    return [f for before, f in pairs if before not in options and f not in options and not f.startswith("--target=")]


def _failure(output: str, summary: str) -> InputError:
    if undefined := sorted(set(_UNDEFINED.findall(output))):
        text = f"{summary}: nothing defines {', '.join(undefined)}"
        return InputError([Diagnostic("error", "link", text, remedy="add the C file or the library that does")])
    located = [
        Diagnostic("error", "c-compiler", f"{summary}: {text}", Location(file, int(line), int(column)))
        for file, line, column, text in _ERROR.findall(output)[:_SHOWN_LINES]
    ]
    shown = "\n".join(output.splitlines()[:_SHOWN_LINES])
    return InputError(located or [Diagnostic("error", "c-compiler", f"{summary}:\n{shown}")])
