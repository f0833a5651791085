"""The tables in rules/calls.toml and rules/flags.toml."""

import re
import tomllib
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache

from c2pnk.base.resources import RULES
from c2pnk.base.templates import render_file

_TABLES = tomllib.loads((RULES / "calls.toml").read_text(encoding="utf-8"))

ENTRY_POINTS: list[str] = _TABLES["microkit"]["entry_points"]
EVENT_HANDLERS: list[str] = _TABLES["microkit"]["event_handlers"]
PURE_PLATFORM_FUNCTIONS: list[str] = _TABLES["microkit"]["pure"]
NEEDS_C_STACK: list[str] = _TABLES["libc"]["needs_c_stack"]
START: str = _TABLES["whole"]["start"]
SERVE: str = _TABLES["whole"]["serve"]
WHOLE_SOURCES = [RULES / "whole" / name for name in _TABLES["whole"]["sources"]]
PATCHED: list[str] = _TABLES["whole"]["patched"]
BULK: dict[str, dict[str, str]] = _TABLES["bulk"]
BUILTINS: dict[str, list[str]] = _TABLES["builtins"]

_FLAGS = tomllib.loads((RULES / "flags.toml").read_text(encoding="utf-8"))

HARMLESS_FLAG = re.compile("|".join(_FLAGS["harmless"]))
NOT_REPRODUCED_FLAG = re.compile("|".join(_FLAGS["not_reproduced"]))
REFUSED_FLAGS: dict[str, str] = _FLAGS["refused"]
FIXED_REGISTERS: dict[str, list[str]] = _FLAGS["fixed"]


@cache
def paragraphs() -> dict[str, str]:
    """Each macro, global and function of routines.pnk."""
    text = render_file(RULES / "routines.pnk")
    defines = re.compile(r"^(?:#define|var 1|(?:inline )?fun) (\w+)", re.MULTILINE)
    return {found[1]: part.strip() for part in re.split(r"\n\s*\n", text) if (found := defines.search(part))}


def support(names: Iterable[str]) -> dict[str, str]:
    """The paragraphs with these names, and those that they need."""
    needed = list(names)
    for name in needed:
        needed += (paragraphs().keys() & re.findall(r"\w+", re.sub("//.*", "", paragraphs()[name]))).difference(needed)
    return {name: text for name, text in paragraphs().items() if name in needed}


def writes(bulk: str) -> bool:
    """Whether `memcpy` or one of its kin writes through its first argument."""
    return BULK[bulk]["roles"].startswith("w")


def is_platform_function(name: str, header: str) -> bool:
    return name not in PURE_PLATFORM_FUNCTIONS and is_platform_header(header)


@cache
def is_platform_header(header: str) -> bool:
    return header.endswith(".h") and any(fnmatchcase(header, p) for p in _TABLES["microkit"]["headers"])


def is_platform_global(name: str) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in _TABLES["microkit"]["globals"])
