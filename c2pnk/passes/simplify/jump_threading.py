"""Jump threading: a test of a flag or an error code moves to the places that set it, where its outcome is known."""

from c2pnk.analysis import ranges
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Assign, Block, Body, Continue, Exit, Expr, If, Loop, Stmt
from c2pnk.passes.simplify.forward import Facts, Forward

_GROWTH = 40
_BETWEEN = 3  # assignments before the test, which move with it


def run(body: Body) -> Body:
    def spelt_out(stmt: Stmt) -> Body:
        """An arm that ends a loop's turn can move anywhere in that turn, once it says so."""
        if not isinstance(stmt, Loop) or not stmt.body or not isinstance(stmt.body[-1], If):
            return (stmt,)
        return (Loop(stmt.label, _ending_in(stmt.body, Continue(stmt.label)), stmt.location),)

    return _Threading().run(walk.expand(body, spelt_out))


def _ending_in(body: Body, jump: Stmt) -> Body:
    if body and isinstance(last := body[-1], If) and last.otherwise:
        return (*body[:-1], walk.map_bodies(last, lambda arm: _ending_in(arm, jump)))
    return (*body, jump) if walk.falls_through(body) else body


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
        self.outcomes: list[bool | None] = []

    def statement(self, stmt: Stmt, facts: Facts) -> tuple[Body, Facts | None]:
        if not (isinstance(stmt, If) and stmt.then is self.test.then and stmt.otherwise is self.test.otherwise):
            return super().statement(stmt, facts)
        outcome = _outcome(stmt.condition, facts)
        self.outcomes.append(outcome)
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
        pending = list(reversed(body))
        while facts is not None and pending:
            stmt = _rotated(pending.pop(), facts)
            while walk.bodies(stmt) and (found := _threaded(stmt, tuple(pending[: -_BETWEEN - 2 : -1]), facts)):
                stmt, used, left = found
                pending[-used:] = reversed(left)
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


def _threaded(stmt: Stmt, following: Body, facts: Facts) -> tuple[Stmt, int, Body] | None:
    """The statement with the test that follows moved into it, how many statements that used up, and what is left."""
    count = next((index for index, one in enumerate(following) if not isinstance(one, Assign)), None)
    if count is None or not isinstance(test := following[count], If):
        return None
    tail = following[: count + 1]
    tested = {var for one in tail for var in walk.used(one)}
    if tested.isdisjoint(walk.assigned((stmt,))):
        return None
    made, outcomes = _tried(stmt, tail, facts)
    if made and set(outcomes) - {None} and walk.size((made,)) <= walk.size((stmt, *tail)) + _GROWTH:
        return made, len(tail), ()
    # An arm that jumps away can move by itself, to the one end that takes it. The other arm stays where it is.
    for outcome, arm, left in ((True, test.then, test.otherwise), (False, test.otherwise, test.then)):
        if not count and None not in outcomes and outcomes.count(outcome) == 1 and not walk.falls_through(arm):
            made, again = _tried(stmt, (If(test.condition, *((arm, ()) if outcome else ((), arm))),), facts)
            if made and again == outcomes:
                return made, 1, left
    return None


def _tried(stmt: Stmt, tail: Body, facts: Facts) -> tuple[Stmt | None, list[bool | None]]:
    """With the tail, which ends in a test, at each of its ends; and how that test comes out at each."""
    moved, test = _at_each_end((stmt,), tail), tail[-1]
    assert isinstance(test, If)
    trial = _Trial(test)
    made = trial.body(moved, facts.copy())[0] if len(moved) == 1 else ()
    return made[0] if len(made) == 1 else None, trial.outcomes
