"""The names at the top level of a Pancake file: constants, heap offsets, globals, functions and foreign calls."""

from c2pnk.analysis.homes import Homes
from c2pnk.emit import support
from c2pnk.emit.names import Names
from c2pnk.ir import walk
from c2pnk.ir.nodes import Const, Foreign, Routine
from c2pnk.ir.symbols import Program, Wrapper
from c2pnk.layout.heap import HeapMap

TRUTH_VALUES = {("false", 0), ("true", 1)}  # Pancake has these already


class FileScope:
    def __init__(self, program: Program, heap: HeapMap, homes: Homes) -> None:
        self.heap, self.homes = heap, homes
        statements = walk.statements(program.statements())
        self.support = {
            stmt.name for stmt in statements if isinstance(stmt, Routine)
        }  # macros are added as they are used
        words = support.words_needed(self.support)
        fixed = {*support.paragraphs(), *support.WRAPPERS, "HEAP_SIZE"}

        functions = Names(fixed)
        stubs_first = sorted(program.functions, key=lambda function: (not function.is_entry, not function.public))
        self.functions = {function: functions.fresh(function.name) for function in stubs_first}
        foreign = Names(fixed)
        self.wrappers: dict[Wrapper, str] = {
            wrapper: name for name, wrapper in support.WRAPPERS.items() if name in words
        }
        for stmt in statements:
            if isinstance(stmt, Foreign) and stmt.wrapper not in self.wrappers:
                self.wrappers[stmt.wrapper] = foreign.fresh(stmt.wrapper.name)

        # No local may shadow a global, and a macro replaces its name everywhere, so both avoid the routines' words.
        self.visible = Names(fixed)
        self.globals = {var: self.visible.fresh(var.name, words | {"a", "x"}) for var, _ in program.globals}
        avoided = words | {"a", "x"} | functions.taken | foreign.taken
        named = (expr for expr in walk.expressions(program.statements()) if isinstance(expr, Const) and expr.name)
        keys = dict.fromkeys((expr.name, expr.value) for expr in named)
        self.constants = {key: self.visible.fresh(key[0], avoided) for key in keys if key not in TRUTH_VALUES}
        suffixes = {"object": "", "address": "_ADDRESS"}
        self.offsets = {
            symbol: self.visible.fresh(symbol.name.upper() + suffixes[entry.kind], avoided)
            for symbol, entry in heap.placed.items()
        }
        self.tags = {function: self.visible.fresh(f"{function.name.upper()}_TAG", avoided) for function in heap.tags}
