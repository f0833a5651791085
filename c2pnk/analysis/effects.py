"""Whether a statement may change what a load gives.

Another component may write C memory at any time, and a queue's protocol relies on reading it again after each
store: a consumer asks for a signal and then looks at the tail once more. So every shared store, volatile access,
fence and foreign call is taken to change all of C memory, apart from what is promised to be frozen.
"""

from c2pnk.analysis.points_to import overlap
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Barrier, Bulk, Call, Expr, Foreign, Load, Read, Routine, Stmt, Store, Var
from c2pnk.layout.homes import Homes


def is_frozen(load: Load) -> bool:
    return any(promise.kind == "frozen" for promise in load.access.promises)


class Effects:
    def __init__(self, homes: Homes) -> None:
        self.homes = homes

    def is_private(self, node: Load | Store) -> bool:
        targets = node.access.targets
        return bool(targets) and not any(self.homes.visible_to_c(target.object) for target in targets)

    def may_change_by_itself(self, load: Load) -> bool:
        return not self.is_private(load) and not is_frozen(load)

    def changes(self, stmt: Stmt, load: Load) -> bool:
        """Looks at the statement itself, not at those nested in it."""
        if is_frozen(load):
            return False
        match stmt:
            case Store():
                if not self.is_private(load) and (stmt.access.volatile or not self.is_private(stmt)):
                    return True
                return may_overlap(stmt, load)
            case Read() | Barrier() | Foreign():
                return not self.is_private(load)
            case Bulk():
                written = {target.object for target in stmt.targets[0]}
                return not self.is_private(load) or any(target.object in written for target in load.access.targets)
            case Routine():
                return not stmt.pure
        return isinstance(stmt, Call)

    def disturbs(self, stmt: Stmt, value: Expr) -> bool:
        """Whether the value may differ after the statement, or anything nested in it."""
        parts = walk.subexpressions(value)
        loads = [part for part in parts if isinstance(part, Load)]
        variables = {part for part in parts if isinstance(part, Var)}
        return any(
            not variables.isdisjoint(walk.results(inner)) or any(self.changes(inner, load) for load in loads)
            for inner in walk.statements((stmt,))
        )


def may_overlap(first: Load | Store, second: Load | Store) -> bool:
    sizes = first.access.size, second.access.size
    places = build.direct(first.address), build.direct(second.address)
    if places[0] and places[1]:
        return places[0][0] is places[1][0] and overlap((places[0][1], 0), sizes[0], (places[1][1], 0), sizes[1])
    return any(
        a.object is b.object and overlap((a.offset, a.stride), sizes[0], (b.offset, b.stride), sizes[1])
        for a in first.access.targets
        for b in second.access.targets
    )
