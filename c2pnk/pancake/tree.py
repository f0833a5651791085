"""The syntax tree of Pancake.

The parser builds it from text and the emitter from the IR. `Macro`, `Comment` and `Define` occur only in the
emitter's trees, since the parser reads text whose macros are already expanded. `Raise` and `HandledCall` occur
only in the parser's.
"""

from __future__ import annotations

from dataclasses import field
from typing import TypeAlias

from c2pnk.base.diagnostics import Location
from c2pnk.base.frozen import frozen

# One word is 1, a tuple lists its members' shapes, and a string names a struct.
Shape: TypeAlias = "int | tuple[Shape, ...] | str"


@frozen
class Node:
    location: Location | None = field(default=None, kw_only=True, compare=False)


@frozen
class Number(Node):
    value: int
    comment: str = field(default="", compare=False)


@frozen
class Name(Node):
    name: str


@frozen
class Base(Node):
    """`@base`, the heap's first address."""


@frozen
class Binary(Node):
    """Any infix operator, by its spelling. The right operand of a shift is a `Number`."""

    operator: str
    left: Expr
    right: Expr


@frozen
class Not(Node):
    operand: Expr


@frozen
class Load(Node):
    """`lds shape address`."""

    shape: Shape
    address: Expr


@frozen
class NarrowLoad(Node):
    """`ld8` or `ld32`."""

    bits: int
    address: Expr


@frozen
class Tuple(Node):
    members: tuple[Expr, ...]


@frozen
class StructValue(Node):
    name: str
    members: tuple[tuple[str, Expr], ...]


@frozen
class Field(Node):
    operand: Expr
    member: int | str


@frozen
class Macro(Node):
    """A use of a function-like macro whose expansion is one parenthesised expression."""

    name: str
    arguments: tuple[Expr, ...]


Expr: TypeAlias = Number | Name | Base | Binary | Not | Load | NarrowLoad | Tuple | StructValue | Field | Macro


@frozen
class Call(Node):
    """A call: a statement of its own, or the whole value of a declaration, assignment or return."""

    function: str
    arguments: tuple[Expr, ...]


@frozen
class Declare(Node):
    """`var`, local or global. A local one reaches to the end of the list that holds it."""

    name: str
    shape: Shape
    value: Expr | Call
    leads_in: bool = field(default=False, compare=False)  # to the next statement, which is to share its line


@frozen
class Assign(Node):
    name: str
    value: Expr | Call


@frozen
class Store(Node):
    """`st` (64 bits), `st32` or `st8`."""

    bits: int
    address: Expr
    value: Expr


@frozen
class SharedLoad(Node):
    bits: int
    name: str
    address: Expr


@frozen
class SharedStore(Node):
    bits: int
    address: Expr
    value: Expr


@frozen
class ForeignCall(Node):
    name: str
    arguments: tuple[Expr, Expr, Expr, Expr]


@frozen
class If(Node):
    condition: Expr
    then: tuple[Stmt, ...]
    otherwise: tuple[Stmt, ...]
    macro: str = ""  # that stands for all of it up to the `else`


@frozen
class While(Node):
    condition: Expr
    body: tuple[Stmt, ...]


@frozen
class Block(Node):
    body: tuple[Stmt, ...]


@frozen
class Return(Node):
    value: Expr | Call


@frozen
class Keyword(Node):
    """`break`, `continue`, `skip` or `tick`."""

    word: str


@frozen
class Annotation(Node):
    """`/@ text @/`."""

    text: str


@frozen
class Comment(Node):
    text: str


@frozen
class Raise(Node):
    exception: str
    value: Expr


@frozen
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


@frozen
class Function(Node):
    name: str
    parameters: tuple[tuple[str, Shape], ...]
    body: tuple[Stmt, ...]
    result: Shape = 1
    inline: bool = False
    export: bool = False


@frozen
class Struct(Node):
    name: str
    members: tuple[tuple[str, Shape], ...]


@frozen
class Define(Node):
    name: str
    value: Expr | tuple[Stmt, ...]
    comment: str = ""
    parameters: tuple[str, ...] | None = None


Declaration: TypeAlias = Function | Declare | Struct | Annotation | Comment | Define
