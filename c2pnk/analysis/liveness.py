"""Which variables are still needed at each statement. A use by an assignment that is itself dead does not count."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from c2pnk.ir import walk
from c2pnk.ir.nodes import Assign, Block, Body, Continue, Exit, If, Label, Loop, Return, Routine, Stmt, Var


class _Step:
    """What is known of one statement. Sets of variables are the bits of an integer."""

    __slots__ = ("after", "assigns", "before", "optional", "uses")

    def __init__(self, uses: int, assigns: int, optional: bool) -> None:
        self.uses, self.assigns, self.optional = uses, assigns, optional
        self.before = self.after = 0

    def is_dead(self) -> bool:
        return self.optional and not self.after & self.assigns


class Liveness:
    """A statement that occurs twice gets the union of both places."""

    def __init__(self, body: Body, removable: Callable[[Var], bool] = lambda _: True) -> None:
        self._body = body  # keeps the statements, and so their ids, alive
        self._bits: dict[Var, int] = defaultdict(lambda: 1 << len(self._bits))
        self._steps = {id(stmt): self._step(stmt, removable) for stmt in walk.statements(body)}
        self._variables = list(self._bits)
        self._heads: dict[Label, int] = {}
        self._ends: dict[Label, int] = {}
        while True:
            heads = dict(self._heads)
            self._through(body, 0)
            if heads == self._heads:
                break

    def before(self, stmt: Stmt, var: Var) -> bool:
        return var.is_global or bool(self._steps[id(stmt)].before & self._bits[var])

    def after(self, stmt: Stmt, var: Var) -> bool:
        return var.is_global or bool(self._steps[id(stmt)].after & self._bits[var])

    def all_after(self, stmt: Stmt) -> set[Var]:
        return set(self._members(self._steps[id(stmt)].after))

    def _members(self, bits: int) -> Iterator[Var]:
        while bits:
            yield (var := self._variables[bits.bit_length() - 1])
            bits ^= self._bits[var]

    def clashes(self) -> dict[Var, set[Var]]:
        """For each variable, those that it cannot share a place with."""
        live: dict[Var, int] = defaultdict(int)
        for stmt in walk.statements(self._body):
            for var in walk.results(stmt):
                live[var] |= self._steps[id(stmt)].after

        found: dict[Var, set[Var]] = defaultdict(set)
        for var, bits in live.items():
            for other in self._members(bits):
                if other is not var:
                    found[var].add(other)
                    found[other].add(var)
        return found

    def is_dead(self, stmt: Stmt) -> bool:
        return self._steps[id(stmt)].is_dead()

    def _step(self, stmt: Stmt, removable: Callable[[Var], bool]) -> _Step:
        uses = assigns = 0
        optional = type(stmt) is Assign or (type(stmt) is Routine and stmt.pure)
        for var in walk.used(stmt):
            uses |= self._bits[var]
        for var in walk.results(stmt):
            assigns |= self._bits[var]
            optional = optional and not var.is_global and removable(var)
        return _Step(uses, assigns, optional)

    def _through(self, body: Body, live: int) -> int:
        for stmt in reversed(body):
            step = self._steps[id(stmt)]
            step.after |= live
            if type(stmt) is If:
                live = self._through(stmt.then, live) | self._through(stmt.otherwise, live) | step.uses
            elif type(stmt) is Loop:
                self._ends[stmt.label] = live
                live = self._heads[stmt.label] = self._through(stmt.body, self._heads.get(stmt.label, 0))
            elif type(stmt) is Block:
                self._ends[stmt.label] = live
                live = self._through(stmt.body, live)
            elif type(stmt) is Exit:
                live = self._ends[stmt.label]
            elif type(stmt) is Continue:
                live = self._heads.get(stmt.label, 0)
            elif type(stmt) is Return:
                live = step.uses
            elif not step.is_dead():
                live = live & ~step.assigns | step.uses
            step.before |= live
        return live
