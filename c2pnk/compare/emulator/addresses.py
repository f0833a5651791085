"""The emulator's address space. Shared memory is at the same addresses for the C and for its translation."""

PAGE = 4096

# Shared, and observed: variables that the component only declares, then the scenario's regions.
EXTERNS = 0x0F00_0000
REGIONS = 0x1000_0000
SHARED_END = 0x6B00_0000

# Private: the image, its stack, and the checked stand-in's copy of the heap.
IMAGE = 0x6B40_0000
STACK_SIZE = 8 << 20
STACK_END = 0x7F80_0000
SCRATCH = 0x1_0000_0000


def is_shared(address: int) -> bool:
    return EXTERNS <= address < SHARED_END


def is_private(address: int) -> bool:
    return IMAGE <= address < STACK_END


def whole_pages(size: int) -> int:
    return max(-(-size // PAGE), 1) * PAGE
