"""A size that a loop only ever uses as `x & (size - 1)` is kept as that mask."""

from collections import Counter
from dataclasses import replace

from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Assign, Binary, Body, Const, Expr, Loop, Stmt, Var
from c2pnk.ir.symbols import Definition


def keep(definition: Definition) -> Body:
    body = definition.body
    if not walk.has_loop(body):
        return body
    parts, given = walk.expressions(body), walk.values_given(definition)
    uses = Counter(part for part in parts if isinstance(part, Var))
    uses.subtract(var for part in parts if (var := _masking_size(part)))
    found: dict[Var, Var] = {}
    for loop in (stmt for stmt in walk.statements(body) if isinstance(stmt, Loop)):
        changed = walk.assigned(loop.body)
        for var in filter(None, map(_masking_size, walk.expressions(loop.body))):
            if not (uses[var] or None in given[var] or var in changed or var.is_global):
                found[var] = Var(f"{var.name}_mask")

    def use(expr: Expr) -> Expr:
        var = _masking_size(expr)
        return replace(expr, right=found[var]) if isinstance(expr, Binary) and var in found else expr

    def define(stmt: Stmt) -> Body:
        stmt = walk.map_operands(stmt, walk.bottom_up(use))
        if isinstance(stmt, Assign) and stmt.var in found:
            return (Assign(found[stmt.var], build.add(stmt.value, -1)),)
        return (stmt,)

    return walk.expand(body, define) if found else body


def _masking_size(expr: Expr) -> Var | None:
    match expr:
        case Binary("&", _, Binary("+", Var() as var, Const(-1))):
            return var
    return None
