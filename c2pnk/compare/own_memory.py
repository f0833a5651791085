"""The C memory that a component defines: its variables, and the buffers that it hands to foreign calls.

The two sides hold it at different addresses, so pointers into it are compared by what they point at.
"""

from functools import lru_cache

from c2pnk.compare.emulator.build import UNINITIALISED
from c2pnk.compare.emulator.debug_info import CType, meaningful_bits
from c2pnk.compare.emulator.trace import Contents, Milestone


def contents_difference(c: Milestone, pancake: Milestone) -> tuple[str, str] | None:
    for left, right in zip(c.contents, pancake.contents, strict=False):
        if left.data != right.data and (found := _difference(left, right)):
            return f"has {found[0]} in {found[2]} when it {c.text}", f"has {found[1]}"
    return None


@lru_cache(maxsize=256)  # a variable that holds a pointer is met again at every milestone
def _difference(c: Contents, pancake: Contents) -> tuple[str, str, str] | None:
    size = min(len(c.data), len(pancake.data))
    mask = _mask(c.view.ctype, size)
    for at in range(0, size, 8):
        left, right = (side.data[at : min(at + 8, size)] for side in (c, pancake))
        if left == right:
            continue
        # Only a buffer can be a local that nothing has written yet.
        cared = (0 if c.view.is_buffer and byte in UNINITIALISED else mask[n] for n, byte in enumerate(left, at))
        values = [int.from_bytes(data, "little") for data in (left, right)]
        shown = [side.view.describe(value) for side, value in zip((c, pancake), values, strict=True)]
        if (values[0] ^ values[1]) & int.from_bytes(bytes(cared), "little") and shown[0] != shown[1]:
            return shown[0], shown[1], f"{c.name}+{at:#x}" if at else c.name
    return None


def _mask(ctype: CType, size: int) -> bytes:
    element = meaningful_bits(ctype) or b"\xff"
    return element * (size // len(element) + 1)
