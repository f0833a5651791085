"""The Pancake file."""

from collections.abc import Iterator

from c2pnk.emit import functions, support
from c2pnk.emit.file_scope import FileScope
from c2pnk.ir import build
from c2pnk.ir.symbols import Function, Object, Program, Symbol, working_on
from c2pnk.pancake import printer, tree


def write(program: Program, scope: FileScope, heading: str, fast: bool) -> str:
    code: list[tree.Declaration] = []
    for function, definition in program.functions.items():
        with working_on(function):
            code += (*_comment(function), functions.function(function, definition, scope, fast))
    words = support.words_needed(scope.support)
    start = tree.Function("main", (), (tree.Return(tree.Number(0)),))
    routines = support.text(words, "fun")
    parts = [
        printer.show([tree.Comment(heading), *_defines(scope, words)]),
        "".join(f"{line}\n" for line in support.text(words, "#define")),
        printer.show(_globals(program, scope)),
        "".join(f"{line}\n" for line in support.text(words, "var")),
        printer.show([start, *code]),
        *(f"{routine}\n" for routine in routines),
    ]
    return "\n".join(part for part in parts if part.strip())


def _comment(function: Function) -> list[tree.Comment]:
    if function.is_entry and function.original:
        return [tree.Comment(f"C enters {function.original.name} here.  ({function.location.brief})")]
    return [] if function.is_support else [tree.Comment(f"{function.comment}  ({function.location.brief})".strip())]


def _defines(scope: FileScope, words: set[str]) -> Iterator[tree.Declaration]:
    heap = scope.heap
    offsets = [
        tree.Define(scope.offsets[s], tree.Number(at.offset), _about(s, at.kind)) for s, at in heap.placed.items()
    ]
    if "HEAP_SIZE" in words:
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
        value = build.wrapped(build.initial_value(item, 0, item.size) or 0, var.type)
        yield tree.Declare(scope.globals[var], 1, tree.Number(value))
