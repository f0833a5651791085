"""Keeps `@base` in a variable between calls, which saves an instruction on most heap accesses."""

from dataclasses import replace

from c2pnk.analysis.liveness import Liveness
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Access, Address, Assign, Binary, Body, Const, Expr, Foreign, Load, Stmt, Store, Target, Var
from c2pnk.ir.symbols import BASE, Definition, Object
from c2pnk.ir.types import WORD_BYTES
from c2pnk.layout.heap import HeapMap
from c2pnk.passes.lower.memory import is_plain_32

_REACH = 2048  # of an instruction's own offset, with room for a field's
_SLOT = Access(WORD_BYTES, targets=frozenset({Target(BASE)}))


def use(definition: Definition, layout: HeapMap) -> Body:
    return _through(_offsets_last(definition, layout), layout)


def _offset(item: Object, layout: HeapMap) -> Const:
    return Const(layout.placed[item].offset, item.name, item)


def _offsets_last(definition: Definition, layout: HeapMap) -> Body:
    """A pointer into an array leaves out the array's own offset, which each access through it adds for nothing."""
    pointers: dict[Var, Expr] = {}
    values: dict[Var, Expr] = {}
    for var, given in walk.values_given(definition).items():
        match given:
            case [Binary("+", Address(item), index)] if not var.is_global and not layout.homes.in_c(item):
                if layout.placed[item].offset < _REACH:
                    pointers[var] = Binary("+", var, _offset(item, layout))
                    values[var] = Binary("+", Address(BASE), index)

    def define(stmt: Stmt) -> Body:
        return (Assign(stmt.var, values[stmt.var]) if isinstance(stmt, Assign) and stmt.var in values else stmt,)

    body = definition.body
    return walk.map_expressions(walk.expand(body, define), walk.substitute(pointers)) if pointers else body


def _through(body: Body, layout: HeapMap) -> Body:
    """It is fetched again after each call, which is cheaper than to save it."""
    heap = Var("heap")

    def change(expr: Expr) -> Expr:
        match expr:
            # cake adds `@base` to an index in one instruction as it is.
            case Binary("+", Address(item), index) if not layout.homes.in_c(item) and build.value_of(index) is None:
                return Binary("+", expr.left, change(index))
        if not isinstance(expr, Address) or expr.object is BASE:
            return walk.map_children(expr, change)
        address = Binary("+", heap, _offset(expr.object, layout))
        return Load(address, _SLOT) if layout.placed[expr.object].kind == "address" else address

    def statement(stmt: Stmt) -> Body:
        if isinstance(stmt, Store) and layout.homes.space(stmt.access.targets) == "heap" and is_plain_32(stmt):
            return (stmt,)
        stmt = walk.map_operands(stmt, change)
        if isinstance(stmt, Foreign) and (stmt.arguments or stmt.wrapper.results):
            stmt = replace(stmt, buffer=change(Address(layout.buffer)))
        return (stmt, Assign(heap, Address(BASE))) if walk.is_call(stmt) else (stmt,)

    body = (Assign(heap, Address(BASE)), *walk.expand(body, statement))
    live = Liveness(body, lambda var: var is heap)
    return walk.expand(body, lambda stmt: () if type(stmt) is Assign and live.is_dead(stmt) else (stmt,))
