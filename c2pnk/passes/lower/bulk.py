"""`memcpy` and its kin: the C library's if every operand is in C memory, otherwise a routine in Pancake."""

from c2pnk.analysis.homes import Homes, Space
from c2pnk.base import rules
from c2pnk.ir import walk
from c2pnk.ir.nodes import Body, Bulk, Foreign, Routine, Stmt


def spaces(stmt: Bulk, homes: Homes) -> list[Space]:
    roles = rules.BULK[stmt.name]["roles"]
    return [homes.space(targets) for role, targets in zip(roles, stmt.targets, strict=True) if role != "n"]


def lower(body: Body, homes: Homes) -> Body:
    def statement(stmt: Stmt) -> Body:
        if not isinstance(stmt, Bulk):
            return (stmt,)
        found = spaces(stmt, homes)
        if stmt.library is not None and set(found) == {"shared"}:
            return (Foreign(walk.results(stmt), stmt.library, stmt.arguments, stmt.location),)
        return (Routine(stmt.result, "_".join([stmt.name, *found]), stmt.arguments),)

    return walk.expand(body, statement)
