"""An assembly operand that must be a constant may be a parameter, as long as its function is inlined."""

from dataclasses import replace

from c2pnk.analysis.call_graph import CallGraph, without_unused
from c2pnk.base.diagnostics import error
from c2pnk.ir import build, walk
from c2pnk.ir.foreign import Assembly
from c2pnk.ir.nodes import Body, Call, Foreign, Stmt
from c2pnk.ir.symbols import Function, Program
from c2pnk.passes.simplify import fixed_values, inline


def settle(program: Program) -> Program:
    if not any(map(_is_open, walk.statements(program.statements()))):
        return program
    graph, functions = CallGraph(program), dict(program.functions)
    waiting: dict[Function, Stmt] = {}

    def call(stmt: Stmt) -> Body:
        wanted = isinstance(stmt, Call) and stmt.callee in waiting and stmt.callee not in graph.recursive
        return inline.copy(functions[stmt.callee], stmt) if wanted and isinstance(stmt, Call) else (stmt,)

    for function in (function for group in graph.groups for function in group):
        definition = replace(functions[function], body=walk.expand(functions[function].body, call))
        if any(map(_is_open, walk.statements(definition.body))):
            body = walk.expand(fixed_values.substitute(definition), lambda stmt: (_with_constants(stmt),))
            functions[function] = replace(definition, body=body)
            waiting.update((function, stmt) for stmt in walk.statements(body) if _is_open(stmt))
    program = without_unused(replace(program, functions=functions))
    for function in waiting.keys() & program.functions.keys():
        remedy = f"pass a constant, or keep its callers in C; the operand reaches '{function.name}' as a variable"
        raise error("untranslatable", "this assembly needs a constant operand", waiting[function].location, remedy)
    return program


def _is_open(stmt: Stmt) -> bool:
    operation = stmt.wrapper.operation if isinstance(stmt, Foreign) else None
    return isinstance(operation, Assembly) and any(o.must_be_constant and o.is_given for o in operation.operands)


def _with_constants(stmt: Stmt) -> Stmt:
    if not (isinstance(stmt, Foreign) and isinstance(assembly := stmt.wrapper.operation, Assembly)):
        return stmt
    operands, arguments, given = [], [], iter(stmt.arguments)
    for operand in assembly.operands:
        value = next(given) if operand.is_given else None
        number = build.value_of(value) if value and operand.must_be_constant else None
        operands.append(operand if number is None else replace(operand, constant=number))
        arguments += [value] if value and number is None else []
    wrapper = replace(stmt.wrapper, operation=replace(assembly, operands=tuple(operands)))
    return replace(stmt, wrapper=wrapper, arguments=tuple(arguments))
