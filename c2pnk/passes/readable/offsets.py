"""Names the offsets of bit-fields, and of the pieces in which a struct is copied or cleared."""

from dataclasses import replace

from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Access, Binary, Body, Const, Expr, Load, Read, Stmt, Store
from c2pnk.ir.types import Record


def name(body: Body) -> Body:
    def load(expr: Expr) -> Expr:
        return (
            Load(_named(expr.address, expr.access), expr.access) if type(expr) is Load and expr.access.within else expr
        )

    def statement(stmt: Stmt) -> Body:
        if isinstance(stmt, Read | Store) and stmt.access.within:
            stmt = replace(stmt, address=_named(stmt.address, stmt.access))
        return (walk.map_operands(stmt, loads),)

    loads = walk.bottom_up(load)
    return walk.expand(body, statement)


def _named(address: Expr, access: Access) -> Expr:
    """Whatever is found, the value is the same."""
    assert access.within
    type_, offset = access.within
    match address:
        case Binary("+", base, Const(plain, "")) if plain >= offset:
            address = build.add(base, plain - offset)
        case _ if offset:
            return address
    while isinstance(type_, Record) and not type_.is_union:
        covering = [member for member in type_.fields if member.name and member.offset <= offset < member.end]
        if not covering:
            break
        member = next((member for member in covering if member.name == access.name), covering[0])
        address = build.binary("+", address, build.field_offset(type_, member))
        type_, offset = member.type, offset - member.offset
    return build.add(address, offset)
