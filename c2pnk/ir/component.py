"""A whole component, as the front end hands it on."""

from pathlib import Path

from c2pnk.diagnostics import Diagnostic
from c2pnk.frozen import frozen
from c2pnk.ir.residue import UnitText
from c2pnk.ir.symbols import Definition, Function, Object
from c2pnk.target import Target


@frozen
class Component:
    target: Target
    functions: tuple[Function, ...]  # in source order
    objects: tuple[Object, ...]  # globals and static locals
    definitions: dict[Function, Definition]  # of the functions that are reached and can be translated
    exports: tuple[Function, ...]
    texts: tuple[UnitText, ...]
    declared_locally: dict[Function | Object, str]
    flags: tuple[str, ...]  # for the glue
    lines: int
    files: tuple[Path, ...]  # every file that was read
    diagnostics: tuple[Diagnostic, ...]
