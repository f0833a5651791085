"""Cheaper ways to multiply by a constant, which takes cake four instructions."""

from collections import Counter

from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Assign, Binary, Body, Const, Expr, Loop, Stmt, Var


def follow_counters(body: Body) -> Body:
    """Strength reduction: in a loop without calls, `counter * size` becomes a variable that moves with the counter."""
    return walk.expand(body, lambda s: _loop(s) if isinstance(s, Loop) and not walk.calls_out(s.body) else (s,))


def _loop(loop: Loop) -> Body:
    inside = walk.statements(loop.body)
    counts = Counter(var for stmt in inside for var in walk.results(stmt))
    stepped = (stmt for stmt in inside if isinstance(stmt, Assign) and counts[stmt.var] == 1)
    steps = {stmt.var: found[1] for stmt in stepped if (found := build.split_offset(stmt.value))[0] is stmt.var}
    scaled: dict[tuple[Var, int], Var] = {}

    def product(expr: Expr) -> Expr:
        match expr:
            case Binary("*", Var() as counter, Const(size)) if counter in steps:
                return scaled.setdefault((counter, size), Var(f"{counter.name}_offset"))
        return expr

    def step(stmt: Stmt) -> Body:
        moved = (
            (var, size * steps[counter]) for (counter, size), var in scaled.items() if counter in walk.results(stmt)
        )
        return (stmt, *(Assign(var, build.add(var, distance)) for var, distance in moved))

    body = walk.expand(walk.map_expressions(loop.body, walk.bottom_up(product)), step) if steps else loop.body
    start = [Assign(var, Binary("*", counter, Const(size))) for (counter, size), var in scaled.items()]
    return (*start, Loop(loop.label, body))


def to_shifts(body: Body) -> Body:
    """A factor with two bits set takes three instructions as shifts."""

    def change(expr: Expr, before: list[Stmt]) -> Expr:
        match expr:
            case Binary("*", var, Const(factor)) if factor > 0 and factor.bit_count() == 2:
                if not isinstance(var, Var):
                    before.append(Assign(var := Var("index"), expr.left))
                low = (factor & -factor).bit_length() - 1
                total = Binary("+", Binary("<<", var, Const(factor.bit_length() - 1 - low)), var)
                return build.binary("<<", total, Const(low))
        return expr

    return walk.extract(body, change)
