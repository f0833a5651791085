"""Works out once, as `init` returns, the values that event handlers compute from frozen memory alone.

A queue's mask then takes one load, where a field of the configuration would take the object's address first, and
several instructions more for a large offset.
"""

from dataclasses import replace

from c2pnk.analysis import ranges
from c2pnk.analysis.effects import is_frozen
from c2pnk.analysis.homes import Homes
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Access, Binary, Body, Const, Expr, Load, Store, Wrap
from c2pnk.ir.symbols import Definition, Function, Object, Program
from c2pnk.ir.types import WORD, WORD_BYTES
from c2pnk.passes.simplify import fixed_values, stops
from c2pnk.passes.simplify.settled import PROVED


def make(program: Program, homes: Homes) -> Program:
    init = program.phases.init
    copies: dict[Expr, Load] = {}

    def change(expr: Expr) -> Expr:
        base, offset = build.split_offset(expr)
        folds = base is not expr and offset >= 0  # into the access that it is the address of
        if folds or not _is_worthwhile(expr, homes) or (first := _first_value(expr, homes)) is None:
            return walk.map_children(expr, change)
        return copies.setdefault(expr, _cell(expr, first))

    def thawed(expr: Expr) -> Expr:
        return Load(expr.address, replace(expr.access, promises=())) if isinstance(expr, Load) else expr

    def fill(function: Function, definition: Definition) -> Body:
        stores = [Store(to.address, walk.rewrite(thawed, value), to.access) for value, to in copies.items()]
        return stops.before_returns(definition.body, tuple(stores)) if function is init else definition.body

    if init is None:
        return program
    program = program.rewrite_each(lambda _, d: fixed_values.substitute(d, lambda value: bool(_loads(value))))
    program = program.rewrite(lambda body: walk.map_expressions(body, change)).rewrite_each(fill)
    # What only a promise keeps still may have changed before a first event that comes without `init`.
    promised = any(PROVED not in load.access.promises for value in copies for load in _loads(value) or ())
    return replace(program, phases=replace(program.phases, needs_init=promised))


def _loads(expr: Expr) -> list[Load] | None:
    """The loads in an expression that is made only of constants and frozen loads at fixed places."""
    match expr:
        case Const():
            return []
        case Wrap():
            return _loads(expr.operand)
        case Binary() if expr.operator not in build.DIVISIONS:
            left = _loads(expr.left)
            right = None if left is None else _loads(expr.right)
            return None if left is None or right is None else left + right
        case Load() if is_frozen(expr) and (place := build.direct(expr.address)):
            return [expr] if 0 <= place[1] <= place[0].size - expr.access.size else None
    return None


def _is_worthwhile(expr: Expr, homes: Homes) -> bool:
    if isinstance(expr, Load) and expr.access.size in (1, 8) and homes.space(expr.access.targets) == "heap":
        return False
    if isinstance(expr, Binary) and expr.operator in build.COMPARISONS:  # a test is as quick as that of a copy
        return False
    return bool(_loads(expr)) and not (isinstance(expr, Wrap) and _changes_nothing(expr))


def _changes_nothing(expr: Wrap) -> bool:
    return ranges.within(ranges.of(expr.operand, {}), ranges.of_type(expr.type))


def _first_value(expr: Expr, homes: Homes) -> int | None:
    """The value before `init`. What C memory holds then is not known, and is not needed: only a promise makes C memory
    frozen, and an event that comes too early then stops."""

    def initial(part: Expr) -> Expr:
        if not isinstance(part, Load) or not (place := build.direct(part.address)):
            return part
        value = 0 if homes.in_c(place[0]) else build.initial_value(*place, part.access.size)
        return part if value is None else Const(value)

    return build.value_of(walk.rewrite(initial, expr))


def _cell(expr: Expr, first: int) -> Load:
    source = (_loads(expr) or [])[0].access
    name = f"{source.name}_{'copy' if isinstance(expr, Load) else 'derived'}"
    cell = Object(
        name,
        WORD,
        WORD_BYTES,
        kind="static",
        location=source.location,
        is_derived=True,
        initial=[(0, WORD_BYTES, Const(first))],
    )
    promises = tuple(promise for promise in source.promises if isinstance(expr, Load) or promise.kind == "frozen")
    holds = ranges.type_holding(ranges.of(expr, {}))
    access = Access(WORD_BYTES, name=source.name, promises=promises, holds=holds)
    return build.load_from(cell, access=access)
