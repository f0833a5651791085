"""The small language of steps into which LLVM IR and Pancake are both read, and the objects that it names.

| op | args | data |
|---|---|---|
| set | operands | a function of terms, the result's width, and whether it tracks indeterminate bits itself |
| check | a condition without which the step is undefined | what it is |
| jump, branch | a condition | the steps to go to |
| head | | the `Loop` that starts here |
| load, store | an address, a value | an `Access` |
| copy | to, from, bytes | a `Copy`; `fill` is the same with a byte for `from` |
| new, begin, end | the address of a local | a `Local` |
| call | the callee, arguments | a `Signature` |
| event | operands | a `Signature`, for assembly, a fence or an atomic operation |
| barrier | | a signal fence |
| ffi | Pancake's four operands | the wrapper's name |
| library | arguments | the name of a function in library.c |
| varargs | a `va_list` | |
| return | results | |
| region | a pointer | how many bytes it is stated to have |
| freeze | | a whole domain has started |
| wait | | the C stops here |
| unknown | | why the checker cannot read this step |
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from c2pnk.base.diagnostics import Location
from c2pnk.prove import terms
from c2pnk.prove.terms import Term

TRAP = "a trap"
Operand = Term | str  # a value, or the name of a variable


class Unknown(Exception):
    """Something that the checker cannot read or follow."""


class StartsOtherwise(Unknown):
    """The two sides start with these words in an object that the outside can read."""

    def __init__(self, item: Object, ours: dict[int, Term], theirs: dict[int, Term]) -> None:
        super().__init__(f"the glue gives {item.name} another initial value than the C does")
        self.item, self.ours, self.theirs = item, ours, theirs


class Step(NamedTuple):
    op: str
    to: tuple[str, ...] = ()
    args: tuple[Operand, ...] = ()
    data: Any = None
    at: Location | None = None


class Access(NamedTuple):
    size: int
    align: int = 1
    mode: Literal["plain", "update", "volatile", "heap", "shared"] = "plain"  # the last two are Pancake's


class Copy(NamedTuple):
    aligns: tuple[int, ...] = (1, 1)
    is_volatile: bool = False
    library: str = ""  # the C library's name for it, if it may be done by a call or a loop


class Signature(NamedTuple):
    """What two calls, or two other events, must have in common beside their values."""

    what: str
    widths: tuple[int, ...] = ()
    results: tuple[int, ...] = ()
    copied: tuple[tuple[int, int], ...] = ()  # the position and size of each argument that is copied from memory
    result_size: int = 0  # of a result that is written through the first argument


class Event(NamedTuple):
    """A step that the outside world sees."""

    signature: Signature
    values: tuple[Term, ...]
    is_barrier: bool = True
    piece: int = 0  # the bytes of a copy that it does


class Local(NamedTuple):
    name: str  # empty for the compiler's own
    size: int
    align: int
    cells: tuple[int, ...] = ()
    padding: int = 0
    is_array: bool = False
    at: Location | None = None


@dataclass(eq=False)
class Loop:
    end: int = 0  # the step after the loop
    is_primed: bool = False  # Pancake: the C may make the reads for its test before its head, or after it


@dataclass(eq=False)
class Function:
    name: str
    parameters: tuple[str, ...]
    steps: list[Step]
    signature: Signature | None = None  # None for Pancake
    is_recursive: bool = False  # said only of Pancake
    names: dict[str, str] = field(default_factory=dict)  # C's names for variables
    widths: dict[str, int] = field(default_factory=dict)  # of C's variables
    at: Location | None = None

    @cached_property
    def joins(self) -> frozenset[int]:
        return frozenset(to for step in self.steps if step.op in ("jump", "branch") for to in step.data)

    @cached_property
    def live(self) -> list[frozenset[str]]:
        """The variables that may still be used, before each step."""
        live = [frozenset[str]()] * (len(self.steps) + 1)
        changed = True
        while changed:
            changed = False
            for index, step in reversed(list(enumerate(self.steps))):
                following = step.data if step.op in ("jump", "branch") else () if step.op == "return" else (index + 1,)
                now = frozenset[str]().union(*[live[n] for n in following]).difference(step.to)
                now = now.union([arg for arg in step.args if isinstance(arg, str) and step.op != "end"])
                if len(now) != len(live[index]):
                    live[index], changed = now, True
        return live


@dataclass(eq=False, repr=False)
class Object:
    """Anything with an address. Each side has its own contents for the objects that are private to it."""

    name: str
    kind: Literal["private", "constant", "shared", "function", "heap"]
    size: int = 0
    align: int = 8
    visible: bool = False  # the glue has it too, so its address may reach the outside
    within: Term | None = None  # its address, if that is on the heap or a tag
    is_plain: bool = False  # the component defines it, in no special section
    guessed: bool = False  # a hint paired it with an object of the glue
    cells: tuple[int, ...] = ()  # the offsets at which its scalars start and end
    initial: dict[int, Term] = field(default_factory=dict)  # the words that do not start as zero
    frozen: tuple[tuple[int, int], ...] = ()  # spans of bytes
    padding: int = 0  # a mask over all its bits
    is_temporary: bool = False
    twin: Object | None = None  # the part of the heap that seems to stand for it
    code: Callable[[], Function] | None = None  # None for a foreign function

    @cached_property
    def address(self) -> Term:
        is_followed = self.kind in ("function", "constant") or not self.visible
        origins = frozenset({self if is_followed else terms.OUTSIDE})
        return terms.symbol(self, terms.ONES & -self.align, origins, "address")

    def __repr__(self) -> str:
        return f"&{self.name}"


def pure(
    to: str, function: Callable[..., Term], args: tuple[Operand, ...], at: Location | None, bits: int = 64
) -> Step:
    return Step("set", (to,), args, (function, bits, False), at)


def move(to: str, value: Operand, at: Location | None = None) -> Step:
    return Step("set", (to,), (value,), (_itself, 64, True), at)


def _itself(term: Term) -> Term:
    return term
