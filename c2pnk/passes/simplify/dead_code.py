"""Removes assignments whose value nothing needs."""

from dataclasses import replace

from c2pnk.analysis.liveness import Liveness
from c2pnk.ir import walk
from c2pnk.ir.nodes import Assign, Body, Call, Foreign, Routine, Stmt, Var


def remove(body: Body, keep_named: bool = False) -> Body:
    def removable(var: Var) -> bool:
        return var.temporary or not keep_named

    live = Liveness(body, removable)

    def statement(stmt: Stmt) -> Body:
        results = walk.results(stmt)
        if not results and type(stmt) is not Routine:
            return (stmt,)
        if live.is_dead(stmt) or (type(stmt) is Assign and stmt.value is stmt.var):
            return ()
        if isinstance(stmt, (Call, Foreign)) and not any(live.after(stmt, v) or not removable(v) for v in results):
            return (replace(stmt, result=None) if isinstance(stmt, Call) else replace(stmt, results=()),)
        return (stmt,)

    return walk.expand(body, statement)
