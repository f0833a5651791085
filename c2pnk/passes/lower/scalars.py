"""Scalar replacement: a local that is only ever accessed at fixed places becomes variables.

Each widest access makes a cell. A narrower access to a cell, as when a struct is copied by words and read by
fields, extracts or inserts bits.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping

from c2pnk.analysis.homes import Homes
from c2pnk.analysis.uses import pointed_at_by_data
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Address, Assign, Body, Expr, Load, Stmt, Store, Var
from c2pnk.ir.symbols import Object, Program
from c2pnk.ir.types import Int, Record, Type, align_up, as_int, is_scalar, name_at, scalar_at

Cell = tuple[int, int]  # an offset and a size
_MOST_CELLS = 32


def _fixed_cells(body: Body, wanted: Callable[[Object], bool]) -> dict[Object, list[Cell]]:
    """The objects whose address is used for nothing but plain accesses at fixed offsets, with their cells."""
    uses = Counter(expr.object for expr in walk.expressions(body) if type(expr) is Address and wanted(expr.object))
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
    whole = is_scalar(item.type) or (size == item.size and not (part and part.size == size))
    name = item.name if whole else f"{item.name}_{name_at(item.type, offset)}".rstrip("_")
    return Var(name, type_, is_global=is_global)


def replace_cells(body: Body, variables: Mapping[Object, Mapping[Cell, Var]]) -> Body:
    if not variables:
        return body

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
        kept = build.ZERO if (var, shift, bits) in alone else var
        value = stmt.value if bits == var.type.bits else build.insert_bits(kept, shift, bits, stmt.value)
        return (Assign(var, build.wrap(value, var.type)),)

    # C lets a store to a member change the padding beside it, so a member that is alone in its cell replaces the cell.
    narrow = {(*found, node.access.size * 8) for node in walk.accesses(body) if (found := find(node.address))}
    shapes = Counter(var for var, _, bits in narrow if bits < var.type.bits)
    alone = {
        (var, 0, size * 8)
        for item in {expr.object for expr in walk.expressions(body) if type(expr) is Address} & variables.keys()
        for (offset, width), var in variables[item].items()
        if shapes[var] == 1 and (size := _only_member(item.type, offset, width))
    }
    loads = walk.bottom_up(load)
    return walk.expand(body, statement)


def _only_member(type_: Type, offset: int, size: int) -> int:
    """The size of the struct member that starts at an offset, if the rest of those bytes are padding."""
    fields = type_.fields if isinstance(type_, Record) and not type_.is_union else ()
    inside = [field for field in fields if field.offset < offset + size and offset < field.offset + field.type.size]
    plain = len(inside) == 1 and inside[0].offset == offset and is_scalar(inside[0].type) and not inside[0].bit_width
    return inside[0].type.size if plain else 0


def split_locals(body: Body) -> Body:
    found = _fixed_cells(body, lambda item: item.kind == "local")
    return replace_cells(body, {item: {cell: variable_for(item, cell) for cell in found[item]} for item in found})


def private_cells(program: Program, homes: Homes) -> dict[Object, list[Cell]]:
    """The cells of the globals that only this code can reach, and that start as plain numbers."""
    in_data = pointed_at_by_data(program, homes)

    def wanted(item: Object) -> bool:
        private = item.kind != "local" and not (item.open_to_c or homes.in_c(item) or item in in_data)
        return private and all(build.value_of(value) is not None for *_, value in item.initial)

    return _fixed_cells(program.statements(), wanted)
