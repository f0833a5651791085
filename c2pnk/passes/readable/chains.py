"""Pancake has no `else if`. A chain whose arms leave, or can be made to, becomes a flat row of `if`s."""

from dataclasses import replace

from c2pnk.ir import walk
from c2pnk.ir.nodes import Assign, Body, Call, Continue, Foreign, If, Loop, Note, Read, Routine, Stmt
from c2pnk.passes.readable.conditions import jump_after


def flatten(body: Body, ending: Stmt | None = None) -> Body:
    """`ending` is a jump that does the same as running off the end."""
    done: list[Stmt] = []
    for index, stmt in enumerate(body):
        if isinstance(stmt, If):
            done += _chain(stmt, jump_after(body, index, ending))
        else:
            again = Continue(stmt.label) if isinstance(stmt, Loop) else None
            done.append(walk.map_bodies(stmt, lambda inner: flatten(inner, again)))  # noqa: B023
    return tuple(done)


def _chain(stmt: If, after: Stmt | None) -> Body:
    then, otherwise = flatten(stmt.then, after), flatten(stmt.otherwise, after)
    if _is_test(stmt.otherwise) and not walk.falls_through(then):
        return (replace(stmt, then=then, otherwise=()), *otherwise)
    if _is_test(stmt.otherwise) and after:
        return (replace(stmt, then=(*then, after), otherwise=()), *otherwise)
    return (replace(stmt, then=then, otherwise=otherwise),)


def _is_test(body: Body) -> bool:
    """Whether it is one `if`, after the statements that work out its condition."""
    return bool(body) and isinstance(body[-1], If) and all(map(_prepares, body[:-1]))


def _prepares(stmt: Stmt) -> bool:
    results = walk.results(stmt) if isinstance(stmt, Assign | Read | Call | Routine | Foreign) else ()
    return isinstance(stmt, Note) or (bool(results) and all(var.temporary for var in results))
