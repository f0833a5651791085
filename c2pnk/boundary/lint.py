"""What users must be told about the boundary."""

from collections.abc import Iterator

from c2pnk.analysis.call_graph import CallGraph, path_to, reach
from c2pnk.base.diagnostics import Diagnostic, Severity
from c2pnk.boundary.settle import Boundary
from c2pnk.ir import walk
from c2pnk.ir.component import Component
from c2pnk.ir.nodes import Foreign
from c2pnk.ir.symbols import Function, Object, Symbol
from c2pnk.request import Request


def check(component: Component, boundary: Boundary, request: Request) -> Iterator[Diagnostic]:
    yield from _left_in_c(component.exports, boundary, request)
    if not component.exports and not component.objects:
        text = "nothing is translated, since the component has no global, and no function that C can call"
        yield Diagnostic("warning", "empty", text, remedy="check the files and the flags, or use PNK_EXPORT")
    for function in component.functions:
        if function.marked_export and not function.defined:
            text = f"'{function.name}' is marked PNK_EXPORT, but the component does not define it"
            yield Diagnostic("error", "annotation-place", text, function.marked_export, "define it, or remove the mark")

    kept = [function for function in component.functions if boundary.plan.keeps_text(function)]
    remaining: list[Symbol] = [*kept, *(o for o in component.objects if o.initial and o in boundary.facts.escaped)]
    if component.uses_counter and (own := next((s for s in remaining if s.defined and not s.in_header), None)):
        text = "__COUNTER__ has other values in the C that remains, since the text before it has changed"
        yield Diagnostic("warning", "counter", text, own.location, "make sure that this C relies on none of them")

    def following(symbol: Symbol) -> list[Symbol]:
        return [] if symbol in boundary.plan.entered else symbol.mentions

    called: list[Symbol] = [*boundary.called_in_c]
    directly = reach(called, following)
    yield from (_reentry(boundary, path_to(symbol, directly)) for symbol in directly if symbol in boundary.plan.entered)

    called += [function for function in boundary.facts.addressed if function in boundary.facts.escaped]
    during_calls = reach(called, following)
    named_by_c = {symbol for function in kept for symbol in function.mentions}
    for item in (item for item in component.objects if item.pins):
        if item in during_calls:
            yield _touched(item, " -> ".join(step.name for step in path_to(item, during_calls)[:-1]) + " uses it")
        elif item in boundary.facts.escaped and item not in named_by_c:
            yield _touched(item, boundary.facts.escaped[item])


def _left_in_c(exports: tuple[Function, ...], boundary: Boundary, request: Request) -> Iterator[Diagnostic]:
    for function, why in boundary.left.items():
        named = function.name in request.only
        wanted = named or function in (*exports, *boundary.plan.outer, *boundary.called_in_c)
        if not wanted or why.cause == "asked":
            continue
        if named or why.cause == "limit" or (request.strict and why.cause == "untranslatable"):
            severity: Severity = "error"
            text = f"'{function.name}' cannot be translated: {why.reason}"
        else:
            severity, text = "warning", f"'{function.name}' stays in C: {why.reason}"
        remedy = f"rewrite that part, or keep the function in C with PNK_FFI or --keep-in-c {function.name}"
        yield Diagnostic(severity, "limit" if why.cause == "limit" else "untranslatable", text, why.location, remedy)


def _reentry(boundary: Boundary, in_c: list[Symbol]) -> Diagnostic:
    program = boundary.program
    reached = CallGraph(program).reached_from(function for function in program.functions if function.is_entry)
    in_pancake: list[Function] = []
    location = in_c[-1].location
    for function in reached:
        for stmt in walk.statements(program.functions[function].body):
            if not in_pancake and isinstance(stmt, Foreign) and stmt.wrapper.callee is in_c[0]:
                in_pancake, location = path_to(function, reached)[1:], stmt.location
    names = [*(step.name for step in in_pancake), *(f"{step.name} (C)" for step in in_c[:-1]), in_c[-1].name]
    text = f"Pancake would be re-entered during a foreign call: {' -> '.join(names)}"
    remedy = f"translate '{in_c[0].name}' too, or keep '{in_c[-1].name}' in C"
    return Diagnostic("error", "re-entry", text, location, remedy)


def _touched(item: Object, how: str) -> Diagnostic:
    text = f"C can touch '{item.name}', which is on the heap, during a foreign call: {how}"
    remedy = "Pancake's proof does not cover that; remove PNK_HEAP, or translate that C too"
    return Diagnostic("warning", "heap-in-foreign-call", text, item.location, remedy)
