"""The source text that stays in C: everything but the definitions that moved to Pancake."""

import json
from collections.abc import Iterable, Mapping

from c2pnk.analysis.homes import Homes
from c2pnk.boundary.plan import Plan
from c2pnk.ir import residue
from c2pnk.ir.residue import FunctionText, Inseparable, LocalHeader, Piece, VariableText
from c2pnk.ir.symbols import Function

# Stands for a #line directive that returns to the glue's own numbering.
OWN_LINE = "#line c2pnk"


def text(pieces: Iterable[Piece], plan: Plan, homes: Homes, stubs: Mapping[Function, str]) -> str:
    def changes(piece: Piece) -> bool:
        if isinstance(piece, FunctionText):
            function = piece.function
            return function in stubs or (function.public and not plan.keeps_text(function))
        return isinstance(piece, VariableText) and not homes.in_c(piece.object)

    def show(piece: Piece) -> str:
        match piece:
            case FunctionText() if piece.function in stubs:
                return stubs[piece.function] + piece.directives
            case FunctionText() if plan.keeps_text(piece.function):
                return f"{piece.comment}\n#line {piece.line} {json.dumps(piece.file)}\n{piece.text}\n{OWN_LINE}\n"
            case FunctionText():
                return piece.directives
            case VariableText():
                return piece.text if homes.in_c(piece.object) else piece.as_extern
            case Inseparable():
                return piece.text
            case LocalHeader():
                inside = "".join(map(show, piece.pieces))
                if not piece.directive or any(map(changes, residue.flatten(piece.pieces))):
                    return f"\n{inside}\n"
                # The real header is better, where it can be found: a later change to it then breaks the build.
                name = piece.directive.partition("include")[2].strip()
                return f"#if __has_include({name})\n#include {name}\n#else\n{inside}\n#endif\n"
        return piece

    # What went leaves blank lines behind. Kept functions are not touched, so that their lines keep their numbers.
    shown = ""
    for piece in pieces:
        part = show(piece)
        shown += part if part.strip() or not shown.endswith("\n\n") else ""
    return shown
