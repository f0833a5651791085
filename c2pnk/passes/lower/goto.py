"""`goto` → blocks and loops.

A forward jump leaves a block that ends at its label, and a backward one restarts a loop that starts there. Only a
jump into the middle of a loop needs a variable. So do many labels side by side, since their blocks would nest, and a
jump out of each would cost a test.
"""

from collections import Counter
from collections.abc import Iterable, Mapping

from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Assign, Block, Body, Const, Continue, Exit, Goto, If, Label, Loop, Mark, Stmt, Var
from c2pnk.ir.types import INT

_MOST_NESTED = 8  # labels


def remove(body: Body) -> Body:
    if not any(isinstance(stmt, Mark) for stmt in walk.statements(body)):
        return body
    return walk.expand(_structure(body), lambda stmt: (Exit(stmt.label) if isinstance(stmt, Goto) else stmt,))


def _jumps(body: Iterable[Stmt]) -> Counter[Label]:
    return Counter(stmt.label for stmt in walk.statements(body) if isinstance(stmt, Goto))


def _structure(body: Body) -> Body:
    """Every jump to a mark in `body` is itself in `body`."""
    if not any(isinstance(stmt, Mark) for stmt in walk.statements(body)):
        return body
    items = _open_entered(body)
    wanted = _jumps(items)
    if sum(isinstance(stmt, Mark) and stmt.label in wanted for stmt in items) > _MOST_NESTED:
        return _numbered([stmt for stmt in items if not isinstance(stmt, Mark) or stmt.label in wanted])
    done: list[Stmt] = []
    jumps: list[Counter[Label]] = []
    for stmt in _make_loops(items):
        if not isinstance(stmt, Mark):
            done.append(walk.map_bodies(stmt, _structure))
            jumps.append(_jumps((stmt,)))
        elif (first := next((i for i, found in enumerate(jumps) if stmt.label in found), None)) is not None:
            done[first:] = [Block(stmt.label, tuple(done[first:]))]
            jumps[first:] = [sum(jumps[first:], Counter())]
    return tuple(done)


def _numbered(items: list[Stmt]) -> Body:
    """A row of `if start_at <= n`, one for each label. A jump sets the number, and leaves its part or starts again."""
    parts: list[list[Stmt]] = [[]]
    numbers: dict[Label, int] = {}
    for stmt in items:
        if isinstance(stmt, Mark):
            numbers[stmt.label] = len(parts)
            parts.append([])
        else:
            parts[-1].append(walk.map_bodies(stmt, _structure))
    start, row = Var("start_at", INT), Label("jumps")
    done: list[Stmt] = []
    for number, part in enumerate(parts):
        end = Label("part")
        detours: Mapping[Stmt, Body] = {
            Goto(label): (Assign(start, Const(numbers[label])), Exit(end) if numbers[label] > number else Continue(row))
            for label in _jumps(part)
            if label in numbers
        }
        done.append(
            If(build.binary("<=", start, Const(number)), (Block(end, walk.replace_jumps(tuple(part), detours)),))
        )
    goes_back = Continue(row) in walk.statements(done)
    return (Assign(start, build.ZERO), *((Loop(row, (*done, Exit(row))),) if goes_back else done))


def _is_entered(body: Body, everywhere: Counter[Label]) -> bool:
    own = _jumps(body)
    return any(isinstance(stmt, Mark) and own[stmt.label] < everywhere[stmt.label] for stmt in walk.statements(body))


def _open_entered(body: Body) -> list[Stmt]:
    """Spell out with jumps each compound statement that is jumped into, so that its marks come to this level."""
    everywhere = _jumps(body)
    done, pending = [], list(reversed(body))
    while pending:
        stmt = pending.pop()
        if not any(_is_entered(nested, everywhere) for nested in walk.bodies(stmt)):
            done.append(stmt)
            continue
        end, start = Label("end"), Label("again")
        if isinstance(stmt, If):
            skip = If(build.negate(stmt.condition), (Goto(start),))
            opened = (skip, *stmt.then, Goto(end), Mark(start), *stmt.otherwise, Mark(end))
        else:
            assert isinstance(stmt, Loop | Block)
            inner = walk.replace_jumps(
                stmt.body, {Exit(stmt.label): (Goto(end),), Continue(stmt.label): (Goto(start),)}
            )
            opened = (Mark(start), *inner, *((Goto(start),) if isinstance(stmt, Loop) else ()), Mark(end))
        pending += reversed(opened)
    return done


def _make_loops(items: list[Stmt]) -> list[Stmt]:
    last_jump = {label: index for index, stmt in enumerate(items) for label in _jumps((stmt,))}
    done: list[Stmt] = []
    index = 0
    while index < len(items):
        head = items[index]
        done.append(head)
        index += 1
        if not isinstance(head, Mark) or last_jump.get(head.label, -1) < index:
            continue
        start, end = index, last_jump[head.label]
        while index <= end:
            if isinstance(inner := items[index], Mark):
                end = max(end, last_jump.get(inner.label, -1))
            index += 1
        done = _loop(done, head.label, items[start:index])
    return done


def _loop(before: list[Stmt], head: Label, inside: list[Stmt]) -> list[Stmt]:
    loop, entry = Label(head.name), Var("enter_at")
    from_outside = _jumps(before)
    entered = [stmt.label for stmt in inside if isinstance(stmt, Mark) and stmt.label in from_outside]
    body = (*walk.replace_jumps(tuple(inside), {Goto(head): (Continue(loop),)}), Exit(loop))
    if not entered:
        return [*before, Loop(loop, body)]
    numbers = {label: Const(number) for number, label in enumerate(entered, 1)}
    detours: Mapping[Stmt, Body] = {Goto(label): (Assign(entry, n), Goto(head)) for label, n in numbers.items()}
    dispatch = [If(build.binary("==", entry, n), (Assign(entry, build.ZERO), Goto(to))) for to, n in numbers.items()]
    return [Assign(entry, build.ZERO), *walk.replace_jumps(tuple(before), detours), Loop(loop, (*dispatch, *body))]
