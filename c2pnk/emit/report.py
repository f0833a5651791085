"""The report: what was translated, and what a proof must still trust."""

from typing import Any

from c2pnk.analysis.call_graph import reach
from c2pnk.base import rules
from c2pnk.base.diagnostics import Diagnostic, Location
from c2pnk.boundary.decide import Boundary
from c2pnk.emit.file_scope import FileScope
from c2pnk.ir import walk
from c2pnk.ir.component import Component
from c2pnk.ir.nodes import Foreign
from c2pnk.ir.symbols import Function, Program, Symbol
from c2pnk.ir.types import Promise
from c2pnk.layout import table
from c2pnk.layout.remarks import Cause
from c2pnk.layout.stack import Sizes

VERSION = 1
Data = dict[str, Any]


def _at(location: Location | None) -> str | None:
    return location.brief if location else None


def functions(component: Component, boundary: Boundary) -> Data:
    handlers: list[Symbol] = [f for f in component.functions if f.public and f.name in rules.EVENT_HANDLERS]
    from_events = reach(handlers, lambda symbol: symbol.mentions)
    translated = [function for function in boundary.translated if not function.is_support]
    kept = [function for function in boundary.kept if function.defined]

    def reason(function: Function) -> str:
        if why := boundary.left.get(function):
            return why.reason
        user = boundary.inner.get(function)
        return f"'{user.name}', which is C, uses it" if user else boundary.escaped.get(function, "C calls it")

    def entry(function: Function) -> Data:
        return {"name": function.name, "at": _at(function.location)}

    def in_c(function: Function) -> Data:
        return {**entry(function), "reason": reason(function), "reachable_from_events": function in from_events}

    both = {*translated, *(function for function in kept if function.name in rules.PURE_PLATFORM_FUNCTIONS)}
    return {
        "translated": list(map(entry, translated)),
        "left_in_c": [in_c(function) for function in kept if function not in both],
        "also_in_c": [in_c(function) for function in kept if function in both],
        "entered_from_c": [function.name for function in boundary.entered],
    }


def foreign_calls(program: Program, scope: FileScope) -> list[Data]:
    sites: dict[str, dict[str, None]] = {name: {} for name in scope.wrappers.values()}
    for stmt in walk.statements(program.statements()):
        if isinstance(stmt, Foreign) and (site := _at(stmt.location)):
            sites[scope.wrappers[stmt.wrapper]][site] = None
    return [
        {
            "name": name,
            "kind": wrapper.kind,
            "callee": wrapper.callee and wrapper.callee.name,
            "sites": list(sites[name]),
        }
        for wrapper, name in scope.wrappers.items()
    ]


def promises(found: list[Promise]) -> list[Data]:
    return [{"kind": p.kind, "subject": p.subject, "at": _at(p.location), "found": p.is_found} for p in found]


def memory(component: Component, program: Program, scope: FileScope, sizes: Sizes) -> Data:
    rows = table.rows(component, program, scope.heap, scope.homes)
    return {
        "heap_bytes": sizes.heap,
        "stack_bytes": sizes.stack,
        "stack_bound": sizes.bound,
        "objects": [row.as_data() for row in rows if row.home != "gap"],
    }


def address_tests(causes: list[Cause]) -> list[Data]:
    return [
        {
            "at": _at(cause.remark.location),
            "text": cause.remark.text,
            "objects": [item.name for item in cause.objects],
            "to_mark": cause.to_mark,
            "sites": list(dict.fromkeys(map(_at, cause.sites))),
        }
        for cause in causes
    ]


def with_code(diagnostics: list[Diagnostic], code: str) -> list[Data]:
    return [{"at": _at(found.location), "text": found.text} for found in diagnostics if found.code == code]
