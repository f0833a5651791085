"""Makes one loop of a search in two, so that leaving both takes a `break` and no flag.

Where the inner loop would end, it does the outer loop's step and test itself, and goes round again.
"""

from c2pnk.ir import walk
from c2pnk.ir.nodes import Block, Body, Continue, Exit, Loop, Stmt
from c2pnk.passes.lower import blocks

_COPIED = 90


def run(body: Body) -> Body:
    if not walk.has_loop(body):
        return body
    body = walk.expand(body, lambda stmt: (_with_failure_inside(stmt) if isinstance(stmt, Block) else stmt,))
    body = walk.expand(body, lambda stmt: (_merged(stmt) if isinstance(stmt, Loop) else stmt,))
    return blocks.unnest(blocks.tidy(body))


def _with_failure_inside(block: Block) -> Stmt:
    """A search leaves its block when it succeeds. What it does otherwise moves to where the loop gives up."""
    at = next((index for index, stmt in enumerate(block.body) if isinstance(stmt, Loop)), None)
    if at is None or not isinstance(loop := block.body[at], Loop) or not walk.count_exits(loop.body, block.label):
        return block
    rest, leave = block.body[at + 1 :], Exit(loop.label)
    if walk.has_loop(rest) or walk.size(rest) * walk.count_exits(loop.body, loop.label) > _COPIED:
        return block
    inside = walk.replace_jumps(loop.body, {leave: (*rest, leave)})
    return Block(
        block.label, (*block.body[:at], Loop(loop.label, walk.replace_jumps(inside, {Exit(block.label): (leave,)})))
    )


def _merged(outer: Loop) -> Stmt:
    at = next((index for index, stmt in enumerate(outer.body) if isinstance(stmt, Loop)), None)
    if at is None or not isinstance(inner := outer.body[at], Loop):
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
