"""Unrolls short loops that count from one constant to another."""

from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Assign, Block, Body, Const, Continue, Expr, If, Loop, Stmt, Var
from c2pnk.passes.simplify.forward import Facts, Forward

_MOST_TRIPS = 8
_LARGEST = 120


def run(body: Body) -> Body:
    return _Unrolling().run(body)


class _Unrolling(Forward):
    def expression(self, expr: Expr, facts: Facts) -> Expr:
        return expr

    def statement(self, stmt: Stmt, facts: Facts) -> tuple[Body, Facts | None]:
        if isinstance(stmt, Loop) and (trips := _trips(stmt, facts)) is not None:
            copies = (*[stmt.body[1:]] * trips, walk.bodies(stmt.body[0])[0])
            stmt = Block(stmt.label, tuple(one for copy in copies for one in walk.relabel(copy)))
        return super().statement(stmt, facts)


def _trips(loop: Loop, facts: Facts) -> int | None:
    if len(loop.body) < 2 or not isinstance(test := loop.body[0], If) or not isinstance(step := loop.body[-1], Assign):
        return None
    counter, middle = step.var, loop.body[1:-1]
    value, highest = facts.ranges.get(counter, (0, 1))
    if walk.falls_through(test.then) or test.otherwise or value != highest or counter in walk.assigned(middle):
        return None
    if any(isinstance(inner, Continue | Loop) for inner in walk.statements((test, *middle))):
        return None
    for trips in range(min(_MOST_TRIPS, _LARGEST // (walk.size(middle) + 1)) + 1):
        done, following = _at(test.condition, counter, value), _at(step.value, counter, value)
        if done is None or following is None:
            return None
        if done:
            return trips
        value = following
    return None


def _at(expr: Expr, counter: Var, value: int) -> int | None:
    return build.value_of(walk.substitute({counter: Const(value)})(expr))
