"""Reading AArch64 and RISC-V code: the kind of each instruction, and the code that can run during an event."""

from collections.abc import Iterator
from itertools import pairwise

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

_RISCV_OPCODES = {
    0x03: "memory", 0x23: "memory", 0x2F: "memory", 0x0F: "barrier", 0x73: "system", 0x63: "branch", 0x67: "branch",
    0x6F: "branch", 0x37: "constant", 0x17: "constant",
}  # fmt: skip
# By the quadrant, and then the top three bits.
_RISCV_COMPRESSED = (
    ("arithmetic", *["memory"] * 7),
    ("arithmetic", "arithmetic", "constant", "constant", "arithmetic", "branch", "branch", "branch"),
    ("arithmetic", "stack", "stack", "stack", "move", "stack", "stack", "stack"),
)
_RISCV_NOP, _RISCV_SP, _RISCV_CAKE_STACK = 0x13, 2, 24


def addresses(image: Image, start: int, end: int) -> Iterator[int]:
    """Of the instructions from one to the other."""
    while start < end:
        yield start
        start += 2 if image.architecture == "riscv64" and image.instruction_at(start) & 3 != 3 else 4


def kind_at(image: Image, address: int, in_cake: bool) -> str:
    return (kind_of if image.architecture == "aarch64" else _riscv_kind)(image.instruction_at(address), in_cake)


def _riscv_kind(word: int, in_cake: bool) -> str:
    source = word >> 15 & 31
    if word & 3 != 3:
        kind = _RISCV_COMPRESSED[word & 3][word >> 13 & 7]
        return kind if kind != "move" else "branch" if not word >> 2 & 31 else "arithmetic" if word >> 12 & 1 else kind
    kind = _RISCV_OPCODES.get(word & 127, "arithmetic")
    if kind == "memory" and source == (_RISCV_CAKE_STACK if in_cake else _RISCV_SP):
        return "stack"
    if word & 127 == 0x13 and not source:
        return "constant"
    is_copy = word & 0xFFF0707F == 0x13 or (word & 0xFE00707F == 0x6033 and source == word >> 20 & 31)
    return "move" if is_copy else kind


def event_path(image: Image, handlers: list[str]) -> dict[str, int]:
    """The size in bytes, without padding, of every routine that the handlers can reach."""
    sizes: dict[Routine, int] = {}
    pending = [image.symbols[name] for name in handlers if name in image.symbols]
    while pending:
        routine = image.routine_at(pending.pop())
        if routine and routine not in sizes and routine.name not in image.outside:
            places = [*addresses(image, routine.start, routine.end), routine.end]
            code = {at: image.instruction_at(at) % 256 ** (end - at) for at, end in pairwise(places)}
            sizes[routine] = sum(end - at for at, end in pairwise(places) if code[at] not in (0, 1, _NOP, _RISCV_NOP))
            pending += (_mentioned if image.architecture == "aarch64" else _riscv_mentioned)(code)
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


def _riscv_mentioned(code: dict[int, int]) -> Iterator[int]:
    def scattered(word: int, places: tuple[int, ...], first: int) -> int:
        """An offset whose bits, from the word's bit `first` upwards, are those that `places` lists."""
        return signed(sum((word >> at & 1) << place for at, place in enumerate(places, first)), max(places) + 1)

    for address, word in code.items():
        if word & 127 == 0x6F:  # jal
            yield address + scattered(word, (*range(12, 20), 11, *range(1, 11), 20), 12)
        elif word & 0xE003 == 0xA001:  # c.j
            yield address + scattered(word, (5, 1, 2, 3, 7, 6, 10, 8, 9, 4, 11), 2)
        elif word & 127 == 0x17:  # auipc, and then jalr or addi
            yield address + signed(word & ~0xFFF, 32) + signed(code.get(address + 4, 0) >> 20, 12)
