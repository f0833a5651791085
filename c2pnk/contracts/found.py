"""Promises that nobody need write, about objects that are in C memory only so that a tool can fill them in.

In a whole domain, no code but ours can reach such an object unless its address is handed out. Elsewhere, to give its
section's contents is to promise that they stay.
"""

from collections.abc import Iterable, Iterator, Mapping

from c2pnk.analysis.phases import after_init
from c2pnk.analysis.points_to import PointsTo
from c2pnk.base import rules
from c2pnk.base.diagnostics import Diagnostic, Location
from c2pnk.base.text import suggestion
from c2pnk.ir import walk
from c2pnk.ir.component import Component
from c2pnk.ir.nodes import Bulk, Stmt, Store
from c2pnk.ir.symbols import Object, Program, Symbol
from c2pnk.ir.types import Promise

Configured = dict[Object, bytes]


def find(
    component: Component, program: Program, escaped: Mapping[Symbol, str], given: Iterable[tuple[str, bytes]]
) -> tuple[Configured, list[Diagnostic]]:
    """Adds the promises to the objects. Gives those that hold the given bytes for the whole run."""
    configured, faults = _configured(component, given)
    is_closed = component.is_closed and bool(program.phases.events)
    named = {item for item in component.objects if is_closed and _is_only_named(item)} | configured.keys()
    if not named:
        return {}, faults
    facts = _analyse(program, escaped, named)
    late, following = after_init(program)
    written = dict(_writes(walk.statements(program.statements()), facts))
    statements = (stmt for function in late for stmt in walk.statements(program.functions[function].body))
    written_late = dict(_writes((*statements, *following), facts))
    for item in [item for item in configured if item in written]:
        text = f"'{item.name}' is written here, so the code is not specialised for its section"
        faults.append(Diagnostic("warning", "configuration", text, written[item], "work on a copy of what changes"))
        del configured[item]
    for item in named:
        is_frozen = item in configured or (is_closed and item not in facts.escaped and item not in written_late)
        if is_frozen and not any(promise.kind == "frozen" for promise in item.promises):
            item.promises += (Promise("frozen", item.name, item.location or Location(""), is_found=True),)
    return configured, faults


def _is_only_named(item: Object) -> bool:
    is_filled = item.patchable or item.section or item.name in rules.PATCHED
    return bool(is_filled and item.defined and not (item.pins or item.marked_shared or "assembly" in item.keeps_name))


def _configured(component: Component, given: Iterable[tuple[str, bytes]]) -> tuple[Configured, list[Diagnostic]]:
    found, faults = {}, []
    sections = [item.section for item in component.objects if item.section and item.defined]
    for section, content in given:
        item = next((item for item in component.objects if item.section == section and item.defined), None)
        if item is None:
            text = f"the component has no section {section}"
            remedy = suggestion(section, sections, f"it has {', '.join(sections) or 'none'}")
        elif sections.count(section) > 1 or item.pins:
            text, remedy = f"{section} must hold one object, which is not pinned", "leave this section out"
        elif len(content) != item.size:
            text = f"{section} has {item.size} bytes, but {len(content)} are given for it"
            remedy = "give the file that the build puts into this section"
        else:
            found[item] = content
            continue
        faults.append(Diagnostic("error", "configuration", text, item.location if item else None, remedy))
    return found, faults


def _analyse(program: Program, escaped: Mapping[Symbol, str], named: set[Object]) -> PointsTo:
    facts = PointsTo(program.functions)
    for item in named:
        facts.fill_from_outside(item)
    facts.escape((symbol for symbol in escaped if symbol not in named), "")
    for function in program.functions:
        (facts.enter if function.is_entry else facts.reach)(function)
    facts.solve()
    return facts


def _writes(statements: Iterable[Stmt], facts: PointsTo) -> Iterator[tuple[Object | None, Location | None]]:
    for stmt in statements:
        if isinstance(stmt, Store):
            yield from (
                (target.object, stmt.access.location or stmt.location) for target in facts.targets(stmt.address)
            )
        elif isinstance(stmt, Bulk) and rules.writes(stmt.name):
            yield from ((target.object, stmt.location) for target in facts.targets(stmt.arguments[0]))
