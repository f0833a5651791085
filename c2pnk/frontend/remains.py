"""The C that remains: the declarations of all the files, joined into one.

Where a header that the sources include says the same, the glue includes it instead, so that a later change to it is
noticed. If reading the result back shows that a header has changed some meaning, the glue does without those headers.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from c2pnk.base.diagnostics import Diagnostic, InputError, error
from c2pnk.frontend import c_text, declarations, read_back, surroundings
from c2pnk.frontend.c_text import Name
from c2pnk.frontend.declarations import Declarations, Needs, Piece
from c2pnk.frontend.libclang import Kind
from c2pnk.frontend.read_back import Expected
from c2pnk.frontend.surroundings import Surroundings
from c2pnk.ir.component import Component
from c2pnk.ir.symbols import Function, Object, Symbol
from c2pnk.ir.types import Record

Renames = dict[Name, str]
_COPY = "_in_c"
_MENTION = re.compile(r"(struct|union) \w+;")  # can mean nothing else


@dataclass
class Remains:
    surroundings: Surroundings
    without_local_headers: list[str] = field(default_factory=list)  # what those would supply, if they are not found
    texts: dict[str, list[str]] = field(default_factory=dict)  # by the source that they were read in
    names: dict[Symbol | Record, str] = field(default_factory=dict)  # of all that is declared
    copies: dict[Function, str] = field(default_factory=dict)  # of the functions that have a stub too
    heads: dict[Function, str] = field(default_factory=dict)  # of the stubs


def write(component: Component, needs: Needs, finish: Callable[[Remains], str]) -> str:
    """`finish` makes the glue's text round what remains."""
    units = declarations.gather(component, needs)
    fault: Diagnostic | None = None
    for around in surroundings.candidates(component):
        joined = _Joined(component, units, around)
        text = finish(joined.remains)
        has_fallback = not all(map(_MENTION.fullmatch, joined.remains.without_local_headers))
        searches = around.searches(component, has_fallback)
        faults = (fault for flags in searches for fault in read_back.faults(text, flags, joined.expected))
        if (fault := next(faults, None)) is None:
            return text
    assert fault is not None
    raise InputError([fault])


class _Joined:
    """Files are added in order. A private name that an earlier file or a header has taken gets a suffix."""

    def __init__(self, component: Component, units: list[Declarations], around: Surroundings) -> None:
        self.component, self.around, self.remains = component, around, Remains(around)
        self.expected: list[Expected] = []
        self._taken: dict[Name, str | None] = {}  # with the text of a type, which another file may share
        self._written: set[str] = set()
        self._public = {name for unit in units for name in unit.pieces if unit.is_public(name)}
        for unit in units:
            renames = self._renames(unit)
            title = unit.name + f" (file {unit.index + 1})" * (unit.name in self.remains.texts)
            for piece in unit.in_source_order():
                self._write(unit, piece, renames, title)
            self._take(unit, renames)
            self._name_symbols(unit, renames)
            self._name_records(unit, renames)

    def _renames(self, unit: Declarations) -> Renames:
        """To rename one thing changes the text of what uses it, which may then clash too."""
        renames: Renames = {}
        while clashes := [name for name in unit.pieces if name not in renames and self._clashes(unit, name, renames)]:
            clashes += unit.constants_of(clashes)
            renames |= {name: f"{name.spelling}_in_file_{unit.index + 1}" for name in clashes}
        return renames

    def _clashes(self, unit: Declarations, name: Name, renames: Renames) -> bool:
        pieces, symbol = unit.pieces[name], unit.symbols.get(name)
        if isinstance(symbol, Function) and symbol.is_inline_only:  # its own name is the external definition's
            return True
        if not pieces or (pieces[0].form != "type" and pieces[0].node.is_public):
            return False
        if any(piece.node.file in self.around.supplied for piece in pieces):
            # What a header defines serves, unless it has state, or has become a stub, or needs something renamed.
            has_state = any(piece.has_state for piece in pieces)
            return has_state or symbol in unit.needs.stubs or not unit.uses[name].isdisjoint(renames)
        if name in self._taken:
            return not _is_one_type(name, unit.type_text(name, renames), self._taken[name])
        hides_public = pieces[0].form != "type" and name in self._public
        return hides_public or any(constant in self._taken for constant in unit.constants_of([name]))

    def _take(self, unit: Declarations, renames: Renames) -> None:
        for name in unit.pieces.keys() - renames.keys():
            text = unit.type_text(name, renames)
            if name not in self._taken or "{" in (text or ""):  # a struct's definition outranks a mention of it
                self._taken[name] = text
        self._taken |= dict.fromkeys(unit.constants_of(unit.pieces))

    def _write(self, unit: Declarations, piece: Piece, renames: Renames, title: str) -> None:
        name = renames.get(piece.name, piece.name.spelling)
        final = name + _COPY * (piece.form == "copy")
        inside = renames | {c_text.name_of(node): moved for node, moved in piece.statics}
        self.expected.append(Expected(Name(piece.name.is_tag, final), piece.node, piece.is_code, inside))
        self.expected += [Expected(Name(False, moved), node, True, inside) for node, moved in piece.statics]

        members = {c_text.name_of(n) for n in piece.node.descendants() if n.kind == Kind.FIELD} if renames else set()
        usable = {old: new for old, new in renames.items() if old not in members}
        tokens, symbol = c_text.renamed(piece.text, usable), unit.symbols.get(piece.name)
        if piece.form == "copy" or (isinstance(symbol, Function) and symbol.is_inline_only):
            tokens[tokens.index(name)] = final
            tokens = c_text.with_storage(tokens, "static")
        text = "".join((*c_text.renamed(piece.before, usable), *tokens))

        is_supplied = piece.node.file in self.around.supplied and piece.name not in renames
        if text in self._written or (is_supplied and piece.node.file not in self.around.local):
            return
        self._written.add(text)
        if is_supplied:
            self.remains.without_local_headers.append(text)
        else:
            self.remains.texts.setdefault(title, []).append(text)

    def _name_symbols(self, unit: Declarations, renames: Renames) -> None:
        for name in (name for name in unit.pieces if name in unit.symbols):
            symbol = unit.symbols[name]
            self.remains.names[symbol] = renames.get(name, symbol.name)
            if symbol.keeps_name and name in renames:
                text = f"'{symbol.name}' must keep its name, as {symbol.keeps_name}, but another file uses it too"
                raise error("glue", text, symbol.location, "rename one of them")
            if isinstance(symbol, Object):
                continue
            moved = (new for piece in unit.pieces[name] for _, new in piece.statics)
            self.remains.names |= zip(symbol.statics, moved, strict=False)
            if symbol in unit.needs.stubs:
                self.remains.heads[symbol] = "".join(c_text.renamed(unit.stub(symbol, symbol.parameter_names), renames))
                if symbol in unit.needs.defined:
                    self.remains.copies[symbol] = self.remains.names[symbol] + _COPY

    def _name_records(self, unit: Declarations, renames: Renames) -> None:
        for record in (*self.component.records, *unit.needs.declared):
            if isinstance(record, Record) and record.unit == unit.index and unit.defines(declarations.name_of(record)):
                self.remains.names[record] = "".join(c_text.renamed(c_text.tokens(record.spelling), renames))


def _is_one_type(name: Name, own: str | None, other: str | None) -> bool:
    """Two files' types are one if they read alike, or if one file only mentions the tag."""
    if own is None or other is None:
        return False
    return own == other or (name.is_tag and not ("{" in own and "{" in other))
