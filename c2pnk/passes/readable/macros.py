"""A small pure function becomes a macro. Pancake's calls are statements, so only then does a condition that uses the
function stay a condition."""

from dataclasses import replace

from c2pnk.analysis.call_graph import CallGraph
from c2pnk.ir import walk
from c2pnk.ir.nodes import Apply, Assign, Body, Call, Note, Return, Stmt
from c2pnk.ir.symbols import Definition, Function, Program, working_on
from c2pnk.passes.readable import conditions

_LARGEST = 48  # nodes of the expanded expression


def make(program: Program) -> Program:
    graph = CallGraph(program)
    entered = {callee for function, callees in graph.callees.items() if function.is_entry for callee in callees}
    macros: dict[Function, Apply] = {}
    done = dict(program.functions)

    def use(stmt: Stmt) -> Body:
        if not isinstance(stmt, Call) or stmt.callee not in macros:
            return (stmt,)
        value = replace(macros[stmt.callee], arguments=stmt.arguments)
        return () if stmt.result is None else (Assign(stmt.result, value, stmt.location),)

    for function in (function for group in graph.groups for function in group):
        with working_on(function):
            body = conditions.restore(walk.expand(done[function].body, use))
        done[function] = Definition(done[function].parameters, body)
        if function.is_entry or function.specs or function in entered or function in graph.recursive:
            continue
        match [stmt for stmt in body if not isinstance(stmt, Note) or stmt.is_spec]:
            case [Return(value)] if value is not None:
                if len(walk.subexpressions(value := walk.without_macros(value))) <= _LARGEST:
                    function.is_macro = True
                    macros[function] = Apply(function, (), done[function].parameters, value)
    return replace(program, functions=done)
