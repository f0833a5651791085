"""Closes scopes before a loop that makes a call.

On each iteration of such a loop, cake saves and restores every variable that is in scope, even a dead one. So what
comes before the loop goes in a block of its own, and the variables that only it uses are declared there.
"""

from c2pnk.ir import walk
from c2pnk.ir.nodes import Block, Body, Label, Loop, Stmt


def close_scopes(body: Body) -> Body:
    done: list[Stmt] = []
    for stmt in body:
        slow = any(isinstance(inner, Loop) and walk.calls_out(inner.body) for inner in walk.statements((stmt,)))
        if slow and len(done) > 1 and any(map(walk.results, done)):
            done = [Block(Label("scope"), tuple(done))]
        done.append(walk.map_bodies(stmt, close_scopes) if slow else stmt)
    return tuple(done)
