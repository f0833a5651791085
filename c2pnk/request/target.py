"""The architectures that cake compiles for, and how compiler flags name them."""

import platform
from collections.abc import Sequence

from c2pnk.base.diagnostics import error
from c2pnk.base.frozen import frozen


@frozen
class Target:
    architecture: str
    cake: str  # the value of cake's --target


TARGETS = {t.architecture: t for t in (Target("aarch64", "arm8"), Target("riscv64", "riscv"), Target("x86_64", "x64"))}
_ALIASES = {"arm64": "aarch64", "amd64": "x86_64"}


def from_triple(triple: str) -> Target:
    architecture = triple.split("-")[0]
    found = TARGETS.get(_ALIASES.get(architecture, architecture))
    if found is None:
        raise error("target", f"cannot translate for '{triple}'", remedy=f"use one of {', '.join(TARGETS)}")
    return found


def host() -> Target:
    return from_triple(platform.machine().lower())


def triple_in(flags: Sequence[str]) -> str | None:
    """The triple that clang would take from these flags, if they name one."""
    triple = None
    for previous, flag in zip(("", *flags), flags, strict=False):
        if previous in ("-target", "--target"):
            triple = flag
        elif flag.startswith("--target="):
            triple = flag.removeprefix("--target=")
    return triple


def from_flags(flags: Sequence[str]) -> Target:
    triple = triple_in(flags)
    return from_triple(triple) if triple else host()
