"""Gives a loop back its condition, where that needs reads or calls, which in Pancake are statements.

`while true { R; if !c { break; } B }` becomes `R; while c { B; R }`, with R before each `continue` too. R sets only
made-up variables, so a condition that assigns stays where it is, and so does a foreign call.
"""

from dataclasses import replace
from itertools import dropwhile, takewhile

from c2pnk.analysis.effects import is_frozen
from c2pnk.ir import walk
from c2pnk.ir.nodes import Assign, Body, Call, Continue, Exit, If, Load, Loop, Read, Routine, Stmt

_MOST_COPIED = 32  # statements


def prime(body: Body) -> Body:
    return walk.expand(body, lambda stmt: _primed(stmt) if isinstance(stmt, Loop) else (stmt,))


def _primed(loop: Loop) -> Body:
    reads = tuple(takewhile(_prepares, loop.body))
    rest, again = loop.body[len(reads) :], Continue(loop.label)
    match rest:
        case (If(_, (Exit(loop.label),), ()), *_) if not all(isinstance(stmt, Assign) for stmt in reads):
            repeated = tuple(dropwhile(lambda stmt: _is_steady(stmt, loop), reads))
            if len(repeated) * (walk.statements(rest).count(again) + 1) <= _MOST_COPIED:
                rest = walk.replace_jumps(rest, {again: (*repeated, again)})
                return (*reads, replace(loop, body=rest + repeated if walk.falls_through(rest) else rest))
    return (loop,)


def _prepares(stmt: Stmt) -> bool:
    return isinstance(stmt, Assign | Read | Call | Routine) and any(var.temporary for var in walk.results(stmt))


def _is_steady(stmt: Stmt, loop: Loop) -> bool:
    """Whether it would give the same on every turn."""
    is_fixed = isinstance(stmt, Read) and not stmt.access.volatile and is_frozen(Load(stmt.address, stmt.access))
    if not is_fixed and not (isinstance(stmt, Routine) and stmt.pure):
        return False
    others = (var for other in walk.statements(loop.body) if other is not stmt for var in walk.results(other))
    reads_memory = any(walk.reads_memory(walk.without_macros(operand)) for operand in walk.operands(stmt))
    is_own = walk.used(stmt).isdisjoint(walk.results(stmt))
    return is_own and not reads_memory and walk.mentioned((stmt,)).isdisjoint(others)
