"""Which functions are translated, which of them C enters, and what C can see."""

from collections.abc import Iterable
from typing import Literal

from c2pnk.base.diagnostics import Location
from c2pnk.base.frozen import frozen
from c2pnk.boundary.crossing import Calls, Crossing, StaysInC, is_named_export, why_no_stub
from c2pnk.ir.component import Component
from c2pnk.ir.symbols import Function, Object, Program, Symbol
from c2pnk.passes.lower import entries
from c2pnk.passes.lower.calls import Callees
from c2pnk.request import Request


@frozen
class Left:
    """Why a function stays in C."""

    reason: str
    cause: Literal["asked", "declared", "untranslatable", "limit"]
    location: Location


@frozen
class Boundary:
    translated: tuple[Function, ...]
    entered: tuple[Function, ...]  # those of them that C calls, or knows the address of
    kept: tuple[Function, ...]  # whose text the glue needs; one that is translated too is a copy
    left: dict[Function, Left]
    inner: dict[Function, Symbol | None]  # what may run during a foreign call, each with what needs it
    called_in_c: tuple[Function, ...]
    callees: Callees
    escaped: dict[Symbol, str]  # the functions and lasting objects that C can reach, with the reason
    named_by_c: dict[Object, Symbol]  # the pinned objects that kept C uses
    mailbox: Object
    handed_out: set[Symbol | None]  # by a whole domain, as operands of its foreign calls


def decide(component: Component, program: Program, request: Request) -> Boundary:
    left = {f: why for f in component.functions if f.defined and (why := _why_left(f, request))}
    for function in component.exports:
        if what := why_no_stub(function):
            left.setdefault(function, Left(f"it uses {what}", "untranslatable", function.location))
    while True:
        try:
            return _attempt(component, program, left)
        except StaysInC as failure:
            left[failure.function] = Left(failure.reason, "untranslatable", failure.location)


def _attempt(component: Component, program: Program, left: dict[Function, Left]) -> Boundary:
    facts = Crossing(
        {function: definition for function, definition in program.functions.items() if function not in left}
    )
    facts.is_whole = bool(component.domain)
    symbols: list[Symbol] = [
        *component.objects,
        *(f for f in component.functions if f.keeps_name or not facts.is_whole),
    ]
    for symbol in symbols:
        facts.escape([symbol] if (why := _why_in_c(symbol)) else (), why)
    for function in component.exports:
        facts.run_outside(function, None)
    facts.settle()
    while lent := [item for item in _lent(facts, program, component) if item not in facts.escaped]:
        facts.escape(lent, "C that stays behind hands out its address")
        facts.settle()

    def among(wanted: Iterable[Function]) -> tuple[Function, ...]:
        chosen = set(wanted)
        return tuple(function for function in component.functions if function in chosen)

    entered = (
        *(f for f in component.exports if f in facts.entered),
        *among(facts.entered.keys() - set(component.exports)),
    )
    return Boundary(
        translated=among(facts.reached),
        entered=entered,
        kept=among(_kept(facts)),
        left=left,
        inner=facts.inner,
        called_in_c=tuple(facts.called_in_c),
        callees=facts.callees,
        escaped={s: why for s, why in facts.escaped.items() if isinstance(s, Function) or s.kind != "local"},
        named_by_c=facts.named_by_c,
        mailbox=entries.mailbox_for(entered),
        handed_out=facts.handed_out,
    )


def _kept(facts: Crossing) -> list[Function]:
    texts = (function for function in (*facts.outer, *facts.inner) if function.defined or function.is_platform)
    return [function for function in texts if not (function in facts.entered and is_named_export(function))]


def _lent(facts: Crossing, program: Program, component: Component) -> list[Object]:
    """The pinned objects whose addresses the kept C may hand out. The same analysis tells, from the other side."""
    if not facts.named_by_c:
        return []
    kept = _kept(facts)
    side = Calls({function: program.functions[function] for function in kept if function in program.functions})
    side.escape((item for item in component.objects if not item.pins), "")
    side.escape((item for function in kept if function not in side.translated for item in function.mentions), "")
    for function in side.translated:
        if (
            function in facts.escaped
            or function in facts.called_in_c
            or function in component.exports
            or any(function in user.mentions for user in kept if user not in side.translated)
        ):
            side.enter(function)
    try:
        side.solve()
    except StaysInC:
        return list(facts.named_by_c)
    stored = side.held_in(facts.named_by_c)
    return [item for item in facts.named_by_c if item in side.escaped or item in stored]


def _why_left(function: Function, request: Request) -> Left | None:
    if function.is_support:
        return None
    if function.marked_ffi:
        return Left("it is marked PNK_FFI", "asked", function.marked_ffi)
    if function.name in request.keep_in_c:
        return Left("--keep-in-c names it", "asked", function.location)
    if request.only and function.name not in request.only:
        return Left("--only does not name it", "asked", function.location)
    if function.must_be_in_c:
        return Left(function.must_be_in_c, "declared", function.location)
    if failure := function.failure:
        where = failure.location or function.location
        return Left(failure.text, "limit" if failure.code == "limit" else "untranslatable", where)
    return None


def _why_in_c(symbol: Symbol) -> str:
    if isinstance(symbol, Object) and symbol.pins:
        return ""
    if isinstance(symbol, Object) and not symbol.must_be_in_c:
        if symbol.marked_shared:
            return "it is marked PNK_SHARED"
        if symbol.patchable:
            return "the Microkit tool can patch it by name"
    return symbol.must_be_in_c or symbol.keeps_name
