"""Looks for a counterexample, once a proof has failed, and replays it.

The search runs from start-up with loops unrolled a few times. The replay has only numbers for inputs, and none of
the proof's invariants or ways of pairing loops, so a difference that it finds is real.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple, cast

from c2pnk.base.diagnostics import Location
from c2pnk.prove import terms
from c2pnk.prove.advice import Choice
from c2pnk.prove.code import Event, Object, Unknown
from c2pnk.prove.link import Entry, Linked
from c2pnk.prove.machine import Urge
from c2pnk.prove.memory import Place
from c2pnk.prove.product import Failure, Turn
from c2pnk.prove.solver import OutOfTime, Solver
from c2pnk.prove.state import Mismatch, Side, State, Undefined, merge
from c2pnk.prove.terms import Term, const
from c2pnk.search import choices
from c2pnk.search.guide import Guide, Guided

_PUMPED = 3  # after so many turns of a loop, its last inputs are also replayed again and again
_DEPTHS = ((1, 1), (1, 2), (2, 1), (_PUMPED, 1), (4, 2), (9, 3))  # turns of each loop that could have ended, and events
_MOST_PUMPED = 1100
_MOST_TURNS = 5000
_MOST_JUMPS = 300_000
_MOST_REPLAYS = 40


class Counterexample(NamedTuple):
    failure: Failure
    calls: list[str]  # of the entry points, from start-up
    inputs: list[tuple[Location | None, int]]  # what the C was given by each read and foreign call

    @property
    def entry(self) -> str:
        return "".join(self.calls[-1:]).partition("(")[0]


class _Found(Exception):
    pass


class Search(Guided):
    def __init__(self, linked: Linked, solver: Solver, turns: int) -> None:
        super().__init__(linked, solver)
        self.turns, self.uses_twins, self.replays = turns, False, 0
        self.pumped: set[Any] = set()

    def _note(self, state: State, key: Any, *values: Term) -> None:
        state.trail = ("input", key, values, state.trail)

    def enter(self, states: list[State], entry: Entry) -> list[State]:
        states = [state.copy() for state in states]
        for state in states:
            self._note(state, entry)
        return super().enter(states, entry)

    def draw(self, state: State, site: object, bits: int) -> Term:
        self._note(state, site, value := super().draw(state, site, bits))
        return value

    def observe(self, state: State, address: Term, size: int) -> Term:
        """Memory that stays still spares the C a choice between reads."""
        for read in state.reads:
            if (read.address, read.size) == (address, size) and not read.crossed and self.turns != 2:
                self._note(state, state.target.context, read.value)
                return read.value
        return super().observe(state, address, size)

    def read(self, state: State, side: Side, place: Place, size: int, align: int) -> Term:
        value = super().read(state, side, place, size, align)
        if place[0].kind == "shared":
            self._note(state, place[0], place[1], const(size), value)
        return value

    def fixpoint(self, entering: list[State], turn: Turn) -> list[State]:
        leaving: list[State] = []
        spent = 0
        for _ in range(_MOST_TURNS):
            for state in entering:
                state.has_moved = False
            turns = [turn(state) for state in entering]
            leaving += [state for _, out in turns for state in out]
            spent += any(out for _, out in turns)
            entering = merge([state for back, _ in turns for state in back])
            if not entering or spent > self.turns:
                break
        for state in entering if self.turns == _PUMPED else ():
            self.pump(state)
        return leaving

    def pump(self, state: State) -> None:
        if state.target.frames and state.target.context not in self.pumped:
            self.pumped.add(state.target.context)
            if found := replay(self.linked, self.solver, state, _Pumped):
                raise _Found(found)

    def recursive_call(self, states: list[State]) -> list[State]:
        functions = [frame.function for frame in states[0].target.frames]
        return super().recursive_call(states) if functions.count(functions[-1]) <= self.turns + 1 else []

    def fail(self, state: State, cause: Exception) -> list[State]:
        try:
            return super().fail(state, cause)
        except Failure as failure:
            self.replays += 1
            if self.replays > _MOST_REPLAYS:
                raise
            for kind in (Replay, _Still):
                if found := replay(self.linked, self.solver, failure.state, kind):
                    raise _Found(found) from None
            return []


class Straying(Search):
    """Follows an access that has left its part of the heap into the other parts, where it may do harm later."""

    def on_heap(self, state: State, address: Term, size: int) -> Place:
        debts, (region, inner) = state.debts, super().on_heap(state, address, size)
        owed, state.debts = state.debts[len(debts) :], debts
        if all(self.decide(state, debt.condition) for debt in owed):
            return region, inner
        offset = terms.add(inner, const(self.linked.offset_of(region)))
        if not (other := self._split(state, offset, size, [])):
            raise Undefined("a local access outside the heap")
        return other, terms.sub(offset, const(self.linked.offset_of(other)))


def _inputs(solver: Solver, state: State) -> list[tuple[Any, list[int]]]:
    """Those along one run that the state stands for."""
    seen, pending, wanted = set(), [state.trail], {terms.ONE: None}
    while pending:
        if (node := pending.pop()) and id(node) not in seen:
            seen.add(id(node))
            wanted |= dict.fromkeys([node[1]] if node[0] == "either" else node[2])
            pending += node[2:] if node[0] == "either" else node[3:]
    values = dict(zip(wanted, solver.example(state.facts, list(wanted)) or (), strict=False))
    found, node = [], state.trail
    while node and values:
        if node[0] == "input":
            found.append((node[1], [values[term] for term in node[2]]))
        node = node[2] if node[0] == "either" and values[node[1]] else node[3]
    return found[::-1]


def replay(linked: Linked, solver: Solver, state: State, make: Callable[..., "Replay"]) -> Counterexample | None:
    inputs = _inputs(solver, state)
    again, calls = make(linked, solver, inputs), []
    try:
        states = [again.start()]
        for entry in (key for key, _ in inputs if isinstance(key, Entry)):
            given = (again.queues[entry.name, n][0] for n, _ in enumerate(entry.source.parameters))
            calls.append(f"{entry.name}({', '.join(map(str, given))})")
            states = again.enter(states, entry)
    except Failure as failure:
        if isinstance(failure.cause, Mismatch) and not failure.state.is_guess and _is_plain(failure.cause):
            return (
                Counterexample(failure, calls, again.given)
                if solver.example(failure.state.facts, [terms.ONE])
                else None
            )
    return None


def _contents(state: State) -> tuple[Any, ...]:
    state.source.prune()
    variables = (frozenset(frame.variables.items()) for frame in state.source.frames)
    return *variables, *((block.table, frozenset(block.words.items())) for block in state.source.memory.values())


def _is_plain(mismatch: Mismatch) -> bool:
    """Whether the difference would be there under any hints."""
    named = [part.data[0] for value in mismatch.values for part in terms.linear(value)[1] if part.op == "address"]
    return not any(item.guessed or not (item.visible or item.kind == "heap") for item in named)


class Replay(Guided):
    def __init__(self, linked: Linked, solver: Solver, inputs: list[tuple[Any, list[int]]]) -> None:
        super().__init__(linked, solver)
        self.uses_twins, self.longest_copy, self.jumps, self.drawn = False, 1 << 20, 0, False
        cast(Guide, self.guide).peeked_turns = _MOST_TURNS
        self.queues: dict[Any, deque[int]] = defaultdict(deque)
        self.given: list[tuple[Location | None, int]] = []
        for key, values in inputs:
            self.queues[key].extend(values)

    def draw(self, state: State, site: object, bits: int) -> Term:
        value, self.drawn = self.queues[site].popleft() if self.queues[site] else 0, True
        return const(value & terms.low(bits))

    def step(self, state: State, side: Side, urge: Any) -> Any:
        frame = side.frames[-1]
        step, log, self.drawn = frame.step, state.reads, False
        event = super().step(state, side, urge)
        if side.is_source and step.op == "load" and (self.drawn or state.reads is not log) and not urge.is_peek:
            self.given.append((step.at, frame.variables[step.to[0]].value or 0))
        return event

    def frozen_table(self, state: State, item: Object) -> Term:
        found, words = iter(self.queues[item]), defaultdict[int, int](int)
        for offset, size, value in zip(found, found, found, strict=True):
            for n in range(size):
                words[offset + n & -8] |= (value >> 8 * n & 255) << 8 * (offset + n & 7)
        table = terms.ZEROS
        for offset, word in words.items():
            table = terms.store(table, const(offset), const(word))
        return table

    def match(self, state: State, event: Event) -> list[State]:
        """If the C could also match in a way that leaves it otherwise, a later difference may not be real."""
        others, tried, matters = [], 0, False

        def watched(choice: Choice, state: State, found: list[int]) -> int:
            nonlocal matters
            matters |= len({state.reads[n].value for n in found}) > 1
            return choice(state, found)

        for choice in choices.ways() if len(state.reads) > 1 else ():
            queues, given = {key: deque(queue) for key, queue in self.queues.items()}, list(self.given)
            try:
                others += self._match(state.copy(), Urge(True, event, choice=partial(watched, choice)))
            except Failure as failure:
                matters |= isinstance(failure.cause, Mismatch) and failure.cause.at in [r.at for r in state.reads]
            self.queues, self.given, tried = defaultdict(deque, queues), given, tried + 1
            if not matters:
                break
        state.is_guess |= tried == choices.MOST_WAYS or len(set(map(_contents, others))) > 1
        return super().match(state, event)

    def joined(self, states: list[State]) -> list[State]:
        return states

    def loop(self, states: list[State]) -> list[State]:
        self.jumps += 1
        for state in states:
            self.leader(state).frames[-1].at += 1
        return states if self.jumps < _MOST_JUMPS else []


class _Still(Replay):
    """Memory stays still between two events, so that it makes no difference which read the C is given."""

    def observe(self, state: State, address: Term, size: int) -> Term:
        value = super().observe(state, address, size)
        same = (read.value for read in state.reads if (read.address, read.size) == (address, size) and not read.crossed)
        return next(same, value)


class _Pumped(_Still):
    """Each place goes on giving what it gave last, so that a loop which was going round goes on."""

    @cached_property
    def turns(self) -> Counter[Any]:
        return Counter()

    @cached_property
    def seen(self) -> dict[tuple[Term, int], Term]:
        return {}

    def observe(self, state: State, address: Term, size: int) -> Term:
        self.seen[address, size] = value = super().observe(state, address, size)
        return value

    def _shared(
        self, state: State, urge: Urge, address: Term, size: int, mode: str, in_pieces: bool
    ) -> tuple[int, Term]:
        """A read that only the C makes finds what the Pancake last did."""
        if (address, size) in self.seen and not in_pieces:
            self.queues[state.source.context] = deque([self.seen[address, size].data])
        return super()._shared(state, urge, address, size, mode, in_pieces)

    def draw(self, state: State, site: object, bits: int) -> Term:
        if len(self.queues[site]) == 1:
            self.queues[site].append(self.queues[site][0])
        return super().draw(state, site, bits)

    def loop(self, states: list[State]) -> list[State]:
        self.turns[states[0].target.context] += 1
        return super().loop(states) if max(self.turns.values()) < _MOST_PUMPED else []


def search(
    linked: Linked, solver: Solver, suspects: Sequence[Entry], make: type[Search] = Search
) -> Counterexample | None:
    """The difference is looked for in the `suspects`."""
    first, others = linked.first, [entry for entry in linked.entries if entry not in linked.first]
    for turns, events in _DEPTHS:
        searcher = make(linked, solver, turns)
        try:
            states = [searcher.start()]
            for entry in first:
                states = searcher.enter(states, entry)
            for left in reversed(range(events if set(suspects) & set(others) else 0)):
                chosen = others if left else [entry for entry in others if entry in suspects]
                states = merge([after for entry in chosen for after in searcher.enter(states, entry)])
        except _Found as found:
            example: Counterexample = found.args[0]
            return example
        except (OutOfTime, Failure, Unknown):
            break
    return None
