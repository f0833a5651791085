"""Inlining. A Pancake call costs over twenty instructions, so nearly every call that is not recursive goes.

What only reports an error stays out of line.
"""

from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import replace

from c2pnk.analysis.call_graph import CallGraph, reach, without_unused
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Address, Assign, Block, Body, Call, Exit, Expr, Foreign, If, Label, Note, Return, Stmt, Var
from c2pnk.ir.symbols import Definition, Function, Object, Program
from c2pnk.passes.lower import blocks, scalars
from c2pnk.passes.simplify import fixed_values

_EMPTY = 2
_TINY = 25  # no bigger than a call
_COPIED = 400  # the largest function of which there may be several copies
_LARGEST = 2500  # cake's compile time grows faster than a function's size


def run(program: Program) -> Program:
    """Callees come first, and each is cleaned up before it is measured."""
    graph = CallGraph(program)
    on_events = graph.reached_from(program.phases.events)
    everywhere = Counter(callee for callees in graph.callees.values() for callee in callees)
    in_events = Counter(callee for function in on_events for callee in graph.callees[function])
    done: dict[Function, Definition] = {}
    sizes: dict[Function, int] = {}
    stopping: set[Function] = set()
    printing = {s.callee for s in walk.statements(program.statements()) if isinstance(s, Call) and _is_message(s)}
    entries = (function for function in program.functions if function.is_entry)
    hot = reach(entries, lambda function: (callee for callee in graph.callees[function] if callee not in printing))

    def into(function: Function, definition: Definition) -> Body:
        size = walk.size(definition.body)
        cold = {id(stmt) for stmt in _cold(definition.body, stopping | printing)}
        calls = in_events if function in on_events else everywhere  # a copy for start-up costs events nothing

        def statement(stmt: Stmt) -> Body:
            nonlocal size
            if not isinstance(stmt, Call) or stmt.callee in graph.recursive:
                return (stmt,)
            added = sizes[stmt.callee]
            if id(stmt) in cold and (added > _TINY or (added > _EMPTY and walk.calls_out(done[stmt.callee].body))):
                return (stmt,)
            copied = _COPIED if function in hot and not stmt.callee.is_support else 0
            affordable = size + added <= _LARGEST and (added <= copied or (calls[stmt.callee] == 1 and function in hot))
            if not (added <= _TINY or affordable or (function.is_entry and calls[stmt.callee] == 1)):
                return (stmt,)
            size += added
            return copy(done[stmt.callee], stmt)

        return _clean(replace(definition, body=walk.expand(definition.body, statement)))

    for function in (function for group in graph.groups for function in group):
        done |= Program({function: program.functions[function]}).rewrite_each(into).functions
        sizes[function] = walk.size(done[function].body)
        stopping |= {function} if any(_stops(stmt, stopping) for stmt in done[function].body) else set()
    return without_unused(replace(program, functions={function: done[function] for function in program.functions}))


def _stops(stmt: Stmt, stopping: Container[Function]) -> bool:
    return (
        stmt.callee in stopping if isinstance(stmt, Call) else isinstance(stmt, Foreign) and stmt.wrapper.kind == "stop"
    )


def _is_message(call: Call) -> bool:
    """A call for its effect alone, that is given a string literal."""
    given = (build.direct(walk.without_origins(each)) for each in call.arguments)
    return call.result is None and any(place and place[0].kind == "string" for place in given)


def _cold(body: Body, reporting: Container[Function]) -> Iterator[Stmt]:
    """The calls that stop or that print, and those beside them under a test."""
    for stmt in walk.statements(body):
        if _stops(stmt, reporting):
            yield stmt
        for arm in walk.bodies(stmt) if isinstance(stmt, If) else ():
            if any(_stops(one, reporting) for one in arm):
                yield from (one for one in arm if isinstance(one, Call) and not one.result and not _is_lent(one))


def _is_lent(call: Call) -> bool:
    """A local whose address a call is given must stay in memory, for the whole function."""
    return any(isinstance(e, Address) and e.object.kind == "local" for e in walk.expressions((call,)))


def _clean(definition: Definition) -> Body:
    body = walk.expand(definition.body, lambda stmt: () if isinstance(stmt, Note) and not stmt.is_spec else (stmt,))
    body = blocks.tidy(body)
    for _ in range(2):  # a struct that is split may have held the address of another
        before, body = body, scalars.split_locals(fixed_values.substitute(replace(definition, body=body)))
        if body is before:
            break
    return body


def copy(callee: Definition, call: Call) -> Body:
    variables: dict[Var, Var] = {}
    objects: dict[Object, Object] = {}
    end = Label("return")

    def renamed(var: Var) -> Var:
        if var not in variables:
            variables[var] = replace(var)
        return variables[var]

    def expression(expr: Expr) -> Expr:
        if isinstance(expr, Address) and expr.object.kind == "local":
            return Address(objects.setdefault(expr.object, replace(expr.object)))
        return renamed(expr) if isinstance(expr, Var) else expr

    def statement(stmt: Stmt) -> Body:
        stmt = walk.map_results(walk.map_operands(stmt, walk.bottom_up(expression)), renamed)
        if not isinstance(stmt, Return):
            return (stmt,)
        return (
            (Assign(call.result, stmt.value, stmt.location), Exit(end)) if call.result and stmt.value else (Exit(end),)
        )

    passed = [
        Assign(renamed(parameter), value) for parameter, value in zip(callee.parameters, call.arguments, strict=True)
    ]
    specs = [Note(text, is_spec=True) for text in call.callee.specs]
    return (*passed, *specs, Block(end, walk.expand(walk.relabel(callee.body), statement)))
