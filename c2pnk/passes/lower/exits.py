"""Leaves only the jumps that Pancake has: `break` and `continue` in the innermost loop, and `return`.

A block becomes a loop that runs once. A jump out of several loops sets a flag, which is tested after each.
"""

from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Assign, Block, Body, Continue, Exit, If, Label, Loop, Stmt, Var
from c2pnk.ir.types import BOOL


def lower(body: Body) -> Body:
    return _body(body, None, {})


def _body(body: Body, enclosing: Label | None, flags: dict[Stmt, Var]) -> Body:
    done: list[Stmt] = []
    for stmt in body:
        if isinstance(stmt, Loop | Block):
            done += _loop(stmt, enclosing, flags)
        else:
            done.append(walk.map_bodies(stmt, lambda arm: _body(arm, enclosing, flags)))
    return tuple(done)


def _loop(stmt: Loop | Block, enclosing: Label | None, flags: dict[Stmt, Var]) -> Body:
    leave = Exit(stmt.label)
    body = (*stmt.body, leave) if isinstance(stmt, Block) and walk.falls_through(stmt.body) else stmt.body
    crossing: dict[Exit | Continue, Var] = {}

    def redirect(inner: Body, known: Var | None = None) -> Body:
        found: list[Stmt] = []
        for one in inner:
            if isinstance(one, Exit | Continue) and one.label is not stmt.label:
                name = f"{'leave' if isinstance(one, Exit) else 'repeat'}_{one.label.name}"
                flag = crossing[one] = flags.setdefault(one, Var(name, BOOL))
                found += (leave,) if flag is known else (Assign(flag, build.ONE), leave)
            elif isinstance(one, If):
                tested = one.condition if isinstance(one.condition, Var) else None
                found.append(If(one.condition, redirect(one.then, tested), redirect(one.otherwise), one.location))
            else:
                found.append(one)
        return tuple(found)

    loop = Loop(stmt.label, redirect(_body(body, stmt.label, flags)), stmt.location)
    cleared = [Assign(flag, build.ZERO) for jump, flag in crossing.items() if jump.label is enclosing]
    return (*cleared, loop, *(If(flag, (jump,)) for jump, flag in crossing.items()))
