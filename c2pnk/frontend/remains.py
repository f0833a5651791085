"""The C that remains, as declarations that stand by themselves.

Where a header that the sources include says the same, the glue includes it instead, so that a later change to it is
noticed. The whole is parsed again, and each function and object in it must mean what it did in its own file. If it
does not, the glue does without those headers.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from c2pnk.base.diagnostics import Diagnostic, InputError
from c2pnk.frontend import c_text, declarations, meaning, surroundings
from c2pnk.frontend.c_text import Name
from c2pnk.frontend.declarations import Declarations, Needs, Piece
from c2pnk.frontend.libclang import Kind, Node
from c2pnk.frontend.parsing import parse
from c2pnk.frontend.surroundings import Surroundings
from c2pnk.frontend.symbols import is_definition
from c2pnk.frontend.types import Types
from c2pnk.ir.component import Component
from c2pnk.ir.symbols import Function, Symbol
from c2pnk.ir.types import Record

_COPY = "_in_c"


@dataclass
class Remains:
    surroundings: Surroundings
    without_local_headers: list[str] = field(default_factory=list)
    texts: dict[str, list[str]] = field(default_factory=dict)  # by the source that they were read in
    names: dict[Symbol | Record, str] = field(default_factory=dict)  # of all that is declared
    copies: dict[Function, str] = field(default_factory=dict)  # of the functions that have a stub too
    heads: dict[Function, str] = field(default_factory=dict)  # of the stubs


def write(component: Component, needs: Needs, finish: Callable[[Remains], str]) -> str:
    """`finish` makes the glue's text round what remains."""
    wanted = [*needs.defined, *needs.stubs, *needs.declared]
    everything: list[Symbol] = [*component.functions, *(item for item in component.objects if item.kind == "global")]
    units = {}
    for index, file in enumerate(component.sources):
        roots = [declarations.name_of(w) for w in wanted if w.unit == index and getattr(w, "kind", "") != "static"]
        if roots or file.has_assembly:
            units[index] = Declarations(file, [symbol for symbol in everything if symbol.unit == index], needs)
            units[index].gather(roots)
    faults: list[Diagnostic] = []
    for around in surroundings.candidates(component):
        joined = _Joined(component, units, around)
        text = finish(joined.remains)
        if not (faults := list(joined.faults(text))):
            return text
    raise InputError(faults[:1])


class _Joined:
    def __init__(self, component: Component, units: dict[int, Declarations], around: Surroundings) -> None:
        self.component, self.around, self.remains = component, around, Remains(around)
        self.taken: dict[Name, str | None] = {}  # with the text, if another file may share it
        self.written: set[str] = set()
        self.expected: list[tuple[str, Node, bool, dict[Name, str]]] = []
        self.public = {
            name
            for unit in units.values()
            for name in unit.pieces
            for node in unit.nodes.get(name, ())
            if node.is_public
        }
        for index, unit in units.items():
            self._add(index, unit)

    def _add(self, index: int, unit: Declarations) -> None:
        self.title = unit.name + f" (file {index + 1})" * (unit.name in self.remains.texts)
        renames: dict[Name, str] = {}
        while clashes := [
            name for name in unit.pieces if name not in renames and self._clashes(index, unit, name, renames)
        ]:
            clashes += [constant for constant, name in unit.enumerations.items() if name in clashes]
            renames |= {name: f"{name[1]}_in_file_{index + 1}" for name in clashes}
        for piece in unit.in_source_order():
            own = {**renames, **{(False, node.spelling): name for node, name in piece.statics}}
            name = renames.get(piece.name, piece.name[1]) + _COPY * (piece.form == "copy")
            if piece.form != "type":
                self.expected.append((name, piece.node, piece.form != "declaration", own))
                self.expected += [(moved, node, True, own) for node, moved in piece.statics]
            self._write(piece, name, unit, renames)
        for kept in unit.pieces.keys() - renames.keys():
            text = self._shareable(unit, kept, renames)
            if kept not in self.taken or "{" in (text or ""):  # a struct's definition outranks a mention of it
                self.taken[kept] = text
        self.taken |= {constant: None for constant, name in unit.enumerations.items() if name in unit.pieces}
        self._name(index, unit, renames)

    def _write(self, piece: Piece, name: str, unit: Declarations, renames: dict[Name, str]) -> None:
        members = (
            {(False, node.spelling) for node in piece.node.descendants() if node.kind == Kind.FIELD}
            if renames
            else set()
        )
        text = c_text.renamed(piece.text, {old: new for old, new in renames.items() if old not in members})
        symbol = unit.symbols.get(piece.name)
        if piece.form == "copy" or (isinstance(symbol, Function) and symbol.is_inline_only and piece.form != "type"):
            start = _after_statics(text, len(piece.statics))
            text[text.index(name.removesuffix(_COPY) if piece.form == "copy" else name, start)] = name
            text = [*text[:start], *c_text.with_storage(text[start:], "static")]
        shown, file = "".join(text), piece.node.file
        is_supplied = file in self.around.supplied and piece.name not in renames
        if (is_supplied and file not in self.around.local) or shown in self.written:
            return
        self.written.add(shown)
        (self.remains.without_local_headers if is_supplied else self.remains.texts.setdefault(self.title, [])).append(
            shown
        )

    def _clashes(self, index: int, unit: Declarations, name: Name, renames: dict[Name, str]) -> bool:
        pieces, symbol = unit.pieces[name], unit.symbols.get(name)
        if isinstance(symbol, Function) and symbol.is_inline_only:
            return True
        if not pieces or (pieces[0].node.is_public and pieces[0].form != "type"):
            return False
        if any(piece.node.file in self.around.supplied for piece in pieces):
            # What a header defines serves, unless it has state, or has become a stub, or needs something that has.
            has_state = any(
                piece.node.kind == Kind.VARIABLE or piece.statics or (index and _has_statics(piece)) for piece in pieces
            )
            return has_state or symbol in unit.needs.stubs or not unit.uses[name].isdisjoint(renames)
        constants = (constant for constant, owner in unit.enumerations.items() if owner == name)
        if name in self.taken:
            own, other = self._shareable(unit, name, renames), self.taken[name]
            return own is None or other is None or (own != other and (not name[0] or ("{" in own and "{" in other)))
        return (pieces[0].form != "type" and name in self.public) or any(
            constant in self.taken for constant in constants
        )

    def _shareable(self, unit: Declarations, name: Name, renames: dict[Name, str]) -> str | None:
        pieces = unit.pieces[name]
        is_type = pieces and all(piece.form == "type" for piece in pieces)
        return max(("".join(c_text.renamed(piece.text, renames)) for piece in pieces), key=len) if is_type else None

    def _name(self, index: int, unit: Declarations, renames: dict[Name, str]) -> None:
        for name in unit.pieces.keys() & unit.symbols.keys():
            symbol = unit.symbols[name]
            self.remains.names[symbol] = renames.get(name, symbol.name)
            if symbol.keeps_name and name in renames:
                text = (
                    f"'{symbol.name}' must keep its name, as {symbol.keeps_name}, but another file uses that name too"
                )
                raise InputError([Diagnostic("error", "glue", text, symbol.location, "rename one of them")])
            if isinstance(symbol, Function):
                moved = (new for piece in unit.pieces[name] for _, new in piece.statics)
                self.remains.names |= zip(symbol.statics, moved, strict=False)
            if isinstance(symbol, Function) and symbol in unit.needs.stubs:
                head = declarations.head(unit.nodes[name][-1], symbol.parameter_names)
                storage = "static " * (not symbol.public or symbol.is_inline_only)
                self.remains.heads[symbol] = storage + "".join(c_text.renamed(head, renames))
                if symbol in unit.needs.defined:
                    self.remains.copies[symbol] = self.remains.names[symbol] + _COPY
        for record in (*self.component.records, *unit.needs.declared):
            if isinstance(record, Record) and record.unit == index and unit.defines(declarations.name_of(record)):
                self.remains.names[record] = "".join(c_text.renamed(c_text.tokens(record.spelling), renames))

    def faults(self, text: str) -> Iterator[Diagnostic]:
        beside = ["-iquote", str(self.component.sources[0].path.parent)]
        for flags in ([beside] if self.around.local else []) + [[]] * (
            not self.around.local or bool(self.remains.without_local_headers)
        ):
            yield from self._faults(text, (*self.component.flags, *self.component.dialect, *flags))

    def _faults(self, text: str, flags: tuple[str, ...]) -> Iterator[Diagnostic]:
        remedy = "keep the function that it comes from in C with --keep-in-c, or the global with PNK_SHARED"
        tree, found = parse(surroundings.ELSEWHERE, flags, text, macros=False)
        for fault in found:
            own = fault.location and fault.location.file.endswith(surroundings.ELSEWHERE.name)
            where = (
                f"in `{text.splitlines()[fault.location.line - 1].strip()}`"
                if own and fault.location
                else f"at {fault.location}"
            )
            yield Diagnostic(
                "error", "glue", f"the C that remains does not compile: {fault.text}, {where}", remedy=remedy
            )
        wanted = {name for name, *_ in self.expected}
        declared = [n for n in tree.root.children if n.kind in (Kind.FUNCTION, Kind.VARIABLE) and n.spelling in wanted]
        # Of several declarations of a name, the definition wins.
        nodes = {
            node.spelling: node for node in sorted(declared, key=lambda n: (is_definition(n), bool(n.initialiser)))
        }
        types: dict[object, Types] = {}
        for name, node, with_text, renames in self.expected if not found else ():
            if node.kind == Kind.VARIABLE and not node.initialiser and name in nodes and nodes[name].initialiser:
                with_text = False  # a tentative definition
            sides = [(node, renames), (nodes.get(name, node), {})]
            before, after = (meaning.of(n, types.setdefault(n.tree, Types(n.tree)), with_text, r) for n, r in sides)
            if not meaning.agree(before, after):
                text = f"'{node.spelling}' would change its meaning in the glue"
                yield Diagnostic("error", "glue", text, node.location, "give the files the same flags and declarations")


def _after_statics(text: list[str], count: int) -> int:
    return [0, *(index + 2 for index, token in enumerate(text) if token == ";")][count]


def _has_statics(piece: Piece) -> bool:
    return piece.form == "definition" and piece.text.count("static") > 1
