"""The Pancake file."""

from collections.abc import Iterator
from dataclasses import replace

from c2pnk.base import rules
from c2pnk.base.diagnostics import stop_on_errors
from c2pnk.emit import functions
from c2pnk.emit.file_scope import FileScope
from c2pnk.emit.work import Work
from c2pnk.ir.build import initial_value, wrapped
from c2pnk.ir.symbols import BASE, Function, Object, Program, Symbol, working_on
from c2pnk.pancake import printer, tree


def build(work: Work) -> None:
    stop_on_errors(work.diagnostics)
    work.scope, work.functions = FileScope(work.program, work.heap, work.component.c_names), {}
    for function, definition in work.program.functions.items():
        with working_on(function):
            made = functions.function(function, definition, work.scope, work.fast)
            work.functions[function] = replace(made, export=False) if work.request.whole else made


def lines(work: Work, heading: str) -> list[str]:
    """The first line of a function or a statement is a `printer.Placed`."""
    scope = work.scope
    code: list[tree.Declaration] = []
    for function, made in work.functions.items():
        code += (*_comment(function, work.request.whole), made)
    parts = [
        printer.lines([tree.Comment(heading), *_defines(scope)]),
        [line for text in rules.support(scope.macros).values() for line in text.splitlines()],
        printer.lines(_globals(work.program, scope)),
        printer.lines([_main(work), *code]),
    ]
    return [line for part in parts if part for line in ("", *part)][1:]


def _main(work: Work) -> tree.Function:
    """It has nothing to do unless the domain is whole."""
    entries = {function.original: made for function, made in work.functions.items() if function.is_entry}
    roots = (entries[root] for root in (work.component.exports if work.request.whole else ()))
    calls = (tree.Call(root.name, (tree.Number(0),) * len(root.parameters)) for root in roots)
    return tree.Function("main", (), (*calls, tree.Return(tree.Number(0))))


def _comment(function: Function, is_whole: bool) -> list[tree.Comment]:
    if function.is_entry and function.original:
        who = "main" if is_whole else "C"
        return [tree.Comment(f"{who} enters {function.original.name} here.  ({function.location.brief})")]
    if function.is_support:
        return [tree.Comment(function.comment)] if function.is_routine and function.comment else []
    return [tree.Comment(f"{function.comment}  ({function.location.brief})".strip())]


def _defines(scope: FileScope) -> Iterator[tree.Declaration]:
    heap = scope.heap
    offsets = [
        tree.Define(scope.offsets[s], tree.Number(at.offset), _about(s, at.kind)) for s, at in heap.placed.items()
    ]
    if BASE in scope.offsets:
        offsets.append(tree.Define("HEAP_SIZE", tree.Number(heap.size)))
    groups = {
        "Offsets from @base.": offsets,
        "Function pointers that never reach C.": [
            tree.Define(scope.tags[f], tree.Number(n)) for f, n in heap.tags.items()
        ],
        "The C's constants, field offsets and sizes.": [
            tree.Define(name, tree.Number(value)) for (_, value), name in sorted(scope.constants.items())
        ],
    }
    for title, defines in groups.items():
        if defines:
            yield tree.Comment(title)
            yield from defines


def _about(symbol: Symbol, kind: str) -> str:
    if isinstance(symbol, Object) and symbol.kind == "string":
        return symbol.comment if len(symbol.comment) < 70 else f"{symbol.comment[:67]}..."
    if kind == "address" or isinstance(symbol, Function):
        return "in C memory" if isinstance(symbol, Object) else "a C function"
    local = f", a local at {symbol.defined_at}" if symbol.kind == "local" and symbol.defined_at else ""
    size = f"{symbol.size} byte{'s' * (symbol.size != 1)}"
    return f"{size}{', pinned' * bool(symbol.pins)}{local}{f'. {symbol.comment}' * bool(symbol.comment)}"


def _globals(program: Program, scope: FileScope) -> Iterator[tree.Declaration]:
    for var, item in program.globals:
        if item.comment:
            yield tree.Comment(item.comment)
        value = wrapped(initial_value(item, 0, item.size) or 0, var.type)
        yield tree.Declare(scope.globals[var], 1, tree.Number(value))
