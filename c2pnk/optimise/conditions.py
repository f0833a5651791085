"""Shapes conditions for cake, in which `&&` costs about ten instructions and two nested tests about four."""

from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Binary, Body, Expr, If, Stmt

_COPIED = 12


def shape(body: Body) -> Body:
    return walk.expand(
        body, lambda stmt: _branch(stmt.condition, stmt.then, stmt.otherwise) if isinstance(stmt, If) else (stmt,)
    )


def _branch(condition: Expr, then: Body, otherwise: Body) -> tuple[Stmt, ...]:
    if isinstance(condition, Binary) and condition.operator in ("&&", "||"):
        left, right = build.truth(condition.left), build.truth(condition.right)
        if condition.operator == "&&" and walk.size(otherwise) <= _COPIED:
            return _branch(left, _branch(right, then, otherwise), walk.relabel(otherwise))
        if condition.operator == "||" and walk.size(then) <= _COPIED:
            return _branch(left, then, _branch(right, walk.relabel(then), otherwise))
    return (If(condition, then, otherwise),)
