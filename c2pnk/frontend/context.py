"""The state of one function's translation: the statements so far, and its variables."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from c2pnk.frontend.libclang import Node
from c2pnk.frontend.symbols import Symbols
from c2pnk.frontend.types import Types
from c2pnk.frontend.unit import Unit
from c2pnk.frontend.unsupported import Unsupported
from c2pnk.ir import walk
from c2pnk.ir.nodes import Assign, Body, Expr, If, Label, Load, Stmt, Var
from c2pnk.ir.symbols import Function, Object
from c2pnk.ir.types import WORD, Int, Type, as_int

if TYPE_CHECKING:
    from c2pnk.frontend.places import Memory, Place

T = TypeVar("T")


@dataclass
class Context(ABC):
    """Each construct reaches its parts through the four abstract methods, which `dispatch.py` supplies."""

    symbols: Symbols
    unit: Unit
    types: Types
    function: Function | None  # absent in the initialiser of a global
    out: list[Stmt] = field(default_factory=list)
    locals: dict[int, Var | Object] = field(default_factory=dict)
    address_taken: set[int] = field(default_factory=set)
    labels: dict[int, Label] = field(default_factory=dict)  # of labelled statements and cases
    breaks: list[Label] = field(default_factory=list)
    continues: list[Label] = field(default_factory=list)
    specs: dict[int, list[str]] = field(default_factory=dict)
    result_pointer: Var | None = None
    variadic_pointer: Var | None = None
    naming_constant: bool = False

    @abstractmethod
    def value(self, node: Node, target: Type | None = None) -> Expr:
        """The value of a scalar expression. An array or a function gives its address."""

    @abstractmethod
    def effect(self, node: Node) -> None:
        """Evaluate for the side effects alone."""

    @abstractmethod
    def place(self, node: Node) -> Place:
        """Where an lvalue is, or where the value of an aggregate expression has been put."""

    @abstractmethod
    def statement(self, node: Node) -> None: ...

    def memory(self, node: Node) -> Memory:
        found = self.place(node)
        if isinstance(found, Var):
            raise Unsupported(node, "the address of a value that has none")
        return found

    def all_but_value(self, node: Node) -> Node:
        """Translate a statement expression up to its last expression, and give that."""
        *before, last = node.children[0].children or [node]
        for child in before:
            self.statement(child)
        if last is node or not last.is_expression:
            raise Unsupported(node, "a statement expression that does not end in a plain expression")
        return last

    def type_of(self, node: Node) -> Type:
        return self.types.of(node).type

    def label(self, node: Node) -> Label:
        return self.labels.setdefault(node.identity, Label(node.spelling or "case"))

    def emit(self, *statements: Stmt) -> None:
        self.out += statements

    def apart(self, translate: Callable[[], T]) -> tuple[Body, T]:
        """Run `translate`, and give the statements that it made instead of adding them."""
        outer, self.out = self.out, []
        try:
            result = translate()
            return tuple(self.out), result
        finally:
            self.out = outer

    def body(self, translate: Callable[[], object]) -> Body:
        return self.apart(translate)[0]

    def variable(self, name: str, type_: Type = WORD) -> Var:
        return Var(name, as_int(type_), temporary=True)

    def scratch(self, name: str, type_: Type, node: Node) -> Object:
        return Object(name, type_, type_.size, max(8, self.types.of(node).align), location=node.location)

    def keep(self, value: Expr, name: str, type_: Type = WORD) -> Var:
        var = self.variable(name, type_)
        self.emit(Assign(var, value))
        return var

    def once(self, value: Expr) -> Expr:
        """The same value with its reads done here, so that it can be used twice, or after a store."""
        if isinstance(value, Load):
            return self.keep(value, value.access.name or "value", Int(value.access.size * 8, False))
        return walk.map_children(value, self.once)

    def before(self, value: Expr, later: Body, type_: Type = WORD) -> Expr:
        """A value that is computed now and used after the `later` statements, which the caller has yet to add."""
        if not later:
            return value
        if walk.variables(value) & walk.assigned(later):
            return self.keep(value, "before", type_)
        if all(isinstance(stmt, Assign | If) for stmt in walk.statements(later)):
            return value
        return self.once(value)

    def assign(self, var: Var, value: Expr, since: int) -> None:
        """Assign, sparing the temporary if the statements from index `since` end by computing `value` into one."""
        if isinstance(value, Var) and value.temporary and len(self.out) > since and value.type == var.type:
            last = _retarget(self.out[-1], value, var)
            if last is not None and value not in walk.assigned(self.out[since:-1]):
                self.out[-1] = last
                return
        self.emit(Assign(var, value))


def _retarget(stmt: Stmt, old: Var, new: Var) -> Stmt | None:
    if not isinstance(stmt, If):
        return walk.map_results(stmt, lambda _: new) if walk.results(stmt) == (old,) else None
    arms = []
    for arm in (stmt.then, stmt.otherwise):
        last = _retarget(arm[-1], old, new) if arm and old not in walk.assigned(arm[:-1]) else None
        if last is None:
            return None
        arms.append((*arm[:-1], last))
    return If(stmt.condition, arms[0], arms[1], stmt.location)
