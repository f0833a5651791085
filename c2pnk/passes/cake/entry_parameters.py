"""Keeps the parameters of exports out of loops, as a parameter is in scope at every loop of its function.

An export takes only those that it uses. If it has loops with calls, it puts them on the heap and hands over to a
function that takes none, by a tail call.
"""

from dataclasses import replace

from c2pnk.ir import walk
from c2pnk.ir.nodes import Call, Loop, Return, Var
from c2pnk.ir.symbols import Definition, Program
from c2pnk.passes.cake import parking


def trim(program: Program) -> Program:
    functions = {f: definition for f, definition in program.functions.items() if not f.is_entry}
    for stub, definition in program.functions.items():
        if not stub.is_entry or stub.original is None:
            continue
        used = walk.mentioned(definition.body)
        passed = {
            name: var for name, var in zip(stub.parameter_names, definition.parameters, strict=True) if var in used
        }
        stub, body = replace(stub, parameter_names=tuple(passed)), definition.body
        loops = (stmt for stmt in walk.statements(body) if isinstance(stmt, Loop))
        if passed and any(walk.calls_out(loop.body) for loop in loops):
            body, result = parking.park(definition, list(passed.values())), Var("result")
            rest = replace(stub.original or stub, specs=[])
            functions[rest] = Definition((), body[len(passed) :])
            body = (*body[: len(passed)], Call(result, rest, ()), Return(result))
        functions[stub] = Definition(tuple(passed.values()), body)
    return replace(program, functions=functions)
