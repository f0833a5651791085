"""The syntax tree of Pancake.

The parser builds it from text and the emitter from the IR. `Macro`, `Comment` and `Define` occur only in the
emitter's trees, since the parser reads text whose macros are already expanded. `Raise` and `HandledCall` occur
only in the parser's.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TypeAlias

from c2pnk.diagnostics import Location

# One word is 1, a tuple lists its members' shapes, and a string names a struct.
Shape: TypeAlias = "int | tuple[Shape, ...] | str"


@dataclass(frozen=True, slots=True)
class Node:
    location: Location | None = field(default=None, kw_only=True, compare=False)


@dataclass(frozen=True, slots=True)
class Number(Node):
    value: int


@dataclass(frozen=True, slots=True)
class Name(Node):
    name: str


@dataclass(frozen=True, slots=True)
class Base(Node):
    """`@base`, the heap's first address."""


@dataclass(frozen=True, slots=True)
class Binary(Node):
    """Any infix operator, by its spelling. The right operand of a shift is a `Number`."""

    operator: str
    left: Expr
    right: Expr


@dataclass(frozen=True, slots=True)
class Not(Node):
    operand: Expr


@dataclass(frozen=True, slots=True)
class Load(Node):
    """`lds shape address`."""

    shape: Shape
    address: Expr


@dataclass(frozen=True, slots=True)
class NarrowLoad(Node):
    """`ld8` or `ld32`."""

    bits: int
    address: Expr


@dataclass(frozen=True, slots=True)
class Tuple(Node):
    members: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class StructValue(Node):
    name: str
    members: tuple[tuple[str, Expr], ...]


@dataclass(frozen=True, slots=True)
class Field(Node):
    operand: Expr
    member: int | str


@dataclass(frozen=True, slots=True)
class Macro(Node):
    """A use of a function-like macro whose expansion is one parenthesised expression."""

    name: str
    arguments: tuple[Expr, ...]


Expr: TypeAlias = Number | Name | Base | Binary | Not | Load | NarrowLoad | Tuple | StructValue | Field | Macro


@dataclass(frozen=True, slots=True)
class Call(Node):
    """A call: a statement of its own, or the whole value of a declaration, assignment or return."""

    function: str
    arguments: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class Declare(Node):
    """`var`, local or global. A local one reaches to the end of the list that holds it."""

    name: str
    shape: Shape
    value: Expr | Call


@dataclass(frozen=True, slots=True)
class Assign(Node):
    name: str
    value: Expr | Call


@dataclass(frozen=True, slots=True)
class Store(Node):
    """`st` (64 bits), `st32` or `st8`."""

    bits: int
    address: Expr
    value: Expr


@dataclass(frozen=True, slots=True)
class SharedLoad(Node):
    bits: int
    name: str
    address: Expr


@dataclass(frozen=True, slots=True)
class SharedStore(Node):
    bits: int
    address: Expr
    value: Expr


@dataclass(frozen=True, slots=True)
class ForeignCall(Node):
    name: str
    arguments: tuple[Expr, Expr, Expr, Expr]


@dataclass(frozen=True, slots=True)
class If(Node):
    condition: Expr
    then: tuple[Stmt, ...]
    otherwise: tuple[Stmt, ...]


@dataclass(frozen=True, slots=True)
class While(Node):
    condition: Expr
    body: tuple[Stmt, ...]


@dataclass(frozen=True, slots=True)
class Block(Node):
    body: tuple[Stmt, ...]


@dataclass(frozen=True, slots=True)
class Return(Node):
    value: Expr | Call


@dataclass(frozen=True, slots=True)
class Keyword(Node):
    """`break`, `continue`, `skip` or `tick`."""

    word: str


@dataclass(frozen=True, slots=True)
class Annotation(Node):
    """`/@ text @/`."""

    text: str


@dataclass(frozen=True, slots=True)
class Comment(Node):
    text: str


@dataclass(frozen=True, slots=True)
class Raise(Node):
    exception: str
    value: Expr


@dataclass(frozen=True, slots=True)
class HandledCall(Node):
    """`name = with exception in variable => { handler } handle call`."""

    name: str
    exception: str
    variable: str
    handler: tuple[Stmt, ...]
    call: Call


Stmt: TypeAlias = (
    Call | Declare | Assign | Store | SharedLoad | SharedStore | ForeignCall | If | While | Block | Return
    | Keyword | Annotation | Comment | Raise | HandledCall
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class Function(Node):
    name: str
    parameters: tuple[tuple[str, Shape], ...]
    body: tuple[Stmt, ...]
    result: Shape = 1
    inline: bool = False
    export: bool = False


@dataclass(frozen=True, slots=True)
class Struct(Node):
    name: str
    members: tuple[tuple[str, Shape], ...]


@dataclass(frozen=True, slots=True)
class Define(Node):
    name: str
    value: Expr
    comment: str = ""


Declaration: TypeAlias = Function | Declare | Struct | Annotation | Comment | Define
