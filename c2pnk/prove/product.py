"""Runs the two sides together. The Pancake leads, and the C follows it to each event, join and loop head.

Where the C is made to stop is only a heuristic. What makes a proof is that every event is matched, every debt is
paid, and every way back to a loop's head is covered by an invariant, after the C has moved.
"""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

from c2pnk.prove import invariants, reads, routines, terms
from c2pnk.prove.code import TRAP, Event, Loop, Signature, Unknown
from c2pnk.prove.from_stubs import STUB
from c2pnk.prove.invariants import Guesser, Invariant, Lessons
from c2pnk.prove.link import HANDLERS, Entry, Linked
from c2pnk.prove.machine import RETURN, STORE, Urge
from c2pnk.prove.memory import STARTED_UP, objects
from c2pnk.prove.solver import Facts, Solver, relevant
from c2pnk.prove.state import Block, Fork, Frame, Mismatch, Side, State, Undefined, Wait, merge
from c2pnk.prove.terms import Term, const

_FUEL = 300_000  # steps of the C, between two of the Pancake's
_MOST_CHOICES = 30
_MOST_FORKS = 40
_MOST_HEADS = 24  # invariants for one loop
_GIVES_UP = "ffiwrong_start"
_AT_ONCE = ("set", "check", "load", "jump", "branch")
_SHORT = 8  # turns of a loop that the translator may have unrolled

Position = tuple[int, ...]
Turn = Callable[[State], tuple[list[State], list[State]]]  # the states that come back to the head, and the others


class Failure(Exception):
    """A state in which the two sides could not be shown to agree."""

    def __init__(self, state: State, cause: Exception) -> None:
        super().__init__(str(cause))
        self.state, self.cause = state, cause


class _Pause(Exception):
    """Lets the C's other branches catch up, so that they can be merged."""


class _Restart(Exception):
    """A loop was paired with the wrong one of the C's."""


class Product(Guesser):
    def __init__(self, linked: Linked, solver: Solver) -> None:
        super().__init__(linked, solver)
        linked.pancake.routines |= routines.proved(linked.pancake.functions, linked.pancake.routines, solver)
        self.lessons: dict[Any, Lessons] = {}
        self.fixpoints = 0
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

    def events(self, states: list[State], entries: list[Entry], starting: Callable[[Entry], None]) -> None:
        """Any number of calls of these entry points, in any order: a loop like any other."""

        def turn(state: State) -> tuple[list[State], list[State]]:
            after = []
            for entry in entries:
                starting(entry)
                after += self.enter([state], entry)
            return after, []

        for state in states:
            state.facts = relevant(state.facts, state.symbols())
        self.fixpoint(states, turn)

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
        debts, state.debts = [debt for debt in state.debts if debt.condition not in state.facts], ()
        if len(debts) > 1 and self.solver.holds(state.facts, terms.both(debt.condition for debt in debts)):
            return
        for condition, why, at in debts:
            self.require(state, Mismatch(f"the Pancake or the glue takes an undefined step: {why}", condition, at))

    # The C

    def follow(self, states: list[State], urge: Urge, loop: Loop | None = None) -> list[tuple[State, Event | None]]:
        """Runs the C until it has had the Pancake's reads, and on as far as `urge` says or as is certain."""
        pending, done, fuel, heads = states, list[tuple[State, Event | None]](), _FUEL, 0
        forced, now = replace(urge, is_forced=True), urge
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
                    is_behind = any(not (read.is_taken or read.crossed or read.is_spare) for read in state.reads)
                    op = side.frames[-1].step.op
                    if not side.frames[-1].at and state.has_moved and not urge.event and self._is_paired(side, urge):
                        break
                    if op == "head" and state.has_moved and not urge.event and urge.callee is None:
                        heads += 1
                        is_passed = not urge.is_peek and bool(loop or is_behind) and self._is_passed(state, loop)
                        if heads > 2 if urge.is_peek else not (is_behind or is_passed):
                            break
                        now = Urge() if is_behind and not is_passed and not urge.is_peek else now
                    if (fuel := fuel - 1) < 0 or (op == "head" and len(pending) + len(done) > _MOST_FORKS):
                        raise Unknown("a loop of the C's that no loop of the Pancake's keeps step with")
                    event = self.step(state, side, forced if is_behind else now)
                    state.has_moved = state.has_moved or not event
                    if (pending or forked) and op in ("jump", "branch", "return") and not event:
                        raise _Pause
            except _Pause:
                pending.append(state)
                continue
            except Fork as fork:
                is_last = all(side.position >= other.source.position for other in (*pending, *(one for one, _ in done)))
                if (now.is_forced or is_behind or not is_last) and not (urge.is_peek and len(pending) + len(done) > 8):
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

    def _is_paired(self, side: Side, urge: Urge) -> bool:
        """Whether the C, which has just entered a function, is to wait there for the Pancake's recursive call."""
        name = side.frames[-1].function.name
        return name == urge.callee or (not urge.is_forced and name in self.linked.pancake.recursive)

    def joined(self, states: list[State]) -> list[State]:
        return merge([after for after, _ in self.follow(states, Urge())])

    def match(self, state: State, event: Event) -> list[State]:
        if any(frame.function.name == _GIVES_UP for frame in state.target.frames) and self.linked.configured:
            return self._give_up(state, event)
        choices, failures = reads.Choices(), []
        while True:
            try:
                return self._match(state.copy() if state.reads else state, Urge(True, event, choices=choices))
            except Failure as failure:
                failures.append(failure)
            if not choices.advance() or len(failures) == _MOST_CHOICES:
                failures[0].state.is_guess |= len(failures) == _MOST_CHOICES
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
            assert ours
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
        depth, urge = len(head) - 1, Urge(is_forced=True, routine=frame.function, is_primed=loop.is_primed)

        def is_inside(position: Position) -> bool:
            return position[:depth] == head[:depth] and len(position) > depth and head[-1] < position[depth] < loop.end

        def body(entering: list[State]) -> tuple[list[State], list[State]]:
            for state in entering:
                state.target.frames[-1].at += 1
            after = self.run(entering, is_inside)
            return [s for s in after if s.target.position == head], [s for s in after if s.target.position != head]

        def aligned(arriving: Iterable[State], partner: Any = None) -> list[State]:
            loop.partner = partner
            return [after for state in arriving for after, _ in self.follow([state], urge, loop)]

        def turn(state: State) -> tuple[list[State], list[State]]:
            before, count = state.source.copy(), self.fixpoints
            back, leaving = body([state])
            back = merge(aligned(back, before.context))
            if (
                count == self.fixpoints
                and before.context not in loop.skips
                and any(_is_nested(before, after.source) for after in back)
            ):
                loop.skips.add(before.context)
                raise _Restart
            return back, leaving

        if all(self._first_test(state, state.target)[0] for state in states) or all(map(self._reduce, states)):
            back, leaving = body(states)
            return leaving + [s for state in back for s in self.fail(state, Unknown("a remainder's loop"))]
        while "!unroll" not in frame.variables:
            entering = merge(aligned([state.copy() for state in states]))
            is_astray = entering and all(one.source.frames[-1].step.op != "head" for one in entering)
            if is_astray and not (loop.is_short or loop.is_primed):
                loop.is_short = True
                continue
            for state in entering:
                self._unify(state)
            with suppress(_Restart):
                return self.fixpoint(entering, turn)
        leaving = []
        for _ in range(4100):
            back, out = body(states)
            states, leaving = self.joined(back), leaving + out
            if not states:
                return leaving
        raise Failure(states[0], Unknown("a copy's loop that does not end"))

    def _is_passed(self, state: State, partner: Loop | None) -> bool:
        """Whether the C's loop has no partner: it was merged into another, or is short and unlike the Pancake's."""
        if partner and state.source.context in partner.skips:
            return True
        is_over, test = self._first_test(state, state.source)
        if is_over and not (partner and state.source.context == partner.partner):
            return True
        if not self.linked.hints.is_optimised or (partner and partner.is_short) or not test:
            return False
        held, (count, limit) = state.target.frames[-1].variables, (terms.signed(term.data, 32) for term in test)
        is_alike = partner and const(limit) in [held.get(x) if isinstance(x, str) else x for x in partner.test]
        return not is_alike and abs(limit - count) <= _SHORT

    def _first_test(self, state: State, side: Side) -> tuple[bool, list[Term]]:
        """Whether a loop is sure to end before it does anything, and the two constants that it first compares."""
        trial = state.copy()
        ahead = trial.source if side.is_source else trial.target
        frame, start, test = ahead.frames[-1], side.frames[-1], list[Term]()
        frame.at += 1
        with suppress(Wait, Fork, Undefined, Unknown):
            while start.at < frame.at < start.step.data.end and (step := frame.step).op in _AT_ONCE:
                args = list(map(frame.value, step.args))
                if step.op == "branch" and args[0].op != "const":
                    break
                if step.op == "set" and step.data[1] == 1 and len(args) == 2 and _is_tested(frame) and not test:
                    test = args if args[0].op == args[1].op == "const" else [terms.ZERO, const(1 << 30)]
                self.step(trial, ahead, Urge())
        return frame.at >= start.step.data.end and len(trial.reads) == len(state.reads), test

    def _unify(self, state: State) -> None:
        """Gives equal variables the same term, so that a loop does not ask in each turn whether they are equal."""
        ours, theirs = ({**side.frames[-1].variables} for side in (state.source, state.target))
        for name in sorted(state.target.frames[-1].function.live[state.target.frames[-1].at] & theirs.keys()):
            like = (
                x
                for x in ours.values()
                if x.symbols & theirs[name].symbols and not x.undefined | theirs[name].undefined
            )
            for term in () if theirs[name] in ours.values() else like:
                if self.solver.holds(state.facts, terms.eq(term, theirs[name])):
                    state.target.frames[-1].variables[name] = term
                    break

    def fixpoint(self, entering: list[State], turn: Turn) -> list[State]:
        self.fixpoints += 1
        while True:
            found: dict[Any, Invariant] = {}
            leaving, is_settled = [], True
            queue = [(state.copy(), False) for state in entering]
            for state, is_back in queue:
                if is_back and not state.has_moved:
                    self.fail(state, Unknown("a loop of the Pancake's that no loop of the C's keeps step with"))
                    continue
                self.pay(state)
                invariants.tidy(state)
                key: tuple[Any, ...] = (state.key(), state.aims())
                waiting = reads.waiting(state)
                key = key if key in found or len(found) < _MOST_HEADS // 3 else key[:1]
                if (
                    len(found) > _MOST_HEADS
                    or len({r.site for r in waiting}) < len(waiting)
                    or any(r.crossed for r in waiting)
                ):
                    self.fail(state, Unknown("a loop of the Pancake's that no loop of the C's keeps step with"))
                elif key in found:
                    is_settled &= found[key].covers(state)
                elif is_settled:
                    found[key] = invariant = Invariant(self, self.lessons.setdefault(key, Lessons()), state)
                    back, out = turn(invariant.state(state.copy()))
                    queue += [(one, True) for one in back]
                    leaving += out
            if is_settled:
                return leaving

    def _reduce(self, state: State) -> bool:
        """If this loop takes a remainder, skips to its last test."""
        frame = state.target.frames[-1]
        if not (found := routines.remainder_loop(frame.function, frame.at, frame.variables, self.solver)):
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


def _is_tested(frame: Frame) -> bool:
    """Whether this step compares for a branch, and not for equality, which no counted loop goes on with."""
    is_equal = getattr(frame.step.data[0], "args", ())[:1] == ("eq",)
    return frame.function.steps[frame.at + 1].op == "branch" and not is_equal


def _is_nested(outer: Side, inner: Side) -> bool:
    """Whether the C is at a loop's head in both, and the second loop is inside the first."""
    last, depth = outer.frames[-1], len(outer.frames) - 1
    if last.step.op != "head" or inner.frames[-1].step.op != "head" or len(inner.frames) <= depth:
        return False
    return (
        inner.context[: 2 * depth + 1] == outer.context[:-1] and last.at < inner.frames[depth].at < last.step.data.end
    )


def _describe(event: Event) -> str:
    signature: Signature = event.signature
    holes = ", ".join("{}" for _ in event.values)
    what = re.sub(r"^a call[^ ].*", "a call", signature.what).replace("{", "(").replace("}", ")")
    if what == "a call":
        return f"the call {{}}({holes[4:]})"
    if what == STORE:
        return f"a store of {signature.widths[1] // 8} bytes (address, value: {holes})"
    return f"{what} ({holes})" if holes else what
