"""Tells cake which variables a call need not save.

cake takes every variable that is in scope at a loop to be needed there, and so saves it round each call on the way.
Assigning to a dead variable just after the call frees it, for one instruction at most.
"""

from c2pnk.analysis.liveness import Liveness
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Assign, Body, Loop, Routine, Stmt, Var
from c2pnk.ir.symbols import Definition

_MOST = 12  # beyond this, it only makes the text longer


def release(definition: Definition) -> Body:
    """The body's declarations must be in place already."""
    live = Liveness(definition.body, lambda _: False)

    def visit(body: Body, outer: tuple[Var, ...], held: tuple[Var, ...]) -> Body:
        """`held` is in scope at a loop that comes later, or that is around this body."""
        last_loop = max((index for index, stmt in enumerate(body) if walk.has_loop((stmt,))), default=-1)
        scope = dict.fromkeys(outer)
        done: list[Stmt] = []
        for index, stmt in enumerate(body):
            if walk.bodies(stmt):
                visible = tuple(scope)
                inner = visible if isinstance(stmt, Loop) or index < last_loop else held
                stmt = walk.map_bodies(stmt, lambda nested: visit(nested, visible, inner))  # noqa: B023
            done.append(stmt)
            if not walk.bodies(stmt) and not isinstance(stmt, Routine) and walk.calls_out((stmt,)):
                dead = [v for v in (scope if index < last_loop else held) if not live.after(stmt, v)]
                done += (Assign(var, build.ZERO) for var in dead[-_MOST:])
            scope |= dict.fromkeys(walk.results(stmt))
        return tuple(done)

    return visit(definition.body, definition.parameters, ())
