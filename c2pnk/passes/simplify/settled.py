"""Private memory that only `init` writes is frozen, without anyone's promise."""

from collections import defaultdict
from dataclasses import replace

from c2pnk.analysis.call_graph import CallGraph
from c2pnk.analysis.homes import Homes
from c2pnk.analysis.phases import run_before_events
from c2pnk.analysis.strides import overlap
from c2pnk.base import rules
from c2pnk.base.diagnostics import Location
from c2pnk.ir import walk
from c2pnk.ir.nodes import Bulk, Expr, Load, Store, Target
from c2pnk.ir.symbols import Object, Program
from c2pnk.ir.types import Promise

PROVED = Promise("frozen", "", Location(""))


def mark(program: Program, homes: Homes) -> Program:
    init, early = program.phases.init, run_before_events(program)
    later = CallGraph(program).reached_from(f for f in program.functions if f.is_entry and f is not init)
    written: dict[Object | None, set[tuple[int, int, int]]] = defaultdict(set)
    for stmt in (stmt for function in later for stmt in walk.statements(program.functions[function].body)):
        if isinstance(stmt, Store):
            for target in stmt.access.targets:
                written[target.object].add((target.offset, target.stride, stmt.access.size))
        elif isinstance(stmt, Bulk) and rules.writes(stmt.name):
            for target in stmt.targets[0]:
                written[target.object].add((0, 1, 1))

    def is_settled(target: Target, size: int) -> bool:
        item = target.object
        if item is None or item.kind == "local" or not homes.is_private(item):
            return False
        return not any(
            overlap((target.offset, target.stride), size, (at, step), width) for at, step, width in written[item]
        )

    def load(expr: Expr) -> Expr:
        if (
            isinstance(expr, Load)
            and expr.access.targets
            and all(is_settled(t, expr.access.size) for t in expr.access.targets)
        ):
            return Load(expr.address, replace(expr.access, promises=(*expr.access.promises, PROVED)))
        return expr

    return program.rewrite_each(
        lambda f, d: d.body if f in early else walk.map_expressions(d.body, walk.bottom_up(load))
    )
