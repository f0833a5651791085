"""What the C that remains needs.

C that runs while no Pancake is running is *outer*: it may call translated functions, through their stubs. C that
Pancake may call is *inner*. Pancake cannot be re-entered, so inner C keeps a C copy of whatever it calls.
"""

from collections.abc import Mapping

from c2pnk.analysis.call_graph import reach
from c2pnk.base import rules
from c2pnk.base.frozen import frozen
from c2pnk.ir.component import Component
from c2pnk.ir.symbols import Function, Object, Symbol
from c2pnk.passes.lower.calls import is_nameless


@frozen
class Plan:
    entered: tuple[Function, ...]  # translated functions that C calls
    outer: tuple[Function, ...]
    inner: dict[Symbol, Symbol | None]  # each with what needs it
    known_to_c: dict[Symbol, str]  # with the reason

    def keeps_text(self, function: Function) -> bool:
        return function not in self.entered and (function in self.inner or function in self.outer)


def is_named_export(function: Function) -> bool:
    return bool(function.marked_export) or (function.public and function.name in rules.ENTRY_POINTS)


class Planner:
    def __init__(self, component: Component) -> None:
        self.component = component
        self._fixed_text = component.inseparable()
        symbols: list[Symbol] = [*component.objects, *component.functions]
        self._always = {s: why for s in symbols if (why := self._why_in_c(s))}

    def _why_in_c(self, symbol: Symbol) -> str:
        if isinstance(symbol, Object) and symbol.pins:
            return ""
        if symbol.must_be_in_c:
            return symbol.must_be_in_c
        if isinstance(symbol, Object) and symbol.marked_shared:
            return "it is marked PNK_SHARED"
        if isinstance(symbol, Object) and symbol.patchable:
            return "the Microkit tool can patch it by name"
        if symbol.defined and symbol.public and symbol.in_header:
            return "a header that several files include defines it"
        if symbol in self._fixed_text and (symbol.public or symbol.mentions):
            return "its definition comes from a macro, or defines something else too"
        return ""

    def why_no_stub(self, function: Function) -> str:
        """Why C cannot call the translation in place of the original, if it cannot."""
        if function.type.variadic or function.takes_va_list:
            return "variadic arguments, which C cannot pass to Pancake"
        if any(map(is_nameless, (*function.type.parameters, function.type.result))):
            return "a struct with no name at file scope in its signature"
        if function.in_header or function in self._fixed_text:
            return "a definition that the glue cannot replace, in a macro or a shared header"
        return ""

    def plan(self, left: Mapping[Function, object], needed: Mapping[Symbol, str]) -> Plan:
        """`needed` is what Pancake calls in C, or lets C get hold of, with the reason."""

        def translated(function: Function) -> bool:
            return function.defined and function not in left

        def is_outer(symbol: Symbol) -> bool:
            if not isinstance(symbol, Function) or symbol.address_taken:
                return False
            return not (translated(symbol) and self.why_no_stub(symbol))

        def from_outer(symbol: Symbol) -> list[Symbol]:
            through = symbol in self.component.exports or is_outer(symbol)
            return symbol.mentions if through and isinstance(symbol, Function) and not translated(symbol) else []

        def has_stub(symbol: Symbol) -> bool:
            return isinstance(symbol, Function) and is_named_export(symbol) and translated(symbol)

        exports: list[Symbol] = [*self.component.exports]
        outside = reach(exports, from_outer)
        stray = [symbol for symbol, user in outside.items() if user is not None and not is_outer(symbol)]
        roots: list[Symbol] = [*needed, *self._always, *stray]
        inner = reach(roots, lambda symbol: [] if has_stub(symbol) else symbol.mentions)
        functions = [s for s in outside if isinstance(s, Function) and (s not in inner or has_stub(s))]
        known = {**needed, **self._always}
        for symbol, user in (*inner.items(), *outside.items()):
            if user is not None and symbol in inner:
                known.setdefault(symbol, f"'{user.name}', which is C, uses it")
        outer = tuple(function for function in functions if not translated(function))
        return Plan(tuple(filter(translated, functions)), outer, inner, known)
