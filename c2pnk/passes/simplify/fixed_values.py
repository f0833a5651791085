"""A variable that is only ever given one constant, or one fixed address, is replaced by it.

This needs no knowledge of memory, so it runs straight after inlining, where it lets scalar replacement see through
a pointer argument.
"""

from collections.abc import Callable

from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Assign, Body, CodeAddress, Expr, Stmt, Var
from c2pnk.ir.symbols import Definition

_LARGEST = 20


def substitute(definition: Definition, is_fixed: Callable[[Expr], bool] = lambda _: False) -> Body:
    """`is_fixed` tells of other values that never change."""
    values: dict[Var, Expr] = {}
    replaced = walk.substitute(values)
    for var, (first, *others) in walk.values_given(definition).items():
        if first is not None and not others:
            value = replaced(first)
            if (
                build.direct(value)
                or build.value_of(value) is not None
                or isinstance(value, CodeAddress)
                or (len(walk.subexpressions(value)) < _LARGEST and is_fixed(value))
            ):
                values[var] = value

    def statement(stmt: Stmt) -> Body:
        return () if isinstance(stmt, Assign) and stmt.var in values else (walk.map_operands(stmt, replaced),)

    return walk.expand(definition.body, statement) if values else definition.body
