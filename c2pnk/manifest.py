"""What a translation tells the commands that come after it. It is the `manifest` of the report.

With it and the `.pnk`, they need no state of the translator. A checker may take it only as a hint.
"""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, Literal

from c2pnk.base.frozen import frozen


@frozen
class Item:
    """An object of the C, or one that the translator made up."""

    name: str
    at: str | None
    home: Literal["heap", "pancake global", "C memory"]
    symbol: str  # its `#define` if it is on the heap, its variable if it is a global, and otherwise its name in C
    offset: int | None
    size: int
    align: int
    type: str
    numbers: dict[str, int]  # what it first holds, by byte offset: each word that is not zero,
    addresses: dict[str, tuple[str, int]]  # and each pointer, as a name and an offset from it


@frozen
class Function:
    name: str  # in the Pancake
    c_name: str | None  # none for a support routine
    at: str | None
    line: int
    role: Literal["function", "routine", "entry", "init", "event"]
    variables: dict[str, str]  # the C's name for each of the Pancake's that stands for one
    loops: dict[str, str | None]  # by the line of each `while`, the place of the C's loop


@frozen
class Foreign:
    name: str
    kind: Literal["call", "fence", "assembly", "atomic", "stop"]
    detail: str  # the callee, the order, the template, the operation or the message
    arguments: int  # in words
    results: int


@frozen
class Promise:
    kind: str
    subject: str
    at: str | None


@frozen
class Manifest:
    target: str
    flags: list[str]  # without those that name a path
    inputs: dict[str, str]  # the SHA-256 of each file but the system's headers, with its line ends made plain
    heap_symbol: str
    objects: list[Item]
    address_slots: dict[str, int]  # where the heap holds the address of something in C
    function_tags: dict[str, int]
    functions: list[Function]
    lines: dict[str, str]  # from each of these lines on, the Pancake comes from that place in the C
    foreign: list[Foreign]
    promises: list[Promise]
    settled: list[
        tuple[int, int, int]
    ]  # the offset, size and value of each field of the heap that events take as given
    configuration: dict[str, str]  # the SHA-256 of each section that the code is specialised for

    def as_data(self) -> dict[str, Any]:
        return asdict(self)

    @staticmethod
    def of(report: Mapping[str, Any]) -> "Manifest | None":
        """The first release wrote none. Raises `ValueError` for one that is damaged."""
        import msgspec  # writing one does without it

        try:
            return msgspec.convert(report["manifest"], Manifest) if "manifest" in report else None
        except msgspec.ValidationError as failure:
            raise ValueError(f"the report's manifest is damaged: {failure}") from None
