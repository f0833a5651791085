"""Parsing Pancake so that each number still knows the `#define` that it was written in.

The macro's index rides through expansion in the bits of the number above the 64th.
"""

import os
import re
from collections.abc import Sequence

from c2pnk.base.diagnostics import Location
from c2pnk.base.frozen import frozen
from c2pnk.pancake import tree
from c2pnk.pancake.parser import parse
from c2pnk.pancake.preprocess import definitions_kept, preprocess

_CONSTANT = re.compile(r'^# (\d+) "(.*)".*|^([ \t]*#[ \t]*define[ \t]+(\w+)[ \t])((?:.*\\\n)*.*)', re.MULTILINE)
_NUMBER = re.compile(r"(?:lds|var|fun)\s+(?:\d+|\{[^;]*\})|(?<![\w.])(\d+)\b")  # a shape is no number


@frozen
class Macro:
    name: str
    location: Location


@frozen
class NamedProgram:
    declarations: tuple[tree.Declaration, ...]
    macros: tuple[Macro, ...]

    def read(self, number: tree.Number) -> tuple[int, Macro | None]:
        index, value = divmod(abs(number.value), 1 << 64)
        macro = self.macros[index - 1] if 0 < index <= len(self.macros) else None
        return -value if number.value < 0 else value, macro


def parse_named(text: str, file: str, flags: Sequence[str] = ()) -> NamedProgram:
    text = definitions_kept(text, file, flags)
    macros: list[Macro] = []
    current, first_line, start = file, 1, 0

    def mark(match: re.Match[str]) -> str:
        nonlocal current, first_line, start
        if match[1]:
            current, first_line, start = match[2].removeprefix(f"{os.getcwd()}/"), int(match[1]), match.end() + 1
            return match[0]
        line = first_line + text.count("\n", start, match.start())
        macros.append(Macro(match[4], Location(current, line, match.start(4) - match.start() + 1)))
        return match[3] + _NUMBER.sub(lambda n: str(int(n[1]) + (len(macros) << 64)) if n[1] else n[0], match[5])

    marked = _CONSTANT.sub(mark, text)
    return NamedProgram(parse(preprocess(marked, file)), tuple(macros))
