"""Private memory: which object an address is in, and the bytes there."""

from c2pnk.prove import terms
from c2pnk.prove.code import Object, Unknown
from c2pnk.prove.link import Linked
from c2pnk.prove.solver import Solver, relevant
from c2pnk.prove.state import FORGOTTEN, Block, Debt, Fork, Side, State, Undefined
from c2pnk.prove.terms import ONE, ZERO, Term, const

Place = tuple[Object, Term]  # and the offset in it


def fits(offset: Term, size: int, limit: int) -> Term:
    return terms.ule(offset, const(limit - size)) if size <= limit else ZERO


class Memory:
    def __init__(self, linked: Linked, solver: Solver) -> None:
        self.linked, self.solver = linked, solver
        self.uses_twins = True
        self.loaded: dict[Term, tuple[Object, Term, int]] = {}  # where the Pancake got a value, and its size
        self._constants: dict[Object, Block] = {}

    def decide(self, state: State, condition: Term) -> bool:
        opposite = terms.is_zero(condition)
        if opposite is ONE or opposite in state.facts:
            return False
        if self.solver.holds(state.facts, condition):
            return True
        if self.solver.holds(state.facts, opposite):
            return False
        raise Fork(condition)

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
        found = [item for item in address.origins if isinstance(item, Object) and item.kind in kinds]
        is_certain = terms.is_pointer(address) and len(found) == len(address.origins)
        for item in sorted(found, key=lambda item: item.address.number):
            offset = terms.sub(address, item.address)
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
        if any(isinstance(item, Object) for item in offset.origins):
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
        place = self.frozen_place(address, size)
        if place and place[0] in state.source.memory:
            self.need(state, side, fits(place[1], size, place[0].size), f"an access outside {place[0].name}")
            return place
        return None

    def on_heap(self, state: State, address: Term, size: int) -> Place:
        """Guesses the part of the heap, and owes the proof that the address is in it."""
        linked, (start, parts) = self.linked, terms.linear(address)
        spelt = [((part.data[0].within or part) if part.op == "address" else part, k) for part, k in parts.items()]
        offset = terms.total(start, [*spelt, (linked.heap.address, -1)])
        placed = [
            item for item in address.origins if isinstance(item, Object) and item.within and item.kind != "function"
        ]
        homes = [home for item in placed if (home := linked.region_at(linked.offset_of(item)))]
        region = None
        if parts.get(linked.heap.address) == 1:
            region, homes = self._guess(offset), []
        elif homes:
            region = homes[0] if len(address.origins) == 1 else self._split(state, offset, size, homes)
        elif linked.heap in address.origins:
            region = self._split(state, offset, size, [])
        if not region:
            raise Undefined("a local access outside the heap")
        inner = terms.sub(offset, const(linked.offset_of(region)))
        for item in placed if homes else ():  # as the C has it, so that the two compare at a glance
            inner = terms.sub(address, item.address) if item.within is region.within else inner
        self.need(state, state.target, fits(inner, size, region.size), f"a local access outside {region.name}")
        return region, self._simplified(state, inner)

    def _guess(self, offset: Term) -> Object | None:
        start, parts = terms.linear(offset)
        region, stride = self.linked.region_at(start), max(parts.values(), default=0)
        following = self.linked.region_at(start + stride)
        if following and following is not region and following.size >= 2 * stride:  # as in a[i - 1]
            before = self.linked.offset_of(region) if region else start
            return following if not region or start - before >= stride or region.size < 2 * stride else region
        return region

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

    def _pieces(self, state: State, place: Place, size: int, align: int) -> list[tuple[Term, Term, int, int]]:
        """For each word that the bytes lie in: its offset, the shift in it, and the start and width in the value."""
        item, offset = place
        phase = ZERO if min(align, item.align) >= 8 else terms.and_(offset, const(7))
        if phase.op != "const" and any(isinstance(origin, Object) for origin in offset.origins):
            phase = phase if (fixed := self.solver.constant(state.facts, phase)) is None else const(fixed)
        if phase.op == "const":
            first, word = min(size, 8 - phase.data), terms.sub(offset, phase)
            second = [(terms.add(word, const(8)), ZERO, 8 * first, 8 * (size - first))] if first < size else []
            return [(word, const(8 * phase.data), 0, 8 * first), *second]
        unit = size if size <= min(align, item.align) and size & (size - 1) == 0 else 1
        starts = [(n, terms.add(offset, const(n))) for n in range(0, size, unit)]
        return [(terms.and_(at, const(-8)), terms.moved(at, 3, 56), 8 * n, 8 * unit) for n, at in starts]

    def read(self, state: State, side: Side, place: Place, size: int, align: int) -> Term:
        block, value = self._block(state, side, *place), ZERO
        for offset, shift, start, bits in self._pieces(state, place, size, align):
            word = block.word(offset)
            word = terms.moved(word, -shift.data) if shift.op == "const" else terms.lshr(word, shift)
            value = terms.or_(value, terms.moved(terms.extract(word, 0, bits), start))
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
        for offset, shift, start, bits in self._pieces(state, place, size, align):
            part, old = terms.extract(value, start, bits), block.word(offset)
            if shift.op == "const":
                word = terms.insert(old, shift.data, bits, part)
            else:
                hole = terms.sub(const(-1), terms.shl(const(terms.low(bits)), shift))
                word = terms.or_(terms.and_(old, hole), terms.shl(part, shift))
            block = block.with_word(offset, word)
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
