"""Building a whole program for Linux and running it, on this host or under qemu-user."""

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from c2pnk.base.diagnostics import ToolError
from c2pnk.base.frozen import frozen
from c2pnk.pancake.check import Program
from c2pnk.request import Request, Source, Translation, target
from c2pnk.toolchain.backend import Backend, StandIn
from c2pnk.toolchain.cc import Compiler, choose_compiler
from c2pnk.toolchain.component import build_parts

PANCAKE_HEAP_SIZE = PANCAKE_STACK_SIZE = 1 << 20

_MAIN = Path(__file__).parent / "runtime" / "pancake_main.c"
# The stand-in recurses on C's stack, with frames far larger than the ones that it accounts for.
_C_STACK_KIB = 1 << 20
_LINK_FLAGS = ("-l", "-L", "-Wl,", "-pthread")


@frozen
class Executable:
    path: Path
    target: target.Target

    def run(
        self, capture: bool = True, timeout: float | None = None, arguments: Sequence[str] = ()
    ) -> subprocess.CompletedProcess[bytes]:
        """Raises `subprocess.TimeoutExpired`. A negative status is the signal that ended the program."""
        if self.target == target.host():
            command = ["/bin/sh", "-c", f'ulimit -s {_C_STACK_KIB} 2>/dev/null; exec "$0" "$@"', str(self.path)]
        else:
            command = [find_qemu(self.target), "-s", str(_C_STACK_KIB << 10), str(self.path)]
        stdin = subprocess.DEVNULL if capture else None
        return subprocess.run([*command, *arguments], stdin=stdin, capture_output=capture, timeout=timeout, check=False)


def find_qemu(chosen: target.Target) -> str:
    name = f"qemu-{chosen.architecture}"
    found = shutil.which(name) or shutil.which(f"{name}-static")
    if found is None:
        raise ToolError(f"running {chosen.architecture} code needs {name}, which is not on PATH", "install qemu-user")
    return found


def for_linux(flags: Sequence[str]) -> tuple[str, ...]:
    """The same flags, with a bare-metal target replaced by Linux on the same architecture."""
    return tuple(f.replace("-none-elf", "-linux-gnu") if f.startswith("--target=") else f for f in flags)


def as_program(request: Request) -> Request:
    """The request as `run` translates it."""
    sources = tuple(replace(source, flags=for_linux(source.flags)) for source in request.sources)
    return replace(request, sources=sources, check_promises=not request.pancake)  # checks would change the glue


def run_translation(
    translation: Translation, backend: Backend, timeout: float | None = None
) -> subprocess.CompletedProcess[bytes]:
    """Build and run a translation of `as_program(request)`, and capture its output."""
    with tempfile.TemporaryDirectory(prefix="c2pnk-") as scratch:
        return build_translation(translation, backend, Path(scratch)).run(timeout=timeout)


def build_translation(
    translation: Translation, backend: Backend, directory: Path, link_flags: Sequence[str] = (),
    others: Sequence[Path] = (),
) -> Executable:  # fmt: skip
    compiler = choose_compiler(translation.glue_flags)
    objects = [*build_parts(translation, _checked(backend), compiler, directory), *others]
    return _link(compiler, objects, [*translation.glue_flags, *link_flags], directory)


def build_pancake(
    program: Program, hosts: Sequence[Source], flags: Sequence[str], backend: Backend, directory: Path,
    stack_size: int | None = None,
) -> Executable:  # fmt: skip
    """Hand-written Pancake, with C files that define its foreign functions."""
    compiler = choose_compiler(flags)
    stack = max((stack_size or PANCAKE_STACK_SIZE) + 15 & ~15, 4096)
    sizes = [f"-DHEAP_SIZE={PANCAKE_HEAP_SIZE}ul", f"-DSTACK_SIZE={stack}ul"]
    objects = [
        *(compiler.compile(h.directory / h.path, h.flags, directory / f"host{n}.o") for n, h in enumerate(hosts)),
        compiler.compile(_MAIN, [*flags, *sizes], directory / "main.o"),
        *_checked(backend).build(program, target.from_flags(flags), compiler, flags, directory),
    ]
    return _link(compiler, objects, flags, directory)


def _checked(backend: Backend) -> Backend:
    return StandIn(checked=True) if isinstance(backend, StandIn) else backend


def _link(compiler: Compiler, objects: list[Path], flags: Sequence[str], directory: Path) -> Executable:
    executable = Executable(directory / "program", target.from_flags(flags))
    libraries = [flag for flag in flags if flag.startswith(_LINK_FLAGS)]
    static = ["-static"] if executable.target != target.host() else []
    compiler.link([*objects, *static, *libraries, "-lm"], flags, executable.path)
    return executable
