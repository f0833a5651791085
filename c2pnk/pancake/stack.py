"""A safe bound on the stack that cake's code uses, read from the Pancake itself."""

from collections.abc import Iterator
from graphlib import TopologicalSorter

from c2pnk.pancake import calls, tree
from c2pnk.pancake.check import Program

_SPARE_WORDS = 16  # in a frame: its header, a call's return state and a handler's
_CYCLES = ""  # stands for every function on a cycle of calls


def words_needed(program: Program) -> tuple[int, bool]:
    """On the deepest path of calls that enters no function twice; and whether some path does."""
    functions = {node.name: node for node in program.declarations if isinstance(node, tree.Function)}
    callees = {name: calls.callees(function) & functions.keys() for name, function in functions.items()}
    cyclic = calls.on_cycles(callees)
    graph: dict[str, set[str]] = {}
    for name, called in callees.items():
        graph.setdefault(_CYCLES if name in cyclic else name, set()).update(
            (_CYCLES if callee in cyclic else callee) for callee in called if not {name, callee} <= cyclic
        )
    frames: dict[str, int] = {}
    deepest: dict[str, int] = {}
    for node in TopologicalSorter(graph).static_order():
        group = cyclic if node == _CYCLES else {node}
        frames |= {name: _frame(functions[name], functions, frames, program) for name in group}
        deepest[node] = sum(map(frames.__getitem__, group)) + max(map(deepest.__getitem__, graph[node]), default=0)
    return max(deepest.values(), default=_SPARE_WORDS), bool(cyclic)


def _frame(
    function: tree.Function, functions: dict[str, tree.Function], frames: dict[str, int], program: Program
) -> int:
    """A variable may have one slot for a spill and another for passing it on. So may each part of one statement."""

    def size(shape: tree.Shape) -> int:
        return program.shapes.size(program.shapes.normal(shape))

    statements = [node for block in calls.blocks(function.body) for node in block]
    declared = [*function.parameters, *((n.name, n.shape) for n in statements if isinstance(n, tree.Declare))]
    everywhere = [(node.name, node.shape) for node in program.declarations if isinstance(node, tree.Declare)]
    wide = dict(sorted((name, size(shape)) for name, shape in (*everywhere, *declared) if shape != 1))
    inlined = largest = 0
    for statement in statements:
        words = 0
        for part in _parts(statement):
            match part:
                case tree.Call(name) if name in functions:
                    words += size(functions[name].result)
                    inlined += frames.get(name, 0) if functions[name].inline else 0
                case tree.Load(shape):
                    words += size(shape)
                case tree.Name(name):
                    words += wide.get(name, 1)
                case tree.Number() | tree.Base():
                    words += 1
        largest = max(largest, words)
    return 2 * sum(size(shape) for _, shape in declared) + largest + inlined + _SPARE_WORDS


def _parts(statement: tree.Stmt) -> Iterator[tree.Node]:
    """Its expressions and all of theirs, but not the statements inside it."""
    pending: list[tree.Node] = [statement]
    while pending:
        yield (node := pending.pop())
        match node:
            case tree.Binary():
                pending += (node.left, node.right)
            case tree.Not() | tree.Field():
                pending.append(node.operand)
            case tree.Load() | tree.NarrowLoad() | tree.SharedLoad():
                pending.append(node.address)
            case tree.Store() | tree.SharedStore():
                pending += (node.address, node.value)
            case tree.Declare() | tree.Assign() | tree.Return() | tree.Raise():
                pending.append(node.value)
            case tree.Call() | tree.ForeignCall():
                pending += node.arguments
            case tree.If() | tree.While():
                pending.append(node.condition)
            case tree.Tuple():
                pending += node.members
            case tree.StructValue():
                pending += (member for _, member in node.members)
            case tree.HandledCall():
                pending.append(node.call)
