"""The source text, cut up so that the glue can keep just the part that stays in C."""

from __future__ import annotations

from typing import TypeAlias

from c2pnk.base.frozen import frozen
from c2pnk.ir.symbols import Function, Object, Symbol

# Stands for a #line directive that returns to the glue's own numbering.
OWN_LINE = "#line c2pnk"
# Between a private name that two files use and the number of its file.
RENAME_INFIX = "_in_file_"


@frozen
class FunctionText:
    function: Function
    comment: str
    text: str
    prototype: str  # takes its place if an attribute before it would otherwise fall to what follows
    directives: str  # those inside it, which later text may need
    origin: str  # a #line directive


@frozen
class VariableText:
    object: Object
    text: str
    as_extern: str
    origin: str  # a #line directive, if the text has a macro that might use one


@frozen
class Inseparable:
    """Text that defines several things at once, or comes from a macro. It is kept whole."""

    symbols: tuple[Symbol, ...]
    text: str
    origin: str  # as for a variable


@frozen
class LocalHeader:
    """A header that the original flags would not find from where the glue is."""

    directive: str  # includes the real one, if that can stand in for the pieces; otherwise empty
    pieces: tuple[Piece, ...]


Piece: TypeAlias = str | FunctionText | VariableText | Inseparable | LocalHeader


@frozen
class UnitText:
    name: str
    pieces: tuple[Piece, ...]
    renamed: dict[str, str]  # private names that another file of the component uses too
    macros: tuple[str, ...]  # those that its own text defines
    definitions: tuple[str, ...]  # its -D flags, where they differ from the first file's, as directives
    undefinitions: tuple[str, ...]  # the directives that undo them


def flatten(pieces: tuple[Piece, ...]) -> list[Piece]:
    return [
        part for piece in pieces for part in (flatten(piece.pieces) if isinstance(piece, LocalHeader) else (piece,))
    ]
