"""The answers to the checker's questions, which `prove/advice.py` lists."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any
from weakref import WeakKeyDictionary

from c2pnk.prove import reads, terms
from c2pnk.prove.advice import Choice
from c2pnk.prove.code import Object, Operand, Unknown
from c2pnk.prove.invariants import Invariant
from c2pnk.prove.link import Linked
from c2pnk.prove.product import ASTRAY, Failure, Product
from c2pnk.prove.solver import Solver
from c2pnk.prove.state import Frame, State
from c2pnk.prove.terms import ZERO, Term
from c2pnk.search import choices
from c2pnk.search.houdini import Candidate, Guesser, Lessons
from c2pnk.search.pairing import Pairing
from c2pnk.search.samples import Samples

_MOST_HEADS = 24  # invariants for one loop
_NEAR = 4  # steps


class Guide(Pairing):
    def __init__(self, product: Product) -> None:
        super().__init__(product)
        self._lessons: dict[Any, Lessons] = defaultdict(Lessons)
        self._given = WeakKeyDictionary[Invariant, tuple[Any, Candidate]]()

    def ways(self) -> Iterable[Choice]:
        return choices.ways()

    def region(self, offset: Term) -> Object | None:
        linked, (start, parts) = self.product.linked, terms.linear(offset)
        region = linked.region_at(start)
        stride = max((k for part, k in parts.items() if k > 0 or part.op != "sext"), default=0)  # not as in a[-i]
        following = linked.region_at(start + stride)
        if following and following is not region and following.size >= 2 * stride:  # as in a[i - 1]
            before = linked.offset_of(region) if region else start
            return following if not region or start - before >= stride or region.size < 2 * stride else region
        return region

    def unwraps(self, frame: Frame, result: Term) -> bool:
        """The width of a magnitude is worth keeping, and so is that of what a reciprocal multiplies."""
        inner, is_wide = result.args[0], result.mask & 0x8001 == 0x8001
        if result.op == "bits" and not (inner.op == "sum" and is_wide):
            return False
        ahead = frame.function.steps[frame.at + 1 : frame.at + _NEAR]
        is_divided = any(step.op == "set" and step.data[0] is terms.mul and _is_large(step.args[1]) for step in ahead)
        return not is_divided and all(part.op != "xor" for part in inner.args)

    def invariant(self, state: State, started: list[Invariant]) -> Invariant:
        found, waiting = {self._given[one][0]: one for one in started}, reads.waiting(state)
        key: tuple[Any, ...] = (state.key(), state.aims())
        key = key if key in found or len(found) < _MOST_HEADS // 3 else key[:1]
        if len(found) > _MOST_HEADS or len({r.site for r in waiting}) < len(waiting) or any(r.crossed for r in waiting):
            raise Unknown(ASTRAY)
        if key not in found and state.target.frames:
            self._unify(state)
        return found.get(key) or self._guessed(key, state)

    def summary(self, first: State) -> tuple[Invariant, Invariant]:
        """The guesses for returns start from one that changes nothing and gives zeros."""
        idle, key = first.copy(), first.key()
        for side in (idle.source, idle.target):
            for name, address in side.frames.pop().variables.items():
                if name.startswith("!local"):
                    side.memory.pop(address.data[0], None)
            side.frames = [Frame(side.frames[0].function, dict.fromkeys(side.frames[0].step.to, ZERO), 1)]
        return self._guessed(("calls", key), first), self._guessed(("returns", key), idle)

    def keeps(self, invariant: Invariant, state: State) -> bool:
        candidate = self._given[invariant][1]
        if state.key() != candidate.shape:
            raise Failure(state, Unknown("recursion in which what is initialised differs from call to call"))
        return candidate.covers(state)

    def _guessed(self, key: Any, base: State) -> Invariant:
        extra = self.product if isinstance(self.product, Guesser) else Guesser()
        candidate = Candidate(self.product, extra, self._lessons[key], base)
        self._given[invariant := candidate.invariant()] = key, candidate
        return invariant

    def _unify(self, state: State) -> None:
        """Gives equal variables the same term, so that a loop does not ask in each turn whether they are equal."""
        ours, theirs = (side.frames[-1].variables for side in (state.source, state.target))
        for name, held in sorted(theirs.items()):
            like = (x for x in ours.values() if x.symbols & held.symbols and not x.undefined | held.undefined)
            equal = (x for x in like if self.product.solver.holds(state.facts, terms.eq(x, held)))
            theirs[name] = held if held in ours.values() else next(equal, held)


def _is_large(factor: Operand) -> bool:
    return isinstance(factor, Term) and (factor.value or 0) >> 16 > 0


class Guided(Product, Guesser):
    """The checker's machine, for work on which no proof of a translation rests."""

    def __init__(self, linked: Linked, solver: Solver) -> None:
        solver.sampler = solver.sampler or Samples()
        super().__init__(linked, solver, Guide)
