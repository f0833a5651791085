"""Splits a private global that is only accessed at fixed places into cells of a word each.

A narrow store to the heap costs five instructions more than a word's. A cell that is never read goes, and one that
only ever holds one value becomes that constant.
"""

from collections import defaultdict

from c2pnk.analysis.homes import Homes
from c2pnk.analysis.regions import regions
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Access, Assign, Binary, Body, Const, Expr, Load, Stmt, Store, Var
from c2pnk.ir.symbols import Object, Program
from c2pnk.ir.types import WORD, WORD_BYTES
from c2pnk.passes.lower import scalars


def split(program: Program, homes: Homes) -> Program:
    found = scalars.private_cells(program, homes)
    variables = {item: {cell: scalars.variable_for(item, cell) for cell in cells} for item, cells in found.items()}
    places = {var: _place(item, cell, var) for item, cells in variables.items() for cell, var in cells.items()}
    program = program.rewrite(lambda body: scalars.replace_cells(body, variables))

    values: dict[Var, set[int | None]] = defaultdict(set)
    for var, (_, first) in places.items():
        values[var].add(first)
    for stmt in walk.statements(program.statements()):
        if isinstance(stmt, Assign) and stmt.var in places:
            values[stmt.var].add(build.value_of(stmt.value))
    read = {expr for expr in walk.expressions(program.statements()) if isinstance(expr, Var) and len(values[expr]) > 1}

    def divisor(expr: Expr) -> Expr:
        """A cell that holds zero or one other value holds that value when it divides."""
        if isinstance(expr, Binary) and expr.operator in build.DIVISIONS and isinstance(expr.right, Var):
            value, *others = values[expr.right] - {0} or (None,)
            return expr if value is None or others else Binary(expr.operator, expr.left, Const(value))
        return expr

    def load(expr: Expr) -> Expr:
        if not isinstance(expr, Var) or expr not in places:
            return expr
        return places[expr][0] if expr in read else Const(places[expr][1])

    def statement(stmt: Stmt) -> Body:
        stmt = walk.map_operands(walk.map_operands(stmt, walk.bottom_up(divisor)), walk.bottom_up(load))
        if not isinstance(stmt, Assign) or stmt.var not in places:
            return (stmt,)
        place = places[stmt.var][0]
        return (Store(place.address, stmt.value, place.access),) if stmt.var in read else ()

    return program.rewrite(lambda body: walk.expand(body, statement)) if places else program


def _place(item: Object, cell: scalars.Cell, var: Var) -> tuple[Load, int]:
    first = build.wrapped(build.initial_value(item, *cell) or 0, var.type)
    home = Object(
        var.name, WORD, WORD_BYTES, kind="static", location=item.location, initial=[(0, WORD_BYTES, Const(first))]
    )
    promises = tuple(r.promise for r in regions(item) if (r.offset, r.size) == cell and r.promise.kind == "pow2")
    access = Access(WORD_BYTES, name=var.name, promises=promises, holds=var.type)
    return build.load_from(home, access=access), first
