"""The first difference between what the C did in one event and what its translation did.

Milestones must be the same. Between two, the volatile accesses must be the same, in order, and so must the net
effect of all writes. Other accesses may differ, as a translation merges loads and splits copies.
"""

from collections.abc import Iterator
from itertools import zip_longest

from c2pnk.base.frozen import frozen
from c2pnk.compare.emulator.memory import Memory
from c2pnk.compare.emulator.trace import Access, Milestone, Place, Step
from c2pnk.compare.own_memory import contents_difference

_END = Milestone("does nothing more")


@frozen
class Difference:
    c: str
    pancake: str
    c_place: Place
    pancake_place: Place


def first_difference(c: list[Step], pancake: list[Step], memory: Memory) -> Difference | None:
    """`c` is a trace of traced C, and `memory` the C's."""
    accesses = [step for step in c if isinstance(step, Access)]
    volatile = {byte for access in accesses if access.volatile for byte in access.span}
    plain = [access.span for access in accesses if not access.volatile]

    def is_free(access: Access) -> bool:
        """Pancake has no volatile, so an access that matches none of the C's is judged by what it touches."""
        if volatile.isdisjoint(access.span) and not _is_device(access, memory):
            return True
        return all(any(byte in span for span in plain) for byte in access.span)

    for (c_steps, c_end), (steps, end) in zip_longest(_stretches(c), _stretches(pancake), fillvalue=([], _END)):
        expected = [access for access in reversed(c_steps) if access.volatile]
        for access in steps:
            if expected and _same(access, expected[-1]):
                expected.pop()
            elif not is_free(access):
                return _differ(expected[-1] if expected else c_end, access, memory)
        if expected:
            return _differ(expected[-1], end, memory)
        if not c_end.matches(end):
            return _differ(c_end, end, memory)
        if found := _memory_difference(c_steps, steps, c_end, end, memory):
            return found
        if texts := contents_difference(c_end, end):
            return Difference(*texts, c_end.place, end.place)
    return None


def difference_in_work(c: list[Step], pancake: list[Step], memory: Memory) -> Difference | None:
    """The looser test that optimised C allows: milestones and device accesses in order, and memory at the end."""

    def ordered(trace: list[Step]) -> list[Step]:
        return [step for step in trace if isinstance(step, Milestone) or _is_device(step, memory)]

    for left, right in zip_longest(ordered(c), ordered(pancake), fillvalue=_END):
        if _describe(left, memory) != _describe(right, memory):
            return _differ(left, right, memory)
    c_steps, steps = ([step for step in trace if isinstance(step, Access)] for trace in (c, pancake))
    return _memory_difference(c_steps, steps, Milestone("finishes"), Milestone("finishes"), memory)


def _is_device(access: Access, memory: Memory) -> bool:
    return memory.area(access.address).device


def _stretches(trace: list[Step]) -> Iterator[tuple[list[Access], Milestone]]:
    accesses: list[Access] = []
    for step in trace:
        if isinstance(step, Access):
            accesses.append(step)
        else:
            yield accesses, step
            accesses = []


def _same(left: Access, right: Access) -> bool:
    return left[:2] == right[:2] and (left.overwritten is None) == (right.overwritten is None)


def _describe(step: Step, memory: Memory) -> str:
    if isinstance(step, Milestone):
        return step.text
    value = f"{int.from_bytes(step.data[:8], 'little'):#x} ({8 * len(step.data)} bits)"
    place = memory.describe(step.address)
    return f"reads {value} from {place}" if step.overwritten is None else f"writes {value} to {place}"


def _differ(c: Step, pancake: Step, memory: Memory) -> Difference:
    return Difference(_describe(c, memory), _describe(pancake, memory), c.place, pancake.place)


def _memory_difference(
    c: list[Access], pancake: list[Access], c_end: Milestone, end: Milestone, memory: Memory
) -> Difference | None:
    writes = [[access for access in side if access.overwritten is not None] for side in (c, pancake)]
    if [access[:2] for access in writes[0]] == [access[:2] for access in writes[1]]:
        return None
    initial: dict[int, int] = {}
    finals: list[dict[int, int]] = [{}, {}]
    for side, final in zip(writes, finals, strict=True):
        for access in reversed(side):
            initial.update(zip(access.span, access.overwritten or b"", strict=True))
        for access in side:
            final.update(zip(access.span, access.data, strict=True))

    for byte in sorted({byte for byte, _ in finals[0].items() ^ finals[1].items()}):
        left, right = (final.get(byte, initial[byte]) for final in finals)
        if (left ^ right) & ~memory.area(byte).ignored.get(byte, 0):
            last = [next((access for access in reversed(side) if byte in access.span), None) for side in writes]
            span = min((access.span for access in last if access), key=len)
            span = span if len(span) <= 8 else range(byte, byte + 1)
            values = [int.from_bytes(bytes(final.get(b, initial[b]) for b in span), "little") for final in finals]
            where = f"in {memory.describe(span.start)}"
            return Difference(
                f"has {values[0]:#x} {where} when it {c_end.text}",
                f"has {values[1]:#x}",
                last[0].place if last[0] else c_end.place,
                last[1].place if last[1] else end.place,
            )
    return None
