"""Saves variables on the heap round the calls in a loop, rather than leaving that to cake.

cake stores each one again on every iteration, and often moves them between stack slots too. Here a variable that
the loop does not change is stored once, and the rest go in one store of a tuple. Not for recursive functions.
"""

from c2pnk.analysis import costs
from c2pnk.analysis.call_graph import CallGraph
from c2pnk.analysis.liveness import Liveness
from c2pnk.base.diagnostics import Location
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import (
    Assign,
    Body,
    Call,
    Const,
    Foreign,
    If,
    Load,
    Loop,
    Stmt,
    Store,
    Var,
)
from c2pnk.ir.symbols import Object, Program
from c2pnk.ir.types import WORD, WORD_BYTES, Array

_MOST = 10


def run(program: Program) -> Program:
    recursive = CallGraph(program).recursive
    return program.rewrite_each(lambda f, d: d.body if f in recursive else _round_calls(d.body, f.location))


def _round_calls(body: Body, around: Location) -> Body:
    live = Liveness(body)
    order = {var: None for stmt in walk.statements(body) for var in walk.results(stmt)}

    def outside(inner: Body) -> Body:
        return tuple(
            made
            for stmt in inner
            for made in (loop(stmt) if isinstance(stmt, Loop) else (walk.map_bodies(stmt, outside),))
        )

    def loop(stmt: Loop) -> Body:
        changed = walk.assigned(stmt.body)
        fixed: dict[Var, Load] = {}

        def usual(inner: Body) -> Body:
            done: list[Stmt] = []
            for one in inner:
                if isinstance(one, If) and costs.is_a_choice(one):
                    done.append(walk.map_bodies(one, usual))
                elif isinstance(one, Call | Foreign):
                    needed = live.all_after(one) - set(walk.results(one))
                    kept = [var for var in order if var in needed and not var.is_global][:_MOST]
                    known = {v: value for v in kept if isinstance(value := walk.last_value(v, done), Const)}
                    where = one.location or around
                    moving = _places([var for var in kept if var in changed and var not in known], where)
                    fixed.update(_places([var for var in kept if var not in changed and var not in fixed], where))
                    done += (
                        *_stores(moving),
                        one,
                        *(Assign(var, known.get(var) or (moving | fixed)[var]) for var in kept),
                    )
                else:
                    done += outside((one,))
            return tuple(done)

        repeats = walk.falls_through(stmt.body)
        inside = usual(stmt.body) if repeats else outside(stmt.body)
        return (*_stores(fixed), Loop(stmt.label, inside))

    return outside(body)


def _places(variables: list[Var], where: Location) -> dict[Var, Load]:
    names = ", ".join(var.name for var in variables)
    area = Object("saved", Array(WORD, len(variables)), len(variables) * WORD_BYTES, location=where, comment=names)
    return {var: build.load_from(area, index * WORD_BYTES) for index, var in enumerate(variables)}


def _stores(places: dict[Var, Load]) -> list[Stmt]:
    return [Store(place.address, var, place.access) for var, place in places.items()]
