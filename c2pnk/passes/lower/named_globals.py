"""A private scalar that nothing points at becomes a named Pancake global."""

from dataclasses import replace

from c2pnk.analysis.homes import Homes
from c2pnk.ir.symbols import Program
from c2pnk.ir.types import is_scalar
from c2pnk.passes.lower import scalars


def promote(program: Program, homes: Homes) -> Program:
    variables = {
        item: {cells[0]: scalars.variable_for(item, cells[0], is_global=True)}
        for item, cells in scalars.private_cells(program, homes).items()
        if is_scalar(item.type) and cells == [(0, item.size)]
    }
    made = tuple((var, item) for item, cells in variables.items() for var in cells.values())
    return replace(program.rewrite(lambda body: scalars.replace_cells(body, variables)), globals=program.globals + made)
