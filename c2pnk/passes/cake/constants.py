"""Keeps on the heap the constants that cake would build from four instructions, as it does most addresses.

An address is its page's, and an offset that the access adds for nothing. So one load serves a whole queue.
"""

from dataclasses import replace

from c2pnk.analysis import ranges
from c2pnk.analysis.call_graph import CallGraph
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Access, Address, Binary, Body, Const, Expr, Load, Read, Stmt, Store
from c2pnk.ir.symbols import Object, Program
from c2pnk.ir.types import WORD, WORD_BYTES
from c2pnk.passes.simplify.settled import PROVED

_PAGE = 4096


def is_cheap(value: int) -> bool:
    """Whether one instruction makes it: sixteen bits in one place, or one run of ones, or the complement of either."""
    for word in (value & build.ALL_BITS, ~value & build.ALL_BITS):
        run = word // (word & -word) if word else 0
        if not run & (run + 1) or any(not word & ~(0xFFFF << shift) for shift in range(0, 64, 16)):
            return True
    return False


def _split(address: Expr) -> tuple[Expr, int]:
    number = build.value_of(address)
    return build.split_offset(address) if number is None else (build.ZERO, number)


def pool(program: Program) -> Program:
    cells: dict[int, Load] = {}

    def cell(value: int) -> Load:
        if value not in cells:
            item = Object(f"constant_{value & build.ALL_BITS:x}", WORD, WORD_BYTES, kind="static", constant=True)
            item.initial, item.is_derived = [(0, WORD_BYTES, Const(value))], True
            access = Access(WORD_BYTES, name="constant", promises=(PROVED,), holds=ranges.type_holding((value, value)))
            cells[value] = build.load_from(item, access=access)
        return cells[value]

    def address(expr: Expr) -> Expr:
        base, offset = _split(expr)
        if -_PAGE <= offset < _PAGE or isinstance(base, Address):
            return value(expr)
        return build.add(build.binary("+", cell(offset - offset % _PAGE), value(base)), offset % _PAGE)

    def value(expr: Expr) -> Expr:
        match expr:
            case Load():
                return Load(address(expr.address), expr.access)
            case Const(number) if not is_cheap(number):
                return cell(number)
            case Binary("+", left, Const(number)) if number // _PAGE in pages and not isinstance(left, Address):
                return address(expr)
            case Binary(operator, left, Const()) if operator in build.DIVISIONS or isinstance(left, Address):
                return Binary(operator, value(left), expr.right)
        return walk.map_children(expr, value)

    def statement(stmt: Stmt) -> Body:
        if isinstance(stmt, Store):
            stored = stmt.value if (number := build.value_of(stmt.value)) is None else Const(number)
            return (replace(stmt, address=address(stmt.address), value=value(stored)),)
        return (walk.map_operands(stmt, address if isinstance(stmt, Read) else value),)

    pages = {_split(node.address)[1] // _PAGE for node in walk.accesses(program.statements())} - {0, -1}
    hot = CallGraph(program).reached_from(program.phases.events)
    return program.rewrite_each(lambda f, d: walk.expand(d.body, statement) if f in hot else d.body)
