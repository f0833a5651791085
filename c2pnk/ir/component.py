"""A whole component, as the front end hands it on."""

from collections.abc import Callable, Hashable
from pathlib import Path

from c2pnk.base.diagnostics import Diagnostic
from c2pnk.base.frozen import frozen
from c2pnk.ir.residue import Inseparable, UnitText, flatten
from c2pnk.ir.symbols import Definition, Function, Object, Symbol
from c2pnk.request.target import Target


@frozen
class Component:
    target: Target
    strict_alignment: bool  # a misaligned access may fault
    functions: tuple[Function, ...]  # in source order
    objects: tuple[Object, ...]  # globals and static locals
    definitions: dict[Function, Definition]  # of the functions that are reached and can be translated
    exports: tuple[Function, ...]
    texts: tuple[UnitText, ...]
    declared_locally: dict[Function | Object, str]
    macro_names: frozenset[str]  # of every macro that any file or flag defines
    meanings: dict[Symbol, Callable[[bool], Hashable]]  # from frontend/meaning.py, for the files after the first
    flags: tuple[str, ...]  # for the glue
    uses_counter: bool  # `__COUNTER__`
    lines: int
    files: tuple[Path, ...]  # every file that was read
    diagnostics: tuple[Diagnostic, ...]

    def inseparable(self) -> set[Symbol]:
        """The definitions that the glue cannot take out of the text."""
        pieces = (piece for text in self.texts for piece in flatten(text.pieces))
        return {symbol for piece in pieces if isinstance(piece, Inseparable) for symbol in piece.symbols}
