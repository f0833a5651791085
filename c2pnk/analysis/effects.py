"""Whether a statement may change what a load gives.

Another component may write C memory at any time, and a queue's protocol relies on reading it again after each
store: a consumer asks for a signal and then looks at the tail once more. So every shared store, volatile access,
fence and foreign call is taken to change all of C memory, apart from what is promised to be frozen.
"""

from collections.abc import Iterable

from c2pnk.analysis.homes import Homes
from c2pnk.analysis.strides import overlap
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Barrier, Bulk, Call, Expr, Foreign, Load, Read, Routine, Stmt, Store, Target, Var
from c2pnk.ir.symbols import Object

# The private objects that an access may touch, and None if it may touch anything else.
Footprint = frozenset[Object | None]
_OUTSIDE: Footprint = frozenset({None})


def is_frozen(load: Load) -> bool:
    return any(promise.kind == "frozen" for promise in load.access.promises)


class Effects:
    def __init__(self, homes: Homes) -> None:
        self.homes = homes
        self._footprints: dict[frozenset[Target], Footprint] = {}
        self._seen: dict[int, tuple[Load | Store, Iterable[Target]]] = {}

    def footprint(self, targets: frozenset[Target]) -> Footprint:
        if targets not in self._footprints:
            objects = {target.object for target in targets} or {None}
            self._footprints[targets] = frozenset(None if self.homes.visible_to_c(item) else item for item in objects)
        return self._footprints[targets]

    def is_private(self, node: Load | Store) -> bool:
        return None not in self.footprint(node.access.targets)

    def may_change_by_itself(self, load: Load) -> bool:
        return not self.is_private(load) and not is_frozen(load)

    def changed(self, stmt: Stmt, loads: Iterable[Load]) -> list[Load]:
        """Those of the loads that the statement itself, not one nested in it, may change."""
        match stmt:
            case Store():
                written = self.footprint(stmt.access.targets) | (_OUTSIDE if stmt.access.volatile else frozenset())
            case Foreign():  # C reaches pinned objects through the layout header
                written = _OUTSIDE.union(item for item in self.homes.pinned if not self.homes.is_private(item))
            case Read() | Barrier():
                written = _OUTSIDE
            case Bulk():
                written = self.footprint(stmt.targets[0]) | _OUTSIDE
            case Call() | Routine(pure=False):
                return [load for load in loads if not is_frozen(load)]
            case _:
                return []
        return [
            load
            for load in loads
            if (common := written & self.footprint(load.access.targets)) and not is_frozen(load)
            if None in common or not isinstance(stmt, Store) or self._may_overlap(stmt, load)
        ]

    def disturbs(self, stmt: Stmt, value: Expr) -> bool:
        """Whether the value may differ after the statement, or anything nested in it."""
        parts = walk.subexpressions(value)
        loads = [part for part in parts if isinstance(part, Load)]
        variables = {part for part in parts if isinstance(part, Var)}
        return any(
            not variables.isdisjoint(walk.results(inner)) or (loads and self.changed(inner, loads))
            for inner in walk.statements((stmt,))
        )

    def _may_overlap(self, store: Store, load: Load) -> bool:
        for first, offset, stride in self._places(store):
            for second, other, step in self._places(load):
                if first is second and overlap((offset, stride), store.access.size, (other, step), load.access.size):
                    return True
        return False

    def _places(self, node: Load | Store) -> Iterable[Target]:
        """Optimisation may have made an address exact since its targets were found."""
        if id(node) not in self._seen:
            exact = build.direct(node.address)
            self._seen[id(node)] = (node, (Target(*exact),) if exact else node.access.targets)
        return self._seen[id(node)][1]
