"""Runs from start-up that break a contract or a safety check, with values that a real machine can be given."""

from collections import Counter
from collections.abc import Set
from contextlib import suppress
from typing import Any

from c2pnk.contracts.alone import Alone, Ledger, Site
from c2pnk.prove import terms
from c2pnk.prove.code import Event, Unknown
from c2pnk.prove.link import Entry, Linked
from c2pnk.prove.machine import RETURN, STORE, Urge
from c2pnk.prove.memory import Place
from c2pnk.prove.product import Failure
from c2pnk.prove.solver import OutOfTime, Solver
from c2pnk.prove.state import Mismatch, Side, State
from c2pnk.prove.terms import Term, const
from c2pnk.search import refute

_TRIES = 4  # replays for one site
_APART = 1 << 32  # between the regions that pointers from outside are given

Run = list[dict[str, object]]


class _Recording(refute.Replay, Alone):
    """Notes what the outside gives the C."""

    steps: Run

    def enter(self, states: list[State], entry: Entry) -> list[State]:
        given = [self.queues[entry.name, n][0] for n, _ in enumerate(entry.source.parameters)]
        self.steps.append({"call": entry.name, "arguments": given})
        return super().enter(states, entry)

    def complete(self, state: State, side: Side, event: Event, results: list[Term]) -> None:
        if event.signature.what not in (STORE, RETURN):
            callee = next(map(_name, event.values[:1]), None) or event.signature.what
            self.steps.append({"foreign": callee, "results": [result.value for result in results]})
        super().complete(state, side, event, results)

    def read(self, state: State, side: Side, place: Place, size: int, align: int) -> Term:
        value = super().read(state, side, place, size, align)
        if place[0].kind == "shared":
            self._saw(terms.add(place[0].address, place[1]), size, value)
        return value

    def _shared(self, state: State, urge: Urge, address: Term, *more: Any, **named: Any) -> tuple[int, Term]:
        size, value = super()._shared(state, urge, address, *more, **named)
        self._saw(address, size, value)
        return size, value

    def _saw(self, address: Term, size: int, value: Term) -> None:
        offset = terms.linear(address)[0] & terms.ONES
        self.steps.append({"read": _name(address), "offset": offset, "size": size, "value": value.value})


def _name(address: Term) -> str | None:
    return next((part.data[0].name for part in terms.linear(address)[1] if part.op == "address"), None)


def search(
    linked: Linked, solver: Solver, safety: bool, is_still: bool, sites: Set[Site]
) -> dict[Site, tuple[refute.Counterexample, Run]]:
    found: dict[Site, tuple[refute.Counterexample, Run]] = {}
    tries, scratch = Counter[Site](), Ledger(safety, is_still, looks=set(sites))

    def replay(state: State, wanted: Site) -> None:
        class Replay(_Recording):
            ledger, steps = scratch, Run()

            def is_open(self, site: Site) -> bool:
                return site == wanted

            def broken(self, state: State, site: Site) -> None:
                raise Failure(state, Mismatch(site.text))

        with suppress(Unknown):
            if example := refute.replay(linked, solver, state, Replay):
                found[wanted] = example, Replay.steps

    class Search(refute.Search, Alone):
        ledger = scratch

        def __init__(self, *args: Any) -> None:
            super().__init__(*args)
            self.pointers: dict[Term, None] = {}

        def fail(self, state: State, cause: Exception) -> list[State]:
            return []

        def is_open(self, site: Site) -> bool:
            return site in sites and site not in found and tries[site] < _TRIES * self.turns

        def _inside(self, state: State, address: Term, size: Term) -> None:
            parts = terms.linear(address)[1]
            if not _name(address):
                self.pointers |= {part: None for part, k in parts.items() if k == 1 and part.mask >> 62}
            super()._inside(state, address, size)

        def broken(self, state: State, site: Site) -> None:
            tries[site] += 1
            for n, pointer in enumerate(self.pointers, 1):  # the solver would leave them null, or all the same
                placed = state.given(terms.eq(pointer, const(n * _APART)))
                state = placed if solver.example(placed.facts, [terms.ONE]) else state
            replay(state, site)
            if sites <= found.keys():
                raise OutOfTime  # there is no more to look for

    if sites:
        refute.search(linked, solver, linked.entries, Search)
    return found
