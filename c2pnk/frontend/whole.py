"""Where a whole domain starts, and what of its files it needs. The front end does the linker's job here."""

import re
from collections.abc import Iterator

from c2pnk.base import rules
from c2pnk.base.diagnostics import error
from c2pnk.frontend import dispatch, marks
from c2pnk.frontend.libclang import Kind, Node
from c2pnk.frontend.symbols import Symbols, is_definition
from c2pnk.frontend.unit import Unit
from c2pnk.ir.component import Domain
from c2pnk.ir.symbols import Function, Object, Symbol

_LAST = 65536  # the priority of a constructor that gives none


def link(symbols: Symbols, takes_all: bool) -> Domain:
    """Translates all that is reached."""
    starts = [symbols.public(name) for name in (("main",) if symbols.defines("main") else (rules.START, rules.SERVE))]
    for name in rules.PATCHED:
        symbols.public(name).keeps_name = "the Microkit tool sets it"
    if symbols.defines("c2pnk_stop") and (stop := symbols.public("c2pnk_stop")):
        if not (isinstance(stop, Function) and stop.marked_ffi):
            text = "'c2pnk_stop' runs when Pancake no longer can, so it cannot be translated"
            raise error("whole", text, stop.location, "mark it PNK_FFI, or remove it")
        stop.keeps_name = "a stop calls it"

    constructors: list[tuple[int, Symbol]] = []
    taken: set[Unit] = set()
    needed = {unit for unit in symbols.units if takes_all or not unit.is_library}
    while needed - taken:
        for unit in sorted(needed - taken, key=lambda unit: unit.index):
            constructors += _take(symbols, unit)
        taken |= needed
        dispatch.translate_reached(symbols)
        needed |= {unit for unit, _ in map(symbols.sources.__getitem__, symbols.reached)}.intersection(symbols.units)

    supplied = symbols.units[-len(rules.WHOLE_SOURCES) :]
    if not any(isinstance(symbol, Function) and symbol.marked_ffi for symbol in symbols.reached):
        for item in symbols.all:  # nothing outside is left to use them
            if isinstance(item, Object) and symbols.sources.get(item, (None,))[0] in supplied and not item.keeps_name:
                item.public = not item.defined
    printing = (node.evaluate() for unit in supplied for node in unit.named.get("c2pnk_print_call", ()))
    roots = (*(symbol for _, symbol in sorted(constructors, key=lambda entry: entry[0])), *starts)
    return Domain(tuple(root for root in roots if isinstance(root, Function)), next(printing, None))


def _take(symbols: Symbols, unit: Unit) -> Iterator[tuple[int, Symbol]]:
    """Reach the data that a file has for others to find. Gives its constructors, each with its priority."""
    for node in unit.declarations:
        if marks.is_assembly(node):
            remedy = "move it to a file that is linked beside the domain, and mark what it defines PNK_FFI"
            raise error("whole", "a whole domain cannot hold assembly at file scope", node.location, remedy)
        if node.kind not in (Kind.FUNCTION, Kind.VARIABLE) or node.in_system_header or not is_definition(node):
            continue
        if node.kind == Kind.FUNCTION:
            if "constructor" in marks.attribute_names(node):
                yield _priority(node), symbols.symbol(unit, node)
        elif node.attributes or (not unit.is_library and (node.is_public or node.file == unit.file)):
            symbols.symbol(unit, node)


def _priority(node: Node) -> int:
    given = re.search(r"constructor_*\((\d+)\)", node.pretty(head_only=True))
    return int(given[1]) if given else _LAST
