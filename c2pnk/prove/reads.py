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


def take(state: State, index: int, is_volatile: bool) -> Term:
    read, before, after = state.reads[index], state.reads[:index], state.reads[index + 1 :]
    if is_volatile:
        if read.is_overtaken:
            raise Mismatch("a read has moved across a volatile one", at=read.at)
        _all_taken(before)
        state.reads = after
    else:
        before = tuple(other if other.is_taken else other._replace(is_overtaken=True) for other in before)
        state.reads = (*before, read._replace(is_taken=True, is_overtaken=False), *after)
    return read.value


def signal_fence(state: State) -> None:
    """The Pancake has nothing for it, so the reads that wait are taken to come after it."""
    earlier = (n for n, read in enumerate(state.reads) if read.is_taken or read.is_overtaken or read.crossed)
    last = max(earlier, default=-1)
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
