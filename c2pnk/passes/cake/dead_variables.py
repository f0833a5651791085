"""Tells cake which variables it need not keep.

cake takes every variable that is in scope at a loop to be needed there, and so holds it all the way, and saves it round
each call. Assigning to a dead variable frees it until then. That is one instruction, or none if it can share the
register of a value that is fetched there anyway. It is done after a call, and before a short loop that may be skipped.
"""

from itertools import takewhile, zip_longest

from c2pnk.analysis.liveness import Liveness
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Assign, Body, If, Loop, Stmt, Var
from c2pnk.ir.symbols import Definition

_MOST = 12  # beyond this, it only makes the text longer


def release(definition: Definition) -> Body:
    """The body's declarations must be in place already."""
    live = Liveness(definition.body, lambda _: False)

    def visit(body: Body, outer: tuple[Var, ...], held: tuple[Var, ...], is_aside: bool) -> Body:
        """`held` is in scope at a loop that comes later, or that is around this body."""
        last_loop = max((index for index, stmt in enumerate(body) if walk.has_loop((stmt,))), default=-1)
        scope = dict.fromkeys(outer)
        done: list[Stmt] = []
        freed: dict[int, list[Assign]] = {}  # after the statement with this index
        for index, stmt in enumerate(body):
            if is_aside and isinstance(stmt, Loop):
                done += [Assign(var, build.ZERO) for var in scope if not live.before(stmt, var)][-_MOST:]
            if walk.bodies(stmt):
                visible, aside = tuple(scope), _only_computes(stmt)
                inner = visible if isinstance(stmt, Loop) or index < last_loop else held
                stmt = walk.map_bodies(stmt, lambda nested: visit(nested, visible, inner, aside))  # noqa: B023
            elif walk.is_call(stmt):
                needed = scope if index < last_loop else held
                after = takewhile(lambda one: type(one) is Assign, body[index + 1 : index + _MOST])
                fetched = [var for one in after for var in walk.results(one)]
                dead = [var for var in needed if not live.after(stmt, var) and var not in fetched][-_MOST:]
                values = [var for var in (*walk.results(stmt), *fetched) if var not in needed][: len(dead)]
                pairs = zip_longest(dead, values)
                freed[index + len(fetched)] = [Assign(var, value or build.ZERO) for var, value in pairs]
            done += (stmt, *freed.get(index, ()))
            scope |= dict.fromkeys(walk.results(stmt))
        return tuple(done)

    return visit(definition.body, definition.parameters, (), False)


def _only_computes(stmt: Stmt) -> bool:
    """Whether it is a lone test, as of a divisor that is no power of two, that guards nothing but arithmetic."""
    return isinstance(stmt, If) and not (stmt.otherwise or any(walk.accesses(stmt.then)) or walk.calls_out(stmt.then))
