"""Records in each access what it may touch, so that later passes can rewrite its address freely."""

from collections.abc import Iterable
from dataclasses import replace

from c2pnk.analysis.points_to import PointsTo
from c2pnk.ir import walk
from c2pnk.ir.nodes import Access, Bulk, Expr, Load, Read, Stmt, Store
from c2pnk.ir.symbols import Program


def annotate(program: Program, facts: PointsTo) -> Program:
    def aimed(address: Expr, access: Access) -> Access:
        return replace(access, targets=facts.targets(address))

    load = walk.bottom_up(lambda e: Load(e.address, aimed(e.address, e.access)) if isinstance(e, Load) else e)

    def statement(stmt: Stmt) -> Iterable[Stmt]:
        stmt = walk.map_operands(stmt, load)
        if isinstance(stmt, Read | Store):
            stmt = replace(stmt, access=aimed(stmt.address, stmt.access))
        elif isinstance(stmt, Bulk):
            stmt = replace(stmt, targets=tuple(map(facts.targets, stmt.arguments)))
        return (walk.map_operands(stmt, walk.without_origins),)

    return program.rewrite(lambda body: walk.expand(body, statement))
