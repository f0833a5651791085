"""A shift's count must be a literal in Pancake, so a variable one goes to a routine."""

from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Binary, Body, Const, Expr, Routine, Stmt, Var

_ROUTINES = {"<<": "shift_left", ">>>": "shift_right", ">>": "shift_right_signed"}


def lower(body: Body) -> Body:
    def change(expr: Expr, before: list[Stmt]) -> Expr:
        if not isinstance(expr, Binary) or expr.operator not in build.SHIFTS:
            return expr
        if (count := build.value_of(expr.right)) is not None:
            return build.binary(expr.operator, expr.left, Const(count & 63))
        result = Var("shifted", temporary=True)
        before.append(Routine(result, _ROUTINES[expr.operator], (expr.left, expr.right), pure=True))
        return result

    return walk.extract(body, change)
