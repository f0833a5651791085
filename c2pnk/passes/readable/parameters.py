"""A struct parameter that is only copied onwards is copied straight from the caller's, if nothing can change that."""

from collections import Counter
from functools import cache

from c2pnk.analysis.call_graph import CallGraph
from c2pnk.analysis.effects import Effects
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Assign, Body, Call, Expr, Load, Note, Store, Var
from c2pnk.ir.symbols import Definition, Function, Program


def borrow(program: Program, effects: Effects) -> Program:
    graph = cache(lambda: CallGraph(program))

    def change(function: Function, definition: Definition) -> Body:
        body, pieces = definition.body, dict[Var, Load]()
        for stmt in body:  # they come first
            if type(stmt) is not Assign or type(stmt.value) is not Load:
                break
            if stmt.var.c_name or stmt.var.is_global or stmt.var in pieces:
                break
            pieces[stmt.var] = stmt.value
        rest = walk.statements(body[len(pieces) :]) if pieces else []
        if not rest or function.specs or any(isinstance(stmt, Note) and stmt.is_spec for stmt in rest):
            return body
        sources = {build.split_offset(load.address)[0] for load in pieces.values()}
        uses = Counter(part for part in walk.expressions(body) if type(part) is Var and part in pieces)
        stored: Counter[Expr] = Counter(stmt.value for stmt in rest if type(stmt) is Store and stmt.value in pieces)
        is_copied = uses == stored and len(uses) == len(pieces) and sources <= set(definition.parameters)
        if not is_copied or not walk.assigned(body[len(pieces) :]).isdisjoint({*pieces, *sources}):
            return body
        reached = (program.functions[callee].body for callee in graph().reached_from([function]))
        steps = (stmt for code in reached for stmt in walk.statements(code) if type(stmt) is not Call)
        if not all(map(effects.is_private, pieces.values())) or any(effects.changed(s, pieces.values()) for s in steps):
            return body
        return walk.map_expressions(body[len(pieces) :], walk.substitute(pieces))

    return program.rewrite_each(change)
