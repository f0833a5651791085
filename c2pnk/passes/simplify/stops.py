"""Ends each path at a call that never returns, so that what would follow it is dead code."""

from c2pnk.ir import walk
from c2pnk.ir.nodes import Body, Call, Foreign, Return, Stmt
from c2pnk.passes.lower import blocks


def end_paths(body: Body) -> Body:
    if not any(map(_never_returns, walk.statements(body))):
        return body
    return blocks.tidy(walk.expand(body, lambda stmt: (stmt, Return()) if _never_returns(stmt) else (stmt,)))


def before_returns(body: Body, added: Body) -> Body:
    """Puts statements before each `return` that a run can come to."""
    done: list[Stmt] = []
    for stmt in body:
        if type(stmt) is Return and not (done and _never_returns(done[-1])):
            done += walk.relabel(added)
        done.append(walk.map_bodies(stmt, lambda inner: before_returns(inner, added)))
    return tuple(done)


def _never_returns(stmt: Stmt) -> bool:
    if type(stmt) is Foreign:
        return stmt.wrapper.kind == "stop" or bool(stmt.wrapper.callee and stmt.wrapper.callee.never_returns)
    return type(stmt) is Call and stmt.callee.never_returns
