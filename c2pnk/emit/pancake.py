"""The Pancake file."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from c2pnk.base import rules
from c2pnk.base.diagnostics import stop_on_errors
from c2pnk.emit import annotations, functions, shorthands
from c2pnk.emit.file_scope import ADDRESSES, FileScope
from c2pnk.emit.work import Work
from c2pnk.ir import walk
from c2pnk.ir.build import initial_value, wrapped
from c2pnk.ir.nodes import Apply
from c2pnk.ir.symbols import BASE, Function, Object, Program, Symbol, working_on
from c2pnk.pancake import printer, tree

_RULE = "=" * 20


def build(work: Work) -> None:
    stop_on_errors(work.diagnostics)
    work.scope, work.functions, work.macros = FileScope(work.program, work.heap, work.component), {}, {}
    for function, definition in work.program.functions.items():
        with working_on(function):
            writer = (functions.Writer if work.fast else shorthands.Readable)(work, definition)
            if function.is_macro:
                work.macros[function] = writer.macro(function)
            else:
                made = writer.function(function)
                work.functions[function] = replace(made, export=False) if work.request.whole else made


def lines(work: Work, heading: str) -> list[str]:
    """The first line of a function or a statement is a `printer.Placed`."""
    scope = work.scope
    support = [line for text in rules.support(scope.macros).values() for line in text.splitlines()]
    parts = [
        printer.lines([tree.Comment(heading)]),
        printer.lines(_defines(scope)),
        support and ["// What Pancake lacks.", *support],
        printer.lines([_main(work)]),  # as cake is defined, each declaration before it doubles the time to find it
        printer.lines(_globals(work.program, scope)),
        printer.lines(annotations.declarations(work)),
    ]
    for title, group in groupby(_in_order(work), _section):
        made = ((*_comment(f, work.request.whole), work.macros[f] if f.is_macro else work.functions[f]) for f in group)
        parts += (printer.lines([tree.Comment(f"{_RULE} {title} {_RULE}")]), *map(printer.lines, made))
    return [line for part in parts if part for line in ("", *part)][1:]


def _in_order(work: Work) -> list[Function]:
    """As in the C, except that a macro comes before its first use."""
    done: dict[Function, None] = {}

    def add(function: Function) -> None:
        if function not in done:
            for expr in walk.expressions(work.program.functions[function].body) if work.macros else ():
                if type(expr) is Apply:
                    add(expr.function)
            done[function] = None

    for function in work.program.functions:
        add(function)
    return list(done)


def _section(function: Function) -> str:
    if function.is_entry or function.is_support:
        return "Entry points" if function.is_entry else "Support routines"
    return f"{'From the header ' * function.in_header}{(function.location.brief or '').rpartition(':')[0]}"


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
        ADDRESSES: [],
        "Function pointers that never reach C.": [
            tree.Define(scope.tags[f], tree.Number(n)) for f, n in heap.tags.items()
        ],
    }

    def position(key: tuple[str, int]) -> tuple[bool, str, int, str]:
        written = scope.written[key]
        return written.member is not None or written.rank < 0, written.group, written.rank, key[0]

    for key in sorted(scope.constants, key=position):
        written = scope.written[key]
        define = tree.Define(scope.constants[key], tree.Number(key[1]), written.text)
        groups.setdefault(written.group or "Frames.", []).append(define)
    for define, (title, name) in sorted(scope.shorthands.items(), key=lambda entry: _by_subject(*entry[1])):
        groups.setdefault(title, []).append(replace(define, name=name))
    for title, defines in groups.items():
        if defines:
            yield tree.Comment(title)
            yield from defines


def _by_subject(title: str, name: str) -> tuple[bool, str, str]:
    """An object's macros come before the general ones, and those of one field together."""
    return title.endswith("."), title, "" if name.endswith("_at") else name.partition("_")[2]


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
