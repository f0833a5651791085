"""What -O1 and -O2 each do, in order."""

from dataclasses import replace

from c2pnk.analysis.call_graph import CallGraph
from c2pnk.analysis.effects import Effects
from c2pnk.analysis.homes import Homes
from c2pnk.ir import walk
from c2pnk.ir.nodes import Body, Note, Var
from c2pnk.ir.symbols import Definition, Function, Program
from c2pnk.passes.cake import (
    branch_layout,
    conditions,
    entry_parameters,
    merge_loops,
    multiplication,
    narrow_fields,
    parking,
    saves,
    size_masks,
)
from c2pnk.passes.lower import blocks, bulk, division, named_globals, scalars, shifts
from c2pnk.passes.simplify import (
    cells,
    dead_code,
    fixed_values,
    forward,
    frozen_copies,
    hoist,
    inline,
    jump_threading,
    naming,
    propagate,
    settled,
    substitute,
    unroll,
    updates,
)


def _is_temporary(var: Var) -> bool:
    return var.temporary


def _is_any(_: Var) -> bool:
    return True


def readable(program: Program, homes: Homes) -> Program:
    """Removes only what the translator itself added."""
    effects = Effects(homes)

    def function(_: Function, definition: Definition) -> Body:
        body = forward.drop_masks(substitute.single_uses(definition.body, effects, _is_temporary))
        body = division.lower(division.to_masks(replace(definition, body=body)), fast=False)
        body = dead_code.remove(bulk.lower(shifts.lower(body), homes), _is_temporary)
        return substitute.single_uses(body, effects, _is_temporary)

    program = named_globals.promote(program.rewrite_each(function), homes)
    return program.rewrite(lambda body: blocks.tidy(forward.drop_masks(body)))


def flatten(program: Program) -> Program:
    """The part of -O2 that needs no knowledge of memory, and that sharpens the analysis of it."""

    def clean(definition: Definition) -> Body:
        body = walk.expand(definition.body, lambda s: () if isinstance(s, Note) and not s.is_spec else (s,))
        body = blocks.tidy(body)
        for _ in range(2):  # a struct that is split may have held the address of another
            before, body = body, scalars.split_locals(fixed_values.substitute(replace(definition, body=body)))
            if body is before:
                break
        return body

    return inline.inline(program, clean)


def fast(program: Program, homes: Homes) -> Program:
    effects = Effects(homes)

    def simplify(body: Body, before: Body = ()) -> Body:
        """Does nothing to a body that a pass has left as it was `before`."""
        if body == before:
            return body
        return blocks.unnest(blocks.tidy(dead_code.remove(propagate.run(body, effects), _is_any)))

    def function(_: Function, definition: Definition) -> Body:
        body = simplify(naming.loads(definition.body, homes))
        body = simplify(unroll.run(conditions.shape(jump_threading.run(body))), body)
        body = simplify(jump_threading.run(scalars.split_locals(body)), body)
        lowered = division.lower(division.to_masks(replace(definition, body=body)), fast=True)
        body = simplify(updates.read_early(bulk.lower(shifts.lower(lowered), homes)), body)
        if walk.has_loop(body):
            body = simplify(naming.parts(multiplication.follow_counters(body)))
            body = simplify(naming.parts(naming.loads(hoist.run(body, effects), homes)))
            body = blocks.unnest(blocks.tidy(merge_loops.run(body)))
        body = forward.drop_masks(substitute.single_uses(body, effects, _is_any))
        return blocks.tidy(conditions.shape(multiplication.to_shifts(body)))

    program = settled.mark(cells.split(program, homes), homes).rewrite_each(lambda _, d: division.to_masks(d))
    return frozen_copies.make(program, homes).rewrite_each(function)


def finish(program: Program, homes: Homes) -> Program:
    """Once the code has Pancake's own shape."""
    recursive = CallGraph(program).recursive

    def function(symbol: Function, definition: Definition) -> Body:
        body = conditions.Intervals().run(narrow_fields.by_words(size_masks.keep(definition), homes))
        if symbol not in recursive:
            body = saves.round_calls(parking.run(replace(definition, body=body), symbol.is_entry))
        return branch_layout.run(body)

    return entry_parameters.trim(program.rewrite_each(function))
