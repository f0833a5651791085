"""A private scalar that nothing points at becomes a named Pancake global."""

from dataclasses import replace

from c2pnk.analysis.uses import pointed_at_by_data
from c2pnk.ir import build
from c2pnk.ir.symbols import Object, Program
from c2pnk.ir.types import is_scalar
from c2pnk.layout.homes import Homes
from c2pnk.optimise import scalars


def promote(program: Program, homes: Homes) -> Program:
    in_data = pointed_at_by_data(program, homes)

    def wanted(item: Object) -> bool:
        private = item.kind in ("global", "static") and not (item.open_to_c or homes.in_c(item) or item in in_data)
        return private and is_scalar(item.type) and all(build.value_of(value) is not None for *_, value in item.initial)

    found = scalars.fixed_cells(program.statements(), wanted)
    variables = {
        item: {cells[0]: scalars.variable_for(item, cells[0], is_global=True)}
        for item, cells in found.items()
        if cells == [(0, item.size)]
    }
    made = tuple((var, item) for item, cells in variables.items() for var in cells.values())
    return replace(program.rewrite(lambda body: scalars.replace_cells(body, variables)), globals=program.globals + made)
