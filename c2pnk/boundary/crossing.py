"""Follows pointers and calls across the boundary, in one points-to analysis.

C that may run while no Pancake does is *outer*: it enters translated functions through their stubs. C that may run
during a foreign call is *inner*. Pancake cannot be re-entered, so inner C needs a C copy of whatever it calls. A
function whose address C knows may be called either way.
"""

from collections.abc import Iterable, Mapping

from c2pnk.analysis.points_to import PointsTo
from c2pnk.base import rules
from c2pnk.base.diagnostics import Location
from c2pnk.ir.nodes import Foreign, Invoke, Stmt
from c2pnk.ir.symbols import Definition, Function, Object, Symbol
from c2pnk.ir.types import Type, is_scalar
from c2pnk.passes.lower import calls


class StaysInC(Exception):
    """A function turns out not to be translatable. The analysis starts again without it."""

    def __init__(self, function: Function, reason: str, location: Location) -> None:
        super().__init__(reason)
        self.function, self.reason, self.location = function, reason, location


def is_named_export(function: Function) -> bool:
    """Such a function never has a copy: to call it during a foreign call is an error."""
    return bool(function.marked_export) or (function.public and function.name in rules.ENTRY_POINTS)


def why_no_stub(function: Function) -> str:
    """Why C cannot call the translation in place of the original, if it cannot."""
    if function.type.variadic or function.takes_va_list:
        return "variadic arguments, which C cannot pass to Pancake"
    if any(map(calls.is_nameless, (*function.type.parameters, function.type.result))):
        return "a struct with no name at file scope in its signature"
    return ""


class Calls(PointsTo):
    """The analysis of calls as C has them. Each counts as what it will be lowered to, once a callee is found."""

    def __init__(self, translated: Mapping[Function, Definition]) -> None:
        super().__init__(translated)
        self.translated = translated
        self.is_whole = False  # then a pointer to a function is always a tag, and C has no way in
        self.callees: dict[Invoke, list[Function | None]] = {}  # of the calls through pointers; None is C
        self.called_in_c: dict[Function, None] = {}
        self._lowered: set[tuple[int, Function | None]] = set()
        self._from_outside: dict[int, tuple[Function, Invoke]] = {}

    def statement(self, function: Function, stmt: Stmt) -> None:
        if not isinstance(stmt, Invoke):
            super().statement(function, stmt)
        elif isinstance(stmt.callee, Function):
            self._call(function, stmt, stmt.callee)
        else:
            for symbol in list(self.of(stmt.callee)):
                if not isinstance(symbol, Object) and (symbol in self.translated or not self.is_whole):
                    self._call(function, stmt, symbol if symbol in self.translated else None)
                if symbol is None:
                    self._from_outside[id(stmt)] = (function, stmt)

    def call_back(self, callee: Function) -> None:
        """A pointer that has been through C memory may still lead to Pancake."""
        for function, call in list(self._from_outside.values()):
            parameters = callee.type.parameters
            fits = len(parameters) == (len(call.types) if call.fixed is None else call.fixed)
            if fits and all(
                map(_alike, (*parameters, callee.type.result), (*call.types[: len(parameters)], call.result_type))
            ):
                self._call(function, call, callee)

    def _call(self, function: Function, call: Invoke, callee: Function | None) -> None:
        if (id(call), callee) in self._lowered:
            return
        self._lowered.add((id(call), callee))
        if not isinstance(call.callee, Function) and callee not in self.callees.setdefault(call, []):
            self.callees[call].append(callee)
        if callee is not None and callee in self.translated:
            self.add(function, calls.direct(call, callee))
            return
        try:
            self.add(function, calls.into_c(call, callee or call.callee))
        except calls.CannotCross as failure:
            raise StaysInC(function, f"it uses {failure.what}", failure.location) from None
        self.called_in_c |= {callee: None} if callee else {}


def _alike(first: Type, second: Type) -> bool:
    """A call that differs in more than this is undefined, or else reaches the function's C address."""
    return first.size == second.size and is_scalar(first) == is_scalar(second)


class Crossing(Calls):
    def __init__(self, translated: Mapping[Function, Definition]) -> None:
        super().__init__(translated)
        self.outer: dict[Function, Symbol | None] = {}  # each with what needs it
        self.inner: dict[Function, Symbol | None] = {}
        self.named_by_c: dict[Object, Symbol] = {}  # pinned objects
        self.handed_out: set[Symbol | None] = set()  # what the operands of foreign calls may point at

    def statement(self, function: Function, stmt: Stmt) -> None:
        super().statement(function, stmt)
        if self.is_whole and isinstance(stmt, Foreign):
            self.handed_out.update(*map(self.of, stmt.arguments))

    def settle(self) -> None:
        """Every set only grows."""
        known, before = 0, None
        while before != (before := (len(self.escaped), len(self.inner), len(self.entered), len(self._lowered))):
            self.solve()
            self.escape((f for f in self.addressed if f not in self.translated), "Pancake takes its address")
            for function in list(self.called_in_c):
                self.run_inside(function, None)
            escaped = list(self.escaped)
            for symbol in escaped[known:]:
                self._known_to_c(symbol)
            known = len(escaped)
            for function in (symbol for symbol in escaped if isinstance(symbol, Function)):
                is_lent = self.called_in_c or None in (callee for found in self.callees.values() for callee in found)
                if is_lent and not self.is_whole:
                    self.run_inside(function, None)
                if function in self.translated:
                    self.call_back(function)

    def _known_to_c(self, symbol: Symbol) -> None:
        if isinstance(symbol, Function):
            if not (self.is_whole and symbol in self.translated):
                self.run_outside(symbol, None)
        elif symbol.kind == "global":
            self.escape(symbol.mentions, f"'{symbol.name}', which C can reach, points at it")

    def run_outside(self, function: Function, user: Symbol | None) -> None:
        if function in self.translated and not why_no_stub(function):
            self.enter(function)
        elif function not in self.outer:
            self.outer[function] = user
            for callee in self._keep(function):
                self.run_outside(callee, function)

    def run_inside(self, function: Function, user: Symbol | None) -> None:
        if function not in self.inner:
            self.inner[function] = user
            is_entry = function in self.translated and is_named_export(function)
            for callee in () if is_entry else self._keep(function):
                self.run_inside(callee, function)

    def _keep(self, function: Function) -> Iterable[Function]:
        """Its text stays in C. Gives the functions that it calls."""
        why = f"'{function.name}', which is C, uses it"
        if function in self.translated:
            if not function.can_share_statics:
                reason = "C needs a copy of it, which could not share its static locals or wide strings"
                raise StaysInC(function, reason, function.location)
            self.escape((*function.statics, *function.strings), why)
        for symbol in function.mentions:
            if isinstance(symbol, Object) and symbol.pins:
                self.named_by_c.setdefault(symbol, function)
                self.share_contents(symbol)
            elif isinstance(symbol, Object) or symbol in function.lends:
                self.escape((symbol,), why)
        return [symbol for symbol in function.mentions if isinstance(symbol, Function)]
