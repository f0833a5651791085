"""C's types, without qualifiers or typedefs, with the target's layout already worked out."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from c2pnk.base.diagnostics import Location
from c2pnk.base.frozen import frozen

WORD_BYTES = 8


@frozen
class Promise:
    """Something that the user vouches for, about a global or a field."""

    kind: Literal["frozen", "pow2"]
    subject: str
    location: Location = field(compare=False)
    is_found: bool = False  # by the translator, or implied by a configuration


@frozen
class Int:
    """An integer of at most 64 bits. It is held in a word, extended as its sign requires. `_Bool` has one bit."""

    bits: int
    signed: bool

    @property
    def size(self) -> int:
        return (self.bits + 7) // 8

    @property
    def lowest(self) -> int:
        return -(1 << (self.bits - 1)) if self.signed or self.bits == 64 else 0

    @property
    def highest(self) -> int:
        """The greatest word that holds a value of this type, with words read as signed."""
        return (1 << (self.bits - (self.signed or self.bits == 64))) - 1


BOOL = Int(1, False)
INT = Int(32, True)
LONG = Int(64, True)
WORD = Int(64, False)


@frozen
class Float:
    """`float` or `double`. A word holds its bits."""

    bits: int

    @property
    def size(self) -> int:
        return self.bits // 8


@frozen
class Int128:
    """Lives in memory, like a struct of two words."""

    signed: bool
    size: int = 16


@frozen
class Pointer:
    pointee: Type
    size: int = WORD_BYTES


@frozen
class Array:
    element: Type
    length: int | None

    @property
    def size(self) -> int:
        return self.element.size * (self.length or 0)


@frozen
class Field:
    name: str  # empty for an anonymous struct or union, and for an unnamed bit-field
    type: Type
    bit_offset: int
    bit_width: int | None
    volatile: bool
    promises: tuple[Promise, ...]

    @property
    def offset(self) -> int:
        return self.bit_offset // 8

    @property
    def end(self) -> int:
        return -(-(self.bit_offset + (self.type.size * 8 if self.bit_width is None else self.bit_width)) // 8)


@dataclass(eq=False)
class Record:
    name: str
    spelling: str  # how C at file scope names it; empty if it cannot
    is_union: bool
    size: int
    align: int = 1
    unit: int = 0
    file: str = ""
    fields: list[Field] = field(default_factory=list, repr=False)
    used: set[str] = field(default_factory=set, repr=False)  # the fields that the Pancake reaches
    only_clang: bool = False  # gcc is known to lay such a struct out differently

    @property
    def title(self) -> str:
        return self.spelling or f"{'union' if self.is_union else 'struct'} {self.name}"


@frozen
class Void:
    size: int = 1  # GNU C's arithmetic on void pointers


@frozen
class Code:
    """A function type."""

    result: Type
    parameters: tuple[Type, ...]
    variadic: bool
    prototyped: bool
    size: int = 1


@frozen
class Opaque:
    """A type whose bytes can be copied but whose values Pancake cannot compute with."""

    what: str
    size: int


Type: TypeAlias = Int | Float | Int128 | Pointer | Array | Record | Void | Code | Opaque
VOID = Void()


def is_scalar(type_: Type) -> bool:
    return isinstance(type_, Int | Pointer | Float)


def is_aggregate(type_: Type) -> bool:
    return isinstance(type_, Record | Int128)


def as_int(type_: Type) -> Int:
    return type_ if isinstance(type_, Int) else Int(type_.bits, False) if isinstance(type_, Float) else WORD


def words(size: int) -> int:
    return -(-size // WORD_BYTES)


def align_up(value: int, alignment: int) -> int:
    return -(-value // alignment) * alignment


def chunks(size: int, align: int) -> list[tuple[int, int]]:
    """The widest aligned accesses that cover `size` bytes, each an offset and a size."""
    found, offset = [], 0
    while offset < size:
        width = next(w for w in (8, 4, 2, 1) if w <= align and offset + w <= size)
        found.append((offset, width))
        offset += width
    return found


def members(type_: Type, offset: int = 0) -> Iterator[tuple[int, Field]]:
    """Every field inside a type, at any depth, with its byte offset. Of an array, those of the first element."""
    match type_:
        case Array(element):
            yield from members(element, offset)
        case Record():
            for member in type_.fields:
                yield offset + member.offset, member
                yield from members(member.type, offset + member.offset)


def name_at(type_: Type, offset: int) -> str:
    """A name for the part of a type that starts at a byte, such as `dest_addr_2`."""
    match type_:
        case Array(element) if element.size:
            index = offset // element.size if type_.length != 1 else ""
            return f"{index}_{name_at(element, offset % element.size)}".strip("_")
        case Record():
            for member in type_.fields:
                if member.offset <= offset < member.offset + member.type.size:
                    return f"{member.name}_{name_at(member.type, offset - member.offset)}".strip("_")
    return str(offset) if offset else ""


def scalar_at(type_: Type, offset: int) -> Type | None:
    """The integer or pointer that starts at a byte of a type, if there is one."""
    match type_:
        case Array(element) if element.size:
            return scalar_at(element, offset % element.size)
        case Record():
            inside = (m for m in type_.fields if m.bit_width is None and 0 <= offset - m.offset < m.type.size)
            return next((scalar_at(member.type, offset - member.offset) for member in inside), None)
    return type_ if is_scalar(type_) and not offset else None


def path_to(record: Record, name: str) -> list[tuple[Record, Field]]:
    """The way to a member, through any anonymous structs and unions; empty if there is none."""
    for member in record.fields:
        if member.name == name:
            return [(record, member)]
        if not member.name and isinstance(member.type, Record) and (rest := path_to(member.type, name)):
            return [(record, member), *rest]
    return []
