"""The first contents of the heap, and of the objects in C memory that the source does not name."""

from collections.abc import Iterator

from c2pnk.ir import build
from c2pnk.ir.nodes import Address, CodeAddress
from c2pnk.ir.symbols import Object, Symbol
from c2pnk.ir.types import WORD_BYTES
from c2pnk.layout.heap import HeapMap

# A number, or the address of a symbol plus one. Without a symbol in the pair, the address is the heap's.
Word = int | tuple[Symbol | None, int]


def of_heap(heap: HeapMap) -> dict[int, Word]:
    """By the index of each word that is not zero."""
    found: dict[int, Word] = {}
    for symbol, place in heap.placed.items():
        if place.kind == "address":
            found[place.offset // WORD_BYTES] = (symbol, 0)
        elif isinstance(symbol, Object):
            for index, word in _words(symbol, place.offset, heap):
                old = found.get(index)  # pinned objects may share a word
                found[index] = word | old if isinstance(word, int) and isinstance(old, int) else word
    return dict(sorted(found.items()))


def of_object(item: Object, heap: HeapMap) -> dict[int, Word]:
    return dict(sorted(_words(item, 0, heap), key=lambda entry: entry[0]))


def _words(item: Object, start: int, heap: HeapMap) -> Iterator[tuple[int, Word]]:
    for offset, _, value in item.initial:
        index, byte = divmod(start + offset, WORD_BYTES)
        base, step = build.split_offset(value)
        if isinstance(base, CodeAddress):
            yield index, heap.tags[base.function] + step if base.function in heap.tags else (base.function, step)
        elif isinstance(base, Address):
            in_c = heap.homes.in_c(base.object)
            yield index, (base.object, step) if in_c else (None, heap.placed[base.object].offset + step)
        else:
            parts = divmod(((build.value_of(value) or 0) & build.ALL_BITS) << byte * 8, 1 << 64)
            yield from ((index + more, part) for more, part in enumerate(reversed(parts)) if part)


def as_bytes(item: Object) -> bytes:
    """Of an object that holds no address."""
    data = bytearray(item.size + WORD_BYTES)
    for offset, _, value in item.initial:
        data[offset : offset + WORD_BYTES] = ((build.value_of(value) or 0) & build.ALL_BITS).to_bytes(
            WORD_BYTES, "little"
        )
    return bytes(data[: item.size])
