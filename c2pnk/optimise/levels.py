"""What -O1 and -O2 each do, in order."""

from c2pnk.analysis.effects import Effects
from c2pnk.analysis.powers_of_two import PowersOfTwo
from c2pnk.ir.nodes import Body, Var
from c2pnk.ir.symbols import Definition, Function, Program
from c2pnk.layout.homes import Homes
from c2pnk.lower import blocks, bulk, division, named_globals, shifts
from c2pnk.optimise import dead_code, forward, substitute


def _is_temporary(var: Var) -> bool:
    return var.temporary


def readable(program: Program, homes: Homes) -> Program:
    """Removes only what the translator itself added."""
    effects = Effects(homes)

    def function(_: Function, definition: Definition) -> Body:
        body = forward.drop_masks(substitute.single_uses(definition.body, effects, _is_temporary))
        body = division.lower(body, PowersOfTwo(Definition(definition.parameters, body)).holds, fast=False)
        body = dead_code.remove(bulk.lower(shifts.lower(body), homes), _is_temporary)
        return substitute.single_uses(body, effects, _is_temporary)

    program = named_globals.promote(program.rewrite_each(function), homes)
    return program.rewrite(lambda body: blocks.tidy(forward.drop_masks(body)))


def flatten(program: Program) -> Program:
    return program


def fast(program: Program, homes: Homes) -> Program:
    return readable(program, homes)


def finish(program: Program) -> Program:
    return program
