"""Moves the parts of a very long block into functions.

The time of cake's register allocator grows with the square of a block's length, or worse. Multiplications count most,
since each moves its operands into fixed registers, and the allocator tries such moves again and again.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from c2pnk.analysis.liveness import Liveness
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import (
    Assign,
    Binary,
    Body,
    Call,
    Loop,
    Note,
    Return,
    Routine,
    Stmt,
    Store,
    Var,
)
from c2pnk.ir.symbols import Definition, Function, Object, Program
from c2pnk.ir.types import WORD, WORD_BYTES, Array, Code

_LONGEST, _PART = 600, 300  # in statements, with a multiplication as four more
_PRODUCTS_IN = {"multiply_high": 4}  # the routines that cake inlines


def split(program: Program) -> Program:
    done: dict[Function, Definition] = {}
    for function, definition in program.functions.items():
        if sum(map(_weight, definition.body)) <= _LONGEST:
            done[function] = definition
            continue
        splitter = _Splitter(function, definition)
        done |= {function: Definition(definition.parameters, splitter.body(definition.body)), **splitter.parts}
    return replace(program, functions=done)


def _weight(stmt: Stmt) -> int:
    inside = walk.statements((stmt,))
    factors = (part.right for part in walk.expressions((stmt,)) if type(part) is Binary and part.operator == "*")
    products = sum(not build.is_power_of_two(build.value_of(factor) or 0) for factor in factors)
    products += sum(_PRODUCTS_IN.get(inner.name, 0) for inner in inside if type(inner) is Routine)
    return sum(type(inner) is not Note for inner in inside) + 4 * products


def _can_move(stmt: Stmt) -> bool:
    """A specification speaks of the variables round it, and a loop stays where the C has it."""
    inside = walk.statements((stmt,))
    stays = any(isinstance(inner, (Loop, *walk.JUMPS)) or (type(inner) is Note and inner.is_spec) for inner in inside)
    return not stays and _weight(stmt) <= _PART


def _parts(run: Body) -> Iterator[Body]:
    start = weight = 0
    for index, stmt in enumerate(run, 1):
        weight += _weight(stmt)
        if weight >= _PART or index == len(run):
            yield run[start:index]
            start, weight = index, 0


class _Splitter:
    def __init__(self, function: Function, definition: Definition) -> None:
        self.function, self.parts = function, dict[Function, Definition]()
        self.live = Liveness(definition.body, lambda _: False)

    def body(self, body: Body) -> Body:
        done: list[Stmt] = []
        for can_move, group in groupby(body, _can_move):
            run = tuple(group)
            if not can_move:
                done += (walk.map_bodies(stmt, self.body) for stmt in run)
            elif sum(map(_weight, run)) > _LONGEST:
                done += (stmt for part in _parts(run) for stmt in self._call_of(part))
            else:
                done += run
        return tuple(done)

    def _call_of(self, part: Body) -> Body:
        """The first variable that it changes is its result, and the others come back through the heap."""
        found = (*walk.expressions(part), *(var for stmt in walk.statements(part) for var in walk.results(stmt)))
        own = {var: replace(var) for var in found if type(var) is Var and not var.is_global}
        changed = walk.assigned(part)
        given = [var for var in own if self.live.before(part[0], var)]
        results = [var for var in own if var in changed and self.live.after(part[-1], var)]
        first, others = results[0] if results else None, results[1:]
        where = next((stmt.location for stmt in part if stmt.location), self.function.location)
        name = f"{(self.function.original or self.function).name}_from_line_{where.line}"
        handed = Object(f"{name}_values", Array(WORD, len(others)), len(others) * WORD_BYTES, kind="static")
        places = {var: build.load_from(handed, index * WORD_BYTES) for index, var in enumerate(others)}
        body = (*part, *(Store(place.address, var, place.access) for var, place in places.items()), Return(first))
        rename = walk.substitute(own)
        body = walk.expand(body, lambda s: (walk.map_results(walk.map_operands(s, rename), lambda v: own.get(v, v)),))
        callee = replace(self.function, name=name, type=Code(WORD, (WORD,) * len(given), False, True), location=where)
        callee.comment = "Part of a block that is too long for cake to compile quickly."
        callee.original, callee.specs, callee.parameter_names = self.function.original or self.function, [], ()
        callee.is_entry = callee.public = callee.never_returns = False
        self.parts[callee] = Definition(tuple(own[var] for var in given), body)
        return (Call(first, callee, tuple(given), where), *(Assign(var, place) for var, place in places.items()))
