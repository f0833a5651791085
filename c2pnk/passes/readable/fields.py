"""Brings together the statements that reach one field in C memory, so that one macro can stand for them."""

from collections import Counter

from c2pnk.ir import walk
from c2pnk.ir.nodes import Assign, Body, Expr, Read, Stmt, Store, Var
from c2pnk.passes.readable import paths


def gather(body: Body) -> Body:
    return _convert_early(_point_late(body)) if any(type(stmt) is Read for stmt in walk.statements(body)) else body


def _point_late(body: Body) -> Body:
    """In `device->a = config.b`, the pointer is read second. C leaves the order open, and neither read is volatile."""
    done = [walk.map_bodies(stmt, _point_late) for stmt in body]
    for at in range(len(done) - 2):
        match done[at : at + 3]:
            case [Read() as pointer, Read() as other, Store() as store] if paths.through(pointer, store):
                is_plain = not (pointer.access.volatile or other.access.volatile)
                is_free = is_plain and walk.mentioned((pointer,)).isdisjoint(walk.mentioned((other,)))
                done[at : at + 2] = (other, pointer) if is_free else (pointer, other)
    return tuple(done)


def _convert_early(body: Body) -> Body:
    """A sign is extended, or a bit-field extracted, as soon as it is read."""
    statements = walk.statements(body)
    wanted: dict[Var, tuple[Expr, Var]] = {}
    for stmt in statements:
        place = paths.place(stmt) if type(stmt) is Read and stmt.var.temporary else None
        if place and (value := place.value(var := walk.results(stmt)[0])) is not var:
            wanted[var] = value, Var(var.name, place.type, temporary=True)
    if not wanted:
        return body
    uses = Counter(walk.expressions(body))
    sources = Counter(var for stmt in statements for var in walk.results(stmt))
    copies = {stmt.value for stmt in statements if type(stmt) is Assign and not stmt.var.is_global}
    wanted = {
        var: (value, into)
        for var, (value, into) in wanted.items()
        if sources[var] == 1 and uses[value] == uses[var] > 0 and value not in copies
    }
    converted = dict(wanted.values())
    use = walk.bottom_up(lambda expr: converted.get(expr, expr))

    def statement(stmt: Stmt) -> Body:
        stmt = walk.map_operands(stmt, use)
        if type(stmt) is Read and stmt.var in wanted:
            return stmt, Assign(wanted[stmt.var][1], wanted[stmt.var][0], stmt.location)
        return (stmt,)

    return walk.expand(body, statement) if wanted else body
