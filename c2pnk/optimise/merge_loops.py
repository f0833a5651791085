"""Makes one loop of a search in two, so that leaving both takes a `break` and no flag.

Where the inner loop would end, it does the outer loop's step and test itself, and goes round again.
"""

from c2pnk.ir import walk
from c2pnk.ir.nodes import Block, Body, Continue, Exit, Loop, Stmt

_COPIED = 30


def run(body: Body) -> Body:
    return walk.expand(body, lambda stmt: (_merged(stmt) if isinstance(stmt, Loop) else stmt,))


def _merged(outer: Loop) -> Stmt:
    at = next((index for index, stmt in enumerate(outer.body) if isinstance(stmt, Loop)), None)
    if at is None or not isinstance(inner := outer.body[at], Loop) or walk.calls_out(outer.body):
        return outer
    head, tail = outer.body[:at], outer.body[at + 1 :]
    again = (*tail, *head, Continue(inner.label))
    own = {stmt.label for stmt in walk.statements((inner,)) if isinstance(stmt, Loop | Block)}
    leaves_both = any(isinstance(stmt, Exit) and stmt.label not in own for stmt in walk.statements(inner.body))
    restarts = any(isinstance(stmt, Continue) and stmt.label is outer.label for stmt in walk.statements(outer.body))
    copied = walk.size(again) * walk.count_exits(inner.body, inner.label)
    if not leaves_both or restarts or copied > _COPIED or walk.has_loop(again) or not walk.falls_through(tail):
        return outer
    return Block(outer.label, (*head, Loop(inner.label, walk.replace_jumps(inner.body, {Exit(inner.label): again}))))
