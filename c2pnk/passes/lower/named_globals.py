"""A private scalar that nothing points at becomes a named Pancake global."""

from dataclasses import replace

from c2pnk.analysis import ranges
from c2pnk.analysis.homes import Homes
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Assign
from c2pnk.ir.symbols import Program
from c2pnk.ir.types import BOOL, is_scalar
from c2pnk.passes.lower import scalars


def promote(program: Program, homes: Homes) -> Program:
    variables = {
        item: {cells[0]: scalars.variable_for(item, cells[0], is_global=True)}
        for item, cells in scalars.private_cells(program, homes).items()
        if is_scalar(item.type) and cells == [(0, item.size)]
    }
    made = tuple((var, item) for item, cells in variables.items() for var in cells.values())
    program = program.rewrite(lambda body: scalars.replace_cells(body, variables))
    truths = {var for var, item in made if item.type == BOOL and build.initial_value(item, 0, 1) in (0, 1)}
    for stmt in walk.statements(program.statements() if truths else ()):
        if type(stmt) is Assign and stmt.var in truths and not ranges.within(ranges.of(stmt.value, {}), (0, 1)):
            truths.remove(stmt.var)
    for var in truths:  # any other may hold any byte, as one in memory may
        var.type = BOOL
    return replace(program, globals=program.globals + made)
