"""Which outside tools are present, and whether they work."""

import os
import shlex
import shutil
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from c2pnk.base.diagnostics import InputError, ToolError
from c2pnk.base.frozen import frozen
from c2pnk.request import target
from c2pnk.toolchain.cake import WHERE_TO_GET, compile_to_assembly, find_cake
from c2pnk.toolchain.cc import choose_compiler

_TRIAL = b"export fun twice(1 x) { return x + x; }\nfun main() { return 0; }\n"


@frozen
class Finding:
    tool: str
    purpose: str
    source: str
    found: str | None
    fault: str | None  # it is present or named, but unusable


def examine(cake: Path | None) -> list[Finding]:
    def on_path(name: str) -> Callable[[], str | None]:
        return partial(shutil.which, name)

    cross = "compile, echo-server and bench for another target"
    tools: list[tuple[str, str, str, Callable[[], str | None]]] = [
        ("cake", "verified code and bench; otherwise the stand-in is used", WHERE_TO_GET, partial(_try_cake, cake)),
        ("C compiler", "run, compare and compile", "install clang or gcc, or name one in CC", _host_compiler),
        ("clang", cross, "install clang", on_path("clang")),
        ("ld.lld", cross, "install lld", on_path("ld.lld")),
        ("the prove extra", "prove and --prove", "pip install 'c2pnk[prove]'", _prove_extra),
        ("cpp", "hand-written Pancake with more than #define", "install gcc", on_path("cpp")),
        (
            "Microkit SDK",
            "echo-server, and the headers that corpus and bench use",
            "unpack a release from https://github.com/seL4/microkit, and name it in MICROKIT_SDK",
            _sdk,
        ),
        ("qemu-system-aarch64", "board-test", "install QEMU 10 or later", on_path("qemu-system-aarch64")),
        *(
            (f"qemu-{name}", f"run --target {name}", "install qemu-user and a cross libc", on_path(f"qemu-{name}"))
            for name, other in target.TARGETS.items()
            if other != target.host()
        ),
    ]
    findings = []
    for tool, purpose, source, probe in tools:
        try:
            findings.append(Finding(tool, purpose, source, probe(), None))
        except ToolError as failure:
            findings.append(Finding(tool, purpose, source, None, str(failure)))
        except InputError as failure:
            findings.append(Finding(tool, purpose, source, None, failure.diagnostics[0].text))
    return findings


def _try_cake(given: Path | None) -> str | None:
    cake = find_cake(given)
    if cake is None:
        return None
    for each in target.TARGETS.values():
        if b"twice" not in compile_to_assembly(cake, _TRIAL, "trial.pnk", each)[0]:
            raise ToolError(f"{cake} left an export out of its {each.cake} assembly")
    return f"{cake} (compiled a trial for {', '.join(each.cake for each in target.TARGETS.values())})"


def _host_compiler() -> str | None:
    if not os.environ.get("CC") and not any(map(shutil.which, ("clang", "cc", "gcc"))):
        return None
    return shlex.join(choose_compiler(()).command)


def _prove_extra() -> str | None:
    return "installed" if find_spec("bitwuzla") and find_spec("ziglang") else None


def _sdk() -> str | None:
    named = os.environ.get("MICROKIT_SDK")
    if named and not (Path(named) / "bin" / "microkit").is_file():
        raise ToolError(f"MICROKIT_SDK names {named}, which has no bin/microkit")
    return named or None
