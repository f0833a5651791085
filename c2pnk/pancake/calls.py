"""Who calls whom, as far as the stack is concerned."""

from collections.abc import Iterator, Mapping

from c2pnk.pancake import tree


def blocks(body: tuple[tree.Stmt, ...]) -> Iterator[tuple[tree.Stmt, ...]]:
    """This list of statements, and every list nested in it."""
    pending = [body]
    while pending:
        block = pending.pop()
        yield block
        for node in block:
            match node:
                case tree.If():
                    pending += (node.then, node.otherwise)
                case tree.While() | tree.Block():
                    pending.append(node.body)
                case tree.HandledCall():
                    pending.append(node.handler)


def callees(function: tree.Function) -> set[str]:
    found = set()
    for block in blocks(function.body):
        for node in block:
            match node:
                case tree.Call(name) | tree.HandledCall(call=tree.Call(name)):
                    found.add(name)
                case tree.Declare() | tree.Assign() | tree.Return() if isinstance(node.value, tree.Call):
                    found.add(node.value.function)
    return found


def tail_call(block: tuple[tree.Stmt, ...], index: int) -> tree.Call | None:
    """The call whose result the statement at `index` returns: `return f();`, or `x = f(); return x;`."""
    match block[index : index + 2]:
        case (tree.Return(tree.Call() as call), *_):
            return call
        case (tree.Assign(name, tree.Call() as call), tree.Return(tree.Name(returned))) if name == returned:
            return call
    return None


def tail_callees(function: tree.Function) -> set[str]:
    calls = (
        tail_call(block, index)
        for block in blocks(function.body)
        for index, node in enumerate(block)
        if isinstance(node, tree.Return | tree.Assign) and isinstance(node.value, tree.Call)
    )
    return {call.function for call in calls if call}


def on_cycles(graph: Mapping[str, set[str]]) -> set[str]:
    """Every node that is on a cycle or between two: what is left once sources and sinks are peeled away."""
    successors = {node: targets & graph.keys() for node, targets in graph.items()}
    predecessors: dict[str, set[str]] = {node: set() for node in graph}
    for node, targets in successors.items():
        for target in targets:
            predecessors[target].add(node)
    left, pending = set(graph), list(graph)
    while pending:
        node = pending.pop()
        if node in left and not (successors[node] and predecessors[node]):
            left.remove(node)
            for neighbour in successors[node] | predecessors[node]:
                successors[neighbour].discard(node)
                predecessors[neighbour].discard(node)
                pending.append(neighbour)
    return left
