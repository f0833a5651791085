"""Runs the C by itself on the checker's machine, to prove its contracts and, if asked, that it is safe.

Nothing here bears on whether a translation is proved. A contract that fails is not assumed afterwards, so each verdict
stands by itself. An undefined step is assumed not to happen, since a run has no meaning after one.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from c2pnk.base.diagnostics import Location
from c2pnk.prove import terms
from c2pnk.prove.code import TRAP, Access, Copy, Event, Function, Object, Signature, Step, Unknown
from c2pnk.prove.link import CHECKING, Entry, Linked
from c2pnk.prove.machine import RETURN, STORE, Urge
from c2pnk.prove.memory import Place, fits
from c2pnk.prove.product import Failure, Position
from c2pnk.prove.solver import Solver
from c2pnk.prove.state import Block, Fork, Read, Side, State, Undefined, merge
from c2pnk.prove.terms import ONE, ZERO, Term, const
from c2pnk.search.guide import Guided
from c2pnk.search.houdini import Cell, Guess

_URGE = Urge(True, Event(Signature(STORE, (64, 64)), ()))  # the C never waits, and copies a word at a time
_ASSUMED = ("a broken promise", "an access that is not aligned", "a return that is ruled out")
_FAILS = re.compile(r"_*assert_(fail|func)")
_EXTENT = terms.symbol("extent", op="table")  # how many bytes each pointer is stated to have
_LONGEST_INVARIANT = 2000  # in steps


class Site(NamedTuple):
    """Something to be shown. For a safety check, `text` is "no" and what must not happen."""

    text: str
    at: Location | None


@dataclass
class Ledger:
    checks_safety: bool
    is_still: bool = False  # no other component writes between two foreign calls
    seen: dict[Site, str] = field(default_factory=dict)  # each with its function
    failed: set[Site] = field(default_factory=set)
    looks: set[Site] = field(default_factory=set)  # the contracts that read shared memory
    assumed: set[Site] = field(default_factory=set)
    unchecked: set[Location] = field(default_factory=set)  # the lines with accesses in no stated region
    clauses: list[Site] = field(default_factory=list)


def clause_at(step: Step) -> Site | None:
    """The contract that starts at this step."""
    if _callee(step) != "c2pnk_begin" or not isinstance(label := step.args[1], Term):
        return None
    words = label.data[0].initial
    text = b"".join(words.get(at, ZERO).data.to_bytes(8, "little") for at in range(0, label.data[0].size, 8))
    return Site(text.rstrip(b"\0").decode(errors="replace"), step.at and Location(step.at.file, step.at.line))


def _callee(step: Step) -> str:
    pointer = step.args[0] if step.op == "call" else None
    return str(pointer.data[0].name) if isinstance(pointer, Term) and pointer.op == "address" else ""


class Alone(Guided):
    ledger: Ledger

    def __init__(self, linked: Linked, solver: Solver) -> None:
        super().__init__(linked, solver)
        self.uses_twins = False
        self._is_guessing = False
        arrays = (
            n
            for module in linked.modules
            for s in module.symbols.values()
            for line in s.body
            if "getelementptr" in line
            for n in re.findall(r"\[(\d+) x", line)
        )
        self._lengths = sorted({int(n) + more for n in arrays for more in (0, 1)})

    # What is to be shown

    def oblige(self, state: State, site: Site, condition: Term) -> None:
        if self._is_guessing or (self.ledger.is_still and site not in self.ledger.looks):
            return
        self.ledger.seen.setdefault(site, state.source.frames[-1].function.name.removeprefix(CHECKING))
        if self.is_open(site) and not self.solver.holds(state.facts, condition):
            trial = state.given(terms.is_zero(condition))
            if not self.solver.impossible(trial.facts):
                self.broken(trial, site)

    def is_open(self, site: Site) -> bool:
        return site not in self.ledger.failed

    def broken(self, state: State, site: Site) -> None:
        self.ledger.failed.add(site)

    def _avoid(self, state: State, why: str, condition: Term) -> None:
        if why in _ASSUMED:
            return
        if site := self._clause(state):  # the code does not evaluate it, so it may not be taken to be defined
            if len(state.source.frames) > 1 or not site.text.startswith("requires"):
                self.oblige(state, site, condition)
        elif self.ledger.checks_safety:
            self.oblige(state, Site(f"no {re.sub('^an? ', '', why)}", state.source.location), condition)

    def need(self, state: State, side: Side, condition: Term, why: str) -> None:
        if condition is not ZERO:  # and otherwise `lead` hears of it
            self._avoid(state, why, condition)
        super().need(state, side, condition, why)

    def fail(self, state: State, cause: Exception) -> list[State]:
        if not self.solver.impossible(state.facts):
            raise Failure(state, cause)
        return []

    # Running

    def leader(self, state: State) -> Side:
        return state.source

    def start(self) -> State:
        owned = (item for item in self.linked.source_objects if item.kind == "private")
        memory = {item: Block(terms.ZEROS, item.initial) for item in owned}
        state = State(Side(True, [], memory), Side(False, [], {}))
        self.configure(state)
        super().freeze(state)  # only the component writes there, so it is steady from the start
        return state

    def freeze(self, state: State) -> None:
        """`start` has done it."""

    def enter(self, states: list[State], entry: Entry) -> list[State]:
        signature, states = entry.source.signature, [state.copy() for state in states]
        if not signature or signature.copied or signature.result_size:
            raise Unknown(f"{entry.name} takes a struct in memory")
        for state in states:
            given = [self.draw(state, (entry.name, n), bits) for n, bits in enumerate(signature.widths)]
            self._enter(state.source, entry.source, given)
            state.has_moved, state.reads = True, ()
        return merge(self.run(states, lambda _: True))

    def _enter(self, side: Side, function: Function, given: list[Term]) -> None:
        checking = self.linked.checking.get(function)
        is_plain = any("!clause" in frame.variables for frame in side.frames) or any(
            frame.function is checking for frame in side.frames[-1:]
        )
        super()._enter(side, function if is_plain or not checking else checking, given)

    def joined(self, states: list[State]) -> list[State]:
        return merge(states)

    def lead(self, state: State) -> list[State]:
        self.solver.check_time()
        side = state.source
        try:
            while True:
                op, state.has_moved = side.frames[-1].step.op, True
                if (event := self.step(state, side, _URGE)) and not self._outside(state, event):
                    return []
                if op in ("jump", "branch", "return") or side.frames[-1].step.op == "head":
                    return [state]
                if side.frames[-1].at in side.frames[-1].function.joins:
                    return [state]
        except Fork as fork:
            cases = (state.given(fork.condition), state.given(terms.is_zero(fork.condition)))
            return [after for one in cases for after in self.lead(one)]
        except Undefined as cause:
            if not self.solver.impossible(state.facts):
                self._avoid(state, str(cause), ZERO)
            return []
        except Unknown as cause:
            return self.fail(state, cause)

    def loop(self, states: list[State]) -> list[State]:
        head, end = states[0].source.position, states[0].source.frames[-1].step.data.end
        depth = len(head) - 1

        def is_inside(position: Position) -> bool:
            return position[:depth] == head[:depth] and len(position) > depth and head[-1] < position[depth] < end

        def turn(state: State) -> tuple[list[State], list[State]]:
            state.source.frames[-1].at += 1
            after = self.run([state], is_inside)
            back = merge([self._forgetting(one) for one in after if one.source.position == head])
            return back, [one for one in after if one.source.position != head]

        return self.fixpoint(list(map(self._forgetting, states)), turn)

    def _forgetting(self, state: State) -> State:
        """What shared memory held is worth carrying round a loop only for a postcondition."""
        if not any(frame.function.name.startswith(CHECKING) for frame in state.source.frames):
            state.reads = ()
        return state

    def _outside(self, state: State, event: Event) -> bool:
        """Takes the step. False if the run ends there."""
        signature = event.signature
        self.witnesses = [*self.witnesses[-7:], state.facts]
        if signature.what == STORE:
            self._remember(
                state, event.values[0], signature.widths[1] // 8, terms.defined(event.values[1], state.fresh())
            )
        elif signature.what == RETURN:
            state.reads = ()
        elif not signature.what.startswith("the fence"):
            state.reads = ()
            for item in {item for value in event.values for item in value.origins if item in state.source.memory}:
                raise Unknown(f"the address of {item.name}, which may reach the outside")
        widths = [*signature.results, *[64] * -(-signature.result_size // 8)]
        if signature.what != TRAP:
            self.complete(state, state.source, event, [self.draw(state, state.source.context, n) for n in widths])
        return signature.what != TRAP

    # Contracts

    def _clause(self, state: State) -> Site | None:
        marks = (frame.variables["!clause"] for frame in state.source.frames if "!clause" in frame.variables)
        return next((self.ledger.clauses[mark.data] for mark in marks), None)

    def _call(self, state: State, side: Side, urge: Urge, step: Step, args: list[Term]) -> Event | None:
        frame, name, ledger = side.frames[-1], _callee(step), self.ledger
        if _FAILS.fullmatch(name):
            raise Undefined("a failed assertion")
        if name not in ("c2pnk_begin", "c2pnk_holds", "c2pnk_end"):
            return super()._call(state, side, urge, step, args)
        if site := clause_at(step):
            ledger.clauses += [site] * (site not in ledger.clauses)
            frame.variables["!clause"] = const(ledger.clauses.index(site))
        else:
            site = ledger.clauses[frame.variables.pop("!clause").data]
        if name == "c2pnk_holds" and len(side.frames) == 1 and site.text.startswith("requires"):
            ledger.assumed.add(site)
            super().need(state, side, ZERO if args[1].undefined else args[1], _ASSUMED[0])
        elif name == "c2pnk_holds" and not self._clause(state):
            self.oblige(state, site, ZERO if args[1].undefined else args[1])
        frame.at += 1
        return None

    def guesses(self, base: State, scalars: list[Cell]) -> Iterator[Guess]:
        """Indices stay below the lengths of arrays, and the loop's stated invariants hold at its head too."""
        for cell in scalars if self.ledger.checks_safety else ():
            yield from (Guess("below", cell, number=n) for n in self._lengths if 2 < n < 1 << cell.bits)
        for frame in base.source.frames[-1:]:
            for at in range(frame.at, frame.step.data.end) if frame.step.op == "head" else ():
                if (site := clause_at(frame.function.steps[at])) and site.text.startswith("invariant"):
                    yield Guess("stated", Cell(True, None, site.text), number=at)

    def stated(self, at: int, state: State) -> Term:
        """That the contract at this step would be defined and true, were it next. Zero if that is hard to say."""
        start = state.copy()
        start.source.frames[-1].at, depth = at, len(start.source.frames)
        pending, claim, self._is_guessing = [start], ZERO, True
        try:
            for _ in range(_LONGEST_INVARIANT):
                if not pending:
                    return claim
                side = (now := pending[-1]).source
                frame = side.frames[-1]
                try:
                    if _callee(frame.step) == "c2pnk_holds" and len(side.frames) == depth:
                        if now.serial != state.serial or (value := frame.value(frame.step.args[1])).undefined:
                            break
                        claim = terms.or_(claim, terms.both([*(pending.pop().facts - state.facts), value]))
                    elif self.step(now, side, _URGE):
                        break
                except Fork as fork:
                    pending[-1:] = now.given(fork.condition), now.given(terms.is_zero(fork.condition))
                except Undefined:
                    pending.pop()
        except (KeyError, Unknown):  # it names what the head has not yet set
            pass
        finally:
            self._is_guessing = False
        return ZERO

    # Shared memory

    def _shared(
        self, state: State, urge: Urge, address: Term, size: int, mode: str, in_pieces: bool
    ) -> tuple[int, Term]:
        if site := self._clause(state):
            self.ledger.looks.add(site)
        value = self.draw(state, state.source.context, 8 * (size := min(size, 8)))
        if self.ledger.is_still and mode != "volatile":
            for cell in state.reads:
                if cell.size == size and (_is_near(cell.address, address) or not address.symbols):
                    value = terms.ite(terms.eq(address, cell.address), cell.value, value)
                state.is_guess |= _overlap(cell, address, size) is ONE and (cell.address, cell.size) != (address, size)
            state.reads = (*state.reads, Read(state.source.position, None, address, size, value, True))
        return size, value

    def _remember(self, state: State, address: Term, size: int, value: Term) -> None:
        """`state.reads` has what some of shared memory is known to hold, so any part of it may be dropped."""
        kept = []
        for cell in state.reads:
            if (cell.address, cell.size) == (address, size):
                kept.append(cell._replace(value=value))
            elif _is_near(cell.address, address) and self.solver.holds(
                state.facts, terms.is_zero(_overlap(cell, address, size))
            ):
                kept.append(cell)
            else:
                state.is_guess = True
        state.reads = (*kept, Read(state.source.position, None, address, size, value, True))[
            : 64 * self.ledger.is_still
        ]

    def _store(self, state: State, side: Side, urge: Urge, address: Term, value: Term, access: Access) -> Event | None:
        if place := self._frozen(state, side, address, access.size):
            self.write(state, side, place, access.size, access.align, terms.defined(value, state.fresh()))
            return None
        return super()._store(state, side, urge, address, value, access)

    def _local(self, state: State, side: Side, urge: Urge, step: Step, args: list[Term]) -> None:
        if step.op == "region":
            state.assume(terms.ule(const(step.data), terms.select(_EXTENT, terms.defined(args[0]))))
        elif step.op != "barrier":
            super()._local(state, side, urge, step, args)

    def _place(self, state: State, side: Side, urge: Urge, address: Term, access: Access) -> Place | None:
        if not (place := super()._place(state, side, urge, address, access)):
            self._inside(state, address, const(access.size))
        return place

    def _inside(self, state: State, address: Term, size: Term) -> None:
        """An access to shared memory is in the object or the stated region that its pointer was made from."""
        if not self.ledger.checks_safety:
            return
        parts = [part for part, k in terms.linear(address)[1].items() if k == 1]
        tests = (fact.args[0] for fact in state.facts if fact.op == "zero" and _EXTENT in fact.symbols)
        spans = [(t.args[0].args[1], t.args[1]) for t in tests if t.op == "ult" and t.args[0].args[:1] == (_EXTENT,)]
        spans += [(part, const(part.data[0].size)) for part in parts if part.op == "address" and part.data[0].size]
        if not spans or (parts and not any(start in parts for start, _ in spans)):
            if (at := state.source.location) and at.line and address.op != "address":
                self.ledger.unchecked.add(Location(at.file, at.line))
            return
        inside = terms.is_zero(size)
        for start, limit in spans:
            within = terms.and_(terms.ule(size, limit), terms.ule(terms.sub(address, start), terms.sub(limit, size)))
            inside = terms.or_(inside, within)
        self._avoid(state, "an access outside its region", inside)

    def _start_copy(self, state: State, side: Side, urge: Urge, how: Copy, args: list[Term]) -> Event | None:
        """A long copy, or one of a length that varies, is checked whole and leaves anything behind."""
        size = args[2]
        if not how.library or any(arg.undefined for arg in args) or (size.op == "const" and size.data <= 256):
            return super()._start_copy(state, side, urge, how, args)
        if not self.decide(state, terms.is_zero(size)):
            places = [self._span(state, side, at, size) for at in args[: 1 if how.library == "memset" else 2]]
            if places[0]:
                side.memory[places[0]] = self._after_copy(state, places, size, args)
                state.is_guess = True
            state.reads = ()
        side.frames[-1].at += 1
        return None

    def _span(self, state: State, side: Side, address: Term, size: Term) -> Object | None:
        if not (place := self.locate(state, side, address, 1, ("private", "constant"))):
            self._inside(state, address, size)
            return None
        item, offset = place
        room = terms.and_(fits(offset, 0, item.size), terms.ule(size, terms.sub(const(item.size), offset)))
        self.need(state, side, room, f"an access outside {item.name}")
        return item

    def _after_copy(self, state: State, places: list[Object | None], size: Term, args: list[Term]) -> Block:
        if places[0] and size.value == places[0].size and len(places) == 1 and args[1] is ZERO:
            return Block(terms.ZEROS, {})
        held = [state.source.memory[item].origins for item in places if item in state.source.memory and item]
        return Block(state.fresh(origins=frozenset({terms.OUTSIDE}).union(*held), op="table"), {})


def _is_near(a: Term, b: Term) -> bool:
    """Whether they seem to be made from one pointer."""
    return not any(part.mask >> 62 for part in terms.linear(terms.sub(a, b))[1])


def _overlap(cell: Read, address: Term, size: int) -> Term:
    gap = terms.sub(address, cell.address)
    return terms.ult(terms.add(gap, const(size - 1)), const(cell.size + size - 1))
