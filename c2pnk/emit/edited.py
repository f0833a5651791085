"""Edited Pancake, which takes the generated text's place if it still fits the glue and the heap map."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from c2pnk.base import limits
from c2pnk.base.diagnostics import Diagnostic, Location, error, stop_on_errors
from c2pnk.base.frozen import frozen
from c2pnk.layout.uses_in_pancake import Uses
from c2pnk.pancake import calls, tree
from c2pnk.pancake.check import Program, load_program
from c2pnk.pancake.named_numbers import NamedProgram, parse_named
from c2pnk.pancake.preprocess import definitions_kept, read_source

_REMEDY = "give the C, flags and options that it was generated from; if they have changed, translate again and merge"
_DEFINE = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)[ \t]+(\d+)[ \t]*(?:/[/*].*)?$", re.MULTILINE)


@frozen
class Edited:
    text: str
    program: Program
    heap_bytes: int  # up to the last byte that it is seen to reach


def read(file: Path, generated: Program, offsets: Mapping[str, int]) -> Edited:
    """`offsets` has the `#define` of each place on the heap."""
    text = read_source(file)
    program = load_program(text, str(file))
    faults = [*_moved(text, str(file), offsets), *_lost_exports(program, generated), *_resized(program, generated)]
    stop_on_errors(Diagnostic("error", "stale-pancake", why, at or Location(str(file)), _REMEDY) for why, at in faults)
    reach = _reach(parse_named(text, str(file)))
    if reach > limits.HEAP_BYTES:
        raise error(
            "limit", f"it reaches byte {reach} of the heap, and the limit is {limits.HEAP_BYTES}", Location(str(file))
        )
    return Edited(text, program, reach)


def foreign_calls(program: Program, generated: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """For the report. A call that the glue lacks needs a C function of the user's own."""
    known = {call["name"]: call for call in generated}
    sites: dict[str, list[str | None]] = {}
    for call in _foreign(program):
        sites.setdefault(call.name, []).append(call.location.brief if call.location else None)
    return [
        {**known.get(name, {"name": name, "kind": "hand-written", "callee": f"ffi{name}"}), "sites": places}
        for name, places in sites.items()
    ]


def _foreign(program: Program) -> Iterator[tree.ForeignCall]:
    for function in _functions(program).values():
        yield from (
            node for block in calls.blocks(function.body) for node in block if isinstance(node, tree.ForeignCall)
        )


def _functions(program: Program) -> dict[str, tree.Function]:
    return {node.name: node for node in program.declarations if isinstance(node, tree.Function)}


def _moved(text: str, file: str, offsets: Mapping[str, int]) -> Iterator[tuple[str, Location | None]]:
    for name, value in _DEFINE.findall(definitions_kept(text, file)):
        if offsets.get(name, int(value)) != int(value):
            line = next((n for n, each in enumerate(text.split("\n"), 1) if re.match(rf"#define {name}\s", each)), 0)
            yield f"{name} is {value} here, but the C's translation has it at {offsets[name]}", Location(file, line, 1)


def _lost_exports(program: Program, generated: Program) -> Iterator[tuple[str, Location | None]]:
    functions = _functions(program)
    for name, wanted in _functions(generated).items():
        found = functions.get(name)
        if wanted.export and not (found and found.export and len(found.parameters) == len(wanted.parameters)):
            text = f"the glue calls '{name}', which must be an export of {len(wanted.parameters)} parameter(s)"
            yield text, found.location if found else None


def _resized(program: Program, generated: Program) -> Iterator[tuple[str, Location | None]]:
    def lengths(call: tree.ForeignCall) -> tuple[int, ...]:
        return tuple(length.value if isinstance(length, tree.Number) else -1 for length in call.arguments[1::2])

    wanted = {call.name: lengths(call) for call in _foreign(generated)}
    for call in _foreign(program):
        if any(0 <= given != size >= 0 for given, size in zip(lengths(call), wanted.get(call.name, ()), strict=False)):
            yield (
                f"the glue's @{call.name} has buffers of {' and '.join(map(str, wanted[call.name]))} bytes",
                call.location,
            )


def _reach(program: NamedProgram) -> int:
    uses = (use for use in Uses(program).found if use.address.on_heap)
    return max((use.address.low + use.size.low for use in uses), default=0)
