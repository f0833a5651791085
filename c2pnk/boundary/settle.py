"""Decides the boundary, and lowers the calls across it.

The two depend on each other: a pointer that reaches C takes what it points at with it, and that may keep more in
C. So the steps repeat until nothing changes. Every set only grows.
"""

from dataclasses import replace
from typing import Literal

from c2pnk.analysis.points_to import PointsTo, analyse
from c2pnk.base.diagnostics import Location
from c2pnk.base.frozen import frozen
from c2pnk.boundary.plan import Plan, Planner
from c2pnk.ir import walk
from c2pnk.ir.component import Component
from c2pnk.ir.nodes import Call, Foreign
from c2pnk.ir.symbols import Definition, Function, Object, Program, Symbol, working_on
from c2pnk.passes.lower import blocks, entries, goto, scalars
from c2pnk.passes.lower.calls import CallLowering, CannotCross
from c2pnk.request import Request


@frozen
class Left:
    """Why a function stays in C."""

    reason: str
    cause: Literal["asked", "declared", "untranslatable", "limit"]
    location: Location


@frozen
class Boundary:
    program: Program
    facts: PointsTo
    plan: Plan
    left: dict[Function, Left]
    called_in_c: tuple[Function, ...]  # by Pancake, or through a pointer that it makes
    mailbox: Object

    def escaped_globals(self) -> dict[Symbol, str]:
        """What the glue is written for. A later analysis may still find that a local does not escape."""
        return {s: why for s, why in self.facts.escaped.items() if isinstance(s, Function) or s.kind != "local"}


def settle(component: Component, request: Request) -> Boundary:
    return _Settling(component, request).run()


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


class _Settling:
    def __init__(self, component: Component, request: Request) -> None:
        self.component, self.planner = component, Planner(component)
        self.left = {f: why for f in component.functions if f.defined and (why := _why_left(f, request))}
        for function in component.exports:
            if what := self.planner.why_no_stub(function):
                self.left.setdefault(function, Left(f"it uses {what}", "untranslatable", function.location))
        self.needed: dict[Symbol, str] = {}
        self.called_in_c: dict[Function, None] = {}
        self.callees: dict[Location, list[Function | None]] = {}
        self.structured: dict[Function, Definition] = {}

    def is_translated(self, function: Function) -> bool:
        return function.defined and function not in self.left

    def run(self) -> Boundary:
        while True:
            left_before, lowering = len(self.left), CallLowering(self.is_translated, self.callees)
            entered = self.plan().entered
            mailbox = entries.mailbox_for(list(entered))
            program = self.lower(dict(entries.stub(function, mailbox) for function in entered), lowering)
            plan = self.plan()
            if len(self.left) > left_before or plan.entered != entered:
                continue
            facts = analyse(program, plan.known_to_c)
            grown = self.learn(facts, lowering)
            plan = self.plan()
            stable = plan.entered == entered and len(self.left) == left_before
            if stable and not grown and plan.known_to_c.keys() <= facts.escaped.keys():
                return Boundary(program, facts, plan, self.left, tuple(self.called_in_c), mailbox)

    def plan(self) -> Plan:
        plan = self.planner.plan(self.left, self.needed)
        for function, user in plan.inner.items():
            copied = isinstance(function, Function) and self.is_translated(function) and function not in plan.entered
            if isinstance(function, Function) and copied and function.has_statics:
                reason = f"{f'{user.name!r}' if user else 'C'} needs a C copy, which could not share its static locals"
                self.left[function] = Left(reason, "untranslatable", function.location)
        return plan

    def lower(self, stubs: dict[Function, Definition], lowering: CallLowering) -> Program:
        done: dict[Function, Definition] = {}
        order = [stub.original for stub in stubs if stub.original]
        for function in order:
            if function in done or not self.is_translated(function):
                continue
            try:
                with working_on(function):
                    definition = self.structure(function)
                    body = scalars.split_locals(lowering.lower(function, definition.body))
            except CannotCross as failure:
                self.left[function] = Left(f"it uses {failure.what}", "untranslatable", failure.location)
                continue
            done[function] = replace(definition, body=body)
            for stmt in walk.statements(body):
                if isinstance(stmt, Call):
                    order.append(stmt.callee)
                elif isinstance(stmt, Foreign) and stmt.wrapper.callee:
                    self.call_in_c(stmt.wrapper.callee)
        return Program({f: done[f] for f in self.component.functions if f in done} | stubs)

    def call_in_c(self, function: Function) -> None:
        self.needed[function] = "Pancake calls it"
        self.called_in_c[function] = None

    def structure(self, function: Function) -> Definition:
        if function not in self.structured:
            definition = self.component.definitions[function]
            self.structured[function] = replace(definition, body=blocks.tidy(goto.remove(definition.body)))
        return self.structured[function]

    def learn(self, facts: PointsTo, lowering: CallLowering) -> bool:
        """Take in what escaped, and where pointers lead. Gives whether some call has more to reach."""
        self.needed |= {s: why for s, why in facts.escaped.items() if isinstance(s, Function) or s.kind == "global"}
        for function in facts.addressed:
            if not self.is_translated(function):
                self.call_in_c(function)
        grown = False
        for site, pointer in lowering.pointers:
            known = self.callees.setdefault(site, [])
            for symbol in facts.of(pointer):
                callee = symbol if isinstance(symbol, Function) and self.is_translated(symbol) else None
                if callee not in known and not isinstance(symbol, Object):
                    known.append(callee)
                    grown = True
        return grown
