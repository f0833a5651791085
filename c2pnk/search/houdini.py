"""Finds what holds each time a loop's head is reached, by guessing much and dropping what fails (Houdini).

The first state to arrive is the base. The invariant is that state, with holes in the cells that the loop changes, and
with the guesses that tie those together.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

from c2pnk.prove import terms
from c2pnk.prove.code import Object
from c2pnk.prove.invariants import Invariant, same_tables
from c2pnk.prove.machine import Machine
from c2pnk.prove.solver import relevant
from c2pnk.prove.state import Block, Read, Side, State
from c2pnk.prove.terms import ONE, ONES, ZERO, Term, const

_MANY = 500  # claims, beyond which the unlikely ones are dropped unasked
_BATCH = 16  # claims in one query


class Cell(NamedTuple):
    """Some bits of a variable, of a word of an object or of a logged read; or a whole object, with `name` None."""

    is_source: bool
    owner: Any  # the depth of a frame, an object, or a read's site
    name: Any  # a variable, an offset, or a field of the read
    start: int = 0
    bits: int = 64


class Guess(NamedTuple):
    """
    | kind | claim |
    |---|---|
    | same | the cell equals the other |
    | field | its bits from `number` on equal the other, which is in an object that it seems to be named after |
    | step | the cell has grown by `number` times what the other has |
    | load | the cell holds what it was loaded from, at an offset that has grown in that way |
    | bits | the cell fits in `number` bits |
    | below | the cell is less than `number` |
    | stated | the loop's invariant at step `number` holds |
    | phase | the cell is as it was, modulo 8 |
    | kept | the word at offset `number` of the object is as it was |
    """

    kind: str
    cell: Cell
    other: Any = None
    number: Any = 0
    is_signed: bool = False  # the other cell's sign is extended


@dataclass
class Lessons:
    """What has been learnt of one loop. It only grows, and serves again when the loop is met again."""

    varied: dict[Cell, frozenset[Any]] = field(default_factory=dict)  # with the origins of its values
    strides: dict[Cell, dict[int, None]] = field(default_factory=dict)
    tried: set[Guess] = field(default_factory=set)  # on a value that the loop has changed
    wrong: set[Any] = field(default_factory=set)  # guesses, facts, and the sites of reads


def _side(state: State, cell: Cell) -> Side:
    return state.source if cell.is_source else state.target


def _whole(state: State, cell: Cell) -> Term:
    if isinstance(cell.owner, int):
        return _side(state, cell).frames[cell.owner].variables[cell.name]
    if isinstance(cell.owner, Object):
        block = _side(state, cell).memory[cell.owner]
        return block.flat if cell.name is None else block.word(const(cell.name))
    term: Term = getattr(_logged(state)[cell.owner], cell.name)
    return term


def _get(state: State, cell: Cell) -> Term:
    return _whole(state, cell) if cell.bits == 64 else terms.extract(_whole(state, cell), cell.start, cell.bits)


def _put(state: State, cell: Cell, value: Term) -> None:
    side = _side(state, cell)
    if cell.name is None:
        side.memory[cell.owner] = Block(value, {})
        return
    if isinstance(cell.owner, int):
        side.frames[cell.owner].variables[cell.name] = value
    elif isinstance(cell.owner, Object):
        word = terms.insert(_whole(state, cell), cell.start, cell.bits, value)
        side.memory[cell.owner] = side.memory[cell.owner].with_word(const(cell.name), word)
    else:
        read = _logged(state)[cell.owner]
        changed = read._replace(address=value) if cell.name == "address" else read._replace(value=value)
        state.reads = tuple(changed if r is read else r for r in state.reads)


def _logged(state: State) -> dict[Any, Read]:
    return {(read.site, read.is_taken): read for read in state.reads}


def _cells(is_source: bool, item: Object, offset: int) -> list[Cell]:
    edges = [0, *(8 * (edge - offset) for edge in item.cells if offset < edge < offset + 8), 64]
    return [Cell(is_source, item, offset, start, end - start) for start, end in pairwise(edges)]


def _tidy(state: State) -> None:
    """Drops the reads that would only get in the way of an invariant."""
    log, state.reads = state.reads, ()
    held = state.symbols()
    last = {(read.site, read.is_taken): read for read in log}
    state.reads = tuple(
        read for read in log
        if not read.is_taken or (last[read.site, True] is read and not read.crossed and read.value.symbols <= held)
    )  # fmt: skip


def _is_part(cell: Cell, of: Cell) -> bool:
    return isinstance(cell.owner, Object) and isinstance(of.owner, Object) and cell.owner.name.startswith(of.owner.name)


def _finder(cell: Cell, less: Term = ZERO) -> Callable[[State], Term]:
    return lambda state: _get(state, cell) if less is ZERO else terms.sub(_get(state, cell), less)


class Guesser:
    def guesses(self, base: State, scalars: list[Cell]) -> Iterator[Guess]:
        """More than those that relate the two sides."""
        yield from ()

    def stated(self, at: int, state: State) -> Term:
        return ZERO


class Candidate:
    def __init__(self, memory: Machine, extra: Guesser, lessons: Lessons, base: State) -> None:
        self.memory, self.extra, self.solver, self.lessons, self.base = memory, extra, memory.solver, lessons, base
        self.shape = base.key()
        self.holes: dict[Term, Callable[[State], Term]] = {}
        _tidy(base)
        base.reads = tuple(read for read in base.reads if not read.is_taken or read.site not in lessons.wrong)
        self._guess()

    def _hole(self, state: State, find: Callable[[State], Term], *kind: Any) -> Term:
        if (symbol := state.fresh(*kind)).symbols:
            self.holes[symbol] = find
        return symbol

    def _guess(self) -> None:
        base, varied = self.base, self.lessons.varied
        tables = {(cell.is_source, cell.owner) for cell in varied if cell.name is None}
        for is_source, item in sorted(tables, key=lambda table: table[1].address.number):
            for at, _ in (base.source if is_source else base.target).memory[item].undefined:
                word = Cell(is_source, item, at)
                _put(base, word, terms.defined(_get(base, word), self._hole(base, _finder(word))))
        logged = _logged(base)
        self.cells = [
            cell for cell in varied
            if (cell.name is None or (cell.is_source, cell.owner) not in tables)
            and (not isinstance(cell.owner, tuple) or cell.owner in logged)
        ]  # fmt: skip
        for cell in self.cells:
            varied[cell] |= _get(base, cell).origins
        self.guesses = [guess for guess in self._guesses() if guess not in self.lessons.wrong]
        self._sift(base)

    def _guesses(self) -> Iterator[Guess]:
        base, sources = self.base, [cell for cell in self.cells if cell.is_source]
        scalars = [cell for cell in sources if cell.name is not None]
        words = [Cell(True, cell.owner, cell.name) for cell in scalars if isinstance(cell.owner, Object)]
        words += [Cell(True, item, at) for item, block in base.source.memory.items() for at, _ in block.undefined]
        words = [cell for cell in dict.fromkeys(words) if cell not in scalars and _get(base, cell).undefined != ONES]
        yield from self.extra.guesses(base, scalars)
        for cell in scalars:
            yield from (Guess("bits", cell, number=n) for n in (1,) * (cell.bits <= 8) + (cell.bits - 1,) if n)
            if cell.bits == 64 and cell in self.lessons.strides:  # a line's number, which the other side has shifted
                steps = {k for ks in self.lessons.strides.values() for k in ks if k >= 16 and k.bit_count() == 1}
                yield from (Guess("bits", cell, number=65 - k.bit_length()) for k in sorted(steps))
            if cell.bits in (8, 16) and isinstance(cell.owner, int):
                yield Guess("below", cell, number=terms.low(cell.bits))  # so that it can count one more
            if any(isinstance(origin, Object) for origin in self.lessons.varied[cell]):
                yield Guess("phase", cell)
        for cell in (cell for cell in self.cells if not cell.is_source):
            twin = cell.owner.twin if isinstance(cell.owner, Object) else None
            if cell.name is None:
                same_size = (item for item in base.source.memory if item.size + 7 & -8 == cell.owner.size)
                yield from (
                    Guess("same", cell, Cell(True, item, None))
                    for item in same_size
                    if not base.source.memory[item].undefined
                )
                continue
            if twin in base.source.memory and twin.twin:
                yield Guess("same", cell, Cell(True, twin, cell.name))
                continue
            yield from (Guess("same", cell, other) for other in (*scalars, *words))
            yield from (Guess("same", cell, other, is_signed=True) for other in scalars if 1 < other.bits < 64)
            for other in (other for other in scalars if other.bits < 64 and _is_part(cell, other)):
                yield from (Guess("field", cell, other, start) for start in {0, other.start})
            for k in self.lessons.strides.get(cell, ()):
                yield from (
                    Guess("step", cell, other, k, other.bits > 16) for other in scalars if other in self.lessons.strides
                )
            if isinstance(cell.owner, int) and _get(base, cell) in self.memory.loaded:
                strides = dict.fromkeys(k for ks in self.lessons.strides.values() for k in ks if k > 0)
                yield from (
                    Guess("load", cell, other, k, other.bits > 16)
                    for k in strides
                    for other in scalars
                    if isinstance(other.owner, int)
                )
        for cell in (cell for cell in sources if cell.name is None):
            yield from (Guess("kept", cell, number=index) for index in self._indices(cell))

    def _indices(self, cell: Cell) -> list[Term]:
        """Where the object's words that the base holds copies of came from, and its first few words."""
        table, found, seen = self.base.source.memory[cell.owner].table, [], set()
        pending = [term for term in self.base.terms() if isinstance(term, Term)]
        pending += [word for block in self.base.target.memory.values() for word in block.words.values()]
        while pending:
            if (term := pending.pop()) not in seen and term.symbols & table.symbols:
                seen.add(term)
                found += [term.args[1]] if term.op == "select" else []
                pending += term.args
        fixed = [const(at) for at in self.base.source.memory[cell.owner].words]
        return list(dict.fromkeys([*found, *fixed[:32]]))

    def _value(self, guess: Guess, state: State) -> Term:
        """What a `same`, `step` or `load` says that its cell holds."""
        bits = guess.other.bits if guess.is_signed else 64
        if guess.kind == "same":
            return terms.sext(_get(state, guess.other), bits)
        now, before = (terms.sext(terms.defined(_get(one, guess.other)), bits) for one in (state, self.base))
        first, growth = _get(self.base, guess.cell), terms.mul(terms.sub(now, before), const(guess.number))
        if guess.kind == "step":
            return terms.add(first, growth)
        item, offset, size = self.memory.loaded[first]
        if item.kind != "constant" and item not in (state.source if item.kind == "shared" else state.target).memory:
            return first
        return self.memory.read(state, state.target, (item, terms.add(offset, growth)), size, 1)

    def _claim(self, guess: Guess, state: State) -> Term:
        cell = guess.cell
        if guess.kind == "stated":
            return self.extra.stated(guess.number, state)
        if guess.kind == "kept":
            return terms.eq(*(_side(one, cell).memory[cell.owner].word(guess.number) for one in (state, self.base)))
        if cell.name is None:
            if _side(state, guess.other).memory[guess.other.owner].undefined:
                return ZERO
            return same_tables(_get(state, guess.other), _get(state, cell), cell.owner.size)
        held = terms.defined(_get(state, cell))
        if guess.kind == "bits":
            return terms.is_zero(terms.moved(held, -guess.number))
        if guess.kind == "field":
            return terms.eq(
                terms.extract(held, guess.number, guess.other.bits), terms.defined(_get(state, guess.other))
            )
        if guess.kind == "below":
            return terms.ult(held, const(guess.number))
        if guess.kind == "phase":
            return terms.eq(*(terms.extract(x, 0, 3) for x in (held, terms.defined(_get(self.base, cell)))))
        return terms.eq(held, terms.defined(self._value(guess, state), held))

    def _sift(self, state: State) -> bool:
        """Drops the guesses that may not hold in a state. True if there were none."""
        claims = {guess: self._claim(guess, state) for guess in self.guesses}
        # A cell that holds the very term that another does is most likely its copy, and nothing else's.
        paired = [guess for guess in claims if guess.other and guess.cell.name is not None]
        copies = {g.cell for g in paired if g.kind == "same" and claims[g] is ONE and _get(state, g.cell).symbols}
        untried = set(paired) - self.lessons.tried if len(set(claims.values())) > _MANY else set()
        claims |= {guess: ZERO for guess in untried if guess.cell in copies and claims[guess] is not ONE}
        self.lessons.tried.update(
            guess for guess in paired if _get(state, guess.cell) is not _get(self.base, guess.cell)
        )
        false = self._false(state, list(dict.fromkeys(claims.values())))
        self.lessons.wrong.update(guess for guess, claim in claims.items() if claim in false)
        self.guesses = [guess for guess, claim in claims.items() if claim not in false]
        return not false

    def _false(self, state: State, claims: list[Term]) -> set[Term]:
        false = {claim for claim in claims if claim is ZERO}
        claims = [claim for claim in claims if claim.op != "const" and claim not in state.facts]
        facts = relevant(state.facts, frozenset[Term]().union(*[claim.symbols for claim in claims]))
        while claims:
            if not self.solver.holds_together(state.facts, claims[:_BATCH]):
                whole = terms.both(claims[:_BATCH])
                values = self.solver.example(facts | {terms.is_zero(whole)}, claims) or [1] * len(claims)
                false.update(claim for claim, value in zip(claims, values, strict=True) if not value)
                if not false.isdisjoint(claims[:_BATCH]):
                    claims = [claim for claim in claims if claim not in false]
                    continue
                false.update(claim for claim in claims[:_BATCH] if not self.solver.holds(state.facts, claim))
            claims = claims[_BATCH:]
        return false

    def invariant(self) -> Invariant:
        """The base, with the most general contents that the guesses allow."""
        state = self.base.copy()
        state.facts -= self.lessons.wrong
        for cell in self.cells:
            old = _get(self.base, cell)
            fits = [guess.number for guess in self.guesses if guess.kind == "bits" and guess.cell == cell]
            mask = terms.low(min([cell.bits, *fits])) & ~old.undefined
            origins = [
                item for item in self.lessons.varied[cell] if isinstance(item, Object) and item.kind != "function"
            ]
            if (
                cell.is_source
                and cell.name is not None
                and mask >> 62
                and len(origins) == len(self.lessons.varied[cell]) == 1
            ):
                # A pointer into one object is that object's address plus a number.
                start, is_in_phase = old if old.origins else origins[0].address, Guess("phase", cell) in self.guesses
                mask = ONES & -8 if is_in_phase and old.origins else ONES
                _put(state, cell, terms.add(start, self._hole(state, _finder(cell, start), mask)))
                continue
            op = "table" if cell.name is None else "symbol"
            symbol = self._hole(state, _finder(cell), mask, self.lessons.varied[cell], op)
            _put(state, cell, symbol if cell.name is None else terms.or_(symbol, terms.moved(old, 0, old.undefined)))
        for guess in self.guesses:
            if guess.kind == "kept" and guess.number.op == "const":
                word = Cell(True, guess.cell.owner, guess.number.data)
                _put(state, word, _get(self.base, word))
        settled = set()
        for guess in sorted(self.guesses, key=lambda guess: (guess.kind == "load", guess.kind != "same")):
            if guess.kind in ("same", "step", "load") and guess.cell not in settled:
                settled.add(guess.cell)
                if guess.cell.name is None:
                    state.target.memory[guess.cell.owner] = state.source.memory[guess.other.owner]
                else:
                    _put(state, guess.cell, terms.defined(self._value(guess, state), _get(state, guess.cell)))
        for guess in self.guesses:
            if guess.cell.name is not None or guess.kind == "kept":
                state.assume(self._claim(guess, state))
        used = state.symbols().union(*[fact.symbols for fact in state.facts])
        return Invariant(state, {hole: find if hole in used else lambda _: ZERO for hole, find in self.holes.items()})

    def covers(self, state: State) -> bool:
        """If not, the lessons have grown."""
        lessons, base = self.lessons, self.base
        _tidy(state)
        before = dict(lessons.varied), len(lessons.wrong), sum(map(len, lessons.strides.values()))
        order = [key for key in _logged(state) if key in _logged(base)]
        lessons.wrong.update(read.site for read in base.reads if order != list(_logged(base)) and read.is_taken)
        lessons.wrong.update(
            fact for fact in base.facts - state.facts - lessons.wrong if not self.solver.holds(state.facts, fact)
        )
        claims = {cell: self._unchanged(cell, state) for cell in self._differing(state) if cell not in lessons.varied}
        false = self._false(state, list(dict.fromkeys(claims.values())))
        for cell in (cell for cell, claim in claims.items() if claim in false):
            lessons.varied[cell] = frozenset()
            if cell.name is not None and not _get(state, cell).undefined:
                steps = _steps(_get(state, cell), _get(base, cell))[:4]
                is_counter = steps or not isinstance(cell.owner, Object)
                lessons.strides |= {cell: dict.fromkeys([*steps, *(-k for k in steps), 1])} if is_counter else {}
        if lessons.varied != before[0] or len(lessons.wrong) != before[1]:
            base.reads = tuple(read for read in base.reads if not read.is_taken or read.site not in lessons.wrong)
            self._guess()
        for cell in self.cells:
            if cell.name is None:
                state.define(_side(state, cell), cell.owner)
            lessons.varied[cell] |= _get(state, cell).origins if cell.is_source else frozenset()
        self._sift(state)
        return before == (lessons.varied, len(lessons.wrong), sum(map(len, lessons.strides.values())))

    def _unchanged(self, cell: Cell, state: State) -> Term:
        if cell.name is None:
            return ZERO
        old, new = ((_get if isinstance(cell.owner, Object) else _whole)(one, cell) for one in (self.base, state))
        if not old.symbols <= new.symbols.union(*[fact.symbols for fact in state.facts]):
            return ZERO  # even if it could be shown, it might not be for the cell that stands for this one
        return ONE if old is new else terms.eq(terms.defined(old), terms.defined(new))

    def _differing(self, state: State) -> Iterator[Cell]:
        for old, new in ((self.base.source, state.source), (self.base.target, state.target)):
            for depth, (first, second) in enumerate(zip(old.frames, new.frames, strict=True)):
                changed = (name for name, term in first.variables.items() if term is not second.variables[name])
                yield from (
                    Cell(old.is_source, depth, name, 0, first.function.widths.get(name, 64)) for name in changed
                )
            for item, block in old.memory.items():
                if block.table is not (other := new.memory[item]).table:
                    yield Cell(old.is_source, item, None)
                elif block is not other and Cell(old.is_source, item, None) not in self.lessons.varied:
                    offsets = (at for at in block.words | other.words if block.words.get(at) is not other.words.get(at))
                    yield from (cell for at in sorted(offsets) for cell in _cells(old.is_source, item, at))
        for key, read in _logged(self.base).items():
            if key in _logged(state):
                yield from (Cell(True, key, "address"), Cell(True, key, "value", 0, 8 * read.size))


def _steps(new: Term, old: Term) -> list[int]:
    """The constants by which a value may have grown."""
    if new.op == "ite":
        return [*_steps(new.args[1], old), *_steps(new.args[2], old)]
    change = terms.sub(new, old)
    return [terms.signed(change.data)] if change.op == "const" and change.data else []
