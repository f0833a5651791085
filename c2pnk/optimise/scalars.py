"""Scalar replacement: a local that is only ever accessed at fixed places becomes variables.

Each widest access makes a cell. A narrower access to a cell, as when a struct is copied by words and read by
fields, extracts or inserts bits.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping

from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Address, Assign, Body, Expr, Load, Stmt, Store, Var
from c2pnk.ir.symbols import Object
from c2pnk.ir.types import Int, align_up, as_int, is_scalar, name_at, scalar_at

Cell = tuple[int, int]  # an offset and a size
_MOST_CELLS = 32


def fixed_cells(body: Body, wanted: Callable[[Object], bool]) -> dict[Object, list[Cell]]:
    """The objects whose address is used for nothing but plain accesses at fixed offsets, with their cells."""
    uses = Counter(expr.object for expr in walk.expressions(body) if isinstance(expr, Address) and wanted(expr.object))
    places: dict[Object, set[Cell]] = defaultdict(set)
    for node in walk.accesses(body) if uses else ():
        found = build.direct(node.address)
        if found and found[0] in uses and not node.access.volatile and isinstance(node, Load | Store):
            uses[found[0]] -= 1
            places[found[0]].add((found[1], node.access.size))
    return {item: cells for item, count in uses.items() if not count and (cells := _widest(item, places[item]))}


def _widest(item: Object, places: Iterable[Cell]) -> list[Cell]:
    cells: list[Cell] = []
    end = 0
    for offset, size in sorted(places, key=lambda cell: (cell[0], -cell[1])):
        if offset >= end:
            cells.append((offset, size))
            end = offset + size
        elif offset < 0 or offset + size > end:
            return []
    return cells if end <= align_up(item.size, 8) and len(cells) <= _MOST_CELLS else []


def variable_for(item: Object, cell: Cell, is_global: bool = False) -> Var:
    offset, size = cell
    part = scalar_at(item.type, offset)
    type_ = as_int(part) if part and part.size == size and as_int(part).bits > 1 else Int(size * 8, False)
    name = item.name if is_scalar(item.type) else f"{item.name}_{name_at(item.type, offset)}".rstrip("_")
    return Var(name, type_, is_global=is_global)


def replace_cells(body: Body, variables: Mapping[Object, Mapping[Cell, Var]]) -> Body:
    def find(address: Expr) -> tuple[Var, int] | None:
        item, offset = build.direct(address) or (None, 0)
        cells = variables.get(item, {}) if item else {}
        return next(((var, (offset - at) * 8) for (at, size), var in cells.items() if 0 <= offset - at < size), None)

    def load(expr: Expr) -> Expr:
        if isinstance(expr, Load) and (found := find(expr.address)):
            (var, shift), bits = found, expr.access.size * 8
            return var if var.type == Int(bits, False) else build.extract_bits(var, shift, bits)
        return expr

    def statement(stmt: Stmt) -> Body:
        stmt = walk.map_operands(stmt, loads)
        if not isinstance(stmt, Store) or not (found := find(stmt.address)):
            return (stmt,)
        (var, shift), bits = found, stmt.access.size * 8
        value = stmt.value if bits == var.type.bits else build.insert_bits(var, shift, bits, stmt.value)
        return (Assign(var, build.wrap(value, var.type)),)

    loads = walk.bottom_up(load)
    return walk.expand(body, statement) if variables else body


def split_locals(body: Body) -> Body:
    found = fixed_cells(body, lambda item: item.kind == "local")
    return replace_cells(body, {item: {cell: variable_for(item, cell) for cell in found[item]} for item in found})
