"""Unrolls short loops that count from one constant to another."""

from c2pnk.analysis.effects import is_frozen
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Assign, Block, Body, Const, Continue, Exit, Expr, If, Label, Load, Loop, Stmt, Var
from c2pnk.passes.simplify.forward import Facts, Forward

_MOST_TRIPS = 8
_LARGEST = 120
_LARGEST_EAGERLY = 1200


def run(body: Body, eagerly: bool = False) -> Body:
    """It is worth doing `eagerly`, to loops that hold others too, where each copy will fold further."""
    return _Unrolling(eagerly).run(body)


class _Unrolling(Forward):
    def __init__(self, eagerly: bool) -> None:
        super().__init__()
        self._eagerly = eagerly

    def expression(self, expr: Expr, facts: Facts) -> Expr:
        return expr

    def statement(self, stmt: Stmt, facts: Facts) -> tuple[Body, Facts | None]:
        if isinstance(stmt, Loop) and (trips := self._trips(loop := _with_one_step(stmt), facts)) is not None:
            copies = (*[loop.body[1:]] * trips, walk.bodies(loop.body[0])[0])
            stmt = Block(stmt.label, tuple(one for copy in copies for one in walk.relabel(copy)))
        return super().statement(stmt, facts)

    def _trips(self, loop: Loop, facts: Facts) -> int | None:
        body = loop.body
        if len(body) < 2 or not isinstance(test := body[0], If) or not isinstance(step := body[-1], Assign):
            return None
        counter, middle = step.var, body[1:-1]
        value, highest = facts.ranges.get(counter, (0, 1))
        if walk.falls_through(test.then) or test.otherwise or value != highest or counter in walk.assigned(middle):
            return None
        if Continue(loop.label) in walk.statements(body) or (walk.has_loop(body) and not self._eagerly):
            return None
        largest = _LARGEST_EAGERLY if self._eagerly and _reads_settings(middle) else _LARGEST
        for trips in range(max(min(_MOST_TRIPS, largest // (walk.size(middle) + 1)), self._eagerly) + 1):
            done, following = _at(test.condition, counter, value), _at(step.value, counter, value)
            if done is None or following is None:
                return None
            if done:
                return trips
            value = following
        return None


def _with_one_step(loop: Loop) -> Loop:
    """Where the last statement stands before a `continue` too, that jumps to the last statement instead."""
    if len(loop.body) < 3 or not isinstance(step := loop.body[-1], Assign):
        return loop
    turn, ending = Label("turn"), (step, Continue(loop.label))

    def change(body: Body) -> Body:
        body = (*body[:-2], Exit(turn)) if body[-2:] == ending else body
        return tuple(walk.map_bodies(stmt, change) for stmt in body)

    middle = change(loop.body[1:-1])
    return Loop(loop.label, (loop.body[0], Block(turn, middle), step)) if walk.count_exits(middle, turn) else loop


def _reads_settings(body: Body) -> bool:
    return any(isinstance(node, Load) and is_frozen(node) for node in walk.accesses(body))


def _at(expr: Expr, counter: Var, value: int) -> int | None:
    return build.value_of(walk.substitute({counter: Const(value)})(expr))
