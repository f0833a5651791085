"""Initialisers. libclang gives them as written, so designators, elided braces and zero fill are resolved here."""

from __future__ import annotations

from bisect import insort
from dataclasses import dataclass, field, replace

from c2pnk.base import limits
from c2pnk.base.diagnostics import error
from c2pnk.base.frozen import frozen
from c2pnk.frontend import arithmetic, calls, copies, int128, literals, places
from c2pnk.frontend.context import Context
from c2pnk.frontend.libclang import Kind, Node
from c2pnk.frontend.places import Memory
from c2pnk.frontend.unsupported import Unsupported
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Address, CodeAddress, Const, Expr
from c2pnk.ir.symbols import Object
from c2pnk.ir.types import (
    Array,
    Field,
    Int,
    Int128,
    Opaque,
    Record,
    Type,
    Void,
    chunks,
    is_aggregate,
    is_scalar,
    path_to,
)


@frozen
class _Part:
    """A subobject, and the member that it is, if it is one."""

    type: Type
    offset: int
    member: tuple[Record, Field] | None = None

    @property
    def bits(self) -> tuple[int, int]:
        if self.member and (width := self.member[1].bit_width) is not None:
            first = self.offset * 8 + self.member[1].bit_offset % 8
            return first, first + width
        return self.offset * 8, (self.offset + self.type.size) * 8


@dataclass
class _Level:
    """An aggregate that is being filled, and which of its parts comes next."""

    whole: _Part
    index: int = 0

    def current(self) -> _Part | None:
        type_ = self.whole.type
        if isinstance(type_, Array):
            past = type_.length is not None and self.index >= type_.length
            return None if past else _Part(type_.element, self.whole.offset + self.index * type_.element.size)
        assert isinstance(type_, Record)
        for index in range(self.index, len(type_.fields)):
            member = type_.fields[index]
            if member.name or member.bit_width is None:
                self.index = index
                return _Part(member.type, self.whole.offset + member.offset, (type_, member))
        return None

    def advance(self) -> None:
        type_ = self.whole.type
        self.index = len(type_.fields) if isinstance(type_, Record) and type_.is_union else self.index + 1


@dataclass
class _Resolver:
    cx: Context
    entries: list[tuple[_Part, Node | None]] = field(default_factory=list)  # without a node, it is cleared again
    reached: int = 0
    union_members: dict[tuple[int, Record], int] = field(default_factory=dict)

    def fill(self, part: _Part, node: Node) -> None:
        items = node.operands if node.kind == Kind.INITIALISER_LIST else None
        self.forget(part, clear=items is not None and isinstance(part.type, Array | Record))
        if items is None:
            self.entries.append((part, node))
            self.reached = max(self.reached, part.bits[1])
        elif not isinstance(part.type, Array | Record) or (len(items) == 1 and self.is_string_for(part, items[0])):
            for item in items[:1]:
                self.fill(part, item)
        else:
            levels = [_Level(part)]
            for item in items:
                if item.kind == Kind.UNEXPOSED and isinstance(self.cx.type_of(item), Void):
                    levels = self.designate([_Level(part)], item.children[:-1], item.children[-1], first=True)
                else:
                    self.place(levels, item)

    def forget(self, part: _Part, clear: bool = True) -> None:
        """A later initialiser replaces whatever earlier ones said of the same subobject."""
        first, end = part.bits
        if first < self.reached:
            self.entries = [(p, n) for p, n in self.entries if not (first <= p.bits[0] and p.bits[1] <= end)]
            if clear and any(p.bits[0] < end and first < p.bits[1] for p, _ in self.entries):
                self.entries.append((part, None))

    def is_string_for(self, part: _Part, node: Node) -> bool:
        is_text = isinstance(part.type, Array) and isinstance(part.type.element, Int)
        return is_text and node.bare.kind == Kind.STRING

    def enter(self, level: _Level) -> _Part | None:
        part, type_ = level.current(), level.whole.type
        if isinstance(type_, Record) and type_.is_union and part is not None:
            key = (level.whole.offset, type_)
            if self.union_members.setdefault(key, level.index) != level.index:
                self.union_members[key] = level.index
                self.forget(level.whole)
        return part

    def place(self, levels: list[_Level], item: Node) -> None:
        while True:
            part = self.enter(levels[-1])
            if part is None:
                if len(levels) == 1:
                    return  # an excess initialiser, which compilers drop
                levels.pop()
                levels[-1].advance()
            elif (
                item.kind == Kind.INITIALISER_LIST
                or not isinstance(part.type, Array | Record)
                or self.cx.type_of(item) is part.type
                or self.is_string_for(part, item)
            ):
                self.fill(part, item)
                levels[-1].advance()
                return
            elif part.type.size == 0 and isinstance(part.type, Record):
                raise Unsupported(item, "an empty struct initialised without braces")
            else:
                levels.append(_Level(part))

    def designate(self, levels: list[_Level], designators: list[Node], item: Node, first: bool) -> list[_Level]:
        designators = [d for d in designators if d.kind != Kind.MEMBER_DESIGNATOR or d.spelling.isidentifier()]
        if not designators:
            self.place(levels, item)
            return levels
        if not first:
            levels = [*levels, _Level(self.inner(levels[-1], item))]
        head, *rest = designators
        type_ = levels[-1].whole.type
        if isinstance(type_, Record):
            for step, (record, member) in enumerate(path_to(type_, head.spelling)):
                if step:
                    levels.append(_Level(self.inner(levels[-1], item)))
                levels[-1].index = next(i for i, f in enumerate(record.fields) if f is member)
            return self.designate(levels, rest, item, first=False)
        assert isinstance(type_, Array)
        start = last = arithmetic.constant_bits(head)
        if rest and rest[0].is_expression and (not isinstance(type_.element, Array) or self.is_range(head, rest[0])):
            last = arithmetic.constant_bits(rest.pop(0))
        if last - start >= limits.RANGE_ELEMENTS:
            text = f"this range has more than the limit of {limits.RANGE_ELEMENTS:,} elements"
            raise error(
                "limit", text, head.location, "fill it in a loop, or define it in a file that is not translated"
            )
        result = levels
        for index in range(start, last + 1):
            result = self.designate([*levels[:-1], _Level(levels[-1].whole, index)], rest, item, first=False)
        return result

    def inner(self, level: _Level, item: Node) -> _Part:
        part = self.enter(level)
        if part is None or not isinstance(part.type, Array | Record):
            raise Unsupported(item, "a designator of this kind")
        return part

    def is_range(self, first: Node, second: Node) -> bool:
        """`[1 ... 2]` and `[1][2]` have the same children, so the text between them decides."""
        (file, _, end), (other, start, _) = self.cx.unit.span(first), self.cx.unit.span(second)
        between = b"".join(self.cx.unit.text(file)[end:start].split()) if file == other else b""
        if between not in (b"...", b"]["):
            raise Unsupported(first, "two array designators in a row inside a macro")
        return between == b"..."


def _resolve(cx: Context, type_: Type, node: Node) -> list[tuple[_Part, Node | None]]:
    resolver = _Resolver(cx)
    resolver.fill(_Part(type_, 0), node)
    for part, item in resolver.entries:
        if item is not None and isinstance(part.type, Opaque):
            raise Unsupported(item, part.type.what)
    return resolver.entries


def _string(cx: Context, node: Node, type_: Array) -> bytes:
    literal = node.bare
    literal_type = cx.type_of(literal)
    if literal.kind != Kind.STRING or not isinstance(literal_type, Array):
        raise Unsupported(node, "an array initialised from an expression")
    data = literals.string_bytes(literal, literal_type)
    return data if type_.length is None else data[: type_.size].ljust(type_.size, b"\0")


def _covers(entries: list[tuple[_Part, Node | None]], type_: Type) -> bool:
    reached = 0
    for first, end in sorted(part.bits for part, _ in entries):
        reached = max(reached, end) if first <= reached else reached
    return reached >= type_.size * 8


def initialise(cx: Context, target: Memory, node: Node) -> None:
    """Run the initialiser of a local."""
    if node.kind == Kind.CALL and is_aggregate(target.type) and not target.volatile:
        calls.call(cx, node, into=target.address)
        return
    entries = _resolve(cx, target.type, node)
    if not _covers(entries, target.type):
        copies.clear(cx, target)
    values: dict[int, Expr] = {}
    repeats = len({item and item.identity for _, item in entries}) != len(entries)
    for part, item in entries:
        place = target.part(part.offset, part.type)
        if part.member:
            record, member = part.member
            place = places.member(target.part(part.offset - member.offset, record), record, member)
        if item is None:
            copies.clear(cx, place)
        elif isinstance(part.type, Array):
            data = _string(cx, item, part.type)
            for offset, size in chunks(len(data), place.align):
                word = int.from_bytes(data[offset : offset + size], "little")
                places.write(cx, place.part(offset, Int(size * 8, False)), build.const(word))
        elif not is_scalar(part.type):
            copies.copy(cx, place, cx.memory(item))
        elif repeats:  # a range designator evaluates its value once
            if item.identity not in values:
                values[item.identity] = cx.keep(cx.value(item, part.type), "value", part.type)
            places.write(cx, place, values[item.identity])
        else:
            places.write(cx, place, cx.value(item, part.type))


def initialise_static(cx: Context, item: Object, node: Node) -> None:
    """Work out the first contents of an object that outlives every call."""
    cx = replace(cx, function=None, out=[])
    data = bytearray(item.size)
    pointers: list[tuple[int, int, Expr]] = []
    _lay_out(cx, _Part(item.type, 0), node, data, pointers)
    if cx.out:
        raise Unsupported(node, "a static initialiser that is not a plain constant")
    item.size = len(data)  # a flexible array member may have been given elements
    item.initial = [*literals.words_of(data), *pointers]


def _lay_out(cx: Context, whole: _Part, node: Node, data: bytearray, pointers: list[tuple[int, int, Expr]]) -> None:
    for part, item in _resolve(cx, whole.type, node):
        part = replace(part, offset=whole.offset + part.offset)
        first, end = part.bits
        if pointers and first < pointers[-1][0] * 8 + 64:
            pointers[:] = [entry for entry in pointers if not first - 64 < entry[0] * 8 < end]
        if item is None:
            data[first // 8 : end // 8] = bytes(part.type.size)
            continue
        inner = item.bare
        if inner.kind == Kind.COMPOUND_LITERAL and not is_scalar(part.type):
            data[first // 8 : end // 8] = bytes(part.type.size)
            _lay_out(cx, part, inner.operands[-1], data, pointers)
            continue
        if isinstance(part.type, Array):
            text = _string(cx, item, part.type)
            number, end = int.from_bytes(text, "little"), first + 8 * len(text)
        elif isinstance(part.type, Int128):
            number = int128.constant(cx, item)
        else:
            value = walk.without_origins(cx.value(item, part.type))
            base, offset = build.split_offset(value)
            number = build.value_of(value) or 0
            if isinstance(base, Address | CodeAddress) and end - first == 64 and not first % 64:
                insort(pointers, (part.offset, 8, build.binary("+", base, Const(offset))), key=lambda entry: entry[0])
            elif build.value_of(value) is None:
                raise Unsupported(item, "a static initialiser that is not a plain constant")
        start, stop = first // 8, -(-end // 8)
        data.extend(bytes(max(0, stop - len(data))))
        mask = ((1 << (end - first)) - 1) << first % 8
        merged = int.from_bytes(data[start:stop], "little") & ~mask | (number << first % 8) & mask
        data[start:stop] = merged.to_bytes(stop - start, "little")


def compound_literal(cx: Context, node: Node) -> Memory:
    item = cx.scratch("literal", cx.type_of(node), node)
    if cx.function is None:
        item.kind = "static"
        initialise_static(cx, item, node.operands[-1])
    else:
        initialise(cx, places.whole(item, node.location), node.operands[-1])
    return places.whole(item, node.location)
