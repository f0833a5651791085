"""Which read of the Pancake's each read of shared memory in the C stands for: the rules of "Order" in docs/memory.md.

Every read of the Pancake's gives a fresh value, and is logged. The C then chooses from the log, as it may: memory
could have held that value at that moment. By the next barrier the C must have taken them all, but for
those that nobody could notice.
"""

from c2pnk.prove import terms
from c2pnk.prove.solver import Solver
from c2pnk.prove.state import Mismatch, Read, State
from c2pnk.prove.terms import Term, const

_FAR = 1 << 49
_MOST_CROSSED = 8


def waiting(state: State) -> list[Read]:
    return [read for read in state.reads if not read.is_taken]


def inside(state: State, solver: Solver, address: Term, size: int, mode: str) -> list[tuple[int, int]]:
    """The logged reads that lie within these bytes, each by its place in the log and its offset."""
    usable = [(n, read) for n, read in enumerate(state.reads) if not read.crossed or mode == "update"]
    if mode == "volatile":
        usable = [(n, read) for n, read in usable if not read.is_taken][:1]
    gaps = [(n, read, terms.sub(read.address, address)) for n, read in usable if read.size <= size]
    found = [(n, gap.data) for n, read, gap in gaps if gap.op == "const" and gap.data <= size - read.size]
    if all(state.reads[n].is_taken for n, _ in found):
        for n, read, gap in gaps:
            if gap.op != "const" and not (found and read.is_taken):
                if read.size == size:
                    offset = 0 if solver.holds(state.facts, terms.is_zero(gap)) else None
                else:
                    offset = solver.constant(state.facts, gap)
                found += [(n, offset)] if offset is not None and offset <= size - read.size else []
    return [(n, offset) for n, offset in sorted(found) if _may_have_moved(state, solver, state.reads[n])]


def _may_have_moved(state: State, solver: Solver, read: Read) -> bool:
    """The read of an update may be made before stores to later bytes."""
    gaps = [terms.sub(terms.sub(address, read.address), const(read.size)) for address in read.crossed]
    return solver.holds(state.facts, terms.both(terms.ult(gap, const(_FAR)) for gap in gaps))


class Choices:
    """Steps through the ways to give the Pancake's reads of one address to the C's. Any of them is sound."""

    def __init__(self) -> None:
        self._script: list[int] = []
        self._counts: list[int] = []

    def choose(self, state: State, found: list[int]) -> int:
        """The next read that waits is the likeliest, and then the last that was taken, as reads merge."""
        first = waiting(state)[:1]
        options = [n for n in reversed(found) if state.reads[n].is_taken]
        options += [n for n in found if not state.reads[n].is_taken]
        options.sort(key=lambda n: state.reads[n] not in first)
        self._counts.append(len(options))
        return options[(self._script[len(self._counts) - 1 :] or [0])[0] % len(options)]

    def advance(self) -> bool:
        """Goes on to another way, if there is one."""
        script, counts, self._counts = [*self._script, *[0] * len(self._counts)], self._counts, []
        last = max((n for n, count in enumerate(counts) if script[n] + 1 < count), default=None)
        self._script = [] if last is None else [*script[:last], script[last] + 1]
        return last is not None


def take(state: State, index: int, is_volatile: bool) -> Term:
    read = state.reads[index]
    if is_volatile:
        if any(other.is_taken for other in state.reads[index:]):
            raise Mismatch("a read has moved across a volatile one", at=read.at)
        _all_taken(state.reads[:index])
        state.reads = state.reads[index + 1 :]
    else:
        state.reads = (*state.reads[:index], read._replace(is_taken=True), *state.reads[index + 1 :])
    return read.value


def signal_fence(state: State) -> None:
    """The Pancake has nothing for it, so the reads that wait are taken to come after it."""
    last = max((n for n, read in enumerate(state.reads) if read.is_taken or read.crossed), default=-1)
    _all_taken(state.reads[: last + 1])
    state.reads = state.reads[last + 1 :]


def plain_store(state: State, address: Term) -> None:
    state.reads = tuple(read for read in state.reads if not read.is_spare)
    kept = [read for read in state.reads if not read.is_taken or len(read.crossed) < _MOST_CROSSED]
    kept = [read for read in kept if not read.is_taken or (terms.sub(address, read.address).value or 8) < _FAR]
    state.reads = tuple(read._replace(crossed=(*read.crossed, address)) for read in kept)
    _all_taken(tuple(read for read in state.reads if len(read.crossed) > _MOST_CROSSED))


def barrier(state: State) -> None:
    _all_taken(state.reads)
    state.reads = ()


def _all_taken(reads: tuple[Read, ...]) -> None:
    for read in reads:
        if not read.is_taken and not read.is_spare:
            why = f"the Pancake reads {read.size} bytes at {{}}, and the C makes no such read here"
            raise Mismatch(why, at=read.at, values=(read.address,))
