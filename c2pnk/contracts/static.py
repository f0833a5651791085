"""Checks promises as far as the text allows, and leaves on each access just those that may be relied on."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from c2pnk.analysis import points_to
from c2pnk.analysis.call_graph import path_to
from c2pnk.analysis.phases import after_init, run_before_events
from c2pnk.analysis.points_to import PointsTo
from c2pnk.analysis.regions import Region, regions
from c2pnk.base import rules
from c2pnk.base.diagnostics import Diagnostic, Location
from c2pnk.base.frozen import frozen
from c2pnk.ir import build, walk
from c2pnk.ir.component import Component
from c2pnk.ir.nodes import Access, Body, Bulk, Expr, Load, Stmt, Store, Target
from c2pnk.ir.symbols import Definition, Function, Object, Program, Symbol
from c2pnk.ir.types import Promise


@frozen
class Promised:
    program: Program
    regions: dict[Object, list[Region]]
    diagnostics: tuple[Diagnostic, ...]

    def promises(self) -> list[Promise]:
        return list(dict.fromkeys(region.promise for found in self.regions.values() for region in found))


def check(component: Component, program: Program, known_to_c: Mapping[Symbol, str]) -> Promised:
    is_promised = any(node.access.promises for node in walk.accesses(program.statements()))
    if not is_promised and not any(map(regions, component.objects)):
        return Promised(program, {}, ())
    checker = _Checker(component, program, points_to.analyse(program, known_to_c))
    program = program.rewrite_each(checker.function)
    return Promised(program, checker.regions, tuple(dict.fromkeys(checker.diagnostics)))


def thaw_start_up(program: Program) -> Program:
    """Code that may run before `init` returns cannot rely on anything being frozen."""
    early = run_before_events(program)

    def thaw(expr: Expr) -> Expr:
        if not isinstance(expr, Load) or not expr.access.promises:
            return expr
        return Load(
            expr.address, replace(expr.access, promises=tuple(p for p in expr.access.promises if p.kind != "frozen"))
        )

    return program.rewrite_each(
        lambda f, d: walk.map_expressions(d.body, walk.bottom_up(thaw)) if f in early else d.body
    )


class _Checker:
    def __init__(self, component: Component, program: Program, facts: PointsTo) -> None:
        self.facts = facts
        self.regions = {item: found for item in component.objects if (found := regions(item))}
        self.diagnostics: list[Diagnostic] = []
        self.after_init, following = after_init(program)
        self.following = set(map(id, following))
        # Once C can reach a promised object, a pointer from C need not lead to another component's memory.
        self.reachable = {
            r.promise for item, found in self.regions.items() if item in self.facts.escaped for r in found
        }
        for item, found in self.regions.items():
            self._initial_value(item, found)

    def function(self, function: Function, definition: Definition) -> Body:
        def load(expr: Expr) -> Expr:
            return Load(expr.address, self._relied_on(expr.address, expr.access)) if isinstance(expr, Load) else expr

        def statement(stmt: Stmt) -> Body:
            is_late = function in self.after_init or id(stmt) in self.following
            if isinstance(stmt, Store):
                self._value(build.value_of(stmt.value), stmt.access.promises, stmt.access.location)
            if is_late and isinstance(stmt, Store):
                self._write(function, stmt.address, stmt.access.size, stmt.access.promises, stmt.access.location)
            elif is_late and isinstance(stmt, Bulk) and rules.writes(stmt.name):
                self._write(function, stmt.arguments[0], build.value_of(stmt.arguments[2]) or 1, (), stmt.location)
            return (walk.map_operands(stmt, walk.bottom_up(load)),)

        promised = self.regions or any(node.access.promises for node in walk.accesses(definition.body))
        return walk.expand(definition.body, statement) if promised else definition.body

    def _relied_on(self, address: Expr, access: Access) -> Access:
        targets = self.facts.targets(address)
        if Target(None) in targets:
            for promise in (promise for promise in access.promises if promise not in self.reachable):
                text = f"{_macro(promise)} on '{promise.subject}' is refused: another component may write this memory"
                remedy = "copy the value into the component's own memory, check it, and put the promise there"
                self._fault("promise-refused", text, access.location, promise, remedy)
            return replace(access, promises=())
        frozen = [self._frozen(target, access.size, access.promises) for target in targets]
        kept = [promise for promise in access.promises if promise.kind == "pow2"]
        return replace(access, promises=(*kept, *(filter(None, frozen) if all(frozen) else ())))

    def _frozen(self, target: Target, size: int, declared: Iterable[Promise]) -> Promise | None:
        """The promise that surely covers an access. With a stride, the access's own type must vouch for it."""
        for region in self.regions.get(target.object, ()) if target.object else ():
            whole = target.object is not None and region.promise in target.object.promises
            inside = not target.stride and region.offset <= target.offset <= region.offset + region.size - size
            if region.promise.kind == "frozen" and (whole or inside or region.promise in declared):
                return region.promise
        return None

    def _write(
        self, function: Function, address: Expr, size: int, declared: Iterable[Promise], at: Location | None
    ) -> None:
        found = [
            self._frozen(target, 1, declared) or self._straddled(target, size) for target in self.facts.targets(address)
        ]
        if found and all(found) and (promise := found[0]):
            path = " -> ".join(step.name for step in path_to(function, self.after_init) if not step.is_entry)
            text = f"broken promise: '{promise.subject}' is PNK_FROZEN, but is written after init, in {path}"
            self._fault("broken-promise", text, at, promise, "write it in init only, or remove the promise")

    def _straddled(self, target: Target, size: int) -> Promise | None:
        found = self.regions.get(target.object, ()) if target.object and not target.stride else ()
        return next(
            (r.promise for r in found if r.promise.kind == "frozen" and 0 <= r.offset - target.offset < size), None
        )

    def _value(self, value: int | None, promises: Iterable[Promise], location: Location | None) -> None:
        for promise in promises:
            if promise.kind == "pow2" and value and not build.is_power_of_two(value & build.ALL_BITS):
                text = f"broken promise: '{promise.subject}' is PNK_POW2, but is given {value}"
                self._fault("broken-promise", text, location, promise, "use a power of two, or remove the promise")

    def _initial_value(self, item: Object, found: list[Region]) -> None:
        for region in found:
            if region.promise.kind == "pow2" and region.size <= 8:
                self._value(build.initial_value(item, region.offset, region.size), (region.promise,), item.location)

    def _fault(self, code: str, text: str, location: Location | None, promise: Promise, remedy: str) -> None:
        self.diagnostics.append(
            Diagnostic("error", code, text, location, remedy, ((promise.location, "promised here"),))
        )


def _macro(promise: Promise) -> str:
    return f"PNK_{promise.kind.upper()}"
