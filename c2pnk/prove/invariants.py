"""An invariant is a state with holes. It covers another state if some values for the holes make the two the same."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from c2pnk.prove import terms
from c2pnk.prove.solver import Solver
from c2pnk.prove.state import FORGOTTEN, Block, Read, Side, State
from c2pnk.prove.terms import ONES, ZERO, Substitution, Term, const

ANY_INDEX = terms.symbol("index", ONES & -8)  # in no state, so a proof about it is one about every index
_HOLES = ("symbol", "table")


@dataclass(frozen=True, eq=False)
class Invariant:
    state: State
    holes: dict[Term, Callable[[State], Term]]  # symbols, each with a way to find its value in a state

    @cached_property
    def symbols(self) -> set[Term]:
        """Those that are not holes, and so keep their meaning."""
        return self.state.symbols().union(*[fact.symbols for fact in self.state.facts]) - self.holes.keys()

    @property
    def serial(self) -> int:
        return max((symbol.data[0] for symbol in self.symbols if isinstance(symbol.data[0], int)), default=0)

    def instance(self, serial: int) -> State:
        """With new symbols in the holes, numbered from above `serial`."""
        state = self.state.copy()
        state.key()  # which forgets what `covers` does not compare
        state.serial, state.debts, state.has_moved = max(serial, self.serial), (), False
        filled = Substitution({hole: state.fresh(hole.mask, hole.origins, hole.op) for hole in self.holes})
        for side in (state.source, state.target):
            for frame in side.frames:
                frame.variables = {name: filled(term) for name, term in frame.variables.items()}
            for item, block in side.memory.items():
                if filled.changes(block.symbols):
                    side.memory[item] = Block(filled(block.table), {at: filled(x) for at, x in block.words.items()})
        state.reads = tuple(r._replace(address=filled(r.address), value=filled(r.value)) for r in state.reads)
        state.facts = frozenset(map(filled, state.facts))
        return state

    def covers(self, state: State, solver: Solver) -> bool:
        general, state = self.state, state.copy()
        for ours, theirs in ((general.source, state.source), (general.target, state.target)):
            for item in [item for item in theirs.memory if not ours.memory.get(item, FORGOTTEN).undefined]:
                state.define(theirs, item)
        if general.key() != state.key() or state.debts or any(hole.op not in _HOLES for hole in self.holes):
            return False
        values = {hole: _fitted(hole, find(state)) for hole, find in self.holes.items()}
        if ANY_INDEX in self.symbols.union(*[value.symbols for value in values.values()]):
            return False
        filled = Substitution(values)
        claims = [terms.truth(filled(fact)) for fact in general.facts if filled(fact) not in state.facts]
        claims += _same_side(general.source, state.source, filled)
        claims += _same_side(general.target, state.target, filled)
        return solver.all_hold(state.facts, [*claims, *_same_reads(general.reads, state.reads, filled)])


def same_tables(a: Term, b: Term, size: int) -> Term:
    same = terms.eq(terms.select(a, ANY_INDEX), terms.select(b, ANY_INDEX))
    return terms.implies(terms.ult(ANY_INDEX, const(size)), same)


def _fitted(hole: Term, value: Term) -> Term:
    """A value that the symbol could have."""
    if terms.is_table(hole):
        return value if terms.is_table(value) and not value.mask & ~hole.mask else terms.ZEROS
    return terms.moved(terms.defined(value), 0, hole.mask)


def _same_side(general: Side, side: Side, filled: Substitution) -> Iterator[Term]:
    pairs = [
        (term, frame.variables[name])
        for wide, frame in zip(general.frames, side.frames, strict=True)
        for name, term in wide.variables.items()
    ]
    for item, wide in general.memory.items():
        block, offsets = side.memory[item], set(wide.words)
        if wide is block and not filled.changes(wide.symbols):
            continue
        if wide.table is block.table and not filled.changes(wide.table.symbols):
            offsets |= block.words.keys()
        elif block.undefined or (side.is_source and not block.origins <= wide.table.origins):
            yield ZERO
        else:
            yield same_tables(filled(wide.table), block.flat, item.size + 7 & -8)
        pairs += [(wide.word(at), block.word(at)) for at in map(const, sorted(offsets))]
    for wanted, held in pairs:
        # What the C may do with a pointer depends on the object that it was made from.
        is_stray = side.is_source and filled.changes(wanted.symbols) and not held.origins <= wanted.origins
        yield ZERO if is_stray else terms.eq(filled(terms.defined(wanted)), terms.defined(held))


def _same_reads(general: tuple[Read, ...], log: tuple[Read, ...], filled: Substitution) -> Iterator[Term]:
    """Those that the C has had may be left out. The states' keys show that no others are."""
    rest = reversed(log)
    for read in reversed(general):
        twin = next((r for r in rest if r._replace(address=read.address, value=read.value) == read), None)
        if not twin or read.crossed:
            yield ZERO
            return
        yield terms.eq(filled(read.address), twin.address)
        yield terms.eq(filled(read.value), twin.value)
