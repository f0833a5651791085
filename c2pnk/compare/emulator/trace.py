"""What a component does that the world outside it can see."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from c2pnk.base.diagnostics import Location
from c2pnk.compare.emulator.debug_info import CType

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


class Contents(NamedTuple):
    """What a piece of the component's own C memory holds."""

    name: str
    data: bytes
    view: "View"


class View:
    """How to read `Contents`. It is hashed by identity, which a C type cannot be."""

    def __init__(self, ctype: CType, describe: Callable[[int], str], is_buffer: bool = False) -> None:
        self.ctype, self.describe, self.is_buffer = ctype, describe, is_buffer


class Milestone(NamedTuple):
    """A fence, a foreign call, a return or a stop: shared memory must agree at each."""

    text: str
    place: Place = None
    contents: tuple[Contents, ...] = ()
    exact: str = ""  # the text with plain numbers, for one that only looks like an address on one side

    def matches(self, other: "Milestone") -> bool:
        return self.text == other.text or self.exact == other.exact != ""


Step: TypeAlias = Access | Milestone


class Stopped(Exception):
    """The component cannot go on. It is `intended` if the scenario's model of a foreign function said so."""

    def __init__(self, text: str, place: Place = None, intended: bool = False) -> None:
        super().__init__(text)
        self.place = place
        self.intended = intended
