"""Propagates constants, copies and known conditions, reuses values and loads, and forwards stores."""

from collections.abc import Callable, Iterable

from c2pnk.analysis import ranges
from c2pnk.analysis.effects import Effects
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import (
    Address,
    Assign,
    Binary,
    Block,
    Body,
    CodeAddress,
    Const,
    Expr,
    If,
    Load,
    Loop,
    Stmt,
    Store,
    Var,
    Wrap,
)  # fmt: skip
from c2pnk.ir.types import Int
from c2pnk.passes.simplify import algebra
from c2pnk.passes.simplify.forward import Facts, Forward

_HARMLESS = frozenset({Assign, If, Loop, Block, *walk.JUMPS})  # in themselves, to what is known of memory


def run(body: Body, effects: Effects, known: Callable[[Load], int | None] | None = None) -> Body:
    """`known` gives the value of a load, if it has only ever one."""
    return _Propagation(effects, known).run(body)


def _hides_a_load(expr: Expr, may_be_one: bool) -> bool:
    """A store ends what is known of a load, but not of an expression with one inside. So none such is remembered."""
    return any(type(part) is Load for part in walk.subexpressions(expr)[may_be_one:])


class _Propagation(Forward):
    def __init__(self, effects: Effects, known: Callable[[Load], int | None] | None) -> None:
        super().__init__()
        self.effects, self.known = effects, known

    def expression(self, expr: Expr, facts: Facts) -> Expr:
        def step(node: Expr) -> Expr:
            if type(node) is Const:
                return node
            if self.known and type(node) is Load and (value := self.known(node)) is not None:
                return Const(value)
            if type(node) is not Var:
                node = algebra.fast(node, facts.ranges)
            elif (found := facts.ranges.get(node)) and found[0] == found[1]:
                return facts.equal[node].value if node in facts.equal else Const(found[0])
            known = facts.equal.get(node)
            return node if known is None else algebra.fast(known.value, facts.ranges)

        return walk.rewrite(step, expr)

    def assume(self, condition: Expr, facts: Facts) -> None:
        super().assume(condition, facts)
        if isinstance(condition, Binary) and condition.operator == "&&":
            self.assume(build.truth(condition.left), facts)
            self.assume(build.truth(condition.right), facts)
        elif build.is_truth(condition) and not walk.reads_memory(condition):
            facts.remember(condition, build.ONE)
            facts.remember(build.negate(condition), build.ZERO)
            if isinstance(condition, Binary) and isinstance(condition.left, Wrap) and condition.operator != "||":
                sides = (ranges.of(side, facts.ranges) for side in (condition.left, condition.right))
                low, high = ranges.narrowed(condition.operator, *sides)
                if low == high:
                    facts.remember(condition.left, Const(low))

    def enter(self, loop: Loop, facts: Facts) -> None:
        super().enter(loop, facts)
        # A loop may be waiting for another component.
        self._drop(facts, [k for k in facts.equal if isinstance(k, Load) and self.effects.may_change_by_itself(k)])
        for stmt in walk.statements(loop.body):
            self._clobber(stmt, facts)

    def statement(self, stmt: Stmt, facts: Facts) -> tuple[Body, Facts | None]:
        made, after = super().statement(stmt, facts)
        if isinstance(stmt, Loop) and after is not None:
            # To bring a value out of a loop costs more than to work it out again.
            inside = walk.assigned(stmt.body)
            self._drop(
                after, [k for k, fact in after.equal.items() if not inside.isdisjoint(walk.variables(fact.value))]
            )
        return made, after

    def after(self, stmt: Stmt, facts: Facts) -> Body:
        if isinstance(stmt, Assign) and stmt.value is stmt.var:
            return ()
        self._clobber(stmt, facts)
        super().after(stmt, facts)
        if any(_hides_a_load(operand, isinstance(stmt, Assign)) for operand in walk.operands(stmt)):
            return (stmt,)
        if isinstance(stmt, Assign) and stmt.var not in walk.variables(stmt.value):
            facts.remember(*((stmt.var, stmt.value) if self._is_cheap(stmt.value) else (stmt.value, stmt.var)))
        elif isinstance(stmt, Store) and self.effects.is_private(stmt) and not stmt.access.volatile:
            facts.remember(Load(stmt.address, stmt.access), build.wrap(stmt.value, Int(stmt.access.size * 8, False)))
        return (stmt,)

    def _is_cheap(self, expr: Expr) -> bool:
        base, _ = build.split_offset(expr)
        is_fixed = isinstance(base, Address) and bool(self.known or not self.effects.homes.in_c(base.object))
        # To test a comparison again is cheaper than to keep its outcome.
        comparison = (
            isinstance(expr, Binary) and expr.operator in build.COMPARISONS and len(walk.subexpressions(expr)) < 9
        )
        return comparison or is_fixed or isinstance(base, Var | Const | CodeAddress)

    def _clobber(self, stmt: Stmt, facts: Facts) -> None:
        if type(stmt) in _HARMLESS:
            return
        self._drop(facts, self.effects.changed(stmt, [key for key in facts.equal if type(key) is Load]))
        if type(stmt) in walk.CALLS:
            # To keep a value across a call costs as much as to load it again.
            self._drop(
                facts,
                [k for k, fact in facts.equal.items() if not (isinstance(k, Var) or isinstance(fact.value, Const))],
            )

    def _drop(self, facts: Facts, keys: Iterable[Expr]) -> None:
        for key in keys:
            del facts.equal[key]
