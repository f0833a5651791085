"""A shift's count must be a literal in Pancake, so a variable one goes to a routine."""

from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Assign, Binary, Body, Const, Expr, If, Routine, Stmt, Var

_ROUTINES = {"<<": "shift_left", ">>>": "shift_right", ">>": "shift_right_signed"}


def lower(body: Body, fast: bool) -> Body:
    def change(expr: Expr, before: list[Stmt]) -> Expr:
        if not isinstance(expr, Binary) or expr.operator not in build.SHIFTS:
            return expr
        if (count := build.value_of(expr.right)) is not None:
            is_literal = (
                type(expr.right) is Const and expr.right.written and 0 < count < 64 and expr.right.name != "true"
            )
            return expr if is_literal and not fast else build.binary(expr.operator, expr.left, Const(count & 63))
        result = Var("shifted", temporary=True)
        if fast and expr.operator == "<<" and build.value_of(expr.left) is not None:
            before += _bit(result, expr.left, expr.right)
            return result
        before.append(Routine(result, _ROUTINES[expr.operator], (expr.left, expr.right), pure=True))
        return result

    return walk.extract(body, change)


def _bit(result: Var, constant: Expr, count: Expr) -> Body:
    """A mask that is made from a bit's number, in line. The number is often a channel's, and so small."""
    bits = Var("bits", temporary=True)

    def by(*steps: int) -> Body:
        return tuple(If(Binary("&", bits, Const(n)), (Assign(result, Binary("<<", result, Const(n))),)) for n in steps)

    return (
        Assign(bits, count),
        Assign(result, constant),
        *by(1, 2),
        If(Binary("&", bits, Const(60)), by(4, 8, 16, 32)),
    )
