"""What stops a domain from being whole."""

from collections.abc import Iterator

from c2pnk.analysis.call_graph import reach
from c2pnk.base import rules
from c2pnk.base.diagnostics import Diagnostic, Location
from c2pnk.boundary.decide import Boundary
from c2pnk.ir import walk
from c2pnk.ir.component import Component
from c2pnk.ir.foreign import CallOut
from c2pnk.ir.nodes import Foreign
from c2pnk.ir.symbols import Object, Program, Symbol


def check(component: Component, boundary: Boundary, program: Program) -> Iterator[Diagnostic]:
    """Only what the user has marked may stay outside, and nothing there can call back."""
    calls = [stmt for stmt in walk.statements(program.statements()) if isinstance(stmt, Foreign)]
    outside = {call.wrapper.name: call for call in reversed(calls) if isinstance(call.wrapper.operation, CallOut)}
    for name, call in reversed(outside.items()):
        if (callee := call.wrapper.callee) is None or not (callee.defined or callee.marked_ffi):
            remedy = "add the file that defines it, or mark it PNK_FFI to link it from outside"
            yield Diagnostic("error", "undefined-function", f"nothing defines '{name}'", call.location, remedy)

    marked: list[Symbol] = [function for function in boundary.kept if function.marked_ffi]
    for_c = reach(marked, lambda symbol: symbol.mentions)
    for function in (function for function in boundary.kept if function.defined and function not in for_c):
        if why := boundary.left.get(function):
            remedy = "rewrite that part, or mark the function PNK_FFI to leave it outside"
            yield _fault(f"'{function.name}' would stay in C: {why.reason}", why.location, remedy)

    for symbol, reason in boundary.escaped.items():
        if isinstance(symbol, Object):
            if symbol.defined and symbol.must_be_in_c:
                text = f"only a C compiler could define '{symbol.name}': {symbol.must_be_in_c}"
                yield _fault(text, symbol.location, "define it in a file that is linked beside the domain")
        elif symbol not in component.definitions or symbol in boundary.left:
            if not (symbol.keeps_name and symbol.marked_ffi) and symbol not in for_c.keys() - set(marked):
                text = f"'{symbol.name}' is not translated, and a pointer in a whole domain leads only to Pancake"
                yield _fault(text, symbol.location, "define it, or point at a function of your own that calls it")
        elif symbol.keeps_name or symbol in boundary.handed_out or boundary.kept or outside.keys() - rules.BULK.keys():
            text = f"code outside could call '{symbol.name}', but a whole domain is entered only at its start: {reason}"
            yield _fault(text, symbol.location, "translate that code too, or keep the function's address from it")


def _fault(text: str, location: Location | None, remedy: str) -> Diagnostic:
    return Diagnostic("error", "whole", text, location, remedy)
