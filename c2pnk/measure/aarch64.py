"""Reading AArch64 machine code: the kind of each instruction, and the code that can run during an event."""

from collections.abc import Iterator

from c2pnk.compare.bits import signed
from c2pnk.compare.emulator.image import Image, Routine

KINDS = ("memory", "stack", "move", "constant", "arithmetic", "branch", "barrier", "system")

_NOP = 0xD503201F
# Instructions that hold a relative address: a mask, the bits under it, and the offset's position and width.
_BRANCHES = (
    (0x7C000000, 0x14000000, 0, 26),  # b, bl
    (0xFF000010, 0x54000000, 5, 19),  # b.cond
    (0x7E000000, 0x34000000, 5, 19),  # cbz, cbnz
    (0x7E000000, 0x36000000, 5, 14),  # tbz, tbnz
)
_ENCODINGS = (
    (0xFFFFF09F, 0xD503309F, "barrier"),  # dsb, dmb, isb
    (0xFFFFFFFF, _NOP, "constant"),  # what the linker leaves of an adrp
    (0xFE000000, 0xD4000000, "system"),
    (0x1C000000, 0x14000000, "branch"),
    (0x1F800000, 0x12800000, "constant"),  # movz, movn, movk
    (0x7F8003E0, 0x320003E0, "constant"),  # orr of the zero register and an immediate
    (0x1F000000, 0x10000000, "constant"),  # adr, adrp
)
_CAKE_STACK, _C_FRAME = 25, 29  # registers


def event_path(image: Image, handlers: list[str]) -> dict[str, int]:
    """The size in bytes, without padding, of every routine that the handlers can reach."""
    sizes: dict[Routine, int] = {}
    pending = [image.symbols[name] for name in handlers if name in image.symbols]
    while pending:
        routine = image.routine_at(pending.pop())
        if routine and routine not in sizes and routine.name not in image.outside:
            code = {address: image.instruction_at(address) for address in range(routine.start, routine.end, 4)}
            sizes[routine] = 4 * sum(word not in (0, _NOP) for word in code.values())
            pending += _mentioned(code)
    named: dict[str, int] = {}
    for routine, size in sizes.items():
        named[routine.name] = named.get(routine.name, 0) + size
    return named


def kind_of(word: int, in_cake: bool) -> str:
    if word & 0x0A000000 == 0x08000000:  # a load or a store, with its base register
        base = word >> 5 & 31
        return "stack" if base in (31, _CAKE_STACK if in_cake else _C_FRAME) else "memory"
    if word & 0x7FE0FC00 == 0x2A000000 and word >> 5 & 31 in (31, word >> 16 & 31):  # orr with zero or with itself
        return "move"
    return next((kind for mask, bits, kind in _ENCODINGS if word & mask == bits), "arithmetic")


def _mentioned(code: dict[int, int]) -> Iterator[int]:
    for address, word in code.items():
        for mask, bits, position, width in _BRANCHES:
            if word & mask == bits:
                yield address + 4 * signed(word >> position, width)
        offset = signed((word >> 5 & 0x7FFFF) << 2 | word >> 29 & 3, 21)
        following = code.get(address + 4, 0)
        if word & 0x9F000000 == 0x10000000:  # adr
            yield address + offset
        elif word & 0x9F000000 == 0x90000000 and following & 0xFFC00000 == 0x91000000:  # adrp, then add
            yield (address & ~0xFFF) + (offset << 12) + (following >> 10 & 0xFFF)
