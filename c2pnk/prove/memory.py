"""Private memory: which object an address is in, and the bytes there."""

from functools import cache
from math import gcd
from typing import NamedTuple

from c2pnk.prove import terms
from c2pnk.prove.advice import Guide
from c2pnk.prove.code import Object, Unknown
from c2pnk.prove.link import Linked
from c2pnk.prove.solver import Solver, at_a_glance, relevant
from c2pnk.prove.state import FORGOTTEN, Block, Debt, Fork, Side, State, Undefined
from c2pnk.prove.terms import ONE, ZERO, Term, const

STARTED_UP = Object("init", "private", 8)  # in the C's memory once `init` has returned
Place = tuple[Object, Term]  # and the offset in it


class Piece(NamedTuple):
    """Some bits of a value, and where they lie."""

    word: Term  # its offset
    shift: Term  # of the lane in the word
    lane: int  # its width
    within: int  # where they start in the lane
    start: int  # and in the value
    bits: int


def objects(term: Term, *kinds: str) -> list[Object]:
    """Those whose addresses it may have been made from."""
    found = (item for item in term.origins if isinstance(item, Object) and (not kinds or item.kind in kinds))
    return sorted(found, key=lambda item: item.address.number)


@cache
def gathered(offset: Term) -> Term:
    """The same value. If it is a choice of pointers less an address, each pointer has the address taken off."""
    for part, k in terms.linear(offset)[1].items():
        if k == 1 and part.op == "ite" and objects(part):
            when, *arms = part.args
            (a, some), (b, more) = forms = [terms.linear(gathered(terms.add(terms.sub(offset, part), x))) for x in arms]
            least, step = min(a, b), gcd(a - b, *some.values(), *more.values()) or 1
            arms = [terms.total((n - least) // step, [(x, j // step) for x, j in parts.items()]) for n, parts in forms]
            return terms.total(least, [(terms.ite(when, *arms), step)])
    return offset


@cache
def _arms(term: Term) -> frozenset[Term]:
    return _arms(term.args[1]) | _arms(term.args[2]) if term.op == "ite" else frozenset({term})


def fits(offset: Term, size: int, limit: int) -> Term:
    return terms.ule(offset, const(limit - size)) if size <= limit else ZERO


class Memory:
    def __init__(self, linked: Linked, solver: Solver, guide: Guide) -> None:
        self.linked, self.solver, self.guide = linked, solver, guide
        self.uses_twins = True
        self.loaded: dict[Term, tuple[Object, Term, int]] = {}  # where the Pancake got a value, and its size
        self._constants: dict[Object, Block] = {}

    def decide(self, state: State, condition: Term) -> bool:
        if (answer := at_a_glance(state.facts, condition)) is not None:
            return answer
        yes, no = (self.solver.holds(state.facts, claim) for claim in (condition, terms.is_zero(condition)))
        if yes == no:
            raise Undefined("facts that contradict each other") if yes else Fork(condition)
        return yes

    def need(self, state: State, side: Side, condition: Term, why: str) -> None:
        """The C is assumed to meet the condition. The Pancake and the glue must be shown to."""
        if condition is ZERO:
            raise Undefined(why)
        if side.is_source:
            state.assume(condition)
        elif condition is not ONE and condition not in state.facts:
            state.debts = (*state.debts, Debt(condition, why, side.location))

    def aligned(self, state: State, side: Side, address: Term, align: int) -> None:
        if align > 1:
            condition = terms.is_zero(terms.and_(address, const(align - 1)))
            state.minor |= {condition} - state.facts
            self.need(state, side, condition, "an access that is not aligned")

    def locate(self, state: State, side: Side, address: Term, size: int, kinds: tuple[str, ...]) -> Place | None:
        """Among the objects of these kinds that the address was made from. None stands for shared memory."""
        found = objects(address, *kinds)
        is_certain = terms.is_pointer(address) and len(found) == len(address.origins)
        for item in found:
            offset = gathered(terms.sub(address, item.address))
            if is_certain and len(found) == 1:
                self.need(state, side, fits(offset, size, item.size), f"an access outside {item.name}")
            elif not self.decide(state, fits(offset, size, item.size)):
                continue
            if item.kind == "private" and item not in side.memory:
                raise Undefined(f"an access to {item.name} after its life")
            return item, self._simplified(state, offset)
        if is_certain:
            raise Undefined("an access outside its object")
        return self._frozen(state, side, address, size)

    def _simplified(self, state: State, offset: Term) -> Term:
        if objects(offset):
            fixed = self.solver.constant(state.facts, offset)
            return offset if fixed is None else const(fixed)
        return offset

    def frozen_place(self, address: Term, size: int) -> Place | None:
        for part, k in terms.linear(address)[1].items():
            if part.op == "address" and k == 1 and (item := part.data[0]).kind == "shared":
                offset = terms.sub(address, part)
                if (0, item.size) in item.frozen or any(
                    a <= (offset.value or 0) <= b - size and offset.op == "const" for a, b in item.frozen
                ):
                    return item, offset
        return None

    def _frozen(self, state: State, side: Side, address: Term, size: int) -> Place | None:
        """A pointer that is either null or to a frozen object is to that object, as nothing is in the first page."""
        offset = terms.linear(address)[0]
        arms = [*_arms(terms.sub(address, const(offset))) - {ZERO}] if 0 <= offset < 4096 else []
        unless_null = terms.add(arms[0], const(offset)) if len(arms) == 1 else address
        place = self.frozen_place(unless_null, size)
        if place and place[0] in state.source.memory:
            self.need(state, side, terms.eq(address, unless_null), "an access through a null pointer")
            self.need(state, side, fits(place[1], size, place[0].size), f"an access outside {place[0].name}")
            return place
        return None

    def configure(self, state: State) -> None:
        for item, data in self.linked.configured.items():
            words = {at: const(int.from_bytes(data[at : at + 8], "little")) for at in range(0, len(data), 8)}
            state.source.memory[item] = Block(terms.ZEROS, {at: word for at, word in words.items() if word.mask})

    def freeze(self, state: State) -> None:
        """From here on, frozen memory holds what it holds now, which the last reads have seen part of."""
        state.source.memory[STARTED_UP] = Block(terms.ZEROS, {})
        for item in self.linked.source_objects:
            if item.kind == "shared" and item.frozen and item not in state.source.memory:
                state.source.memory[item] = Block(self.frozen_table(state, item), {})
        seen = [(read, self.frozen_place(read.address, read.size)) for read in state.reads if not read.crossed]
        places = {read: place for read, place in seen if place and (place[1].value or 0) <= place[0].size - read.size}
        places = {read: place for read, place in places.items() if place[1].op == "const"}
        for read, place in places.items():
            self.write(state, state.source, place, read.size, 1, read.value)
        for read, place in places.items():
            state.assume(terms.eq(read.value, self.read(state, state.source, place, read.size, 1)))
        state.reads = tuple(read for read in state.reads if read not in places)

    def frozen_table(self, state: State, item: Object) -> Term:
        return terms.symbol(f"frozen {item.name} {item.address.number}", op="table")

    def on_heap(self, state: State, address: Term, size: int) -> Place:
        """Guesses the part of the heap, and owes the proof that the address is in it."""
        linked, (start, parts) = self.linked, terms.linear(address)
        spelt = [((part.data[0].within or part) if part.op == "address" else part, k) for part, k in parts.items()]
        offset = gathered(terms.total(start, [*spelt, (linked.heap.address, -1)]))
        placed = [item for item in objects(address, "private", "constant") if item.within]
        homes = [home for item in placed if (home := linked.region_at(linked.offset_of(item)))]
        region = None
        if parts.get(linked.heap.address) == 1:
            region, homes = self.guide.region(offset), []
        elif homes:
            region = homes[0] if len(address.origins) == 1 else self._split(state, offset, size, homes)
        elif linked.heap in address.origins:
            region = self._split(state, offset, size, [])
        if not region or region not in linked.regions:
            raise Undefined("a local access outside the heap")
        inner = terms.sub(offset, const(linked.offset_of(region)))
        for item in placed if homes else ():  # as the C has it, so that the two compare at a glance
            inner = gathered(terms.sub(address, item.address)) if item.within is region.within else inner
        self.need(state, state.target, fits(inner, size, region.size), f"a local access outside {region.name}")
        return region, self._simplified(state, inner)

    def _split(self, state: State, offset: Term, size: int, homes: list[Object]) -> Object | None:
        if not homes and (example := self.solver.example(relevant(state.facts, offset.symbols), [offset])):
            homes = [region for region in [self.linked.region_at(example[0])] if region]
        for region in sorted(homes, key=self.linked.offset_of):
            if self.decide(state, fits(terms.sub(offset, const(self.linked.offset_of(region))), size, region.size)):
                return region
        return None

    def _block(self, state: State, side: Side, item: Object, offset: Term) -> Block:
        if item.kind == "constant":
            return self._constants.setdefault(item, Block(terms.ZEROS, item.initial))
        if item.kind == "shared":
            return state.source.memory[item]
        if side.memory[item] is FORGOTTEN:
            raise Unknown(f"an access to {item.name} through a pointer that the checker lost")
        if offset.op != "const" and side.memory[item].undefined:
            state.define(side, item)
            state.is_guess = True
        return side.memory[item]

    def _pieces(self, state: State, place: Place, size: int, align: int) -> list[Piece]:
        item, offset = place
        phase = ZERO if min(align, item.align) >= 8 else terms.and_(offset, const(7))
        if phase.op != "const" and objects(offset):
            phase = phase if (fixed := self.solver.constant(state.facts, phase)) is None else const(fixed)
        # The bytes lie in lanes as wide as the alignment that is known, so both sides cut a word in the same way.
        skew = phase.data if phase.op == "const" else terms.linear(offset)[0]
        known = (moving := terms.sub(offset, const(skew)).mask | 8) & -moving
        unit = 8 if phase.op == "const" else known
        if unit < size <= min(align, item.align) and size & (size - 1) == 0:
            unit, skew = size, 0
        pieces, skew = [], skew % unit
        for start in range(-skew, size, unit):
            at, first = terms.add(offset, const(start)), max(start, 0)
            word, shift = (at, ZERO) if unit == 8 else (terms.and_(at, const(-8)), terms.moved(at, 3, 56))
            pieces.append(
                Piece(word, shift, 8 * unit, 8 * (first - start), 8 * first, 8 * (min(size, start + unit) - first))
            )
        return pieces

    def read(self, state: State, side: Side, place: Place, size: int, align: int) -> Term:
        block, value = self._block(state, side, *place), ZERO
        for piece in self._pieces(state, place, size, align):
            lane = terms.lane(block.word(piece.word), piece.shift, piece.lane)
            value = terms.or_(value, terms.moved(terms.extract(lane, piece.within, piece.bits), piece.start))
        return value

    def choose_pointer(self, state: State, side: Side, place: Place, value: Term) -> Term:
        """For an aligned word in a small table of pointers, since it is quicker to follow each by itself."""
        item, offset = place
        if value.op == "select" and objects(value) and item.size <= 128 and item.align >= 8:
            places = [at for at in map(const, range(0, item.size - 7, 8)) if terms.eq(offset, at) is not ZERO]
            for at in places:
                if at is places[-1] or self.decide(state, terms.eq(offset, at)):
                    return self.read(state, side, (item, at), 8, 8)
        return value

    def write(self, state: State, side: Side, place: Place, size: int, align: int, value: Term) -> None:
        item = place[0]
        if item.kind == "constant":
            raise Undefined(f"a store to the constant {item.name}")
        if value.undefined and self.uses_twins and side.is_source and item.twin:
            # The C may leave any bits there, so it leaves those that the Pancake has.
            value = terms.defined(value, self.read(state, state.target, (item.twin, place[1]), size, align))
        elif value.undefined and (place[1].op != "const" or (item.within and not side.is_source)):
            value, state.is_guess = terms.defined(value, state.fresh()), True
        block = self._block(state, side, *place)
        for piece in self._pieces(state, place, size, align):
            part, old = terms.extract(value, piece.start, piece.bits), block.word(piece.word)
            lane = terms.insert(terms.lane(old, piece.shift, piece.lane), piece.within, piece.bits, part)
            block = block.with_word(piece.word, terms.put(old, piece.shift, piece.lane, lane))
        side.memory[item] = block

    def begin(self, state: State, side: Side, item: Object) -> None:
        if item.kind != "private":
            return
        if item.twin and self.uses_twins:
            side.memory[item] = state.target.memory[item.twin]
        elif item.size <= 1 << 16:
            side.memory[item] = Block(terms.ZEROS, dict.fromkeys(range(0, item.size, 8), terms.UNDEFINED))
        else:
            raise Unknown(f"{item.name}, a local of over 64 KiB")
