"""Moves the read of an update such as `queue->tail++` above the stores to the queue's slots.

It then merges with the read that chose the slot. Only an update's read may pass a store to C memory: any other read
may be a second look, after a signal request, at something that another component writes.
"""

from collections import Counter
from itertools import pairwise

from c2pnk.analysis import ranges
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Assign, Binary, Body, Load, Stmt, Store, Var

_FAR = 1 << 48  # an index below this cannot wrap an address round


def read_early(body: Body) -> Body:
    uses = Counter(expr for expr in walk.expressions(body) if isinstance(expr, Var))

    def visit(inner: Body) -> Body:
        done = [walk.map_bodies(stmt, visit) for stmt in inner]
        for index, (stmt, store) in enumerate(pairwise(inner)):
            if not (isinstance(stmt, Assign) and isinstance(load := stmt.value, Load) and isinstance(store, Store)):
                continue
            updated = store.address == load.address and store.access == load.access
            if updated and uses[stmt.var] == 1 and stmt.var in walk.variables(store.value):
                at = index
                while at and _is_beyond(done[at - 1], load, done[: at - 1]):
                    at -= 1
                done[at : index + 1] = (stmt, *done[at:index])
        return tuple(done)

    return visit(body)


def _is_beyond(stmt: Stmt, load: Load, before: list[Stmt]) -> bool:
    """Whether a statement is a plain store at a higher offset from the same pointer."""
    if not isinstance(stmt, Store) or stmt.access.volatile:
        return False
    (pointer, offset), (address, step) = build.split_offset(load.address), build.split_offset(stmt.address)
    if isinstance(address, Var) and (value := walk.last_value(address, before)) is not None:
        address, more = build.split_offset(value)
        step += more
    if not (isinstance(address, Binary) and address.operator == "+" and address.left == pointer):
        return False
    low, high = ranges.of(address.right, {})
    return step + low >= offset + load.access.size and high < _FAR
