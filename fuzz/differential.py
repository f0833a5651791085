"""One program, built natively and through Pancake, and whether the two behave alike."""

import signal
import subprocess
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from c2pnk.base.diagnostics import InputError
from c2pnk.pipeline import translate
from c2pnk.request import Request, Source, target
from c2pnk.toolchain.backend import Backend
from c2pnk.toolchain.cc import choose_compiler
from c2pnk.toolchain.program import Executable, as_program, build_translation

NATIVE_SECONDS = 1
# Beside NAME.c, a program may have a file that is translated with it, and one that is not translated.
SECOND, OUTSIDE = ".second.c", ".outside.c"

# "ran" agrees with the native build. "refused" is a located error, which is allowed. The other three are faults.
Kind = Literal["ran", "refused", "wrong", "crashed", "timed out", "set aside"]


@dataclass(frozen=True)
class Settings:
    backend: Backend
    level: int = 1
    flags: tuple[str, ...] = ()
    strict: bool = True
    seconds: int = 120  # to translate and build, and again to run


@dataclass(frozen=True)
class Verdict:
    kind: Kind
    detail: str = ""


@dataclass(frozen=True)
class Behaviour:
    status: int
    output: str


class _OutOfTimeError(Exception):
    """Not a TimeoutError, which is an OSError and would be taken for a tool that cannot start."""


def run_natively(source: Path, flags: tuple[str, ...], work: Path) -> Behaviour | None:
    """None for a program that does not build, crashes or takes too long, and so can be no oracle."""
    behaviour = _run(source, flags, work)
    return behaviour if behaviour and behaviour.status >= 0 else None


def _run(source: Path, flags: tuple[str, ...], work: Path) -> Behaviour | None:
    executable = Executable(work / "native", target.from_flags(flags))
    static = ["-static"] if executable.target != target.host() else []
    compiler = choose_compiler(flags)
    try:
        objects = _compiled([source, *_beside(source, SECOND), *_beside(source, OUTSIDE)], flags, work)
        compiler.link([*objects, *static, "-lm"], flags, executable.path)
        return _behaviour(executable.run(timeout=NATIVE_SECONDS))
    except (InputError, subprocess.TimeoutExpired):
        return None


def _beside(source: Path, suffix: str) -> list[Path]:
    return [path for path in [source.with_suffix(suffix)] if path.exists()]


def _compiled(sources: list[Path], flags: tuple[str, ...], work: Path) -> list[Path]:
    return [choose_compiler(flags).compile(source, flags, work / f"{source.name}.o") for source in sources]


def judge(source: Path, expected: Behaviour | None, settings: Settings, work: Path) -> Verdict:
    if expected is None:
        return Verdict("set aside")
    sources = tuple(Source(path, settings.flags) for path in (source, *_beside(source, SECOND)))
    request = as_program(Request(sources, "program", settings.level, settings.strict))
    try:
        with _time_limit(settings.seconds):
            try:
                translation = translate(request)
            except InputError as failure:
                return _refusal(failure)
            outside = _compiled(_beside(source, OUTSIDE), settings.flags, work)
            executable = build_translation(translation, settings.backend, work, others=outside)
        result = executable.run(timeout=settings.seconds)
    except _OutOfTimeError:
        return Verdict("timed out", "while translating or building")
    except subprocess.TimeoutExpired:
        return Verdict("timed out", "while running")
    except InputError as failure:  # output that does not build
        return Verdict("crashed", str(failure))
    except Exception as failure:
        return Verdict("crashed", f"{failure!r}\n{traceback.format_exc()}")
    found = _behaviour(result)
    if found == expected:
        return Verdict("ran")
    if b"align" in result.stderr and _is_misaligned(source, settings.flags, work):
        return Verdict("set aside")
    return Verdict("wrong", f"{_difference(expected, found)}\n{result.stderr.decode(errors='replace')}")


def _is_misaligned(source: Path, flags: tuple[str, ...], work: Path) -> bool:
    """Whether the C itself makes a misaligned access, which is undefined, and at which this build traps."""
    checked = (*flags, "-fsanitize=alignment", "-fsanitize-undefined-trap-on-error")
    behaviour = _run(source, checked, work)
    return behaviour is not None and -behaviour.status in (signal.SIGILL, signal.SIGTRAP)


def _refusal(failure: InputError) -> Verdict:
    errors = [diagnostic for diagnostic in failure.diagnostics if diagnostic.severity == "error"]
    # An error in the generated Pancake, or in c2pnk, is no fault of the program.
    ours = any(d.code == "internal" or (d.location and d.location.file.endswith(".pnk")) for d in errors)
    return Verdict("crashed" if ours else "refused", str(InputError(errors)))


def _difference(expected: Behaviour, found: Behaviour) -> str:
    if expected.status != found.status:
        return f"exit status {found.status}, not {expected.status}"
    pairs = zip([*expected.output.splitlines(True), ""], [*found.output.splitlines(True), ""], strict=False)
    return next(f"printed {got!r}, not {wanted!r}" for wanted, got in pairs if wanted != got)


def _behaviour(result: subprocess.CompletedProcess[bytes]) -> Behaviour:
    return Behaviour(result.returncode, result.stdout.decode("latin-1"))


@contextmanager
def _time_limit(seconds: int) -> Iterator[None]:
    def expire(*_: object) -> None:
        raise _OutOfTimeError

    previous = signal.signal(signal.SIGALRM, expire)
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, previous)
