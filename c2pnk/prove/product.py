"""Runs the two sides together. The Pancake leads, and the C follows it to each event, join and loop head.

A guide says where the C stops. What makes a proof is that every event is matched, every debt is paid, and every way
back to a loop's head is covered by an invariant, after the C has moved.
"""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import cast

from c2pnk.prove import reads, routines, terms
from c2pnk.prove.advice import Guide, Retry
from c2pnk.prove.code import TRAP, Event, Signature, Unknown
from c2pnk.prove.from_stubs import STUB
from c2pnk.prove.invariants import Invariant
from c2pnk.prove.link import HANDLERS, Entry, Linked
from c2pnk.prove.machine import RETURN, STORE, Machine, Urge
from c2pnk.prove.memory import STARTED_UP, objects
from c2pnk.prove.solver import Facts, Solver, relevant
from c2pnk.prove.state import Block, Fork, Frame, Mismatch, Side, State, Undefined, Wait, merge
from c2pnk.prove.terms import Term

ASTRAY = "a loop of the Pancake's that no loop of the C's keeps step with"
_GIVES_UP = "ffiwrong_start"

Position = tuple[int, ...]
Turn = Callable[[State], tuple[list[State], list[State]]]  # the states that come back to the head, and the others
Trying = Callable[[Entry], AbstractContextManager[object]]  # it may swallow a failure, and so give the entry up


class Failure(Exception):
    """A state in which the two sides could not be shown to agree."""

    def __init__(self, state: State, cause: Exception) -> None:
        super().__init__(str(cause))
        self.state, self.cause = state, cause


class _Pause(Exception):
    """Lets the C's other branches catch up, so that they can be merged."""


class Product(Machine):
    def __init__(self, linked: Linked, solver: Solver, guide: Callable[["Product"], Guide]) -> None:
        super().__init__(linked, solver, guide(self))
        linked.pancake.routines |= routines.proved(linked.pancake.functions, linked.pancake.routines, solver)
        self.witnesses: list[Facts] = []  # what held at the latest events

    # Entry points

    def start(self) -> State:
        linked = self.linked
        owned = (linked.source_objects, [*linked.target_objects, *linked.regions, *linked.pancake.cells])
        memories = [
            {item: Block(terms.ZEROS, item.initial) for item in items if item.kind == "private"} for items in owned
        ]
        state = State(Side(True, [], memories[0]), Side(False, [], memories[1]))
        self.configure(state)
        for constructor in linked.constructors:
            state.target.frames.append(Frame(constructor, {}))
            (state,) = self.run([state], lambda _: True)
        return state

    def enter(self, states: list[State], entry: Entry) -> list[State]:
        signature = entry.source.signature
        if not signature or signature != entry.target.signature or signature.copied or signature.result_size:
            raise Unknown(f"{entry.name} takes a struct in memory, or its stub takes other arguments")
        states = [state.copy() for state in states]
        is_late = self.linked.starts_in_c and entry.name in HANDLERS
        for state in states:
            if is_late and any(item.frozen and item not in state.source.memory for item in self.linked.source_objects):
                self.freeze(state)
            given = [self.draw(state, (entry.name, n), bits) for n, bits in enumerate(signature.widths)]
            self._enter(state.source, entry.source, given)
            self._enter(state.target, entry.target, given)
            state.has_moved = True
        return merge(self.run(states, lambda _: True))

    def events(self, states: list[State], entries: list[Entry], trying: Trying = nullcontext) -> list[Entry]:
        """Any number of calls, in any order: a loop like any other. Gives the entries that got through every turn."""
        kept = list(entries)

        def turn(state: State) -> tuple[list[State], list[State]]:
            after = []
            for entry in list(kept):
                kept.remove(entry)
                with trying(entry):
                    after += self.enter([state], entry)
                    kept.append(entry)
            return after, []

        for state in states:
            state.facts = relevant(state.facts, state.symbols())
        self.fixpoint(states, turn)
        return kept

    # The Pancake

    def run(self, states: list[State], is_inside: Callable[[Position], bool]) -> list[State]:
        """Runs states, the earliest first so that branches meet again, until they leave a region or return."""
        work: dict[Position, list[State]] = {}
        done: list[State] = []
        while True:
            for state in states:
                position = self.leader(state).position
                (work.setdefault(position, []) if position and is_inside(position) else done).append(state)
            if not work:
                return done
            group = work.pop(min(work))
            if len(group) > 1:
                group = self.joined(group)
            if group and self.leader(group[0]).frames[-1].step.op == "head":
                states = self.loop(group)
            elif group and _is_recursing(self.leader(group[0])):
                states = self.recursive_call(group)
            else:
                states = [after for state in group for after in self.lead(state)]

    def leader(self, state: State) -> Side:
        return state.target

    def recursive_call(self, states: list[State]) -> list[State]:
        """The Pancake has just entered a recursive function. Here it is simply run."""
        return [after for state in states for after in self.lead(state)]

    def lead(self, state: State) -> list[State]:
        """Runs the Pancake to its next jump, return, loop or event."""
        self.solver.check_time()
        side, urge = state.target, Urge()
        try:
            while True:
                op = side.frames[-1].step.op
                if event := self.step(state, side, urge):
                    return self.match(state, event)
                if op in ("jump", "branch", "return") or side.frames[-1].step.op == "head":
                    return [state]
                if side.frames[-1].at in side.frames[-1].function.joins or _is_recursing(side):
                    return [state]
        except Fork as fork:
            return [after for one in _cases(state, fork) for after in self.lead(one)]
        except Undefined as cause:
            return self.fail(state, Mismatch(f"the Pancake or the glue takes an undefined step: {cause}"))
        except Unknown as cause:
            return self.fail(state, cause)

    def fail(self, state: State, cause: Exception) -> list[State]:
        """Raises `Failure`, unless the C is sure to take an undefined step wherever the cause arises."""
        trial = state.given(terms.is_zero(cause.unless)) if isinstance(cause, Mismatch) else state.copy()
        if not self.solver.impossible(trial.facts):
            ends = self.follow([trial.copy()], Urge(is_forced=True, is_peek=True))
            if not all(self.solver.impossible(end.facts) for end, _ in ends):
                raise Failure(trial, cause)
        return []

    def require(self, state: State, mismatch: Mismatch) -> None:
        if not self.solver.holds(state.facts, mismatch.unless):
            self.fail(state, mismatch)
            state.assume(mismatch.unless)

    def pay(self, state: State) -> None:
        debts, state.debts = state.debts, ()
        if self.solver.all_hold(state.facts, [debt.condition for debt in debts]):
            return
        for condition, why, at in debts:
            self.require(state, Mismatch(f"the Pancake or the glue takes an undefined step: {why}", condition, at))

    # The C

    def follow(self, states: list[State], urge: Urge, since: State | None = None) -> list[tuple[State, Event | None]]:
        """Runs the C as far as the guide says, and at most to its next event."""
        pending, done, pace = states, list[tuple[State, Event | None]](), self.guide.pace(urge, since)
        urges = {one: replace(urge, is_forced=one, choice=urge.choice or pace.choice) for one in (False, True)}
        forked: list[State] = []  # which must not be merged before they have taken their step
        while pending or forked:
            if not forked:
                first = min(state.source.position for state in pending)
                forked = merge([state for state in pending if state.source.position == first])
                pending = [state for state in pending if state.source.position != first]
            state = forked.pop()
            side, event = state.source, None
            try:
                while side.frames and not event:
                    if (is_forced := pace.forces(state, len(pending) + len(done))) is None:
                        break
                    op = side.frames[-1].step.op
                    event = self.step(state, side, urges[is_forced])
                    state.has_moved = state.has_moved or not event
                    if (pending or forked) and op in ("jump", "branch", "return") and not event:
                        raise _Pause
            except _Pause:
                pending.append(state)
                continue
            except Fork as fork:
                if pace.forks(state, [*pending, *(one for one, _ in done)]):
                    forked += _cases(state, fork)
                    continue
            except Undefined:
                continue
            except Wait:
                pass
            except (Mismatch, Unknown) as cause:
                if not urge.is_peek:
                    self.fail(state, cause)
                    continue
            done.append((state, event))
        return done

    def joined(self, states: list[State]) -> list[State]:
        return merge([after for after, _ in self.follow(states, Urge())])

    def match(self, state: State, event: Event) -> list[State]:
        if any(frame.function.name == _GIVES_UP for frame in state.target.frames) and self.linked.configured:
            return self._give_up(state, event)
        failures = []
        for choice in self.guide.ways():
            try:
                return self._match(state.copy(), Urge(True, event, choice=choice))
            except Failure as failure:
                failures.append(failure)
        raise failures[0]

    def _give_up(self, state: State, event: Event) -> list[State]:
        """Specialised code tests what `init` has left, and may only stop if that is not as expected."""
        is_call = event.signature.what.startswith("a call") and repr(event.values[0]) == "&c2pnk_stop"
        if STARTED_UP in state.source.memory or not (is_call or event.signature.what == TRAP):
            return self.fail(state, Unknown("a stop for the configuration that is late, or that does more than stop"))
        if not self.solver.impossible(state.facts):
            self.linked.assumed.add("start-up may stop, if init leaves other values than were expected")
        if is_call:
            self.complete(state, state.target, event, [])
        return [state] * is_call

    def _match(self, state: State, urge: Urge) -> list[State]:
        theirs, matched = urge.event, []
        assert theirs
        if not state.source.frames:  # start-up, of which the C knows nothing
            if theirs.signature.what != RETURN or state.reads:
                raise Failure(state, Mismatch(f"start-up makes {_describe(theirs)}", values=theirs.values))
            self.pay(state)
            self.complete(state, state.target, theirs, [])
            return [state]
        for after, ours in self.follow([state], urge):
            if not ours:
                raise Failure(after, Unknown("the C as far as its next event"))
            bound, finish = theirs, cast(Callable[[list[Term]], list[Term]], list)
            try:
                if self.linked.stubs and theirs.signature.what.startswith(STUB):
                    ours, bound, finish = self.linked.stubs.bind(ours, theirs)
                self._compare(after, ours, bound)
            except (Mismatch, Unknown) as cause:
                self.fail(after, cause)
                continue
            signature = ours.signature
            widths = [*signature.results, *[64] * -(-signature.result_size // 8)]
            results = [self.draw(after, after.target.context, bits) for bits in widths]
            self.witnesses = [*self.witnesses[-7:], after.facts]
            if signature.what != TRAP:
                self.complete(after, after.source, ours, results)
                self.complete(after, after.target, theirs, finish(results))
                matched.append(after)
        return merge(matched)

    def _compare(self, state: State, ours: Event, theirs: Event) -> None:
        why = f"the C makes {_describe(ours)}, and the Pancake makes {_describe(theirs)}"
        shown = tuple(map(terms.defined, (*ours.values, *theirs.values)))
        if ours.signature != theirs.signature or len(ours.values) != len(theirs.values):
            raise Mismatch(why, values=shown)
        self.pay(state)
        for mine, other in zip(ours.values, theirs.values, strict=True):
            if hidden := [item for item in objects(mine) if not item.visible]:
                raise Unknown(f"the address of {hidden[0].name} may reach the outside, though the glue lacks it")
            if other.undefined & ~mine.undefined:
                raise Mismatch(f"{why}, with indeterminate bits", values=shown)
            keep = terms.ONES & ~mine.undefined
            self.require(
                state, Mismatch(why, terms.eq(terms.moved(mine, 0, keep), terms.moved(other, 0, keep)), values=shown)
            )
        if ours.signature.what == RETURN and state.source.frames[0].function.name == "init":
            self.freeze(state)
        if ours.signature.what == STORE and not ours.is_barrier:
            reads.plain_store(state, ours.values[0])
        else:
            reads.barrier(state)

    # Loops

    def loop(self, states: list[State]) -> list[State]:
        frame = states[0].target.frames[-1]
        head, loop = states[0].target.position, frame.step.data
        depth, urge = len(head) - 1, Urge(is_forced=True, routine=frame.function)

        def is_inside(position: Position) -> bool:
            return position[:depth] == head[:depth] and len(position) > depth and head[-1] < position[depth] < loop.end

        def body(entering: list[State]) -> tuple[list[State], list[State]]:
            for state in entering:
                state.target.frames[-1].at += 1
            after = self.run(entering, is_inside)
            return [s for s in after if s.target.position == head], [s for s in after if s.target.position != head]

        def aligned(arriving: list[State], since: State | None) -> list[State]:
            arrived = merge([after for state in arriving for after, _ in self.follow([state], urge, since)])
            self.guide.review(arrived, since)
            return arrived

        def turn(state: State) -> tuple[list[State], list[State]]:
            back, leaving = body([state.copy()])
            return aligned(back, state), leaving

        leaving, turns = list[State](), 0
        while states and self.guide.unrolls(states, turns):
            back, out = body(states)
            states, leaving, turns = self.joined(back), leaving + out, turns + 1
        if all(map(self._reduce, states)):
            back, out = body(states)
            return leaving + out + [s for state in back for s in self.fail(state, Unknown("a remainder's loop"))]
        while True:
            with suppress(Retry):
                return leaving + self.fixpoint(aligned([state.copy() for state in states], None), turn)

    def fixpoint(self, entering: list[State], turn: Turn) -> list[State]:
        """Takes a turn from each invariant that the guide gives, and gives the states that leave."""
        while True:
            started, met, leaving, is_kept = list[Invariant](), list[tuple[Invariant, State]](), list[State](), True
            queue = [(state.copy(), False) for state in entering]
            for state, is_back in queue:
                self.settle(state)
                try:
                    if is_back and not state.has_moved:
                        raise Unknown(ASTRAY)
                    invariant = self.guide.invariant(state.copy(), started)
                except Unknown as cause:
                    self.fail(state, cause)
                    continue
                met.append((invariant, state))
                if invariant in started:
                    is_kept &= self.guide.keeps(invariant, state.copy())
                elif is_kept:
                    started.append(invariant)
                    back, out = turn(invariant.instance(state.serial))
                    queue += [(one, True) for one in back]
                    leaving += out
            if is_kept:
                self.confirm(met)
                return leaving

    def settle(self, state: State) -> None:
        """Readies a state to be compared with an invariant."""
        self.pay(state)
        state.reads = tuple(read._replace(is_taken=True) if read.is_spare else read for read in state.reads)
        for side in (state.source, state.target):
            for item in [item for item in side.memory if item.is_temporary]:
                state.define(side, item)

    def confirm(self, met: list[tuple[Invariant, State]]) -> None:
        for invariant, state in met:
            if not invariant.covers(state, self.solver):
                raise Failure(state, Unknown("a loop, as the invariant that was guessed for it could not be confirmed"))

    def _reduce(self, state: State) -> bool:
        """If this loop takes a remainder, skips to its last test."""
        frame = state.target.frames[-1]
        load = partial(self._load, state, state.target, Urge())
        if not (found := routines.remainder_loop(frame, self.solver, load)):
            return False
        rest, step = found
        divisor = frame.variables[step]
        self.need(state, state.target, terms.truth(divisor), "a remainder by zero, which never ends")
        frame.variables |= {rest: terms.urem(frame.variables[rest], divisor), step: state.fresh()}
        state.assume(terms.implies(terms.truth(divisor), terms.ult(frame.variables[rest], divisor)))
        return True


def _is_recursing(side: Side) -> bool:
    return side.frames[-1].at == 0 and side.frames[-1].function.is_recursive


def _cases(state: State, fork: Fork) -> list[State]:
    return [state.given(fork.condition), state.given(terms.is_zero(fork.condition))]


def _describe(event: Event) -> str:
    signature: Signature = event.signature
    holes = ", ".join("{}" for _ in event.values)
    what = re.sub(r"^a call[^ ].*", "a call", signature.what).replace("{", "(").replace("}", ")")
    if what == "a call":
        return f"the call {{}}({holes[4:]})"
    if what == STORE:
        return f"a store of {signature.widths[1] // 8} bytes (address, value: {holes})"
    return f"{what} ({holes})" if holes else what
