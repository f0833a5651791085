"""The heap map: pinned objects where they were put, and everything else around them."""

from collections.abc import Iterator
from typing import Literal

from c2pnk.analysis import uses
from c2pnk.analysis.homes import Homes
from c2pnk.base.frozen import frozen
from c2pnk.ir import walk
from c2pnk.ir.nodes import Foreign
from c2pnk.ir.symbols import Function, Object, Program, Symbol
from c2pnk.ir.types import WORD, WORD_BYTES, Array, align_up

RESERVED_BYTES = 40  # the compiler's proof keeps words 0 to 4
_FIRST_TAG = 256  # clear of the small numbers that C uses as special function pointers
_NEAR = 512  # objects up to this size come first, where an instruction's own offset reaches them


@frozen
class Placed:
    symbol: Symbol
    kind: Literal["object", "address"]  # the object itself, or a word that holds the address of something in C
    offset: int
    size: int

    @property
    def end(self) -> int:
        return self.offset + self.size


@frozen
class HeapMap:
    placed: dict[Symbol, Placed]  # in order of offset
    homes: Homes
    buffer: Object  # for foreign calls
    in_c: tuple[Object, ...]  # those that Pancake needs
    tags: dict[Function, int]
    size: int
    align: int

    def gaps(self) -> Iterator[tuple[int, int]]:
        end = RESERVED_BYTES
        for entry in self.placed.values():
            if entry.offset > end:
                yield end, entry.offset - end
            end = max(end, entry.end)


def lay_out(program: Program, homes: Homes) -> HeapMap:
    calls = [stmt for stmt in walk.statements(program.statements()) if isinstance(stmt, Foreign)]
    words = max((max(len(call.arguments), call.wrapper.results) for call in calls), default=0)
    buffer = Object("ffi_buffer", Array(WORD, words), words * WORD_BYTES, kind="static")
    needed = uses.needed(program, homes)
    objects = [symbol for symbol in needed if isinstance(symbol, Object)]
    on_heap = [*((buffer,) if words else ()), *(item for item in objects if not homes.in_c(item))]
    slots = [s for s in uses.in_code(program) if (homes.in_c(s) if isinstance(s, Object) else homes.has_c_address(s))]

    placed = [Placed(item, "object", item.pin, item.size) for item in on_heap if item.pin is not None]
    free = _Free(placed)
    placed += [Placed(symbol, "address", free.take(WORD_BYTES, WORD_BYTES), WORD_BYTES) for symbol in slots]
    for item in sorted(on_heap, key=lambda item: max(item.size, _NEAR)):
        if item.pin is None:
            placed.append(Placed(item, "object", free.take(item.size, item.align), item.size))
    tagged = [s for s in needed if isinstance(s, Function) and not homes.has_c_address(s)]
    return HeapMap(
        {entry.symbol: entry for entry in sorted(placed, key=lambda entry: entry.offset)},
        homes,
        buffer,
        tuple(item for item in objects if homes.in_c(item)),
        {function: _FIRST_TAG + index for index, function in enumerate(tagged)},
        align_up(max((entry.end for entry in placed), default=RESERVED_BYTES), WORD_BYTES),
        max((16, *(item.align for item in on_heap))),
    )


class _Free:
    """First fit, in whole words."""

    def __init__(self, pinned: list[Placed]) -> None:
        self.holes: list[tuple[int, int]] = []
        self.top = RESERVED_BYTES
        for entry in sorted(pinned, key=lambda entry: entry.offset):
            self.holes.append((self.top, entry.offset - entry.offset % WORD_BYTES))
            self.top = max(self.top, align_up(entry.end, WORD_BYTES))

    def take(self, size: int, align: int) -> int:
        size, align = align_up(max(size, 1), WORD_BYTES), max(align, WORD_BYTES)
        for index, (start, end) in enumerate(self.holes):
            if (start := align_up(start, align)) + size <= end:
                self.holes[index] = (start + size, end)
                return start
        start = align_up(self.top, align)
        self.top = start + size
        return start
