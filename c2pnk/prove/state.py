"""A set of moments in the two runs: where each side is, what it holds, and what is known of the symbols in them."""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from c2pnk.base.diagnostics import Location
from c2pnk.prove import terms
from c2pnk.prove.code import Function, Object, Operand, Step
from c2pnk.prove.solver import Facts, relevant
from c2pnk.prove.terms import ONE, ONES, Term, const


class Fork(Exception):
    """The step depends on a condition that the facts leave open. It can be tried again under each answer."""

    def __init__(self, condition: Term) -> None:
        self.condition = condition


class Wait(Exception):
    """The C must not take this step until more is known of what the Pancake does."""


class Undefined(Exception):
    """The step has no meaning. For the C, nothing is claimed of such a run."""


class Mismatch(Exception):
    """The two sides differ, unless the state is impossible or `unless` holds in it."""

    def __init__(self, why: str, unless: Term = terms.ZERO, at: Location | None = None, values: tuple[Term, ...] = ()):
        super().__init__(why)
        self.unless, self.at, self.values = unless, at, values  # `why` has a {} for each of the values


@dataclass(frozen=True, eq=False)
class Block:
    """An object's contents: a table, and words at fixed offsets that override it."""

    table: Term
    words: dict[int, Term]

    def word(self, offset: Term) -> Term:
        if offset.op != "const":
            return terms.select(self.flat, offset)
        return self.words.get(offset.data) or terms.select(self.table, offset)

    def with_word(self, offset: Term, word: Term) -> Block:
        if offset.op != "const":
            return Block(terms.store(self.flat, offset, word), {})
        return Block(self.table, {**self.words, offset.data: word})

    @cached_property
    def flat(self) -> Term:
        table = self.table
        for offset, word in sorted(self.words.items()):
            assert not word.undefined
            if word is not terms.select(self.table, const(offset)):
                table = terms.store(table, const(offset), word)
        return table

    @cached_property
    def undefined(self) -> tuple[tuple[int, int], ...]:
        return tuple(sorted((offset, word.undefined) for offset, word in self.words.items() if word.undefined))

    @cached_property
    def origins(self) -> frozenset[Any]:
        return self.table.origins.union(*[word.origins for word in self.words.values()])

    @cached_property
    def pointers(self) -> frozenset[tuple[int, Any]]:
        return frozenset((offset, word.origins) for offset, word in self.words.items() if terms.is_pointer(word))

    @cached_property
    def symbols(self) -> frozenset[Term]:
        return self.table.symbols.union(*[word.symbols for word in self.words.values()])


FORGOTTEN = Block(terms.ZEROS, {})  # to touch it is to give up


@dataclass(slots=True)
class Frame:
    function: Function
    variables: dict[str, Term]  # those that start with "!" are the checker's own
    at: int = 0

    @property
    def step(self) -> Step:
        return self.function.steps[self.at]

    def value(self, operand: Operand) -> Term:
        return self.variables[operand] if isinstance(operand, str) else operand


@dataclass(slots=True)
class Side:
    is_source: bool
    frames: list[Frame]
    memory: dict[Object, Block]

    def copy(self) -> Side:
        return Side(
            self.is_source, [Frame(f.function, dict(f.variables), f.at) for f in self.frames], dict(self.memory)
        )

    @property
    def position(self) -> tuple[int, ...]:
        return tuple([frame.at for frame in self.frames])

    @property
    def context(self) -> tuple[Any, ...]:
        return tuple([part for frame in self.frames for part in (frame.function, frame.at)])

    @property
    def location(self) -> Location | None:
        return next((frame.step.at for frame in reversed(self.frames) if frame.step.at), None)

    def prune(self) -> None:
        for frame in self.frames:
            live = frame.function.live[frame.at]
            frame.variables = {name: term for name, term in frame.variables.items() if name in live or name[0] == "!"}

    def forget_locals(self) -> None:
        """Those that nothing points at would only keep states apart."""
        owned = [term.data[0] for f in self.frames for name, term in f.variables.items() if name.startswith("!local")]
        if owned := [item for item in owned if self.memory.get(item, FORGOTTEN) is not FORGOTTEN]:
            held = [term for frame in self.frames for name, term in frame.variables.items() if name[:6] != "!local"]
            wanted = set[Any]().union(
                *[term.origins for term in held], *[block.origins for block in self.memory.values()]
            )
            self.memory |= {item: FORGOTTEN for item in owned if item not in wanted}

    def shape(self) -> tuple[Any, ...]:
        variables = [
            frozenset([(name, term if name[0] == "!" else term.undefined) for name, term in frame.variables.items()])
            for frame in self.frames
        ]
        objects = [(item, block is FORGOTTEN or block.undefined) for item, block in self.memory.items()]
        return self.context, *variables, frozenset(objects)


class Read(NamedTuple):
    """A read of shared memory that the Pancake has made, and that a read in the C may still be given."""

    site: tuple[int, ...]
    at: Location | None
    address: Term
    size: int
    value: Term
    is_taken: bool = False  # some read in the C has had it
    crossed: tuple[Term, ...] = ()  # the addresses of the plain shared stores since
    is_spare: bool = False  # it is of one of the component's own variables, so the C need not make it
    is_overtaken: bool = False  # it waits, and the C has had a later one


class Debt(NamedTuple):
    """What a step of the Pancake needed. It is proved later, when the C has shown what may be assumed."""

    condition: Term
    why: str
    at: Location | None


@dataclass(slots=True)
class State:
    source: Side
    target: Side
    facts: Facts = frozenset()
    minor: Facts = frozenset()  # those that are not worth keeping when branches meet
    debts: tuple[Debt, ...] = ()
    reads: tuple[Read, ...] = ()
    serial: int = 0  # no symbol in the state has a higher number
    has_moved: bool = True  # the C has taken a step since the last loop head
    returned: Location | None = None  # where the Pancake last did
    trail: Any = None  # the inputs so far, when looking for a counterexample
    is_guess: bool = field(default=False)  # the C's freedom was used in a way that may not have been the best

    def copy(self) -> State:
        other = copy(self)
        other.source, other.target = self.source.copy(), self.target.copy()
        return other

    def fresh(self, mask: int = ONES, origins: frozenset[Any] = frozenset({terms.OUTSIDE}), op: str = "symbol") -> Term:
        self.serial += 1
        return terms.symbol(self.serial, mask, origins, op) if mask else terms.ZERO

    def assume(self, condition: Term) -> None:
        if condition.op == "and" and condition.args[0].mask == condition.args[1].mask == 1:
            self.assume(condition.args[0])
            self.assume(condition.args[1])
        elif condition is not ONE and condition not in self.facts:
            self.facts = self.facts | {condition}

    def given(self, condition: Term) -> State:
        other = self.copy()
        other.facts = other.facts | {condition}
        other.assume(condition)
        return other

    def define(self, side: Side, item: Object) -> None:
        """Gives an object's indeterminate bits values of which nothing is known."""
        if (block := side.memory[item]).undefined:
            filled = {offset: terms.defined(block.words[offset], self.fresh()) for offset, _ in block.undefined}
            side.memory[item] = Block(block.table, block.words | filled)

    def key(self) -> tuple[Any, ...]:
        """Equal for states that differ only in their terms."""
        self.source.prune()
        self.target.prune()
        self.source.forget_locals()
        waiting = tuple((read.site, len(read.crossed), read.is_overtaken) for read in self.reads if not read.is_taken)
        return self.source.shape(), self.target.shape(), waiting

    def aims(self) -> tuple[Any, ...]:
        """What the C's pointers point into. States are more precise if they are kept apart by this too."""
        held = [
            frozenset((n, t.origins) for n, t in f.variables.items() if terms.is_pointer(t)) for f in self.source.frames
        ]
        return *held, frozenset((item, block.pointers) for item, block in self.source.memory.items() if block.pointers)

    def terms(self) -> Iterator[Term | Block]:
        for side in (self.source, self.target):
            for frame in side.frames:
                yield from frame.variables.values()
            yield from side.memory.values()
        yield from (debt.condition for debt in self.debts)
        yield from (term for read in self.reads for term in (read.address, read.value))

    def symbols(self) -> set[Term]:
        return set[Term]().union(*[term.symbols for term in self.terms()])


def merge(states: list[State]) -> list[State]:
    """The same moments, or more, in as few states as their keys allow."""
    if len(states) < 2:
        return states
    groups: dict[Any, list[State]] = {}
    for state in states:
        groups.setdefault((state.key(), state.has_moved, len(groups) < 16 and state.aims()), []).append(state)
    for group in groups.values():
        while len(group) > 1:
            pairs = ((i, j) for j in range(len(group)) for i in range(max(j - 8, 0), j))
            i, j = max(pairs, key=lambda pair: len(group[pair[0]].facts & group[pair[1]].facts))
            group[i] = _joined(group[i], group.pop(j))
    return [group[0] for group in groups.values()]


def _joined(a: State, b: State) -> State:
    common = a.facts & b.facts
    first, second = a.facts - common, b.facts - common
    a.serial = b.serial = max(a.serial, b.serial)
    opposed = [fact for fact in first if terms.is_zero(fact) in second]
    which = min(opposed, key=lambda fact: fact.number) if opposed else a.fresh(1)
    other = terms.is_zero(which)
    for mine, theirs in ((a.source, b.source), (a.target, b.target)):
        for frame, twin in zip(mine.frames, theirs.frames, strict=True):
            frame.variables = {
                name: terms.ite(which, term, twin.variables[name]) for name, term in frame.variables.items()
            }
        for item in [item for item, block in mine.memory.items() if block is not theirs.memory[item]]:
            x, y = mine.memory[item], theirs.memory[item]
            if x.table is not y.table:
                a.define(mine, item)
                a.define(theirs, item)
                x, y = mine.memory[item], theirs.memory[item]
            if x.table is y.table:
                words = {at: terms.ite(which, x.word(const(at)), y.word(const(at))) for at in x.words | y.words}
                mine.memory[item] = Block(x.table, words)
            else:
                mine.memory[item] = Block(terms.ite(which, x.flat, y.flat), {})
    for one in (a, b):
        one.debts = tuple(debt for debt in one.debts if debt.condition not in one.facts)
    a.reads = _common_reads(which, a.reads, b.reads)
    guarded = ((when, debt) for when, x, y in ((which, a, b), (other, b, a)) for debt in x.debts if debt not in y.debts)
    shared = [debt for debt in a.debts if debt in b.debts]
    a.debts = (*shared, *[debt._replace(condition=terms.implies(when, debt.condition)) for when, debt in guarded])
    a.is_guess |= b.is_guess
    minor = frozenset() if a.debts else a.minor | b.minor
    a.facts, a.minor = common, (a.minor | b.minor) & common
    if a.trail is not b.trail:
        a.trail = ("either", which, a.trail, b.trail)
    symbols = a.symbols().union(*[fact.symbols for fact in common])
    for when, facts in ((which, first), (other, second)):
        kept = facts if a.trail else relevant(facts - minor, symbols)
        a.assume(terms.implies(when, terms.both(kept - {when})))
    return a


def _common_reads(which: Term, first: tuple[Read, ...], second: tuple[Read, ...]) -> tuple[Read, ...]:
    """Those that wait pair up in order. One that has been taken is kept only if both have it, in the same place."""
    found, rest = [], list(second)
    for read in first:
        for index, twin in enumerate(rest):
            if (twin.site, twin.is_taken, len(twin.crossed)) == (read.site, read.is_taken, len(read.crossed)):
                address, value = terms.ite(which, read.address, twin.address), terms.ite(which, read.value, twin.value)
                crossed = tuple(terms.ite(which, x, y) for x, y in zip(read.crossed, twin.crossed, strict=True))
                found.append(
                    read._replace(
                        address=address, value=value, crossed=crossed, is_spare=read.is_spare and twin.is_spare
                    )
                )
                del rest[: index + 1]
                break
            if not twin.is_taken:
                break
    assert sum(not read.is_taken for read in found) == sum(not read.is_taken for read in first)
    return tuple(found)
