"""The declarations of one file that the glue needs, and the form that each takes there."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from enum import IntEnum
from typing import Literal

from c2pnk.base.frozen import frozen
from c2pnk.frontend import c_text, marks
from c2pnk.frontend.c_text import TAGS, Name, Tokens
from c2pnk.frontend.libclang import Kind, Node
from c2pnk.frontend.parsing import parse
from c2pnk.frontend.symbols import is_definition
from c2pnk.ir.component import File
from c2pnk.ir.symbols import Function, Symbol
from c2pnk.ir.types import Record


@frozen
class Needs:
    defined: Collection[Symbol]  # whose definitions stay in C, or are copied there
    stubs: Collection[Function]  # which the glue defines itself
    declared: Collection[Symbol | Record]


@frozen
class Piece:
    name: Name
    node: Node
    text: Tokens
    form: Literal["type", "declaration", "definition", "copy"]
    statics: tuple[tuple[Node, str], ...] = ()  # that have moved to file scope, with their names there


class _Depth(IntEnum):
    """How much of a type is needed. Only code looks behind a pointer."""

    NAME = 0
    WHOLE = 1
    POINTEES = 2


def name_of(wanted: Symbol | Record) -> Name:
    if isinstance(wanted, Record):
        return " " in wanted.spelling, wanted.spelling.rpartition(" ")[2]
    return False, wanted.name


def head(node: Node, parameters: Sequence[str]) -> Tokens:
    """A function's prototype, without storage class or attributes."""
    type_ = node.cursor.type if node.cursor.type.kind.name.startswith("FUNCTION") else node.cursor.type.get_canonical()
    written = type_.argument_types() if type_.kind.name == "FUNCTIONPROTO" else ()
    adjusted = type_.get_canonical().argument_types() if written else ()
    types = [(w if w.get_canonical() == a else a).spelling for w, a in zip(written, adjusted, strict=True)]
    listed = [c_text.declarator(text, "".join(parameters[n : n + 1])).rstrip() for n, text in enumerate(types)]
    listed += ["..."] if listed and type_.is_function_variadic() else []
    return c_text.tokens(
        c_text.declarator(type_.get_result().spelling, f"{node.spelling}({', '.join(listed) or 'void'})")
    )


def _in_order(nodes: Iterable[Node]) -> Iterator[Node]:
    """A struct that is defined inside another has file scope too, and is written out before it."""
    for node in nodes:
        if node.kind in (Kind.STRUCT, Kind.UNION) and not node.in_system_header:
            yield from _in_order(child for child in node.children if child.kind in TAGS)
        if not (node.kind in TAGS and node.cursor.is_anonymous_record_decl()):
            yield node


class Declarations:
    def __init__(self, file: File, symbols: Collection[Symbol], needs: Needs) -> None:
        """`symbols` are those whose definition, or else declaration, is this file's."""
        self.tree, _ = parse(file.path, file.arguments, macros=False)
        self.name = file.path.name
        self.needs, self.symbols = needs, {name_of(symbol): symbol for symbol in symbols}
        self.nodes: dict[Name, list[Node]] = {}
        self.order: dict[int, int] = {}
        self.always: list[Name] = []
        for node in _in_order(self.tree.root.children):
            name = (False, f"asm {len(self.order)}") if node.kind == Kind.FILE_ASSEMBLY else c_text.name_of(node)
            if node.kind in (*TAGS, Kind.TYPEDEF, Kind.FUNCTION, Kind.VARIABLE) or marks.is_assembly(node):
                self.order[node.identity] = len(self.order)
                self.nodes.setdefault(name, []).append(node)
                self.always += [name] if marks.is_assembly(node) or marks.is_alias(node) else []
        self.enumerations = {
            c_text.name_of(child): name
            for name, nodes in self.nodes.items()
            for node in nodes
            if node.kind == Kind.ENUM
            for child in node.children
        }
        self.pieces: dict[Name, list[Piece]] = {}
        self.uses: dict[Name, set[Name]] = {}

    def gather(self, roots: Iterable[Name]) -> None:
        """A local that shadows a global brings in its declaration too, which does no harm."""
        pending = [(name, _Depth.WHOLE) for name in (*roots, *self.always)]
        reached: dict[Name, _Depth] = {}
        for name, depth in pending:
            if reached.get(name, -1) >= depth:
                continue
            if reached.get(name, _Depth.NAME) == _Depth.NAME:
                self.pieces[name] = list(self._pieces(name) if depth else self._mention(name))
            reached[name], self.uses[name] = depth, set()
            for piece in self.pieces[name]:
                is_code = piece.form in ("definition", "copy") and not {"{", "="}.isdisjoint(piece.text)
                for index, used in c_text.names(piece.text):
                    if used in self.nodes or used in self.enumerations:
                        is_pointee = used[0] and piece.text[index + 1 : index + 3] == [" ", "*"]
                        needed = _Depth.POINTEES if is_code or depth == _Depth.POINTEES else _Depth(not is_pointee)
                        self.uses[name].add(used)
                        pending += [(self.enumerations.get(used, used), needed)] if used != name else []

    def _mention(self, tag: Name) -> Iterator[Piece]:
        first = self.nodes[tag][0]
        if first.kind == Kind.ENUM:
            return self._pieces(tag)
        return iter([Piece(tag, first, ["struct" if first.kind == Kind.STRUCT else "union", " ", tag[1], ";"], "type")])

    def defines(self, name: Name) -> bool:
        """Whether a struct with this tag or typedef is complete in what has been gathered."""
        return any("{" in piece.text for piece in self.pieces.get(name, ())) or (
            name in self.pieces and not name[0] and all(map(self.defines, self.uses[name] - {name}))
        )

    def in_source_order(self) -> list[Piece]:
        found = (piece for pieces in self.pieces.values() for piece in pieces)
        return sorted(found, key=lambda piece: self.order.get(piece.node.identity, len(self.order)))

    def _pieces(self, name: Name) -> Iterator[Piece]:
        symbol, nodes = self.symbols.get(name), self.nodes.get(name) or self._declared_in_a_function(name)
        if isinstance(symbol, Function) and symbol in self.needs.stubs:
            storage = ["static", " "] * (not symbol.public or symbol.is_inline_only)
            yield Piece(name, nodes[0], [*storage, *head(nodes[-1], []), ";"], "declaration")
        for node in nodes:
            if node.kind not in (Kind.FUNCTION, Kind.VARIABLE):
                yield Piece(name, node, c_text.declaration(node), "type")
            elif symbol in self.needs.defined and is_definition(node):
                assert symbol is not None
                yield self._definition(symbol, node)
            elif symbol in self.needs.stubs:
                continue
            elif not any(map(is_definition, nodes)) or symbol in self.needs.defined:
                yield Piece(name, node, c_text.declaration(node), "declaration")
            elif node.kind == Kind.FUNCTION:
                yield Piece(name, node, [*head(node, []), ";"], "declaration")
            else:
                text = f"extern {c_text.declarator(node.cursor.type.spelling, node.spelling)};"
                yield Piece(name, node, c_text.tokens(text), "declaration")

    def _declared_in_a_function(self, name: Name) -> list[Node]:
        bodies = (node for nodes in self.nodes.values() for node in nodes if not node.in_system_header)
        inner = (n.referenced for body in bodies for n in body.descendants() if n.kind == Kind.NAME)
        return [node for node in inner if node.spelling == name[1] and node.has_linkage][:1]

    def _definition(self, symbol: Symbol, node: Node) -> Piece:
        text, statics = c_text.declaration(node), []
        if symbol.keeps_name:
            text = [*c_text.tokens("__attribute__((used)) "), *text]
        if isinstance(symbol, Function) and any(item in self.needs.defined for item in symbol.statics):
            inner = [
                n for n in node.descendants() if n.kind == Kind.VARIABLE and n.cursor.storage_class.name == "STATIC"
            ]
            statics = [
                (n, f"c2pnk_static_{symbol.unit}_{item.name}") for n, item in zip(inner, symbol.statics, strict=True)
            ]
            text = [*(token for n in inner for token in (*c_text.declaration(n), "\n")), *c_text.without_statics(text)]
            text = c_text.renamed(text, {(False, n.spelling): new for n, new in statics})
        return Piece(
            name_of(symbol), node, text, "copy" if symbol in self.needs.stubs else "definition", tuple(statics)
        )
