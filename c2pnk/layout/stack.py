"""A safe bound on the stack, and the size of the block that holds heap and stack."""

from c2pnk.analysis.call_graph import CallGraph
from c2pnk.base.frozen import frozen
from c2pnk.ir import walk
from c2pnk.ir.symbols import Function, Program
from c2pnk.ir.types import WORD_BYTES, align_up

RECURSION_BYTES = 256 * 1024  # without --stack-size
_BOOKKEEPING = 392
_SPARE_WORDS = 16  # in a frame: its header, a call's return state, and the parts of an expression

# cake splits the block in half if either part is smaller than the first, and its proof assumes the second.
_SMALLEST_PART = 2048
_SMALLEST_BLOCK = 8192


@frozen
class Sizes:
    heap: int  # with the Pancake globals at its top
    stack: int
    bound: int | None  # the most stack that any run needs; unknown with recursion


def sizes(program: Program, data_bytes: int, asked: int | None) -> Sizes:
    graph = CallGraph(program)
    deepest: dict[Function, int] = {}
    for group in graph.groups:
        below = max((deepest.get(callee, 0) for function in group for callee in graph.callees[function]), default=0)
        deepest |= dict.fromkeys(group, below + sum(_frame(program, function) for function in group))
    bound = max(deepest.values(), default=_SPARE_WORDS) * WORD_BYTES + _BOOKKEEPING
    heap = max(align_up(data_bytes + len(program.globals) * WORD_BYTES, 16), _SMALLEST_PART)
    stack = bound + (asked or RECURSION_BYTES) if graph.recursive else max(bound, asked or 0)
    return Sizes(
        heap, align_up(max(stack, _SMALLEST_PART, _SMALLEST_BLOCK - heap), 16), None if graph.recursive else bound
    )


def _frame(program: Program, function: Function) -> int:
    """A variable may have one slot for a spill and another for passing it on."""
    definition = program.functions[function]
    variables = len(walk.assigned(definition.body) | set(definition.parameters))
    return 2 * variables + _SPARE_WORDS
