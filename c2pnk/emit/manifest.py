"""Filling in the manifest."""

import hashlib
import os
from bisect import bisect
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from operator import itemgetter
from pathlib import Path
from typing import Any, Literal

from c2pnk import manifest
from c2pnk.emit.work import Work
from c2pnk.ir import build, walk
from c2pnk.ir.foreign import ORDERS, Assembly, Atomic, CallOut, Fence, Repeat, Series, Wrapper
from c2pnk.ir.nodes import Address, CodeAddress, Foreign
from c2pnk.ir.symbols import Object, Symbol
from c2pnk.ir.types import Record
from c2pnk.pancake import printer, tree
from c2pnk.pancake.check import Program


def make(work: Work, lines: list[str], heap_symbol: str, c_names: Mapping[Symbol | Record, str]) -> manifest.Manifest:
    component, scope = work.component, work.scope
    placed = {number: line.node for number, line in enumerate(lines, 1) if isinstance(line, printer.Placed)}
    places = [(number, node.location.brief) for number, node in placed.items() if node.location and node.location.line]
    calls = {s.wrapper: s for s in walk.statements(work.program.statements()) if isinstance(s, Foreign)}
    flags = zip(component.flags, (*component.flags[1:], ""), strict=True)
    return manifest.Manifest(
        target=component.target.architecture,
        flags=[flag for flag, following in flags if os.sep not in flag and not os.path.isabs(following)],
        inputs={file.name: _digest(file) for file in component.files if file.resolve() not in component.system_files},
        heap_symbol=heap_symbol,
        objects=list(_objects(work, c_names)),
        address_slots={symbol.name: at.offset for symbol, at in work.heap.placed.items() if at.kind == "address"},
        function_tags={function.name: tag for function, tag in work.heap.tags.items()},
        functions=list(_functions(work, placed)),
        lines={str(n): at for (_, last), (n, at) in pairwise([(0, None), *places]) if at and at != last},
        foreign=[
            manifest.Foreign(name, wrapper.kind, _detail(wrapper), len(calls[wrapper].arguments), wrapper.results)
            for wrapper, name in scope.wrappers.items()
        ],
        settled=[
            (work.heap.placed[item].offset + offset, size, value & build.ALL_BITS)
            for (item, offset, size), value in work.assumed.items()
            if item in work.heap.placed
        ],
        configuration={item.section: hashlib.sha256(data).hexdigest() for item, data in work.configured.items()},
        promises=[manifest.Promise(p.kind, p.subject, p.location.brief) for p in work.promised.promises()],
    )


def for_edited(made: manifest.Manifest, program: Program) -> manifest.Manifest:
    """Only the functions' names still tie edited Pancake to the C."""
    known = {function.name: function for function in made.functions}
    functions = []
    for node in (node for node in program.declarations if isinstance(node, tree.Function)):
        old = known.get(node.name) or manifest.Function(node.name, None, None, 0, "function", {}, {})
        functions.append(replace(old, line=node.location.line if node.location else 0, variables={}, loops={}))
    return replace(made, functions=functions, lines={})


def _digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes().removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")).hexdigest()


def _objects(work: Work, c_names: Mapping[Symbol | Record, str]) -> Iterator[manifest.Item]:
    scope = work.scope
    for item, place in work.heap.placed.items():
        if isinstance(item, Object) and place.kind == "object":
            yield _item(item, "heap", scope.offsets[item], place.offset)
    yield from (_item(item, "pancake global", scope.globals[var]) for var, item in work.program.globals)
    yield from (
        _item(item, "C memory", name) for item, name in c_names.items() if isinstance(item, Object) and not item.pins
    )


def _item(
    item: Object, home: Literal["heap", "pancake global", "C memory"], symbol: str, offset: int | None = None
) -> manifest.Item:
    numbers, addresses = {}, {}
    for at, _, value in item.initial:
        base, step = build.split_offset(value)
        if isinstance(base, Address | CodeAddress):
            addresses[str(at)] = (base.object.name if isinstance(base, Address) else base.function.name, step)
        else:
            numbers[str(at)] = (build.value_of(value) or 0) & build.ALL_BITS
    type_ = item.spelling or f"unsigned char[{item.size}]"
    return manifest.Item(
        item.name, item.defined_at, home, symbol, offset, item.size, item.align, type_, numbers, addresses
    )


def _functions(work: Work, placed: dict[int, tree.Node]) -> Iterator[manifest.Function]:
    starts = [number for number, node in placed.items() if isinstance(node, tree.Function)]
    loops = [(number, node.location) for number, node in placed.items() if isinstance(node, tree.While)]
    phases = work.program.phases
    roles = {f.original: "event" for f in phases.events} | ({phases.init.original: "init"} if phases.init else {})
    for function, (start, end) in zip(work.functions, pairwise([*starts, max(placed, default=0) + 1]), strict=False):
        ordinary = "routine" if function.is_support else "function"
        role: Any = roles.get(function.original, "entry") if function.is_entry else ordinary
        inside = loops[bisect(loops, start, key=itemgetter(0)) : bisect(loops, end - 1, key=itemgetter(0))]
        yield manifest.Function(
            name=work.scope.functions[function],
            c_name=None if function.is_support else (function.original or function).name,
            at=function.location.brief,
            line=start,
            role=role,
            variables=work.scope.variables.get(function, {}),
            loops={str(number): at.brief if at else None for number, at in inside},
        )


def _detail(wrapper: Wrapper) -> str:
    match wrapper.operation:
        case CallOut():
            return wrapper.name
        case Fence(order):
            return ORDERS[order]
        case Assembly(template):
            return template
        case Repeat(assembly, step):
            return f"{assembly.template}, for a counter in steps of {step}"
        case Series(steps):
            return "; ".join(_detail(Wrapper("", step)) for step in steps)
        case Atomic(operation, _, order):
            return f"{operation} {ORDERS[order]}"
    return wrapper.operation.why
