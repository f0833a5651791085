"""Where the C should stop, so that each loop of the Pancake's keeps step with one of its own."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from c2pnk.prove import intrinsics, terms
from c2pnk.prove.advice import Retry
from c2pnk.prove.code import Loop, Operand, Step, Unknown
from c2pnk.prove.machine import Urge
from c2pnk.prove.product import Failure, Product
from c2pnk.prove.state import Fork, Frame, Side, State, Undefined, Wait
from c2pnk.prove.terms import Term, const
from c2pnk.search import choices

_FUEL = 300_000  # steps of the C, between two of the Pancake's
_MOST_FORKS = 40
_MOST_PATIENT = 3  # branches that are kept apart, in the hope of a read
_MOST_TURNS = 4100  # of a copy that is unrolled
_SHORT = 8  # turns of a loop that the translator may have unrolled
_AT_ONCE = ("set", "check", "load", "jump", "branch")
_TESTS = [terms.BINARY[name] for name in intrinsics.COMPARISONS]


@dataclass
class _Notes:
    """On one loop of the Pancake's."""

    passed: set[Loop] = field(default_factory=set)  # the C's loops that were taken to be unrolled, on the way to it
    short: set[Loop] = field(default_factory=set)  # those of them that may be its partner after all
    is_primed: bool = False  # its partner makes the reads for a test before it comes to its head
    skips: set[Any] = field(default_factory=set)  # outer loops of the C's that were merged into this one
    arrivals: int = 0  # how many loops had been entered when its latest turn began


class Pairing:
    def __init__(self, product: Product) -> None:
        self.product = product
        self.notes: dict[Loop, _Notes] = defaultdict(_Notes)
        self._arrivals = 0
        self.peeked_turns = 2  # for which the C is followed, to see whether it takes an undefined step

    def pace(self, urge: Urge, since: State | None) -> "_Pace":
        return _Pace(self, urge, since)

    def unrolls(self, states: list[State], turns: int) -> bool:
        if turns == _MOST_TURNS:
            raise Failure(states[0], Unknown("a copy's loop that does not end"))
        is_copy = "!unroll" in states[0].target.frames[-1].variables
        return is_copy or all(self._first_test(state, state.target)[0] for state in states)

    def review(self, arrived: list[State], since: State | None) -> None:
        if not arrived:
            return
        loop = arrived[0].target.frames[-1].step.data
        notes = self.notes[loop]
        if not since:
            is_missed = not loop.is_primed and all(state.source.frames[-1].step.op != "head" for state in arrived)
            if is_missed and notes.passed - notes.short:
                notes.short |= notes.passed
                raise Retry
            if loop.is_primed and not notes.is_primed and not any(map(self._reads_first, arrived)):
                notes.is_primed = True
                raise Retry
            notes.arrivals = self._arrivals = self._arrivals + 1
            return
        is_new = notes.arrivals == self._arrivals and since.source.context not in notes.skips
        if is_new and any(_is_nested(since.source, state.source) for state in arrived):
            notes.skips.add(since.source.context)
            raise Retry

    def is_passed(self, state: State, loop: Loop | None, since: State | None) -> bool:
        """Whether the C's loop has no partner: it was merged into another, or is short and unlike the Pancake's."""
        notes = self.notes[loop] if loop else _Notes()
        if state.source.context in notes.skips:
            return True
        is_over, test = self._first_test(state, state.source)
        if is_over and not (since and state.source.context == since.source.context):
            return True
        ours = state.source.frames[-1]
        if not self.product.linked.hints.is_optimised or ours.step.data in notes.short or not test:
            return False
        if loop and ours.function.name.startswith("reference_"):  # a library routine is never unrolled
            return False
        frame, (count, limit) = state.target.frames[-1], (terms.signed(term.data, 32) for term in test)
        live = frame.function.live[frame.at]
        compared = [frame.value(x) for x in _compared(frame) if x in live or not isinstance(x, str)] if loop else []
        is_unrolled = const(limit) not in compared and abs(limit - count) <= _SHORT
        if is_unrolled and not since:
            notes.passed.add(ours.step.data)
        return is_unrolled

    def _reads_first(self, state: State) -> bool:
        """Whether the C is at a loop's head, and reads shared memory before it next has to decide anything."""
        if state.source.frames[-1].step.op != "head":
            return False
        trial = state.copy()
        trial.reads = ()
        try:
            for _ in range(_FUEL // 1000):
                if trial.source.frames[-1].step.op == "branch" or self.product.step(trial, trial.source, Urge()):
                    break
        except (Wait, Fork, Undefined, Unknown) as stop:
            return isinstance(stop, Wait)
        return False

    def _first_test(self, state: State, side: Side) -> tuple[bool, list[Term]]:
        """Whether a loop is sure to end before it does anything, and the two constants that it first compares. A count
        that differs between branches that have met is taken at its most."""
        trial = state.copy()
        ahead = trial.source if side.is_source else trial.target
        frame, start, test = ahead.frames[-1], side.frames[-1], list[Term]()
        frame.at += 1
        with suppress(Wait, Fork, Undefined, Unknown):
            while start.at < frame.at < start.step.data.end and _is_at_once(step := frame.step):
                args = list(map(frame.value, step.args))
                if step.op == "branch" and args[0].op != "const":
                    break
                if step.op == "set" and step.data[1] == 1 and len(args) == 2 and _is_tested(frame) and not test:
                    is_small = args[0].mask < 2 * _SHORT and _operator(step) in ("ult", "slt")
                    is_fixed = args[1].op == "const" and (args[0].op == "const" or is_small)
                    test = [const(args[0].mask), args[1]] if is_fixed else [terms.ZERO, const(1 << 30)]
                self.product.step(trial, ahead, Urge())
        return frame.at >= start.step.data.end and len(trial.reads) == len(state.reads), test


class _Pace:
    """The C runs until it has had the Pancake's reads, and on as far as the urge says or as is certain."""

    def __init__(self, pairing: Pairing, urge: Urge, since: State | None) -> None:
        self.pairing, self.urge, self.since = pairing, urge, since
        self.is_forced, self.fuel, self.heads = urge.is_forced, _FUEL, 0
        self.loop: Loop | None = None  # that the Pancake is at

    def forces(self, state: State, others: int) -> bool | None:
        urge, frame, is_behind = self.urge, state.source.frames[-1], _is_behind(state)
        self.loop = state.target.frames[-1].step.data if urge.routine else None
        is_head, may_stop = frame.step.op == "head", state.has_moved and not urge.event
        if may_stop and not frame.at and self._is_paired(frame.function.name):
            return None
        if may_stop and is_head and urge.callee is None and self._stops(state, is_behind):
            return None
        self.fuel -= 1
        if self.fuel < 0 or (is_head and others > _MOST_FORKS):
            raise Unknown("a loop of the C's that no loop of the Pancake's keeps step with")
        # Reads may have changed places, so one that the Pancake has not made yet may be its next.
        is_patient = frame.step.op in ("load", "copy") and not urge.is_forced and others < _MOST_PATIENT
        is_primed = False
        if frame.step.op == "load" and self.loop and self.loop.is_primed:  # a volatile read is never a dropped one
            is_primed = self.pairing.notes[self.loop].is_primed or frame.step.data.mode == "volatile"
        return (is_behind and not is_patient) or (self.is_forced and not is_primed)

    def forks(self, state: State, others: list[State]) -> bool:
        is_last = all(state.source.position >= other.source.position for other in others)
        return (self.is_forced or _is_behind(state) or not is_last) and not (self.urge.is_peek and len(others) > 8)

    def choice(self, state: State, found: list[int]) -> int:
        """A doubtful one is put off until the next event, where each can be tried."""
        likeliest = next(choices.ways())(state, found)
        is_doubtful = state.reads[found[likeliest]].is_taken and not all(state.reads[n].is_taken for n in found)
        if is_doubtful and not self.urge.is_forced:
            raise Wait
        return likeliest

    def _is_paired(self, name: str) -> bool:
        """Whether the C, which has just entered a function, is to wait there for the Pancake's recursive call."""
        recursive = self.pairing.product.linked.pancake.recursive
        return name == self.urge.callee or (not self.urge.is_forced and name in recursive)

    def _stops(self, state: State, is_behind: bool) -> bool:
        """At a loop's head."""
        if self.urge.is_peek:
            self.heads += 1
            return self.heads > self.pairing.peeked_turns
        if (self.loop or is_behind) and self.pairing.is_passed(state, self.loop, self.since):
            return False
        self.is_forced &= not is_behind  # it only goes in for the reads that the Pancake made early
        return not is_behind


def _is_at_once(step: Step) -> bool:
    """A call counts if it is of a Pancake function that only returns, as `as_address` does."""
    if step.op == "call" and step.data is None and isinstance(callee := step.args[0], Term):
        return all(inner.op in ("jump", "return", "check") for inner in callee.data[0].code().steps)
    return step.op in _AT_ONCE


def _is_behind(state: State) -> bool:
    return any(not (read.is_taken or read.crossed or read.is_spare) for read in state.reads)


def _compared(frame: Frame) -> list[Operand]:
    """The operands of the first test in the Pancake's loop."""
    found: list[Operand] = []
    for step in frame.function.steps[frame.at : frame.step.data.end]:
        if step.op == "branch" and isinstance(step.args[0], str):
            return found
        found += step.args if step.op == "set" and step.data[0] in _TESTS else ()
    return []


def _is_tested(frame: Frame) -> bool:
    """Whether this step compares for a branch, and not for equality, which no counted loop goes on with."""
    return frame.function.steps[frame.at + 1].op == "branch" and _operator(frame.step) != "eq"


def _operator(step: Step) -> object:
    """LLVM's name for what a step of the C's computes."""
    return next(iter(getattr(step.data[0], "args", ())), None)


def _is_nested(outer: Side, inner: Side) -> bool:
    """Whether the C is at a loop's head in both, and the second loop is inside the first."""
    last, depth = outer.frames[-1], len(outer.frames) - 1
    if last.step.op != "head" or inner.frames[-1].step.op != "head" or len(inner.frames) <= depth:
        return False
    return (
        inner.context[: 2 * depth + 1] == outer.context[:-1] and last.at < inner.frames[depth].at < last.step.data.end
    )
