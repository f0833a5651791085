"""The names at the top level of a Pancake file: constants, heap offsets, globals, functions and foreign calls."""

from collections.abc import Iterable

from c2pnk.base import rules
from c2pnk.emit.names import Names
from c2pnk.ir import walk
from c2pnk.ir.foreign import Wrapper
from c2pnk.ir.nodes import Const, Foreign
from c2pnk.ir.symbols import BASE, Function, Program
from c2pnk.layout.heap import HeapMap

TRUTH_VALUES = {("false", 0), ("true", 1)}  # Pancake has these already


class FileScope:
    def __init__(self, program: Program, heap: HeapMap, c_names: Iterable[str]) -> None:
        self.heap, self.homes = heap, heap.homes
        statements = walk.statements(program.statements())
        self.macros: set[str] = set()  # of rules/routines.pnk, added as they are used
        self.variables: dict[Function, dict[str, str]] = {}  # those that stand for the C's, as they are named
        fixed = {*rules.paragraphs(), "HEAP_SIZE"}
        functions = Names(fixed)
        stubs_first = sorted(program.functions, key=lambda function: (not function.is_entry, not function.public))
        self.functions = {f: f.name if f.is_routine else functions.fresh(f.name) for f in stubs_first}
        foreign = Names(name.removeprefix("ffi") for name in c_names if name.startswith("ffi"))
        self.wrappers: dict[Wrapper, str] = {}
        for stmt in statements:
            if isinstance(stmt, Foreign) and stmt.wrapper not in self.wrappers:
                self.wrappers[stmt.wrapper] = foreign.fresh(stmt.wrapper.name)

        # No local may shadow a global, and a macro replaces its name everywhere. `a` and `x` are macros' parameters.
        self.visible = Names(fixed)
        self.globals = {
            var: var.name if var.name in fixed and not item.location else self.visible.fresh(var.name, ("a", "x"))
            for var, item in program.globals
        }
        avoided = {"a", "x"} | functions.taken | foreign.taken
        named = (expr for expr in walk.expressions(program.statements()) if isinstance(expr, Const) and expr.name)
        keys = dict.fromkeys((expr.name, expr.value) for expr in named if not expr.offset_of)
        self.constants = {key: self.visible.fresh(key[0], avoided) for key in keys if key not in TRUTH_VALUES}
        suffixes = {"object": "", "address": "_ADDRESS"}
        self.offsets = {
            symbol: self.visible.fresh(symbol.name.upper() + suffixes[entry.kind], avoided)
            for symbol, entry in heap.placed.items()
        }
        is_tested = any(isinstance(expr, Const) and expr.offset_of is BASE for expr in walk.expressions(statements))
        self.offsets |= {BASE: "HEAP_SIZE"} if is_tested else {}
        self.tags = {function: self.visible.fresh(f"{function.name.upper()}_TAG", avoided) for function in heap.tags}
