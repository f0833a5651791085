"""Puts conditions back together, where the front end had to take them apart into statements.

It writes `a || b` as `flag = 1; if !a { ...; flag = b; }`. The flag goes if `b` has turned out to be harmless, or if
its one use can move to where its value is known. Memory is lowered by now, so every `Load` is of the heap.
"""

from collections import Counter
from dataclasses import replace

from c2pnk.ir import build, walk
from c2pnk.ir.nodes import (
    Apply,
    Assign,
    Binary,
    Body,
    Const,
    Continue,
    Exit,
    Expr,
    If,
    Load,
    Loop,
    Note,
    Read,
    Return,
    Stmt,
    Store,
    Var,
)
from c2pnk.passes.lower import blocks

_FARTHEST = 24  # statements
_LARGEST = 200  # nodes of an expression, with its macros expanded
_COPIED = 2  # statements


def restore(body: Body) -> Body:
    return blocks.tidy(_Restorer(body).body(body, None))


def jump_after(body: Body | list[Stmt], index: int, ending: Stmt | None) -> Stmt | None:
    """The jump that does the same as going on from a statement, given the one that stands for the body's end."""
    if index + 1 == len(body):
        return ending
    following = body[index + 1]
    value = following.value if isinstance(following, Return) else None
    is_short = isinstance(value, Const | None) or (isinstance(value, Var) and not value.temporary)
    return following if isinstance(following, walk.JUMPS) and is_short else None


class _Restorer:
    def __init__(self, body: Body) -> None:
        self.uses = Counter(expr for expr in walk.expressions(body) if type(expr) is Var)
        self.assignments = Counter(var for stmt in walk.statements(body) for var in walk.results(stmt))

    def body(self, body: Body, ending: Stmt | None) -> Body:
        done: list[Stmt] = []
        for index, stmt in enumerate(body):
            if isinstance(stmt, If):
                after = jump_after(body, index, ending)
                stmt = replace(stmt, then=self.body(stmt.then, after), otherwise=self.body(stmt.otherwise, after))
            elif isinstance(stmt, Loop):
                stmt = replace(stmt, body=_join_guards(self.body(stmt.body, Continue(stmt.label)), Exit(stmt.label)))
            else:
                stmt = walk.map_bodies(stmt, lambda inner: self.body(inner, None))
            done.append(stmt)
        index = 0
        while index < len(done):
            index = max(index - 1, 0) if self._substitute(done, index) or self._join(done, index) else index + 1
        for index in reversed(range(len(done))):
            if index + 1 < len(done):
                self._thread(done, index, jump_after(done, index + 1, ending))
        return tuple(map(_join_nested, done))

    def _substitute(self, done: list[Stmt], index: int) -> bool:
        """A macro's value is worked out where it is used, and a copy of a variable gives way to the variable."""
        stmt = done[index]
        if not isinstance(stmt, Assign) or not stmt.var.temporary or self.assignments[stmt.var] != 1:
            return False
        var, value, left = stmt.var, stmt.value, self.uses[stmt.var]
        is_copy = type(value) is Var
        if not is_copy and (left != 1 or not _has_macro(value)):
            return False
        changed: list[Stmt] = []
        for other in done[index + 1 : index + _FARTHEST]:
            count = sum(part is var for operand in walk.operands(other) for part in walk.subexpressions(operand))
            changed.append(walk.map_operands(other, walk.substitute({var: value})) if count else other)
            if count and any(_size(operand) > _LARGEST for operand in walk.operands(changed[-1])):
                return False
            if not (left := left - count):
                done[index : index + 1 + len(changed)] = changed
                self.uses.update([value] * (self.uses[var] - 1) if type(value) is Var else ())
                return True
            if not isinstance(other, (Read, Assign, Note, Store) if is_copy else (Read, Assign, Note)):
                return False
            if any(result.is_global or result in walk.variables(value) for result in walk.results(other)):
                return False
        return False

    def _flag(self, done: list[Stmt], index: int) -> tuple[If, Assign, int, int] | None:
        """An `if` that ends by setting a flag, that assignment, and where and to what the flag is first set."""
        branch = done[index]
        if not isinstance(branch, If) or branch.otherwise or not branch.then:
            return None
        last = branch.then[-1]
        if not isinstance(last, Assign) or not last.var.temporary or self.assignments[last.var] != 2:
            return None
        for at in range(index - 1, max(index - _FARTHEST, -1), -1):
            match done[at]:
                case Assign(var, Const(0 | 1 as first)) if var is last.var:
                    is_read = var in walk.expressions(done[at : index + 1])
                    return None if is_read else (branch, last, at, first)
        return None

    def _join(self, done: list[Stmt], index: int) -> bool:
        if not (found := self._flag(done, index)):
            return False
        branch, last, at, first = found
        if len(branch.then) > 1 or not build.is_truth(last.value) or not _harmless(last.value, branch.condition):
            return False
        left = build.negate(branch.condition) if first else branch.condition
        done[index] = Assign(last.var, Binary("||" if first else "&&", left, last.value), branch.location)
        del done[at]
        self.assignments[last.var] = 1
        return True

    def _thread(self, done: list[Stmt], index: int, after: Stmt | None) -> None:
        """`after` does the same as going on from the flag's use."""
        user = done[index + 1]
        value = user.value if isinstance(user, Return | Assign) else None
        is_choice = isinstance(done[index], If) and type(value) is Var and value.temporary and self.uses[value] == 1
        if is_choice and (sunk := _sink((done[index],), user)):
            self.assignments.update(walk.results(user) * 2)
            done[index : index + 2] = sunk
            return
        if not (found := self._flag(done, index)) or self.uses[found[1].var] != 1:
            return
        branch, last, at, first = found
        if not isinstance(user, If | Return) or walk.used(user) != {last.var}:
            return
        tested = walk.map_operands(user, walk.substitute({last.var: last.value}))
        settled = walk.map_operands(user, walk.substitute({last.var: Const(first)}))
        outcome = build.value_of(settled.condition) if isinstance(settled, If) else 1
        if outcome is None:
            return
        known, other = walk.bodies(settled)[:: 1 if outcome else -1] or ((settled,), ())
        code, inside = walk.without_notes(known), (*branch.then[:-1], tested)
        made: Body
        if len(code) <= _COPIED and not any(map(walk.bodies, code)) and not _has_spec(known):
            made = (If(branch.condition, inside, code, branch.location),)
            if not walk.falls_through(code):
                made = (If(build.negate(branch.condition), code, (), branch.location), *inside)
            self.uses.update(expr for expr in walk.expressions(code) if type(expr) is Var)
            self.assignments.update(var for stmt in code for var in walk.results(stmt))
        elif isinstance(tested, If) and (after or not walk.falls_through(other)):
            # The other arm jumps away, so the large one can follow both tests.
            leave = (*other, after) if after and walk.falls_through(other) else other
            second = If(build.negate(tested.condition) if outcome else tested.condition, leave, (), user.location)
            made = (If(branch.condition, (*branch.then[:-1], second), (), branch.location), *known)
        else:
            return
        done[index : index + 2] = made
        del done[at]


def _sink(body: Body, user: Stmt) -> Body:
    """Puts the use of a chosen value at the end of each arm. Empty unless each ends by assigning the value."""
    match body[-1] if body else None:
        case Assign(var, value) if (var,) == walk.operands(user):
            return (*body[:-1], walk.map_operands(user, lambda _: value))
        case If() as branch if (then := _sink(branch.then, user)) and (otherwise := _sink(branch.otherwise, user)):
            is_flat = isinstance(user, Return)
            return (
                *body[:-1],
                replace(branch, then=then, otherwise=() if is_flat else otherwise),
                *otherwise * is_flat,
            )
    return ()


def _has_spec(body: Body) -> bool:
    return any(isinstance(stmt, Note) and stmt.is_spec for stmt in body)


def _size(expr: Expr) -> int:
    return len(walk.subexpressions(walk.without_macros(expr)))


def _has_macro(expr: Expr) -> bool:
    return any(type(part) is Apply for part in walk.subexpressions(expr))


def _harmless(expr: Expr, before: Expr) -> bool:
    """Whether it has a macro in it, and may be evaluated wherever `before` is."""
    made = walk.subexpressions(walk.without_macros(before))
    loads = (part for part in walk.subexpressions(walk.without_macros(expr)) if type(part) is Load)
    return _has_macro(expr) and all(build.cannot_fault(load) or load in made for load in loads)


def _join_nested(stmt: Stmt) -> Stmt:
    match stmt:
        case If(first, (If(second, then, ()),), ()) if _harmless(second, first):
            return If(Binary("&&", first, second), then, (), stmt.location)
    return stmt


def _join_guards(body: Body, leave: Exit) -> Body:
    match body:
        case (If(first, (Exit() as one,), ()), If(second, (Exit() as two,), ()), *rest):
            if one == two == leave and _harmless(second, first):
                return _join_guards((If(Binary("||", first, second), (one,), (), body[0].location), *rest), leave)
    return body
