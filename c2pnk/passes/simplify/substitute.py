"""Forward substitution: a value that is used once is computed where it is used, or in the arm that uses it."""

from c2pnk.analysis.effects import Effects
from c2pnk.analysis.liveness import Liveness
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Assign, Body, If, Read, Stmt, Store, Var

_FARTHEST = 40  # statements
_LARGEST = 60  # nodes of an expression


def single_uses(body: Body, effects: Effects, keep_named: bool = False) -> Body:
    return _Substitution(Liveness(body, lambda _: False), effects, keep_named).body(body, ())


def _uses(stmt: Stmt, var: Var) -> int:
    return sum(node is var for operand in walk.operands(stmt) for node in walk.subexpressions(operand))


class _Substitution:
    def __init__(self, live: Liveness, effects: Effects, keep_named: bool) -> None:
        self.live, self.effects, self.keep_named = live, effects, keep_named

    def body(self, body: Body, sunk: Body) -> Body:
        """`sunk` comes from before the `if` that this is an arm of."""
        original = (*sunk, *body)
        current = list(original)
        arms: dict[tuple[int, int], Body] = {}
        done: list[Stmt] = []
        for index, stmt in enumerate(current):
            if isinstance(stmt, If):
                then, otherwise = (self.body(arm, arms.get((index, n), ())) for n, arm in enumerate(walk.bodies(stmt)))
                done.append(If(stmt.condition, then, otherwise, stmt.location))
            elif walk.bodies(stmt):
                done.append(walk.map_bodies(stmt, lambda inner: self.body(inner, ())))
            elif not self._move(index, max(index + 1, len(sunk)), original, current, arms):
                done.append(stmt)
        return tuple(done)

    def _move(
        self, index: int, start: int, original: Body, current: list[Stmt], arms: dict[tuple[int, int], Body]
    ) -> bool:
        stmt, results = current[index], walk.results(current[index])
        if len(results) != 1 or results[0].is_global or (self.keep_named and not results[0].temporary):
            return False
        var = results[0]
        if not isinstance(stmt, Assign):
            return start == index + 1 and self._retarget(stmt, var, original[start : start + 1], current, start)
        if len(walk.subexpressions(stmt.value)) > _LARGEST:
            return False
        if any(_uses(other, var) or self._blocks(other, stmt) for other in current[index + 1 : start]):
            return False
        for at in range(start, min(start + _FARTHEST, len(current))):
            user, place = current[at], original[at]
            if count := _uses(user, var):
                if count > 1 or self._needed_past(place, var):
                    return False
                current[at] = walk.map_operands(user, walk.substitute({var: stmt.value}))
                return True
            if isinstance(place, If):
                if not self._passes(place, stmt):
                    return self._sink(stmt, place, at, arms)
            elif walk.bodies(user) or isinstance(user, walk.JUMPS) or self._blocks(user, stmt):
                return False
        return False

    def _blocks(self, other: Stmt, stmt: Assign) -> bool:
        # Each variable that lives across a call costs a store and a load.
        costly = walk.calls_out((other,)) and len(walk.variables(stmt.value)) > 1
        return costly or stmt.var in walk.results(other) or self.effects.disturbs(other, stmt.value)

    def _passes(self, branch: If, stmt: Assign) -> bool:
        """Whether the assignment can move past a small `if` that has nothing to do with it."""
        arms = branch.then + branch.otherwise
        plain = len(arms) < 4 and all(isinstance(inner, Assign | Store) for inner in arms)
        return plain and stmt.var not in walk.mentioned(arms) and not self._blocks(branch, stmt)

    def _needed_past(self, stmt: Stmt, var: Var) -> bool:
        if isinstance(stmt, If):
            return any(self._arm_needs(stmt, arm, var) for arm in walk.bodies(stmt))
        return not isinstance(stmt, walk.JUMPS) and var not in walk.results(stmt) and self.live.after(stmt, var)

    def _arm_needs(self, stmt: If, arm: Body, var: Var) -> bool:
        return self.live.before(arm[0], var) if arm else self.live.after(stmt, var)

    def _sink(self, stmt: Assign, branch: If, at: int, arms: dict[tuple[int, int], Body]) -> bool:
        needs = [self._arm_needs(branch, arm, stmt.var) for arm in walk.bodies(branch)]
        if needs[0] == needs[1] or not walk.bodies(branch)[needs[1]]:
            return False
        arms[at, needs[1]] = (*arms.get((at, needs[1]), ()), stmt)
        return True

    def _retarget(self, stmt: Stmt, var: Var, following: Body, current: list[Stmt], at: int) -> bool:
        """`t = f(); x = t;` becomes `x = f();`."""
        copy = current[at] if following else None
        if not isinstance(copy, Assign) or copy.value is not var or self._needed_past(following[0], var):
            return False
        if copy.var.is_global or (isinstance(stmt, Read) and not build.fits(var.type, copy.var.type)):
            return False
        current[at] = walk.map_results(stmt, lambda _: copy.var)
        return True
