"""What Pancake asks the outside to do. Operands and results are words, in the order in which they are listed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, TypeAlias

from c2pnk.base import rules
from c2pnk.base.frozen import frozen
from c2pnk.ir.symbols import Function
from c2pnk.ir.types import LONG, VOID, WORD, Int, Pointer, Type, Void, is_aggregate, words

ORDERS = ("relaxed", "consume", "acquire", "release", "acq_rel", "seq_cst")
RELAXED, ACQUIRE, RELEASE, SEQ_CST = 0, 2, 3, 5


@frozen
class CallOut:
    """Of a function, of the compiler's builtin with this name, or else of the pointer that is the first word."""

    callee: Function | str | None
    types: tuple[Type, ...]
    result: Type
    fixed: int | None = None  # how many arguments precede the ellipsis, in a call through a pointer


@frozen
class Fence:
    order: int


@frozen
class Atomic:
    """Takes an address and a value, and gives what was there. `compare_exchange` takes the expected value first."""

    operation: str  # exchange, compare_exchange, or fetch_ and add, sub, and, or, xor, nand, min or max
    type: Int
    order: int
    failure_order: int = RELAXED


@frozen
class Operand:
    constraint: str
    type: Type
    in_memory: bool = False  # its word is an address
    register: str = ""  # that the C ties it to
    constant: int | None = None  # it then has no word
    is_dropped: bool = False  # an output that nothing uses

    @property
    def is_given(self) -> bool:
        return self.constant is None and (self.in_memory or not self.constraint.startswith("="))

    @property
    def is_result(self) -> bool:
        return self.constraint.startswith(("=", "+")) and not (self.in_memory or self.is_dropped)

    @property
    def must_be_constant(self) -> bool:
        return set(self.constraint) <= set("insIJKLMNOPYZe")


@frozen
class Assembly:
    template: str  # in gcc's syntax, with operands by number
    operands: tuple[Operand, ...]  # outputs first
    clobbers: tuple[str, ...]


@frozen
class Repeat:
    """Takes a counter and a limit. While below that, the counter is given to the assembly and stepped."""

    assembly: Assembly
    step: int


@frozen
class Series:
    """Each step takes the next of the words. Only the last has results."""

    steps: tuple[Assembly | Fence | Repeat, ...]


@frozen
class Stop:
    """Ends the program loudly. `why` is the translator's own text, with at most C identifiers in it."""

    why: str


Operation: TypeAlias = CallOut | Fence | Atomic | Assembly | Repeat | Series | Stop  # only stubs repeat or join


@frozen
class Wrapper:
    name: str
    operation: Operation

    @property
    def kind(self) -> Literal["call", "fence", "assembly", "atomic", "stop"]:
        match self.operation:
            case CallOut():
                return "call"
            case Fence() | Assembly(operands=()):
                return "fence"
            case Assembly() | Repeat() | Series():
                return "assembly"
        return "atomic" if isinstance(self.operation, Atomic) else "stop"

    @property
    def callee(self) -> Function | None:
        callee = self.operation.callee if isinstance(self.operation, CallOut) else None
        return callee if isinstance(callee, Function) else None

    @property
    def results(self) -> int:
        """How many words it writes."""
        match self.operation:
            case CallOut(result=result):
                return word_count(result)
            case Assembly(operands=operands) | Series((*_, Assembly(operands=operands))):
                return sum(operand.is_result for operand in operands)
        return int(isinstance(self.operation, Atomic))


def word_count(type_: Type) -> int:
    return 0 if isinstance(type_, Void) else words(type_.size)


def passed_as(type_: Type) -> Type:
    """Every pointer crosses as `void *`, which C converts to the right one."""
    return Pointer(VOID) if isinstance(type_, Pointer) else type_


def call(callee: Function | str | None, types: Sequence[Type], result: Type, fixed: int | None = None) -> Wrapper:
    if isinstance(callee, Function):
        # The callee's file may have another name for a struct than the caller's.
        declared = (*callee.type.parameters, *types[len(callee.type.parameters) :])
        types = [own if is_aggregate(given) else given for own, given in zip(declared, types, strict=False)]
        result = callee.type.result if is_aggregate(result) else result
    name = callee.name if isinstance(callee, Function) else callee or "call_pointer"
    return Wrapper(name, CallOut(callee, tuple(map(passed_as, types)), passed_as(result), fixed))


def for_bulk(name: str) -> Wrapper:
    types = [WORD if role == "n" else Pointer(VOID) for role in rules.BULK[name]["roles"]]
    return call(name, types, VOID if rules.writes(name) else LONG)


def fence(order: int) -> Wrapper:
    return Wrapper(f"fence_{ORDERS[order]}", Fence(order))


def stop(name: str, why: str) -> Wrapper:
    return Wrapper(name, Stop(why))
