"""What users must be told about the boundary."""

from collections.abc import Iterator

from c2pnk.analysis.call_graph import CallGraph, path_to, reach
from c2pnk.base import rules
from c2pnk.base.diagnostics import Diagnostic, Severity
from c2pnk.boundary import whole
from c2pnk.boundary.crossing import is_named_export, why_no_stub
from c2pnk.boundary.decide import Boundary, Left
from c2pnk.ir import walk
from c2pnk.ir.component import Component
from c2pnk.ir.nodes import Foreign
from c2pnk.ir.symbols import Function, Object, Program, Symbol
from c2pnk.request import Request


def check(component: Component, boundary: Boundary, program: Program, request: Request) -> Iterator[Diagnostic]:
    yield from whole.check(component, boundary, program) if request.whole else _left_in_c(component, boundary, request)
    if not component.exports and not component.objects:
        text = "nothing is translated, since the component has no global, and no function that C can call"
        yield Diagnostic("warning", "empty", text, remedy="check the files and the flags, or use PNK_EXPORT")
    for function in component.functions:
        if function.marked_export and not function.defined:
            text = f"'{function.name}' is marked PNK_EXPORT, but the component does not define it"
            yield Diagnostic("error", "annotation-place", text, function.marked_export, "define it, or remove the mark")
    if found := copies(boundary):
        text = f"C needs its own copy of {', '.join(f.name for f in found)}"
        remedy = "a copy runs only during a foreign call; translate the C that calls it, or keep its address from C"
        yield Diagnostic("remark", "c-copy", text, found[0].location, remedy)

    def following(symbol: Symbol) -> list[Symbol]:
        return symbol.mentions if symbol in boundary.kept else []

    called: list[Symbol] = [*boundary.called_in_c]
    directly = reach(called, following)
    for function in boundary.entered:
        if function in directly and is_named_export(function):
            yield _reentry(program, path_to(function, directly))
    during_calls = reach([*called, *boundary.inner], following)
    for item in (item for item in component.objects if item.pins):
        if item in during_calls:
            yield _touched(item, " -> ".join(step.name for step in path_to(item, during_calls)[:-1]) + " uses it")
        elif item in boundary.escaped and item not in boundary.named_by_c:
            yield _touched(item, boundary.escaped[item])


def copies(boundary: Boundary) -> list[Function]:
    """The functions that are in C only because other C needs them."""
    found = (function for function in boundary.kept if function.defined and function not in boundary.left)
    return [function for function in found if function.name not in rules.PURE_PLATFORM_FUNCTIONS]


def _left_in_c(component: Component, boundary: Boundary, request: Request) -> Iterator[Diagnostic]:
    for function in component.functions:
        why, named = boundary.left.get(function), function.defined and function.name in request.only
        if why is None and function not in boundary.translated:
            if function in boundary.escaped and function.defined and (what := why_no_stub(function)):
                why = Left(f"C knows its address, and it uses {what}", "untranslatable", function.location)
            elif named:
                why = Left("nothing calls it while Pancake can be entered", "untranslatable", function.location)
        if why is None or why.cause == "asked" or not (named or function in boundary.kept):
            continue
        is_called = function in (*component.exports, *boundary.called_in_c)
        if why.cause == "declared" and not (named or is_called):
            continue
        if named or why.cause == "limit" or (request.strict and why.cause == "untranslatable"):
            severity: Severity = "error"
            text = f"'{function.name}' cannot be translated: {why.reason}"
        else:
            severity, text = "warning", f"'{function.name}' stays in C: {why.reason}"
        remedy = f"rewrite that part, or keep the function in C with PNK_FFI or --keep-in-c {function.name}"
        yield Diagnostic(severity, "limit" if why.cause == "limit" else "untranslatable", text, why.location, remedy)


def _reentry(program: Program, in_c: list[Symbol]) -> Diagnostic:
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
