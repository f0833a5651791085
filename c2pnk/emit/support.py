"""Picks what a translation needs from rules/routines.pnk."""

import re
from collections.abc import Iterable
from functools import cache

from jinja2 import Template

from c2pnk.analysis.call_graph import reach
from c2pnk.base.resources import RULES
from c2pnk.ir import wrappers

# The foreign calls that routines make.
WRAPPERS = {"division_by_zero": wrappers.stop("division_by_zero", "division by zero")}
_DEFINES = re.compile(r"^(?:#define|var 1|(?:inline )?fun) (\w+)", re.MULTILINE)


@cache
def paragraphs() -> dict[str, str]:
    text = Template((RULES / "routines.pnk").read_text(encoding="utf-8"), optimized=False).render()
    return {found[1]: part.strip() for part in re.split(r"\n\s*\n", text) if (found := _DEFINES.search(part))}


def words_in(name: str) -> list[str]:
    return re.findall(r"[A-Za-z_]\w*", re.sub(r"//.*", "", paragraphs().get(name, "")))


def words_needed(names: Iterable[str]) -> set[str]:
    """Every identifier in the paragraphs that these names need."""
    return set(reach(names, words_in))


def text(words: set[str], kind: str) -> list[str]:
    """Of the paragraphs named, the macros (`#define`), the globals (`var`) or the functions (`fun`)."""
    chosen = (part for name, part in paragraphs().items() if name in words)
    return [part for part in chosen if re.search(rf"^(inline )?{kind} ", part, re.MULTILINE)]
