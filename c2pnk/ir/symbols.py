"""The things that a program names: objects and functions."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from c2pnk.base.diagnostics import Diagnostic, Location
from c2pnk.base.frozen import frozen
from c2pnk.ir.nodes import Body, Expr, Var
from c2pnk.ir.types import VOID, WORD_BYTES, Code, Promise, Type


@dataclass(eq=False)
class Object:
    """A piece of memory: a global, a string literal, or a local that is not held in a variable."""

    name: str
    type: Type = field(repr=False)
    size: int
    align: int = WORD_BYTES
    kind: Literal["global", "static", "local", "string"] = "local"  # only a global is named at file scope
    location: Location | None = field(default=None, repr=False)
    comment: str = field(default="", repr=False)
    spelling: str = field(default="", repr=False)  # its type, as C at file scope names it; empty if it cannot
    initial: list[tuple[int, int, Expr]] = field(default_factory=list, repr=False)  # offset, size, constant
    constant: bool = False
    unit: int = 0
    public: bool = False  # has external linkage
    defined: bool = True
    in_header: bool = False
    must_be_in_c: str = ""  # the reason, if its declaration alone settles that
    keeps_name: str = ""  # the reason why its symbol must stay, even if it is static
    section: str = field(default="", repr=False)
    pins: list[tuple[int, Location]] = field(default_factory=list, repr=False)
    qualified: str = field(default="", repr=False)  # a local's name in an annotation file
    marked_shared: Location | None = field(default=None, repr=False)
    promises: tuple[Promise, ...] = field(default=(), repr=False)
    mentions: list[Symbol] = field(default_factory=list, repr=False)
    is_derived: bool = False  # holds a value worked out from others
    is_mailbox: bool = False  # carries the arguments and results of exports

    @property
    def open_to_c(self) -> bool:
        """Whether C may read and write it on the heap, between calls of Pancake."""
        return bool(self.pins) or self.is_mailbox

    @property
    def defined_at(self) -> str | None:
        return self.location.brief if self.location else None

    @property
    def pin(self) -> int | None:
        return self.pins[0][0] if self.pins else None

    @property
    def patchable(self) -> bool:
        """Whether the Microkit tool can set it by name, after linking."""
        return self.public and self.defined and self.size == WORD_BYTES


@dataclass(eq=False)
class Function:
    name: str
    type: Code = field(repr=False)
    location: Location = field(repr=False)
    comment: str = field(default="", repr=False)
    unit: int = 0
    public: bool = False
    defined: bool = False  # by the component, and not by a library's header
    in_header: bool = False
    is_platform: bool = False  # a header of Microkit's or seL4's defines it, so it is foreign and yet has a text
    is_inline_only: bool = False  # its external definition is another file's business
    statics: list[Object] = field(default_factory=list, repr=False)
    strings: list[Object] = field(default_factory=list, repr=False)
    can_share_statics: bool = True  # and its strings, with a copy in C
    takes_va_list: bool = False
    keeps_name: str = ""  # as for an object
    must_be_in_c: str = ""  # the reason, if its declaration alone settles that
    marked_ffi: Location | None = field(default=None, repr=False)
    marked_export: Location | None = field(default=None, repr=False)
    specs: list[str] = field(default_factory=list, repr=False)
    failure: Diagnostic | None = field(default=None, repr=False)
    mentions: list[Symbol] = field(default_factory=list, repr=False)
    lends: set[Symbol] = field(default_factory=set, repr=False)  # what it mentions without calling
    parameter_names: tuple[str, ...] = field(default=(), repr=False)
    is_entry: bool = False  # the stub through which C enters Pancake
    is_support: bool = False  # from rules/, not from the user
    is_routine: bool = False  # written in Pancake
    is_inline: bool = False  # in Pancake
    is_macro: bool = False  # in Pancake
    never_returns: bool = False
    original: Function | None = field(default=None, repr=False)  # what it is a copy of, or the entry stub for


Symbol: TypeAlias = Object | Function

BASE = Object("base", VOID, 0, kind="static")  # its address is `@base` itself
OUTSIDE = Object("outside", VOID, 0, defined=False)  # stands for memory that is known not to be the heap


@frozen
class Definition:
    parameters: tuple[Var, ...]
    body: Body


@frozen
class Phases:
    """Which entry does what. Microkit calls `init` once start-up is over, and its handlers only after that."""

    init: Function | None = None
    events: tuple[Function, ...] = ()
    needs_init: bool = False  # an event would use values that `init` works out


@frozen
class Program:
    functions: dict[Function, Definition]
    globals: tuple[tuple[Var, Object], ...] = ()  # Pancake globals, and the objects that they stand for
    phases: Phases = field(default_factory=Phases)

    def statements(self) -> Body:
        return tuple(stmt for definition in self.functions.values() for stmt in definition.body)

    def rewrite(self, change: Callable[[Body], Body]) -> Program:
        return self.rewrite_each(lambda _, definition: change(definition.body))

    def rewrite_each(self, change: Callable[[Function, Definition], Body]) -> Program:
        changed = {}
        for function, definition in self.functions.items():
            with working_on(function):
                changed[function] = Definition(definition.parameters, change(function, definition))
        return replace(self, functions=changed)


@contextmanager
def working_on(symbol: Symbol) -> Iterator[None]:
    """Lets the report of an internal error say where in the C it arose."""
    try:
        yield
    except Exception as fault:
        fault.add_note(f"while translating {symbol.name} at {symbol.location}")
        raise
