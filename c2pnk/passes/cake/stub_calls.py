"""Makes a whole domain's foreign calls fewer and cheaper. One costs a dozen instructions, and an operand four."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from c2pnk.analysis import ranges
from c2pnk.analysis.effects import Effects
from c2pnk.analysis.liveness import Liveness
from c2pnk.ir import build, walk
from c2pnk.ir.foreign import Assembly, Fence, Repeat, Series, Wrapper
from c2pnk.ir.nodes import Assign, Barrier, Binary, Body, Const, Exit, Expr, Foreign, If, Load, Loop, Stmt, Var
from c2pnk.ir.symbols import Program
from c2pnk.passes.simplify.forward import Facts, Forward

_MAINTENANCE = re.compile(r"\s*(dmb|dsb|isb|dc|ic|prfm|fence|cbo)\b[^;\n]*\s*")
_LARGEST_STEP = 2048  # that one instruction adds
_MOST_VARIANTS = 4  # of one stub, for the constants of one operand


def _assembly(stmt: Stmt) -> Assembly | None:
    operation = stmt.wrapper.operation if isinstance(stmt, Foreign) else None
    return operation if isinstance(operation, Assembly) else None


def _is_one_instruction(assembly: Assembly) -> bool:
    """Of those that leave the processor's own registers alone."""
    return set(assembly.clobbers) <= {"memory", "cc"} and bool(_MAINTENANCE.fullmatch(assembly.template))


def drop_empty(body: Body) -> Body:
    """Assembly with no instruction binds only the compiler."""

    def statement(stmt: Stmt) -> Body:
        found = _assembly(stmt)
        return (Barrier(stmt.location) if found and not (found.operands or found.template.strip()) else stmt,)

    return walk.expand(body, statement)


def repeat(body: Body) -> Body:
    """A loop that only gives its counter to one instruction, as cache maintenance does, runs inside that stub."""

    return _Repeating(Liveness(body)).run(body) if walk.has_loop(body) else body


class _Repeating(Forward):
    def __init__(self, live: Liveness) -> None:
        super().__init__()
        self.live = live

    def expression(self, expr: Expr, facts: Facts) -> Expr:
        return expr

    def statement(self, stmt: Stmt, facts: Facts) -> tuple[Body, Facts | None]:
        return super().statement(_as_call(stmt, self.live, facts.ranges) or stmt, facts)


def _as_call(loop: Stmt, live: Liveness, known: ranges.Known) -> Foreign | None:
    if not isinstance(loop, Loop) or len(loop.body) not in (3, 4):
        return None
    test, *named, call, step = loop.body
    match test, step:
        case If(Binary(">=+", Var() as counter, limit)), Assign(_, Binary("+", _, Const(size))) if size > 0:
            expected = (
                If(Binary(">=+", counter, limit), (Exit(loop.label),)),
                Assign(counter, build.add(counter, size)),
            )
        case _:
            return None
    values = {one.var: one.value for one in named if isinstance(one, Assign)}
    changed = {counter, *values}
    if (test, step) != expected or len(changed) <= len(named) or any(live.after(loop, var) for var in changed):
        return None
    if walk.reads_memory(limit) or changed & walk.variables(limit) or counter.type.bits != 64:
        return None
    if not (isinstance(call, Foreign) and (found := _assembly(call)) and _is_one_instruction(found)):
        return None
    if [(each.constraint, each.type.size, each.register, each.constant) for each in found.operands] != [
        ("r", 8, "", None)
    ]:
        return None
    operand = walk.substitute(values)(call.arguments[0])
    shift = next((bits for bits in range(64) if operand == build.binary("<<", counter, Const(bits))), None)
    if shift is None or size << shift >= _LARGEST_STEP:
        return None
    # The stub counts in the shifted values, so none of those may overflow.
    (first, _), (least, most) = bounds = ranges.of(counter, known), ranges.of(limit, known)
    if shift and (min(first, least) < 0 or max(bounds[0][1], most + size - 1) >> 64 - shift):
        return None
    ends = tuple(build.binary("<<", end, Const(shift)) for end in (counter, limit))
    return Foreign((), Wrapper(f"{call.wrapper.name}_each", Repeat(found, size << shift)), ends, call.location)


def join(body: Body, effects: Effects) -> Body:
    """A barrier goes into the stub of the call just before or after it, if only arithmetic lies between."""

    def is_barrier(stmt: Foreign) -> bool:
        found = _assembly(stmt)
        return stmt.wrapper.kind == "fence" and (found is None or _is_one_instruction(found))

    def is_free(stmt: Stmt, call: Foreign) -> bool:
        """Whether it can go before the call."""
        loads = (part for part in walk.expressions((stmt,)) if isinstance(part, Load))
        is_quiet = isinstance(stmt, Assign) and not any(stmt.var in walk.variables(each) for each in call.arguments)
        return is_quiet and not effects.changed(call, loads)

    def visit(inner: Body) -> Body:
        done: list[Stmt] = []
        for stmt in (walk.map_bodies(stmt, visit) for stmt in inner):
            at = next((n for n in reversed(range(len(done))) if not isinstance(done[n], Assign)), None)
            first = done[at] if at is not None else None
            if not (
                isinstance(first, Foreign) and isinstance(stmt, Foreign) and (is_barrier(first) or is_barrier(stmt))
            ):
                done.append(stmt)
                continue
            steps = (*_steps(first.wrapper), *_steps(stmt.wrapper))
            between = (*done[(at or 0) + 1 :], *(Assign(Var("operand"), each) for each in stmt.arguments))
            if len(steps) != 2 or first.wrapper.results or not all(is_free(one, first) for one in between):
                done.append(stmt)
                continue
            wrapper = Wrapper(f"{first.wrapper.name}_{stmt.wrapper.name}", Series(steps))
            del done[at or 0]
            done.append(Foreign(stmt.results, wrapper, (*first.arguments, *stmt.arguments), first.location))
        return tuple(done)

    return visit(body)


def _steps(wrapper: Wrapper) -> tuple[Assembly | Fence | Repeat, ...]:
    return (wrapper.operation,) if isinstance(wrapper.operation, Assembly | Fence | Repeat) else ()


def trim(program: Program) -> Program:
    """An operand that is constant at every call of a stub moves into it, and a result that none uses is left there."""
    calls: dict[Wrapper, list[Foreign]] = defaultdict(list)
    used: dict[int, list[bool]] = {}
    for definition in program.functions.values():
        live = Liveness(definition.body)
        for stmt in walk.statements(definition.body):
            if isinstance(stmt, Foreign) and _assembly(stmt):
                calls[stmt.wrapper].append(stmt)
                now = [live.after(stmt, var) for var in stmt.results] or [False] * stmt.wrapper.results
                used[id(stmt)] = [one or two for one, two in zip(now, used.get(id(stmt), now), strict=True)]
    changed: dict[int, Foreign] = {}
    for group, fixed in (found for same in calls.values() for found in _variants(same, frozenset())):
        wanted = [any(uses) for uses in zip(*(used[id(call)] for call in group), strict=True)]
        changed.update((id(call), _trimmed(call, fixed, wanted)) for call in group)
    return program.rewrite(lambda body: walk.expand(body, lambda stmt: (changed.get(id(stmt), stmt),)))


def _variants(calls: list[Foreign], fixed: frozenset[int]) -> Iterator[tuple[list[Foreign], frozenset[int]]]:
    """The calls in groups, each with the positions of the arguments that are one constant throughout it."""
    columns = [[build.value_of(call.arguments[at]) for call in calls] for at in range(len(calls[0].arguments))]
    counts = {at: len(set(values)) for at, values in enumerate(columns) if at not in fixed and None not in values}
    at = min(counts, key=counts.__getitem__, default=None)
    if at is None or counts[at] > _MOST_VARIANTS:
        yield calls, fixed
        return
    for value in dict.fromkeys(columns[at]):
        yield from _variants([call for call, own in zip(calls, columns[at], strict=True) if own == value], fixed | {at})


def _trimmed(call: Foreign, fixed: frozenset[int], wanted: list[bool]) -> Foreign:
    assembly = _assembly(call)
    assert assembly
    given, results = enumerate(call.arguments), iter(wanted)
    operands, arguments = [], []
    for operand in assembly.operands:
        is_dropped = operand.is_result and not next(results)
        if operand.is_given:
            at, value = next(given)
            arguments += [value] if at not in fixed else []
            operand = replace(operand, constant=build.value_of(value)) if at in fixed else operand
        operands.append(replace(operand, is_dropped=is_dropped))
    kept = tuple(var for var, is_wanted in zip(call.results, wanted, strict=False) if is_wanted)
    return Foreign(
        kept,
        replace(call.wrapper, operation=replace(assembly, operands=tuple(operands))),
        tuple(arguments),
        call.location,
    )
