"""All that the checker is told, by the translator and by a guide. Any answers are sound; bad ones lose the proof."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from c2pnk.prove.code import Object
    from c2pnk.prove.invariants import Invariant
    from c2pnk.prove.machine import Urge
    from c2pnk.prove.state import Frame, State
    from c2pnk.prove.terms import Term

Choice = Callable[["State", list[int]], int]  # which of these logged reads the C is to have, by its place in the list


class Home(NamedTuple):
    name: str
    size: int
    line: int
    offset: int  # of the object on the heap; or, for one in C memory, of the heap word that holds its address


class Hints(NamedTuple):
    heap: list[Home]
    in_c: list[Home]
    translated: set[str]
    tags: dict[str, int]
    is_optimised: bool
    frozen: set[str]  # each becomes a stated assumption


class Retry(Exception):
    """From a guide: start the loop again, as it now knows better."""


class Sampler(Protocol):
    """Spares the solver some queries that are satisfiable."""

    def example(self, facts: Sequence[Term], wanted: Sequence[Term]) -> list[int] | None: ...

    def learn(self, facts: Sequence[Term], value: Callable[[Term], int]) -> None: ...


class Pace(Protocol):
    """How far the C runs. `others` are its other branches."""

    def forces(self, state: State, others: int) -> bool | None:
        """Whether its next step may make a read that the Pancake has not. None stops it."""

    def forks(self, state: State, others: list[State]) -> bool:
        """Whether it goes down both sides of an open condition, rather than stop."""

    def choice(self, state: State, found: list[int]) -> int:
        """A `Choice`, where no event is being matched. It may raise `Wait`."""


class Guide(Protocol):
    def pace(self, urge: Urge, since: State | None) -> Pace:
        """If the Pancake has come round to a loop's head, `since` is the state in which it left there."""

    def ways(self) -> Iterable[Choice]:
        """To be tried in turn, until the C matches an event."""

    def region(self, offset: Term) -> Object | None:
        """The part of the heap that an access is to."""

    def unwraps(self, frame: Frame, result: Term) -> bool:
        """Whether to drop this step's mask or extension if it changes nothing, as the other side may have."""

    def unrolls(self, states: list[State], turns: int) -> bool:
        """Whether to run the next turn of a loop as it stands, with no invariant."""

    def review(self, arrived: list[State], since: State | None) -> None:
        """Hears where the two sides stand at a loop's head. It may raise `Retry`."""

    def invariant(self, state: State, started: list[Invariant]) -> Invariant:
        """One of those, or a new one, for a state at a loop's head."""

    def summary(self, first: State) -> tuple[Invariant, Invariant]:
        """For all the calls of a recursive function, and for all its returns."""

    def keeps(self, invariant: Invariant, state: State) -> bool:
        """False if the invariant seems not to cover the state, so that the guide would like to give a weaker one."""
