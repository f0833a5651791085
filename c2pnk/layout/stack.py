"""The size of the block that holds heap and stack."""

from c2pnk.base.frozen import frozen
from c2pnk.ir.types import WORD_BYTES, align_up
from c2pnk.pancake import tree
from c2pnk.pancake.check import Program
from c2pnk.pancake.stack import words_needed

RECURSION_BYTES = 256 * 1024  # without --stack-size
_BOOKKEEPING = 392

# cake splits the block in half if either part is smaller than the first, and its proof assumes the second.
_SMALLEST_PART = 2048
_SMALLEST_BLOCK = 8192


@frozen
class Sizes:
    heap: int  # with the Pancake globals at its top
    stack: int
    bound: int | None  # the most stack that any run needs; unknown with recursion


def sizes(program: Program, data_bytes: int, asked: int | None) -> Sizes:
    words, recurses = words_needed(program)
    bound = words * WORD_BYTES + _BOOKKEEPING
    shapes = (node.shape for node in program.declarations if isinstance(node, tree.Declare))
    global_words = sum(program.shapes.size(program.shapes.normal(shape)) for shape in shapes)
    heap = max(align_up(data_bytes + global_words * WORD_BYTES, 16), _SMALLEST_PART)
    stack = bound + (asked or RECURSION_BYTES) if recurses else max(bound, asked or 0)
    return Sizes(heap, align_up(max(stack, _SMALLEST_PART, _SMALLEST_BLOCK - heap), 16), None if recurses else bound)
