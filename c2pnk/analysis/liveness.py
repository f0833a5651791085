"""Which variables are still needed at each statement. A use by an assignment that is itself dead does not count."""

from collections.abc import Callable

from c2pnk.ir import walk
from c2pnk.ir.nodes import Assign, Block, Body, Continue, Exit, If, Label, Loop, Return, Routine, Stmt, Var


def is_pure(stmt: Stmt) -> bool:
    return isinstance(stmt, Assign) or (isinstance(stmt, Routine) and stmt.pure)


class Liveness:
    """Sets of variables are bits of an integer. A statement that occurs twice gets the union of both places."""

    def __init__(self, body: Body, removable: Callable[[Var], bool] = lambda _: True) -> None:
        self._body = body  # keeps the statements, and so their ids, alive
        self._removable = removable
        self._bits: dict[Var, int] = {}
        self._uses: dict[int, int] = {}
        self._before: dict[int, int] = {}
        self._after: dict[int, int] = {}
        self._heads: dict[Label, int] = {}
        self._ends: dict[Label, int] = {}
        while True:
            heads = dict(self._heads)
            self._through(body, 0)
            if heads == self._heads:
                break

    def before(self, stmt: Stmt, var: Var) -> bool:
        return var.is_global or bool(self._before[id(stmt)] & self._bit(var))

    def after(self, stmt: Stmt, var: Var) -> bool:
        return var.is_global or bool(self._after[id(stmt)] & self._bit(var))

    def all_after(self, stmt: Stmt) -> set[Var]:
        live = self._after[id(stmt)]
        return {var for var, bit in self._bits.items() if live & bit}

    def is_dead(self, stmt: Stmt) -> bool:
        return self._is_dead(stmt, self._after[id(stmt)])

    def _is_dead(self, stmt: Stmt, live: int) -> bool:
        return is_pure(stmt) and not any(
            var.is_global or live & self._bit(var) or not self._removable(var) for var in walk.results(stmt)
        )

    def _bit(self, var: Var) -> int:
        return self._bits.setdefault(var, 1 << len(self._bits))

    def _used(self, stmt: Stmt) -> int:
        if id(stmt) not in self._uses:
            self._uses[id(stmt)] = sum(map(self._bit, set().union(*map(walk.variables, walk.operands(stmt)))))
        return self._uses[id(stmt)]

    def _through(self, body: Body, live: int) -> int:
        for stmt in reversed(body):
            self._after[id(stmt)] = self._after.get(id(stmt), 0) | live
            match stmt:
                case If():
                    live = self._through(stmt.then, live) | self._through(stmt.otherwise, live) | self._used(stmt)
                case Loop():
                    self._ends[stmt.label] = live
                    live = self._heads[stmt.label] = self._through(stmt.body, self._heads.get(stmt.label, 0))
                case Block():
                    self._ends[stmt.label] = live
                    live = self._through(stmt.body, live)
                case Exit():
                    live = self._ends[stmt.label]
                case Continue():
                    live = self._heads.get(stmt.label, 0)
                case Return():
                    live = self._used(stmt)
                case _ if not self._is_dead(stmt, self._after[id(stmt)]):
                    live = live & ~sum(map(self._bit, set(walk.results(stmt)))) | self._used(stmt)
            self._before[id(stmt)] = self._before.get(id(stmt), 0) | live
        return live
