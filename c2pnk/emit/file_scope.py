"""The names at the top level of a Pancake file: constants, heap offsets, globals, functions and foreign calls."""

from collections import Counter
from functools import cache

from c2pnk.base import rules
from c2pnk.emit.names import VERIFIERS, Names
from c2pnk.ir import walk
from c2pnk.ir.component import Component
from c2pnk.ir.foreign import CallOut, Wrapper
from c2pnk.ir.nodes import Address, Const, Foreign, Note, Written
from c2pnk.ir.symbols import BASE, Function, Program, Symbol
from c2pnk.ir.types import Int
from c2pnk.layout.heap import HeapMap
from c2pnk.pancake import tree

ADDRESSES = "Addresses in C memory."
TRUTH_VALUES = {("false", 0), ("true", 1)}  # Pancake has these already


class FileScope:
    def __init__(self, program: Program, heap: HeapMap, component: Component) -> None:
        self.heap, self.homes = heap, heap.homes
        statements = walk.statements(program.statements())
        self.macros: set[str] = set()  # of rules/routines.pnk, added as they are used
        self.variables: dict[Function, dict[str, str]] = {}  # those that stand for the C's, as they are named
        fixed = {*rules.paragraphs(), "HEAP_SIZE"}
        functions = Names(fixed)
        stubs_first = sorted(program.functions, key=lambda function: (not function.is_entry, not function.public))
        self.functions = {
            f: f.name if f.is_routine else functions.first_free(_names_of_function(f, component)) for f in stubs_first
        }
        foreign = Names(name.removeprefix("ffi") for name in component.c_names if name.startswith("ffi"))
        self.wrappers: dict[Wrapper, str] = {}
        for stmt in statements:
            if isinstance(stmt, Foreign) and stmt.wrapper not in self.wrappers:
                self.wrappers[stmt.wrapper] = foreign.first_free(_names_of_wrapper(stmt.wrapper))

        # No local may shadow a global, and a macro replaces its name everywhere. `a` and `x` are macros' parameters.
        has_contracts = any(isinstance(stmt, Note) and stmt.claim for stmt in statements)
        self.visible = Names(fixed | VERIFIERS if has_contracts else fixed)
        self.globals = {
            var: var.name if var.name in fixed and not item.location else self.visible.fresh(var.name, ("a", "x"))
            for var, item in program.globals
        }
        others = {"a", "x", *foreign.taken, *(name for f, name in self.functions.items() if not f.is_macro)}
        for function in (function for function in program.functions if function.is_macro):
            wanted = [self.functions[function], f"{function.name}_of"]
            self.functions[function] = self.visible.first_free(wanted, others)
        self.avoided = avoided = {"a", "x"} | functions.taken | foreign.taken  # and each local, once it is named
        expressions = walk.expressions(program.statements())
        named = (expr for expr in expressions if type(expr) is Const and expr.name and not expr.offset_of)
        self.written = {(expr.name, expr.value): expr.written or Written() for expr in named}
        self.constants = {
            key: self.visible.first_free([key[0], f"{key[0]}_OFFSET" if written.member else key[0]], avoided)
            for key, written in sorted(self.written.items(), key=lambda entry: bool(entry[1].member))
            if key not in TRUTH_VALUES
        }
        owners = _owners(program, heap)
        self.offsets = {
            symbol: self.visible.first_free(_names_for(symbol, entry.kind, owners.get(symbol)), avoided)
            for symbol, entry in heap.placed.items()
        }
        is_tested = any(type(expr) is Const and expr.offset_of is BASE for expr in expressions)
        self.offsets |= {BASE: "HEAP_SIZE"} if is_tested else {}
        self.tags = {function: self.visible.fresh(f"{function.name.upper()}_TAG", avoided) for function in heap.tags}
        self.shorthands: dict[tree.Define, tuple[str, str]] = {}  # with the group and name of each, as they are used
        self.hidden = cache(lambda is_pointer: self.visible.fresh("the_pointer" if is_pointer else "the_bits", avoided))

    def shorthand(self, group: str, define: tree.Define, *other_names: str) -> str:
        """The name of a macro that only shortens the text."""
        if not (found := self.shorthands.get(define)):
            found = self.shorthands[define] = group, self.visible.first_free([define.name, *other_names], self.avoided)
        return found[1]

    def constant(self, constant: Const) -> Const:
        """Makes sure that a constant with a name is defined."""
        if constant.written and (key := (constant.name, constant.value)) not in self.constants:
            self.written[key], self.constants[key] = constant.written, self.visible.fresh(constant.name, self.avoided)
        return constant


def _names_of_function(function: Function, component: Component) -> list[str]:
    """Two source files can each have a static function of one name."""
    sources = () if function.original else component.sources[function.unit : function.unit + 1]
    return [function.name, *(f"{function.name}_in_{source.path.stem}" for source in sources)]


def _names_of_wrapper(wrapper: Wrapper) -> list[str]:
    """A variadic function has a wrapper for each list of types."""
    types = wrapper.operation.types if isinstance(wrapper.operation, CallOut) else ()
    extra = types[len(wrapper.callee.type.parameters) :] if wrapper.callee else ()
    words = [f"{'ui'[t.signed]}{t.bits}" if isinstance(t, Int) else type(t).__name__.lower() for t in extra]
    return [wrapper.name, "_".join([wrapper.name.rstrip("_"), *(words[:6] or ["alone"])])][: 1 + bool(wrapper.callee)]


def _owners(program: Program, heap: HeapMap) -> dict[Symbol, Function]:
    """The function that each local in memory belongs to, if another object has the local's name."""
    if len({symbol.name for symbol in heap.placed}) == len(heap.placed):
        return {}
    found = {
        expr.object: function
        for function, definition in program.functions.items()
        for expr in walk.expressions(definition.body)
        if type(expr) is Address
    }
    counts = Counter(item.name for item in found)
    return {item: function for item, function in found.items() if item.kind == "local" and counts[item.name] > 1}


def _names_for(symbol: Symbol, kind: str, owner: Function | None) -> list[str]:
    suffix = "_ADDRESS" if kind == "address" else ""
    if owner:
        stems = [f"{owner.name}_{word}{symbol.name}" for word in ("", "other_", "third_", "fourth_")]
    else:
        stems = [symbol.name, f"{symbol.name}_object"]
    return [stem.upper() + suffix for stem in stems]
