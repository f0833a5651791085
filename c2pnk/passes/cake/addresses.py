"""Keeps cake's checker from warning about addresses.

It sorts values by where they come from. It warns of a heap address that is a constant, a shared address that comes
from `@base`, and either if it mixes values of different origins. A call's result is beyond suspicion, so the value
that would draw a warning goes through `as_address`, which is inlined and costs nothing.
"""

from dataclasses import replace
from enum import IntEnum

from c2pnk.analysis.homes import Homes
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import (
    Address,
    Apply,
    Assign,
    Binary,
    Body,
    CodeAddress,
    Const,
    Expr,
    Load,
    Read,
    Routine,
    Stmt,
    Store,
    Var,
    Wrap,
)
from c2pnk.ir.symbols import Definition


class _From(IntEnum):
    """Arithmetic gives the greatest of its operands'."""

    CONSTANT = 0
    TRUSTED = 1
    MIXED = 2
    BASE = 3


def launder(definition: Definition, homes: Homes) -> Body:
    return _Laundry(definition, homes).run()


def _addresses(use: Apply) -> list[Expr]:
    return [part.address for part in walk.subexpressions(walk.without_macros(use)) if type(part) is Load]


class _Laundry:
    def __init__(self, definition: Definition, homes: Homes) -> None:
        self.body, self.homes = definition.body, homes
        self.values = walk.values_given(definition)
        self.in_macros = [a for e in walk.expressions(self.body) if type(e) is Apply for a in _addresses(e)]
        self.laundered: set[Var] = set()
        self.origins: dict[Var, _From] = {}

    def run(self) -> Body:
        while True:
            self._solve()
            addresses = (*(node.address for node in walk.accesses(self.body)), *self.in_macros)
            doubtful = [address for address in addresses if self._of(address) == _From.MIXED]
            mixed = {var for address in doubtful for var in walk.variables(address) if self._of(var) == _From.MIXED}
            if not mixed:
                body = walk.expand(self.body, self._statement)
                return walk.extract(body, self._arguments) if self.in_macros else body
            self.laundered |= mixed

    def _solve(self) -> None:
        """Variables are visited in the order of their declarations. An origin changes only to become mixed."""
        self.origins = dict.fromkeys(self.laundered, _From.TRUSTED)
        for var, values in self.values.items():
            self.origins.setdefault(var, self._of(values[0]))
        changed = True
        while changed:
            changed = False
            for var, values in self.values.items():
                origin = self.origins[var]
                if var not in self.laundered and origin != _From.MIXED and any(self._of(v) != origin for v in values):
                    self.origins[var], changed = _From.MIXED, True

    def _of(self, expr: Expr | None) -> _From:
        match expr:
            case Var(is_global=False):
                return self.origins.get(expr, _From.TRUSTED)
            case Binary():
                return (
                    _From.CONSTANT if expr.operator in build.TRUTHS else max(self._of(expr.left), self._of(expr.right))
                )
            case Wrap():
                return self._of(expr.operand)
            case Apply():
                return self._of(walk.without_macros(expr))
            case Address():
                return _From.TRUSTED if self.homes.in_c(expr.object) else _From.BASE
            case CodeAddress() if not self.homes.has_c_address(expr.function):
                return _From.CONSTANT
        return _From.CONSTANT if isinstance(expr, Const) else _From.TRUSTED

    def _arguments(self, expr: Expr, before: list[Stmt]) -> Expr:
        """A macro may be given a null pointer, on a path that is never taken."""
        if type(expr) is not Apply or all(self._of(address) != _From.CONSTANT for address in _addresses(expr)):
            return expr
        before += (
            Routine(Var(p.name), "as_address", (a,)) for p, a in zip(expr.parameters, expr.arguments, strict=True)
        )
        return replace(expr, arguments=tuple(var for s in before[-len(expr.arguments) :] for var in walk.results(s)))

    def _statement(self, stmt: Stmt) -> Body:
        if isinstance(stmt, Assign) and stmt.var in self.laundered and self._of(stmt.value) != _From.TRUSTED:
            return (Routine(stmt.var, "as_address", (stmt.value,)),)
        if isinstance(stmt, Read | Store):
            wrong = _From.BASE if self.homes.space(stmt.access.targets) == "shared" else _From.CONSTANT
            if self._of(stmt.address) == wrong:
                address = Var("address")
                return (Routine(address, "as_address", (stmt.address,)), replace(stmt, address=address))
        return (stmt,)
