"""The declarations of one file that the glue needs, and the form that each takes there."""

import gc
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from typing import Literal

from c2pnk.base.diagnostics import error
from c2pnk.base.frozen import frozen
from c2pnk.frontend import c_text, marks
from c2pnk.frontend.c_text import TAGS, Name, Tokens
from c2pnk.frontend.libclang import Kind, Node
from c2pnk.frontend.parsing import parse
from c2pnk.frontend.symbols import is_definition
from c2pnk.ir.component import Component
from c2pnk.ir.symbols import Function, Object, Symbol
from c2pnk.ir.types import Record


@frozen
class Needs:
    defined: Collection[Symbol]  # whose definitions stay in C, or are copied there
    stubs: Collection[Function]  # which the glue defines itself
    declared: Collection[Symbol | Record]


@frozen
class Piece:
    """One declaration as the glue has it. A `copy` is the definition of a function that has a stub too."""

    name: Name
    node: Node
    text: Tokens
    form: Literal["type", "declaration", "definition", "copy"]
    statics: tuple[tuple[Node, str], ...] = ()  # its static locals that move to file scope, with their names there
    before: Sequence[str] = ()  # their definitions

    @property
    def is_code(self) -> bool:
        return self.form in ("definition", "copy")

    @property
    def has_state(self) -> bool:
        return self.node.kind == Kind.VARIABLE or (self.is_code and bool(_static_locals(self.node)))


class _Depth(IntEnum):
    """How much of a type is needed. Only code looks behind a pointer."""

    NAME = 0
    WHOLE = 1
    POINTEES = 2


def gather(component: Component, needs: Needs) -> list["Declarations"]:
    """For each file that the glue needs something from."""
    wanted = [*needs.defined, *needs.stubs, *needs.declared]
    at_top = [one for one in wanted if not (isinstance(one, Object) and one.kind == "static")]
    if len(component.sources) > 1:
        gc.collect()  # the first reading's trees are in cycles, and a library's must go before they are made again
    units = []
    for index, file in enumerate(component.sources):
        roots = [name_of(one) for one in at_top if one.unit == index]
        units += [Declarations(component, index, needs, roots)] if roots or file.has_assembly else []
    return units


def name_of(wanted: Symbol | Record) -> Name:
    if isinstance(wanted, Record):
        return Name(" " in wanted.spelling, wanted.spelling.rpartition(" ")[2])
    return Name(False, wanted.name)


def at_file_scope(nodes: Iterable[Node]) -> Iterator[Node]:
    """A struct that is defined inside another has file scope too, and comes before it."""
    for node in nodes:
        if node.kind in (Kind.STRUCT, Kind.UNION) and not node.in_system_header:
            yield from at_file_scope(child for child in node.children if child.kind in TAGS)
        if node.kind in TAGS:
            yield from () if node.cursor.is_anonymous_record_decl() else (node,)
        elif node.kind in (Kind.TYPEDEF, Kind.FUNCTION, Kind.VARIABLE) or marks.is_assembly(node):
            yield node


class Declarations:
    def __init__(self, component: Component, index: int, needs: Needs, roots: Iterable[Name]) -> None:
        file, globals_ = component.sources[index], (item for item in component.objects if item.kind == "global")
        everything: list[Symbol] = [*component.functions, *globals_]
        self.index, self.name, self.needs = index, file.path.name, needs
        self.symbols = {name_of(symbol): symbol for symbol in everything if symbol.unit == index}
        self.pieces: dict[Name, list[Piece]] = {}  # of what is needed
        self.uses: dict[Name, set[Name]] = {}

        self._nodes: dict[Name, list[Node]] = {}
        self._order: dict[int, int] = {}
        self._enumerations: dict[Name, Name] = {}  # that each constant belongs to
        always: list[Name] = []
        tree, _ = parse(file.path, file.arguments, macros=False)
        for number, node in enumerate(at_file_scope(tree.root.children)):
            is_assembly = node.kind == Kind.FILE_ASSEMBLY
            name = Name(False, f"asm {number}") if is_assembly else c_text.name_of(node)
            self._order[node.identity] = number
            self._nodes.setdefault(name, []).append(node)
            always += [name] if is_assembly or marks.is_alias(node) else []
            if node.kind == Kind.ENUM:
                self._enumerations |= {c_text.name_of(c): name for c in node.children if c.kind == Kind.ENUMERATOR}
        self._reach([*roots, *always])

    def in_source_order(self) -> list[Piece]:
        found = (piece for pieces in self.pieces.values() for piece in pieces)
        return sorted(found, key=lambda piece: self._order.get(piece.node.identity, len(self._order)))

    def is_public(self, name: Name) -> bool:
        return any(node.is_public for node in self._nodes.get(name, ()))

    def constants_of(self, enumerations: Collection[Name]) -> list[Name]:
        return [constant for constant, owner in self._enumerations.items() if owner in enumerations]

    def defines(self, name: Name) -> bool:
        """Whether a struct with this tag or typedef is complete in what is needed."""
        if any("{" in piece.text for piece in self.pieces.get(name, ())):
            return True
        return name in self.pieces and not name.is_tag and all(map(self.defines, self.uses[name] - {name}))

    def type_text(self, name: Name, renames: Mapping[Name, str]) -> str | None:
        """Its fullest declaration, if it is a type."""
        pieces = self.pieces[name]
        if not pieces or any(piece.form != "type" for piece in pieces):
            return None
        return max(("".join(c_text.renamed(piece.text, renames)) for piece in pieces), key=len)

    def stub(self, function: Function, parameters: Sequence[str] = ()) -> Tokens:
        """The head of the function that enters its translation."""
        storage = ["static", " "] * (not function.public or function.is_inline_only)
        return [*storage, *_head(self._nodes[name_of(function)][-1], parameters)]

    def _reach(self, roots: Iterable[Name]) -> None:
        """A local that shadows a global brings in its declaration too, which does no harm."""
        pending = [(name, _Depth.WHOLE) for name in roots]
        reached: dict[Name, _Depth] = {}
        for name, depth in pending:
            if name in reached and reached[name] >= depth:
                continue
            if reached.get(name, _Depth.NAME) == _Depth.NAME:
                self.pieces[name] = list(self._mention(name) if depth == _Depth.NAME else self._pieces(name))
            used = [found for piece in self.pieces[name] for found in self._used_by(piece, depth)]
            reached[name], self.uses[name] = depth, {other for other, _ in used}
            pending += [(self._enumerations.get(other, other), needed) for other, needed in used if other != name]

    def _used_by(self, piece: Piece, depth: _Depth) -> Iterator[tuple[Name, _Depth]]:
        text = [*piece.before, *piece.text]
        looks_behind = depth == _Depth.POINTEES or (piece.is_code and ("{" in text or "=" in text))
        for index, name in c_text.names(text):
            if name in self._nodes or name in self._enumerations:
                is_pointee = name.is_tag and text[index + 1 : index + 3] == [" ", "*"]
                yield name, _Depth.POINTEES if looks_behind else _Depth.NAME if is_pointee else _Depth.WHOLE

    def _mention(self, tag: Name) -> Iterable[Piece]:
        first = self._nodes[tag][0]
        if first.kind == Kind.ENUM:  # C has no incomplete enum
            return self._pieces(tag)
        return [Piece(tag, first, ["struct" if first.kind == Kind.STRUCT else "union", " ", tag.spelling, ";"], "type")]

    def _pieces(self, name: Name) -> Iterator[Piece]:
        symbol, nodes = self.symbols.get(name), self._nodes.get(name) or self._declared_in_a_function(name)
        if name.is_tag and sum(bool(node.cursor.is_definition()) for node in nodes) > 1:
            text = "the glue cannot tell apart the types without a tag that this macro defines"
            raise error("glue", text, nodes[0].location, "give them tags")
        if isinstance(symbol, Function) and symbol in self.needs.stubs:
            yield Piece(name, nodes[0], [*self.stub(symbol), ";"], "declaration")
        for node in nodes:
            if node.kind not in (Kind.FUNCTION, Kind.VARIABLE):
                yield Piece(name, node, c_text.declaration(node), "type")
            elif symbol and symbol in self.needs.defined and is_definition(node):
                yield self._definition(symbol, node)
            elif symbol not in self.needs.stubs:
                has_moved = symbol not in self.needs.defined and any(map(is_definition, nodes))
                yield Piece(name, node, _external(node) if has_moved else c_text.declaration(node), "declaration")

    def _declared_in_a_function(self, name: Name) -> list[Node]:
        bodies = (node for nodes in self._nodes.values() for node in nodes if not node.in_system_header)
        inner = (n.referenced for body in bodies for n in body.descendants() if n.kind == Kind.NAME)
        return [node for node in inner if node.spelling == name.spelling and node.has_linkage][:1]

    def _definition(self, symbol: Symbol, node: Node) -> Piece:
        form: Literal["definition", "copy"] = "copy" if symbol in self.needs.stubs else "definition"
        text = [*c_text.tokens("__attribute__((used)) " * bool(symbol.keeps_name)), *c_text.declaration(node)]
        if isinstance(symbol, Object) or not any(item in self.needs.defined for item in symbol.statics):
            return Piece(name_of(symbol), node, text, form)
        # The Pancake shares these, so they need names at file scope.
        names = (f"c2pnk_static_{symbol.unit}_{item.name}" for item in symbol.statics)
        statics = tuple(zip(_static_locals(node), names, strict=True))
        renames = {c_text.name_of(local): new for local, new in statics}
        before = c_text.renamed(
            [token for local, _ in statics for token in (*c_text.declaration(local), "\n")], renames
        )
        return Piece(
            name_of(symbol), node, c_text.renamed(c_text.without_statics(text), renames), form, statics, before
        )


def _static_locals(function: Node) -> list[Node]:
    return [n for n in function.descendants() if n.is_static_local]


def _external(node: Node) -> Tokens:
    if node.kind == Kind.FUNCTION:
        return [*_head(node, ()), ";"]
    return c_text.tokens(f"extern {c_text.declarator(node.cursor.type.spelling, node.spelling)};")


def _head(node: Node, parameters: Sequence[str]) -> Tokens:
    """A function's prototype, without storage class or attributes."""
    type_ = node.cursor.type if node.cursor.type.kind.name.startswith("FUNCTION") else node.cursor.type.get_canonical()
    written = type_.argument_types() if type_.kind.name == "FUNCTIONPROTO" else ()
    adjusted = type_.get_canonical().argument_types() if written else ()
    types = [(w if w.get_canonical() == a else a).spelling for w, a in zip(written, adjusted, strict=True)]
    listed = [c_text.declarator(text, "".join(parameters[n : n + 1])).rstrip() for n, text in enumerate(types)]
    listed += ["..."] if listed and type_.is_function_variadic() else []
    declarator = f"{node.spelling}({', '.join(listed) or 'void'})"
    return c_text.tokens(c_text.declarator(type_.get_result().spelling, declarator))
