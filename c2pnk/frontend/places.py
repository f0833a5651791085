"""Reading and writing places. Volatile accesses and bit-fields are dealt with here."""

from dataclasses import replace
from itertools import groupby
from math import gcd

from c2pnk.base.diagnostics import Location
from c2pnk.base.frozen import frozen
from c2pnk.frontend.context import Context
from c2pnk.ir import build, foreign
from c2pnk.ir.nodes import Access, Address, Barrier, Const, Expr, Foreign, Load, Read, Store, Var
from c2pnk.ir.symbols import Object
from c2pnk.ir.types import BOOL, Field, Int, Promise, Record, Type, as_int


@frozen
class Bits:
    """A bit-field: the accesses that cover it, each an offset and a size, and where it lies in their bytes."""

    record: Record
    pieces: tuple[tuple[int, int], ...]
    first: int
    width: int


@frozen
class Memory:
    address: Expr
    type: Type
    align: int
    location: Location
    name: str = ""
    volatile: bool = False
    atomic: bool = False
    promises: tuple[Promise, ...] = ()
    bits: Bits | None = None
    within: tuple[Type, int] | None = None  # as in an `Access`

    def part(self, offset: int, type_: Type) -> "Memory":
        address = build.add(self.address, offset)
        within = (self.bits.record if self.bits else self.type, offset)
        return replace(self, address=address, type=type_, align=gcd(self.align, offset), bits=None, within=within)

    @property
    def access(self) -> Access:
        size = self.type.size
        aligned = self.align >= size
        return Access(size, self.volatile, aligned, self.name, self.location, self.promises, within=self.within)


Place = Var | Memory


def whole(item: Object, location: Location) -> Memory:
    return Memory(Address(item), item.type, item.align, location, item.name, promises=item.promises)


def pinned_down(cx: Context, place: Place) -> Place:
    """The same place, with the reads in its address done once."""
    return place if isinstance(place, Var) else replace(place, address=cx.once(place.address))


def member(base: Memory, record: Record, field: Field) -> Memory:
    record.used.add(field.name)
    inherited = tuple(promise for promise in base.promises if promise.kind == "frozen")
    address, align, volatile, bits = base.address, base.align, base.volatile or field.volatile, base.bits
    if field.bit_width is not None:
        bits = _bits(record, field, field.bit_width, align, volatile)
    elif not record.is_union and (field.offset or field.name):
        address, align = build.binary("+", address, build.field_offset(record, field)), gcd(align, field.offset)
    name, promises = field.name or base.name, inherited + field.promises
    return Memory(address, field.type, align, base.location, name, volatile, base.atomic, promises, bits)


def _bits(record: Record, field: Field, width: int, align: int, volatile: bool) -> Bits:
    """A write may touch no other memory location, since another writer may own it. In C, a location is one member, or
    a run of bit-fields that none of width 0 interrupts."""
    start, end = field.offset, field.end
    runs = [list(run) for _, run in groupby(record.fields, lambda f: bool(f.bit_width))]
    others = [] if record.is_union else [f for run in runs if all(f is not field for f in run) for f in run]
    # A device register is accessed at its declared width.
    for size in (field.type.size, 1, 2, 4, 8) if volatile else (1, 2, 4, 8):
        unit = start - start % size
        inside = end <= unit + size <= record.size and (volatile or size <= align)
        if inside and not any(max(unit, f.offset) < min(unit + size, f.end) for f in others):
            return Bits(record, ((unit, size),), field.bit_offset, width)
    return Bits(record, tuple((offset, 1) for offset in range(start, end)), field.bit_offset, width)


def value_type(place: Place) -> Int:
    if isinstance(place, Memory) and place.bits and place.type != BOOL:
        return Int(place.bits.width, as_int(place.type).signed)
    return as_int(place.type)


def read(cx: Context, place: Place, order: int = foreign.SEQ_CST) -> Expr:
    if isinstance(place, Var):
        return place
    if place.bits:
        return _read_bits(cx, place, place.bits)
    type_ = as_int(place.type)
    value: Expr
    if place.volatile or place.atomic:
        ordered = place.atomic and order != foreign.RELAXED
        if ordered and order == foreign.SEQ_CST:
            fence(cx, order)
        value = cx.variable(place.name or "value", Int(type_.size * 8, False))
        cx.emit(Read(value, place.address, replace(place.access, volatile=True)))
        if ordered:
            fence(cx, foreign.ACQUIRE)
    else:
        value = Load(place.address, place.access)
    # Another component may leave any byte in a _Bool; compiled C looks at its lowest bit.
    return build.wrap(value, type_) if type_.signed or type_ == BOOL else value


def write(cx: Context, place: Memory, value: Expr, order: int = foreign.SEQ_CST) -> None:
    if place.bits:
        _write_bits(cx, place, place.bits, value)
    elif place.atomic and order != foreign.RELAXED:
        address, value = cx.once(place.address), cx.once(value)
        fence(cx, foreign.RELEASE)
        cx.emit(Store(address, value, replace(place.access, volatile=True)))
        if order == foreign.SEQ_CST:
            fence(cx, order)
    else:
        cx.emit(Store(place.address, value, replace(place.access, volatile=place.volatile or place.atomic)))


def fence(cx: Context, order: int) -> None:
    cx.emit(Barrier() if order == foreign.RELAXED else Foreign((), foreign.fence(order), ()))


def _pieces(cx: Context, place: Memory, bits: Bits) -> list[tuple[Memory, int, int, int]]:
    """For each access: its place, and how many bits of the field it holds, from which bit of it and of the field."""
    if len(bits.pieces) > 1:
        place = replace(place, address=cx.once(place.address))
    found = []
    for offset, size in bits.pieces:
        low, high = max(bits.first, offset * 8), min(bits.first + bits.width, (offset + size) * 8)
        piece = replace(place.part(offset, Int(size * 8, False)), promises=())
        found.append((piece, high - low, low - offset * 8, low - bits.first))
    return found


def _read_bits(cx: Context, place: Memory, bits: Bits) -> Expr:
    value: Expr = build.ZERO
    for piece, count, in_piece, in_field in _pieces(cx, place, bits):
        part = build.extract_bits(read(cx, piece), in_piece, count)
        value = build.binary("|", value, build.binary("<<", part, Const(in_field)))
    return build.wrap(value, value_type(place)) if value_type(place).signed else value


def _write_bits(cx: Context, place: Memory, bits: Bits, value: Expr) -> None:
    place = replace(place, address=cx.once(place.address))
    if len(bits.pieces) > 1 or place.volatile:
        value = cx.once(value)
    parts = []
    for piece, count, in_piece, in_field in _pieces(cx, place, bits):
        part = build.binary(">>>", value, Const(in_field))
        if count < piece.type.size * 8:
            part = build.insert_bits(read(cx, piece), in_piece, count, part)
        parts.append((piece, cx.once(part) if len(bits.pieces) > 1 else part))
    for piece, part in parts:  # as in C, every read comes first
        write(cx, piece, part)
