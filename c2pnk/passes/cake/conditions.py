"""Shapes conditions for cake, in which `&&` costs about ten instructions and two nested tests about four."""

from c2pnk.analysis import ranges
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Assign, Binary, Block, Body, Const, Continue, Exit, Expr, If, Label, Stmt, Var
from c2pnk.ir.types import BOOL
from c2pnk.passes.simplify.forward import Facts, Forward

_COPIED = 12
_INEQUALITIES = ("<", "<=", ">", ">=")


def shape(body: Body) -> Body:
    return walk.expand(body, lambda s: _branch(s.condition, s.then, s.otherwise) if isinstance(s, If) else (s,))


def _branch(condition: Expr, then: Body, otherwise: Body) -> Body:
    if not isinstance(condition, Binary) or condition.operator not in ("&&", "||"):
        return (If(condition, then, otherwise),)
    left, right = build.truth(condition.left), build.truth(condition.right)
    both = condition.operator == "&&"
    if inside := _interval(*((left, right) if both else (build.negate(left), build.negate(right))), {}):
        return (If(inside if both else build.negate(inside), then, otherwise),)
    if both and walk.size(otherwise) <= _COPIED:
        return _branch(left, _branch(right, then, otherwise), walk.relabel(otherwise))
    if not both and walk.size(then) <= _COPIED:
        return _branch(left, then, _branch(right, walk.relabel(then), otherwise))
    if not both:
        return _branch(build.negate(condition), otherwise, then)
    if not walk.falls_through(then):
        return (*_branch(condition, then, ()), *otherwise)
    if any(isinstance(stmt, Exit | Continue) for stmt in walk.statements(then + otherwise)):
        met = Var("met", BOOL)
        return (Assign(met, build.ZERO), *_branch(condition, (Assign(met, build.ONE),), ()), If(met, then, otherwise))
    end = Label("tested")
    return (Block(end, (*_branch(condition, (*then, Exit(end)), ()), *otherwise)),)


class Intervals(Forward):
    """Joins nested tests of one value, where its range allows, as well as dropping masks."""

    def statement(self, stmt: Stmt, facts: Facts) -> tuple[Body, Facts | None]:
        match stmt:
            case If(first, (If(second, then, otherwise),)) if otherwise == stmt.otherwise:
                if inside := _interval(build.truth(first), build.truth(second), facts.ranges):
                    stmt = If(inside, then, otherwise)
        return super().statement(stmt, facts)


def _interval(first: Expr, second: Expr, known: ranges.Known) -> Expr | None:
    """Two tests of one value against constants, as one unsigned comparison."""
    if not (isinstance(first, Binary) and isinstance(second, Binary) and first.left == second.left):
        return None
    low, high = start = ranges.of(first.left, known)
    for test in (first, second):
        if not isinstance(test.right, Const) or test.operator not in build.COMPARISONS:
            return None
        number = test.right.value
        exact = test.operator in _INEQUALITIES or (test.operator == "!=" and number in start)
        if not (exact or (test.operator.endswith("+") and low >= 0 and number >= 0)):
            return None
        low, high = ranges.narrowed(test.operator, (low, high), (number, number))
    return Binary("<=+", build.add(first.left, -low), build.const(high - low)) if low <= high else None
