"""What a component does that the world outside it can see."""

from typing import NamedTuple, TypeAlias

from c2pnk.base.diagnostics import Location

# An instruction's address, or a place in the Pancake where the stand-in knows it.
Place: TypeAlias = int | Location | None


class Access(NamedTuple):
    address: int
    data: bytes
    overwritten: bytes | None  # none for a read
    volatile: bool  # known only in traced C
    place: Place

    @property
    def span(self) -> range:
        return range(self.address, self.address + len(self.data))


class Milestone(NamedTuple):
    """A fence, a foreign call, a return or a stop: shared memory must agree at each."""

    text: str
    place: Place = None


Step: TypeAlias = Access | Milestone


class Stopped(Exception):
    """The component cannot go on. It is `intended` if the scenario's model of a foreign function said so."""

    def __init__(self, text: str, place: Place = None, intended: bool = False) -> None:
        super().__init__(text)
        self.place = place
        self.intended = intended
