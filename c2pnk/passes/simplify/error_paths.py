"""Tests that each leave by the same statements share one copy of them.

`if a { X } S; if b { X } T` becomes `if !a { S; if !b { T } } X`, where neither `X` nor `T` runs off its end.
"""

from collections import Counter
from dataclasses import replace

from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Body, Continue, Foreign, If, Loop, Note, Stmt, Var
from c2pnk.ir.symbols import Definition
from c2pnk.ir.types import Int

_SMALLEST = 8


def merge(definition: Definition) -> Body:
    body = definition.body
    counts = Counter((*definition.parameters, *(part for stmt in walk.statements(body) for part in _names(stmt))))

    def form(arm: Body) -> Body:
        """The arm with shared stand-ins for the variables that only it has, and that hold nothing as it starts."""
        own = Counter(part for stmt in walk.statements(arm) for part in _names(stmt))
        fresh = [var for var in own if own[var] == counts[var] and not _is_read_first(var, arm)]
        names = {var: spare.setdefault((n, var.type), var) for n, var in enumerate(fresh)}

        def variable(var: Var) -> Var:
            return names.get(var, var)

        def statement(stmt: Stmt) -> Body:
            stmt = walk.map_results(walk.map_operands(stmt, walk.substitute(names)), variable)
            return (
                () if isinstance(stmt, Note) else (replace(stmt, location=None) if isinstance(stmt, Foreign) else stmt,)
            )

        return walk.expand(arm, statement)

    def visit(inner: Body, end: Body) -> Body:
        inner = tuple(
            Loop(s.label, visit(s.body, (Continue(s.label),)), s.location)
            if isinstance(s, Loop)
            else walk.map_bodies(s, lambda arm: visit(arm, ()))
            for s in inner
        )
        guards = {at: form(s.then) for at, s in enumerate(inner) if isinstance(s, If) and _is_guard(s)}
        same = max(([at for at in guards if guards[at] == one] for one in guards.values()), key=len, default=[])
        if len(same) < 2 or (walk.falls_through(inner) and not end):
            return inner
        rest = (*inner[same[-1] + 1 :], *(end if walk.falls_through(inner) else ()))
        for at, earlier in zip(same[::-1], (*same[-2::-1], -1), strict=True):
            guard = inner[at]
            assert isinstance(guard, If)
            rest = (*inner[earlier + 1 : at], If(build.negate(guard.condition), rest, (), guard.location))
        return (*rest, *walk.bodies(inner[same[0]])[0])

    spare: dict[tuple[int, Int], Var] = {}
    return visit(body, ())


def _is_guard(stmt: If) -> bool:
    return not stmt.otherwise and not walk.falls_through(stmt.then) and walk.size(stmt.then) >= _SMALLEST


def _names(stmt: Stmt) -> list[Var]:
    """The variables that it mentions, once for each time."""
    parts = (part for operand in walk.operands(stmt) for part in walk.subexpressions(operand))
    return [*walk.results(stmt), *(part for part in parts if isinstance(part, Var))]


def _is_read_first(var: Var, body: Body) -> bool:
    first = next(stmt for stmt in body if var in walk.mentioned((stmt,)))
    return var not in walk.results(first) or var in walk.used(first)
