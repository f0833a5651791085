"""Which code runs at start-up, and which for events. Microkit calls `init` first, and its handlers only after that."""

from collections.abc import Container

from c2pnk.analysis.call_graph import CallGraph
from c2pnk.base import rules
from c2pnk.ir.symbols import Function, Program


def runs_after_init(function: Function) -> bool:
    """Of the functions that C calls, whether this one is called only once `init` has returned."""
    return function.public and function.name in rules.EVENT_HANDLERS


def event_stubs(program: Program) -> list[Function]:
    return [f for f in program.functions if f.is_entry and f.original and runs_after_init(f.original)]


def init_stub(program: Program) -> Function | None:
    entered = {f: f.original for f in program.functions if f.is_entry and f.original}
    return next((stub for stub, function in entered.items() if function.public and function.name == "init"), None)


def run_before_events(program: Program) -> Container[Function]:
    events = event_stubs(program)
    return CallGraph(program).reached_from(f for f in program.functions if f.is_entry and f not in events)
