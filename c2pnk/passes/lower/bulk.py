"""`memcpy` and its kin: the C library's if every operand is in C memory, otherwise a routine in Pancake."""

from c2pnk.analysis.homes import Homes
from c2pnk.ir import walk
from c2pnk.ir.nodes import Body, Bulk, Foreign, Routine, Stmt


def lower(body: Body, homes: Homes) -> Body:
    def statement(stmt: Stmt) -> Body:
        if not isinstance(stmt, Bulk):
            return (stmt,)
        found = homes.spaces(stmt)
        if stmt.library is not None and set(found) == {"shared"}:
            return (Foreign(walk.results(stmt), stmt.library, stmt.arguments, stmt.location),)
        return (Routine(stmt.result, "_".join([stmt.name, *found]), stmt.arguments),)

    return walk.expand(body, statement)
