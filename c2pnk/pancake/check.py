"""Pancake text → a checked program, with the real compiler's verdict but exact locations.

cake stops at its first error. This reports the first error of every function, up to `MAX_ERRORS`.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from c2pnk.base.diagnostics import Diagnostic, InputError, Location, error, stop_on_errors
from c2pnk.base.frozen import frozen
from c2pnk.pancake import tree
from c2pnk.pancake.check_expressions import ExpressionChecker
from c2pnk.pancake.check_statements import BodyChecker, Signature
from c2pnk.pancake.parser import parse
from c2pnk.pancake.preprocess import preprocess
from c2pnk.pancake.shapes import Shapes

MAX_ERRORS = 50
MAX_RESULT_WORDS = 32
MAX_EXPORT_PARAMETERS = 4

_INCLUDE = re.compile(r"#\s*include")
_ASSEMBLY_LABELS = frozenset(
    ["ret_base", "ret_stack", "ret_stackend", "can_enter", "cake_main", "cake_enter", "cake_return", "cake_exit",
     "cake_clear", "cake_err3", "cake_bitmaps", "cml_main", "cml_enter", "cml_return", "cml_heap", "cml_stack",
     "cml_stackend"]
)  # fmt: skip


@frozen
class Provenance:
    """Where a generated function starts, and what it was made from."""

    line: int
    function: str
    source: Location | None


@frozen
class Program:
    """Pancake that cake accepts."""

    file: str
    expanded: bytes  # what to give cake
    declarations: tuple[tree.Declaration, ...]
    shapes: Shapes
    warnings: tuple[Diagnostic, ...]
    locate: Callable[[int, str], Location]  # from an offset in `expanded`, and the token there
    provenance: tuple[Provenance, ...] = ()
    open_to_c: tuple[range, ...] = ()  # heap bytes that C is known to write during foreign calls
    is_whole: bool = False  # so `main` has nothing to return to


def check_text(text: str, file: str, flags: Sequence[str] = ()) -> list[Diagnostic]:
    try:
        return list(load_program(text, file, flags).warnings)
    except InputError as failure:
        return list(failure.diagnostics)


def load_program(text: str, file: str, flags: Sequence[str] = ()) -> Program:
    """Raises `InputError`. The last result is kept, as a back end asks for what a translation has just checked."""
    if _INCLUDE.search(text):  # the included file may have changed
        _load.cache_clear()
    return _load(text, file, tuple(flags))


@lru_cache(maxsize=1)
def _load(text: str, file: str, flags: tuple[str, ...]) -> Program:
    try:
        expanded = preprocess(text, file, flags)
        declarations = parse(expanded)
        if all(isinstance(declaration, tree.Annotation) for declaration in declarations):
            raise error("pancake-syntax", "the file declares nothing", Location(file), "add a function")
        shapes, warnings = _check(declarations)
    except RecursionError:
        raise error("pancake-limit", "an expression is too long", Location(file), "split it up") from None
    return Program(file, expanded.text.encode("latin-1"), declarations, shapes, warnings, expanded.locate)


def _check(declarations: tuple[tree.Declaration, ...]) -> tuple[Shapes, tuple[Diagnostic, ...]]:
    shapes = Shapes()
    found: list[Diagnostic] = []
    expressions = ExpressionChecker(shapes, found)
    functions = [node for node in declarations if isinstance(node, tree.Function)]
    structs = [node for node in declarations if isinstance(node, tree.Struct)]
    signatures = {}
    try:
        _require_distinct("struct", [(struct.name, struct.location) for struct in structs])
        for struct in structs:
            _require_distinct("field", [(name, struct.location) for name, _ in struct.members])
            shapes.declare(struct)
        _require_distinct("function", [(function.name, function.location) for function in functions])
        for node in declarations:
            if isinstance(node, tree.Declare):
                _check_global(node, expressions)
            elif isinstance(node, tree.Function):
                signatures[node.name] = _signature(node, shapes)
    except InputError as failure:
        raise InputError([*found, *failure.diagnostics]) from None

    labels = _ASSEMBLY_LABELS | {f"{function.name}_jmp" for function in functions if function.export}
    failed = 0
    for function in functions:
        if function.export and function.name in labels:
            text = f"cake's assembly has a label '{function.name}' of its own, so this will not assemble"
            expressions.warn("pancake-export", text, function.location, "rename the export")
        try:
            BodyChecker(expressions, signatures, function.name).check(function)
        except InputError as failure:
            found += failure.diagnostics
            failed += 1
            if failed == MAX_ERRORS:
                break
    stop_on_errors(found)
    return shapes, tuple(found)


def _require_distinct(kind: str, names: Iterable[tuple[str, Location | None]]) -> None:
    seen: dict[str, Location | None] = {}
    for name, at in names:
        if name in seen:
            first = seen[name]
            notes = ((first, "the first is here"),) if first and first != at else ()
            text = f"{kind} '{name}' is declared twice"
            raise InputError([Diagnostic("error", "pancake-redeclared", text, at, "rename one of them", notes)])
        seen[name] = at


def _check_global(node: tree.Declare, expressions: ExpressionChecker) -> None:
    assert not isinstance(node.value, tree.Call)
    if node.name in expressions.globals:
        expressions.warn("pancake-shadow", f"'{node.name}' is already declared", node.location, "rename one of them")
    shape = expressions.shapes.normal(node.shape, node.location)
    expressions.require(expressions.value(node.value), shape, f"the value of '{node.name}'", node.location)
    expressions.globals[node.name] = expressions.filled(shape)


def _signature(function: tree.Function, shapes: Shapes) -> Signature:
    at = function.location
    _require_distinct("parameter", [(name, at) for name, _ in function.parameters])
    parameters = {name: shapes.normal(shape, at) for name, shape in function.parameters}
    result = shapes.normal(function.result, at)
    is_main = function.name == "main"
    through_memory = "pass the rest through memory"
    faults = (
        (is_main and parameters, "'main' takes no parameters", "get input with a foreign call"),
        (is_main and function.export, "'main' cannot be exported", "remove 'export'; C calls it as cml_main"),
        (
            function.export and len(parameters) > MAX_EXPORT_PARAMETERS,
            f"an export takes at most {MAX_EXPORT_PARAMETERS} words, not {len(parameters)}",
            through_memory,
        ),
        (
            (is_main or function.export) and any(shape != 1 for shape in (result, *parameters.values())),
            f"C calls '{function.name}', so its result and each parameter must be one word",
            through_memory,
        ),
        (
            shapes.size(result) > MAX_RESULT_WORDS,
            f"a function returns at most {MAX_RESULT_WORDS} words, not {shapes.size(result)}",
            through_memory,
        ),
    )
    for present, text, remedy in faults:
        if present:
            raise error("pancake-signature", text, at, remedy)
    return Signature(parameters, result)
