"""The source text that stays in C: everything but the definitions that moved to Pancake."""

from collections.abc import Iterable, Mapping

from c2pnk.analysis.homes import Homes
from c2pnk.boundary.plan import Plan
from c2pnk.ir import residue
from c2pnk.ir.residue import OWN_LINE, FunctionText, Inseparable, LocalHeader, Piece, VariableText
from c2pnk.ir.symbols import Function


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
                return piece.comment + _placed(piece)
            case FunctionText():
                return piece.prototype + piece.directives
            case VariableText():
                return _placed(piece) if homes.in_c(piece.object) else piece.as_extern
            case Inseparable():
                return _placed(piece)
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
    return shown.replace(f"\n{OWN_LINE}\n;", f";\n{OWN_LINE}\n")


def _placed(piece: FunctionText | VariableText | Inseparable) -> str:
    """Kept text, for which `__FILE__` and `__LINE__` are as they were."""
    return f"\n{piece.origin}\n{piece.text}\n{OWN_LINE}\n" if piece.origin else piece.text
