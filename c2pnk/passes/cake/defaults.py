"""A constant that many arms of nested tests give one variable is given to it first, and those arms go.

Each `else` costs a jump on the way out of the arm before it, so six compared bytes would end in six jumps.
"""

from collections import Counter
from collections.abc import Iterator

from c2pnk.analysis.liveness import Liveness
from c2pnk.ir import walk
from c2pnk.ir.nodes import Assign, Body, Const, If, Stmt


def hoist(body: Body) -> Body:
    if not any(
        isinstance(stmt, If) and stmt.otherwise and any(map(_leaf, walk.bodies(stmt))) for stmt in walk.statements(body)
    ):
        return body
    live = Liveness(body, lambda _: False)

    def visit(inner: Body) -> Iterator[Stmt]:
        for stmt in inner:
            usual = next((leaf for leaf, count in Counter(_leaves(stmt)).most_common(1) if count > 1), None)
            if usual and not live.before(stmt, usual.var) and not walk.calls_out((stmt,)):
                yield from (usual, _without(stmt, usual))
            else:
                yield walk.map_bodies(stmt, lambda nested: tuple(visit(nested)))

    return tuple(visit(body))


def _leaf(arm: Body) -> Assign | None:
    return arm[0] if len(arm) == 1 and isinstance(arm[0], Assign) and isinstance(arm[0].value, Const) else None


def _leaves(stmt: Stmt) -> Iterator[Assign]:
    for arm in walk.bodies(stmt) if isinstance(stmt, If) else ():
        if leaf := _leaf(arm):
            yield leaf
        elif arm:
            yield from _leaves(arm[-1])


def _without(stmt: Stmt, usual: Assign) -> Stmt:
    def arm(body: Body) -> Body:
        if not body or body == (usual,):
            return ()
        return body if usual.var in walk.assigned(body[:-1]) else (*body[:-1], _without(body[-1], usual))

    return walk.map_bodies(stmt, arm) if isinstance(stmt, If) else stmt
