"""Which divisors are sure to be powers of two. Zero counts as one, since C leaves dividing by it undefined."""

from collections.abc import Callable

from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Binary, Expr, Load, Var, Wrap
from c2pnk.ir.symbols import Definition


class PowersOfTwo:
    def __init__(self, definition: Definition, is_one: Callable[[Load], bool]) -> None:
        self._is_one = is_one
        self._values = walk.values_given(definition)
        self._known: dict[Var, bool] = {}

    def holds(self, expr: Expr | None) -> bool:
        match expr:
            case None:
                return False
            case Var():
                if expr not in self._known:
                    self._known[expr] = False
                    self._known[expr] = not expr.is_global and all(map(self.holds, self._values[expr]))
                return self._known[expr]
            case Load():
                return any(promise.kind == "pow2" for promise in expr.access.promises) or self._is_one(expr)
            case Wrap() if not expr.type.signed:
                return self.holds(expr.operand)
            case Binary("<<" | ">>>") if self.holds(expr.left):
                return True
        value = build.value_of(expr)
        return value is not None and (value == 0 or build.is_power_of_two(value))
