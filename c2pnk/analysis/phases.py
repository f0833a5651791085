"""Which code runs before events, and which after `init` has returned."""

from collections.abc import Container, Iterable, Iterator

from c2pnk.analysis.call_graph import CallGraph, reach
from c2pnk.base import rules
from c2pnk.ir import walk
from c2pnk.ir.nodes import Body, Call, Stmt
from c2pnk.ir.symbols import Function, Phases, Program


def decide(stubs: Iterable[Function]) -> Phases:
    named = {stub.original.name: stub for stub in stubs if stub.original and stub.original.public}
    events = tuple(stub for name, stub in named.items() if name in (*rules.EVENT_HANDLERS, rules.SERVE))
    return Phases(named.get("init") or named.get(rules.START), events)


def run_before_events(program: Program) -> Container[Function]:
    graph, events = CallGraph(program), program.phases.events
    entries = (function for function in program.functions if function.is_entry and function not in events)
    return reach(entries, lambda function: (callee for callee in graph.callees[function] if callee not in events))


def after_init(program: Program) -> tuple[dict[Function, Function | None], list[Stmt]]:
    """The functions that may run once `init` has returned, each with a caller. A program with its own event loop
    calls `init` itself, and then the statements that follow that call count too."""
    graph = CallGraph(program)
    starting = {function for function in program.functions if function.name == "init" and not function.is_entry}
    following: list[tuple[Function, Stmt]] = []
    for function in (function for group in graph.groups for function in group if function not in starting):
        body = program.functions[function].body
        if not starting.isdisjoint(graph.callees[function]):
            following += ((function, stmt) for stmt in _following(body, starting) if not function.is_entry)
            starting.add(function)
    called = {s.callee: f for f, s in following if isinstance(s, Call) and s.callee not in starting}
    return graph.reached_from((*program.phases.events, *called)) | called, [stmt for _, stmt in following]


def _following(body: Body, starting: Container[Function]) -> Iterator[Stmt]:
    started = False
    for stmt in body:
        if started:
            yield from walk.statements((stmt,))
        elif any(isinstance(inner, Call) and inner.callee in starting for inner in walk.statements((stmt,))):
            yield from (inner for nested in walk.bodies(stmt) for inner in _following(nested, starting))
            started = True
