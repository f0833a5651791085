"""Orders the arms of each `if`, and ends them, so that cake makes the fewest jumps."""

from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Binary, Body, Const, Continue, If, Loop, Return, Stmt


def run(body: Body) -> Body:
    """cake tests `if x` directly, but loads the zero of `x == 0`. The first arm is an instruction quicker than the
    second, so it gets the likelier case."""

    def statement(stmt: Stmt) -> Body:
        if isinstance(stmt, Loop):
            return (Loop(stmt.label, _straight_back(stmt.body, Continue(stmt.label), False)),)
        if not isinstance(stmt, If) or not isinstance(test := stmt.condition, Binary) or test.operator != "==":
            return (stmt,)
        if test.right == build.ZERO or (not stmt.otherwise and walk.falls_through(stmt.then)):
            return (If(build.negate(test), stmt.otherwise, stmt.then),)
        return (stmt,)

    return _straight_out(walk.expand(body, statement))


def _straight_out(body: Body) -> Body:
    """An arm at the end of a function returns there, rather than jumping to a return."""
    match body:
        case (*before, If(test, then, otherwise), Return(None | Const()) as end):
            then, otherwise = (
                _straight_out((*arm, end)) if walk.falls_through(arm) else arm for arm in (then, otherwise)
            )
            return (*before, If(test, then, otherwise, body[-2].location))
    return body


def _straight_back(body: Body, again: Continue, jumps_to_end: bool) -> Body:
    """An arm at the end of a loop would jump to that end, only to jump again from there."""
    if body and isinstance(last := body[-1], If):
        then = _straight_back(last.then, again, jumps_to_end) if last.then else ()
        otherwise = _straight_back(last.otherwise, again, jumps_to_end or bool(then)) if last.otherwise else ()
        body = (*body[:-1], If(last.condition, then, otherwise))
    return (*body, again) if jumps_to_end and walk.falls_through(body) else body
