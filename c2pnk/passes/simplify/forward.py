"""The walk that the forward passes share: it carries what is known down a body, and rewrites as it goes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import islice

from c2pnk.analysis import ranges
from c2pnk.analysis.ranges import Range
from c2pnk.base.frozen import frozen
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Assign, Block, Body, Const, Exit, Expr, If, Label, Loop, Stmt, Store, Var
from c2pnk.passes.simplify import algebra

_MOST_FACTS = 64  # older ones are forgotten, which keeps the walk linear


@frozen
class Equal:
    value: Expr
    mentions: set[Var]


@dataclass(slots=True)
class Facts:
    ranges: dict[Var, Range] = field(default_factory=dict)
    equal: dict[Expr, Equal] = field(default_factory=dict)  # expressions with a cheaper way to get their value
    mentioned: set[Var] = field(default_factory=set)  # all that `equal` has ever mentioned, here or in a copy

    def copy(self) -> Facts:
        if len(self.ranges) > _MOST_FACTS:
            self.ranges = dict(islice(self.ranges.items(), len(self.ranges) - _MOST_FACTS, None))
        return Facts(self.ranges.copy(), self.equal.copy(), self.mentioned)

    def forget(self, variables: Collection[Var]) -> None:
        for var in variables:
            self.ranges.pop(var, None)
        if stale := self.mentioned.intersection(variables):
            for key in [key for key, fact in self.equal.items() if not fact.mentions.isdisjoint(stale)]:
                del self.equal[key]

    def remember(self, expr: Expr, value: Expr) -> None:
        mentions = walk.variables(expr) | walk.variables(value)
        self.equal[expr] = Equal(value, mentions)
        self.mentioned |= mentions
        if len(self.equal) > _MOST_FACTS:
            # A copy that is forgotten keeps two variables alive, so others go first.
            oldest = islice(self.equal, _MOST_FACTS // 2)
            del self.equal[next((key for key in oldest if not isinstance(key, Var)), next(iter(self.equal)))]


def join(first: Facts | None, second: Facts | None) -> Facts | None:
    """None means that control does not get there."""
    if first is None or second is None:
        return first or second
    return Facts(
        {
            v: one if one is two else ranges.hull(one, two)
            for v, one in first.ranges.items()
            if (two := second.ranges.get(v))
        },
        {key: fact for key, fact in first.equal.items() if (other := second.equal.get(key)) is fact or other == fact},
        first.mentioned,
    )


class Forward:
    """As it stands it follows ranges alone, and drops the masks that they make needless."""

    def __init__(self) -> None:
        self._leaving: dict[Label, Facts | None] = {}

    def run(self, body: Body) -> Body:
        return self.body(body, Facts())[0]

    def expression(self, expr: Expr, facts: Facts) -> Expr:
        return walk.rewrite(lambda node: algebra.readable(node, facts.ranges), expr)

    def after(self, stmt: Stmt, facts: Facts) -> Body:
        """Update the facts for a simple statement, and give what takes its place."""
        if type(stmt) is not Assign or stmt.var.is_global:
            facts.forget(walk.results(stmt))
            return (stmt,)
        (least, most), (low, high) = ranges.of(stmt.value, facts.ranges), ranges.of_type(stmt.var.type)
        facts.forget((stmt.var,))
        if (low < least or most < high) and max(low, least) <= min(high, most):
            facts.ranges[stmt.var] = max(low, least), min(high, most)
        return (stmt,)

    def assume(self, condition: Expr, facts: Facts) -> None:
        facts.ranges |= ranges.refinements(condition, facts.ranges)

    def enter(self, loop: Loop, facts: Facts) -> None:
        """Keep only what holds at the start of every iteration."""
        steps: dict[Var, set[int]] = defaultdict(set)
        for stmt in walk.statements(loop.body):
            for var in walk.results(stmt):
                base, step = build.split_offset(stmt.value) if isinstance(stmt, Assign) else (None, 0)
                steps[var].add((step > 0) - (step < 0) if base is var else 0)
        # A narrow counter that is stepped without a mask cannot wrap, so it stays on one side of where it started.
        starts = {var: facts.ranges[var] for var in steps if var in facts.ranges and var.type.bits < 64}
        facts.forget(steps)
        for var, (low, high) in starts.items():
            if steps[var] in ({1}, {-1}):
                facts.ranges[var] = (low, var.type.highest) if steps[var] == {1} else (var.type.lowest, high)

    def body(self, body: Body, start: Facts) -> tuple[Body, Facts | None]:
        done: list[Stmt] = []
        facts: Facts | None = start
        for stmt in body:
            if facts is None:
                break
            made, facts = self.statement(stmt, facts)
            done += made
        return tuple(done), facts

    def statement(self, stmt: Stmt, facts: Facts) -> tuple[Body, Facts | None]:
        stmt = walk.map_operands(stmt, lambda expr: self.expression(expr, facts))
        match stmt:
            case Assign():
                return self.after(stmt, facts), facts
            case If(Const(value)):
                return self.body(stmt.then if value else stmt.otherwise, facts)
            case If():
                other = facts.copy()
                self.assume(stmt.condition, facts)
                self.assume(build.negate(stmt.condition), other)
                (then, first), (otherwise, second) = self.body(stmt.then, facts), self.body(stmt.otherwise, other)
                return (If(stmt.condition, then, otherwise, stmt.location),), join(first, second)
            case Loop():
                self.enter(stmt, facts)
                inside, _ = self.body(stmt.body, facts)
                return (Loop(stmt.label, inside, stmt.location),), self._leaving.pop(stmt.label, None)
            case Block():
                inside, end = self.body(stmt.body, facts)
                return (Block(stmt.label, inside),), join(end, self._leaving.pop(stmt.label, None))
            case Exit():
                self._leaving[stmt.label] = join(facts, self._leaving.get(stmt.label))
            case Store() if stmt.access.size < 8:
                stmt = replace(stmt, value=algebra.demand(stmt.value, (1 << stmt.access.size * 8) - 1))
        return ((stmt,), None) if isinstance(stmt, walk.JUMPS) else (self.after(stmt, facts), facts)


def drop_masks(body: Body) -> Body:
    return Forward().run(body)
