"""Expressions and statements.

An expression is pure and its value is a 64-bit word. Control flow is structured: a jump only leaves a `Block` or
a `Loop` that encloses it, or restarts such a `Loop`.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from c2pnk.base.diagnostics import Location
from c2pnk.base.frozen import frozen
from c2pnk.ir.types import WORD, Field, Int, Promise, Type

if TYPE_CHECKING:
    from c2pnk.ir.foreign import Wrapper
    from c2pnk.ir.symbols import Function, Object


class Target(NamedTuple):
    """The addresses `offset + n * stride` in an object. Without an object, any memory that C can reach."""

    object: Object | None
    offset: int = 0
    stride: int = 0


@frozen
class Access:
    size: int
    volatile: bool = False
    aligned: bool = True  # C's rules promise that the address is a multiple of the size
    name: str = field(default="", compare=False)  # a name for a variable that holds the value
    location: Location | None = field(default=None, compare=False)
    promises: tuple[Promise, ...] = ()
    targets: frozenset[Target] = frozenset()  # set by the points-to analysis
    holds: Int | None = None  # the type of a value widened to fill its word
    within: tuple[Type, int] | None = field(
        default=None, compare=False
    )  # the aggregate that it is a piece of, and where


@frozen
class Written:
    """How the C has a constant."""

    text: str = ""
    group: str = ""  # the struct, enum or file that defines it
    rank: int = 0  # in that group
    member: Field | None = None  # whose offset it is


@frozen
class Const:
    value: int  # the word, read as signed
    name: str = field(default="", compare=False)
    offset_of: Object | None = field(default=None, compare=False)  # if it is that object's place on the heap
    written: Written | None = field(default=None, compare=False)


@dataclass(eq=False, slots=True)
class Var:
    """A variable. It never holds a value outside its type."""

    name: str
    type: Int = WORD
    temporary: bool = False  # made up by the translator, so free to disappear at any level
    is_global: bool = False
    c_name: str = ""  # if the C has it


@frozen
class Address:
    object: Object


@frozen
class CodeAddress:
    function: Function


@frozen
class Binary:
    """Pancake's operators, spelled as in Pancake, and `/` `%` (signed) and `/+` `%+` (unsigned).

    Shift counts may vary. As in Pancake, `&&` and `||` evaluate both sides.
    """

    operator: str
    left: Expr
    right: Expr


@frozen
class Wrap:
    """The low bits of a word, extended as the type requires."""

    operand: Expr
    type: Int


@frozen
class Load:
    """A read that is not volatile. It zero-extends."""

    address: Expr
    access: Access


@frozen
class Origin:
    """Tells the points-to analysis what C's types say: an `index` points nowhere, a `forged` pointer anywhere, and an
    `exposed` one has become an integer."""

    operand: Expr
    kind: Literal["index", "forged", "exposed"]
    stride: int = 1  # an index is a multiple of this, since C's pointer arithmetic may not wrap


@frozen
class Apply:
    """A use of a function that has become a macro. `value` is in terms of `parameters`, and has no `Apply` in it.

    Traversals see only the arguments, so the passes that move loads must come before the one that makes these.
    """

    function: Function
    arguments: tuple[Expr, ...]
    parameters: tuple[Var, ...]
    value: Expr


Expr: TypeAlias = Const | Var | Address | CodeAddress | Binary | Wrap | Load | Origin | Apply


@dataclass(eq=False, slots=True)
class Label:
    name: str
    location: Location | None = None  # of its loop in the C, which passes that rebuild the loop need not carry


@frozen
class Assign:
    var: Var
    value: Expr
    location: Location | None = field(default=None, compare=False)


@frozen
class Read:
    """A read that must happen just here: a volatile one or, once memory is lowered, any of C memory."""

    var: Var
    address: Expr
    access: Access
    location: Location | None = field(default=None, compare=False)


@frozen
class Store:
    address: Expr
    value: Expr
    access: Access
    location: Location | None = field(default=None, compare=False)


@frozen
class Invoke:
    """A call as C has it. An aggregate argument is given by its address, and an aggregate result goes to `into`."""

    result: Var | None
    callee: Function | Expr
    arguments: tuple[Expr, ...]
    types: tuple[Type, ...]
    result_type: Type
    into: Expr | None
    fixed: int | None  # how many arguments precede the ellipsis of a variadic callee
    location: Location


@frozen
class Call:
    """A call of a translated function, with words as its arguments."""

    result: Var | None
    callee: Function
    arguments: tuple[Expr, ...]
    location: Location | None = field(default=None, compare=False)


@frozen
class Foreign:
    """A call of a wrapper in the glue. The words go through the foreign-call buffer."""

    results: tuple[Var, ...]
    wrapper: Wrapper
    arguments: tuple[Expr, ...]
    location: Location | None = None
    buffer: Expr | None = None  # its address, where the emitter has a quicker way to it than `@base`


@frozen
class Bulk:
    """`memcpy` or one of its kin in rules/calls.toml, before it is known where its operands live."""

    result: Var | None
    name: str
    arguments: tuple[Expr, ...]
    location: Location
    library: Wrapper | None = None  # does the same in C; absent if the source made no such call
    targets: tuple[frozenset[Target], ...] = ()


@frozen
class Routine:
    """A call of a function of rules/routines.pnk, before that has joined the program."""

    result: Var | None
    name: str
    arguments: tuple[Expr, ...]
    pure: bool = False
    location: Location | None = field(default=None, compare=False)
    inline: Literal["", "straight", "loop"] = ""  # the kind of code that cake will put here in place of a call


@frozen
class Barrier:
    """Binds only the compiler: no access to C memory may move across it."""

    location: Location | None = field(default=None, compare=False)


@frozen
class If:
    condition: Expr
    then: Body
    otherwise: Body = ()
    location: Location | None = field(default=None, compare=False)


@frozen
class Loop:
    """Repeats its body until something leaves it."""

    label: Label
    body: Body
    location: Location | None = field(default=None, compare=False)


@frozen
class Block:
    label: Label
    body: Body
    location: Location | None = field(default=None, compare=False)


@frozen
class Exit:
    label: Label
    location: Location | None = field(default=None, compare=False)


@frozen
class Continue:
    label: Label
    location: Location | None = field(default=None, compare=False)


@frozen
class Return:
    value: Expr | None = None
    location: Location | None = field(default=None, compare=False)


@frozen
class Goto:
    """An unstructured jump to a `Mark`. Only the front end makes them, and `lower/goto.py` removes them."""

    label: Label
    location: Location | None = field(default=None, compare=False)


@frozen
class Mark:
    label: Label
    location: Location | None = field(default=None, compare=False)


@frozen
class Note:
    """A comment from the source, or with `is_spec` the text of a `PNK_SPEC` or of a contract.

    No traversal looks into a contract's condition, which is `claim` once the statements `before` have run.
    """

    text: str
    is_spec: bool = False
    location: Location | None = field(default=None, compare=False)
    before: Body = ()
    claim: Expr | None = None


Stmt: TypeAlias = (
    Assign | Read | Store | Invoke | Call | Foreign | Bulk | Routine | Barrier
    | If | Loop | Block | Exit | Continue | Return | Goto | Mark | Note
)  # fmt: skip
Body: TypeAlias = tuple[Stmt, ...]
