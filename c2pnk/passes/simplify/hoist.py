"""Moves what a loop cannot change to before it, where that is cheaper.

In a loop with calls, a value that is kept must be saved and restored round each one, so only dear values move.
"""

from collections import Counter
from collections.abc import Iterator

from c2pnk.analysis import costs
from c2pnk.analysis.effects import Effects
from c2pnk.analysis.liveness import Liveness
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Assign, Body, Expr, If, Load, Loop, Stmt, Var
from c2pnk.ir.types import WORD

_MOST = 8  # values for one loop, to stay within the registers


def run(body: Body, effects: Effects) -> Body:
    if not walk.has_loop(body):
        return body
    live = Liveness(body)
    loops = (stmt for stmt in walk.statements(body) if isinstance(stmt, Loop))
    carried = {loop.label: {var for var in walk.assigned(loop.body) if live.before(loop, var)} for loop in loops}
    return walk.expand(body, lambda s: _loop(s, carried[s.label], effects) if isinstance(s, Loop) else (s,))


def _usual(body: Body) -> Iterator[Stmt]:
    """The statements that an iteration probably runs. An arm that jumps away is taken to be rare."""
    for stmt in body:
        yield stmt
        if isinstance(stmt, If):
            arms = [arm for arm in walk.bodies(stmt) if arm and walk.falls_through(arm)]
            yield from _usual(arms[0]) if len(arms) == 1 else ()


def _loop(loop: Loop, carried: set[Var], effects: Effects) -> Body:
    inside = walk.statements(loop.body)
    counts = Counter(var for stmt in inside for var in walk.results(stmt))
    threshold = costs.KEPT_ACROSS_CALL * sum(walk.calls_out((stmt,)) for stmt in loop.body)
    first = loop.body[: next((n for n, stmt in enumerate(loop.body) if not isinstance(stmt, Assign)), 0)]
    certain = list(walk.accesses(first))
    fixed: dict[Var, Expr] = {}
    kept: dict[int, Var] = {}
    before: list[Stmt] = []
    for stmt in _usual(loop.body):
        if not isinstance(stmt, Assign) or counts[stmt.var] > 1 or stmt.var in carried:
            continue
        if any(var in counts and var not in fixed for var in walk.variables(stmt.value)):
            continue
        loads = [part for part in walk.subexpressions(stmt.value) if isinstance(part, Load)]
        if any(
            effects.may_change_by_itself(load) or not any(_is_safe(load, o) for o in (None, *certain)) for load in loads
        ):
            continue
        if loads and any(effects.changed(other, loads) for other in inside):
            continue
        value = walk.substitute(fixed)(stmt.value)
        if len(walk.subexpressions(value)) > 30:
            continue
        fixed[stmt.var] = value
        if costs.of(value, effects.homes) > threshold and len(kept) < _MOST:
            kept[id(stmt)] = Var(stmt.var.name, WORD)
            before.append(Assign(kept[id(stmt)], value))
    body = walk.expand(
        loop.body, lambda s: (Assign(s.var, kept[id(s)]) if isinstance(s, Assign) and id(s) in kept else s,)
    )
    return (*before, Loop(loop.label, body))


def _is_safe(load: Load, certain: Load | Stmt | None) -> bool:
    """Whether a load may run even if the loop would not have got to it: its address is fixed and inside its object,
    or it is aligned and inside the object wherever an access that is `certain` is."""
    if not isinstance(certain, Load):
        return build.cannot_fault(load)
    (base, offset), (other_base, other) = build.split_offset(load.address), build.split_offset(certain.address)
    if base != other_base or len(load.access.targets) != 1 or len(certain.access.targets) != 1:
        return False
    (target,), (near,) = load.access.targets, certain.access.targets
    size = load.access.size
    if offset == other and size <= certain.access.size and (certain.access.aligned or not load.access.aligned):
        return True
    item, stride = target.object, target.stride
    if (
        item is None
        or not stride
        or (item, stride, target.offset - offset) != (near.object, near.stride, near.offset - other)
    ):
        return False
    last = target.offset + (item.size - certain.access.size - near.offset) // stride * stride
    return last + size <= item.size and not (stride % size or target.offset % size or item.align % size)
