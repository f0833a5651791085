"""Jump threading: a test of a flag or an error code moves to the places that set it, where its outcome is known."""

from c2pnk.analysis import ranges
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Assign, Block, Body, Continue, Exit, Expr, If, Loop, Stmt
from c2pnk.passes.simplify.forward import Facts, Forward

_GROWTH = 40
_BETWEEN = 3  # assignments before the test, which move with it


def run(body: Body) -> Body:
    return _Threading().run(body)


def _outcome(condition: Expr, facts: Facts) -> bool | None:
    low, high = ranges.of(build.truth(condition), facts.ranges)
    return bool(low) if low == high else None


class _Plain(Forward):
    def expression(self, expr: Expr, facts: Facts) -> Expr:
        return expr


class _Trial(_Plain):
    """Walks a statement that has `test` at each of its ends, and settles the copies that it can."""

    def __init__(self, test: If) -> None:
        super().__init__()
        self.test = test
        self.settled = 0

    def statement(self, stmt: Stmt, facts: Facts) -> tuple[Body, Facts | None]:
        if not (isinstance(stmt, If) and stmt.then is self.test.then and stmt.otherwise is self.test.otherwise):
            return super().statement(stmt, facts)
        outcome = _outcome(stmt.condition, facts)
        self.settled += outcome is not None
        made = walk.relabel((stmt,) if outcome is None else stmt.then if outcome else stmt.otherwise)
        return made, Facts() if walk.falls_through(made) else None


def _at_each_end(body: Body, tail: Body) -> Body:
    last = body[-1] if body else None
    if isinstance(last, If):
        return (*body[:-1], If(last.condition, _at_each_end(last.then, tail), _at_each_end(last.otherwise, tail)))
    if isinstance(last, Loop | Block) and _may_move_into(last, tail):
        leave = Exit(last.label)
        inside = _before_exits(last.body, leave, tail)
        return (*body[:-1], type(last)(last.label, _at_each_end(inside, tail) if isinstance(last, Block) else inside))
    return body + tail if walk.falls_through(body) else body


def _before_exits(body: Body, leave: Exit, tail: Body) -> Body:
    return walk.expand(body, lambda stmt: (*tail, stmt) if isinstance(stmt, Exit) and stmt == leave else (stmt,))


def _may_move_into(stmt: Loop | Block, tail: Body) -> bool:
    """A call would slow each iteration of a loop, and a jump out of two loops needs a flag."""
    inside = walk.statements(tail)
    own = {inner.label for inner in inside if isinstance(inner, Loop | Block)}
    jumps_out = any(isinstance(inner, Exit | Continue) and inner.label not in own for inner in inside)
    return not jumps_out and not walk.calls_out(tail)


class _Threading(_Plain):
    def body(self, body: Body, start: Facts) -> tuple[Body, Facts | None]:
        done: list[Stmt] = []
        facts: Facts | None = start
        index = 0
        while facts is not None and index < len(body):
            stmt = _rotated(body[index], facts)
            index += 1
            while walk.bodies(stmt) and (found := _threaded(stmt, body[index : index + _BETWEEN + 1], facts)):
                stmt, index = found[0], index + found[1]
            made, facts = self.statement(stmt, facts)
            done += made
        return tuple(done), facts


def _rotated(stmt: Stmt, facts: Facts) -> Stmt:
    """A loop's first test moves to its end, if it is sure to pass the first time."""
    if not (isinstance(stmt, Loop) and len(stmt.body) > 1 and isinstance(test := stmt.body[0], If)):
        return stmt
    if test.then != (Exit(stmt.label),) or test.otherwise or _outcome(test.condition, facts) is not False:
        return stmt
    if any(high - low > 1 for var in walk.variables(test.condition) for low, high in [ranges.of_type(var.type)]):
        return stmt
    again = Continue(stmt.label)
    return Loop(stmt.label, (*walk.replace_jumps(stmt.body[1:], {again: (test, again)}), test))


def _threaded(stmt: Stmt, following: Body, facts: Facts) -> tuple[Stmt, int] | None:
    """The statement with the test that follows moved into it, and how many statements that used up."""
    count = next((index for index, one in enumerate(following) if not isinstance(one, Assign)), None)
    if count is None or not isinstance(test := following[count], If):
        return None
    tail = following[: count + 1]
    tested = {var for one in tail for var in walk.used(one)}
    if tested.isdisjoint(walk.assigned((stmt,))):
        return None
    moved = _at_each_end((stmt,), tail)
    if len(moved) > 1:
        return None
    trial = _Trial(test)
    made, _ = trial.body(moved, facts.copy())
    if not trial.settled or len(made) != 1 or walk.size(made) > walk.size((stmt, *tail)) + _GROWTH:
        return None
    return made[0], len(tail)
