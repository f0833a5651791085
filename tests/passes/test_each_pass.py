"""Each pass by itself, as text in and text out.

tests/cases/passes/NAME.c has a small program, and then what the pass NAME changes in it. Before that pass, only those
run that no program can do without, and any that a first line `// After: PASS...` names. With C2PNK_ACCEPT=1, the test
writes what it finds into the file.

With `main` or `// Whole` it is a whole domain. A section `.settings` holds SETTINGS.
"""

import difflib
import os
import re
from dataclasses import replace

import pytest
from support import CASES

from c2pnk import pipeline
from c2pnk.emit import pancake
from c2pnk.emit.work import Work
from c2pnk.ir import printer, walk
from c2pnk.request import Request, Source

STEPS = {2: pipeline.FAST, 1: pipeline.READABLE}
NEEDED = (
    "parse", "goto", "boundary", "calls", "entries", "promises", "points-to", "homes", "targets", "division", "shifts",
    "bulk", "frames", "memory", "exits", "layout", "declarations", "routines", "origins", "pancake",
)  # fmt: skip
SETTINGS = (2).to_bytes(8, "little") + (0x20201000).to_bytes(8, "little")
RESULT = "\n/* The pass:\n"


def targets(work):
    for node in walk.accesses(work.program.statements()):
        places = (f"{t.object.name}+{t.offset}+{t.stride}n" if t.object else "outside" for t in node.access.targets)
        yield f"{node.access.name}: {' '.join(sorted(places))}"


def origins(work):
    for stmt in walk.statements(work.program.statements()):
        yield f"{type(stmt).__name__} at {stmt.location and stmt.location.line}"


def code(work):
    for function in work.functions.values():
        yield from pancake.printer.lines([function])


# For a pass that leaves the IR's text alone, or whose text is too long to read.
FACTS = {
    "boundary": lambda w: (f"{part}: {[f.name for f in getattr(w.boundary, part)]}" for part in ("entered", "kept")),
    "points-to": lambda w: (f"{symbol.name}: {why}" for symbol, why in w.facts.escaped.items()),
    "homes": lambda w: (f"{item.name}: {'C' if w.homes.in_c(item) else 'heap'}" for item in w.component.objects),
    "layout": lambda w: (f"{at.offset}: {at.kind} {symbol.name}" for symbol, at in w.heap.placed.items()),
    "found-promises": lambda w: (f"{item.name}: {[p.kind for p in item.promises]}" for item in w.component.objects[:2]),
    "long-blocks": lambda w: (f"{f.name}: {len(d.body)} statements" for f, d in w.program.functions.items()),
    "outputs": lambda w: iter(w.translation.files()),
    "targets": targets,
    "origins": origins,
    "pancake": code,
    "word-stores": code,
}


def state(name, work):
    """One text for each function, or for the facts; then the diagnostics."""
    try:
        parts = ["\n".join(FACTS[name](work))] if name in FACTS else printer.show(work.program).split("\nfunction ")
    except AttributeError:  # this pass is the one to find them out
        parts = []
    parts[1:] = (f"function {part}" for part in parts[1:])
    return [*(part.strip() for part in parts), *(f"{d.severity}: {d.text}" for d in work.diagnostics)]


def change(path, text):
    name, named = path.stem, re.match(r"// After: (.*)|", text)[1] or ""
    level = next(level for level, steps in STEPS.items() if any(step.name == name for step in steps))
    request = Request((Source(path, ("--target=aarch64-none-elf",)),), "unit", level, check_promises="check" in name)
    configuration = ((".settings", SETTINGS),) if '".settings"' in text else ()
    request = replace(request, whole="void main(" in text or "// Whole" in text, configuration=configuration)
    work, wanted = Work(request), {*NEEDED, *named.split()}
    for step in STEPS[level]:
        if step.name == name and wanted.isdisjoint(named.split()):
            before = state(name, work)
            work.program = step.run(work) or work.program
            after = state(name, work)
            break
        if step.name in wanted:
            wanted.remove(step.name)
            work.program = step.run(work) or work.program
    same = set(before) & set(after)
    old, new = ("\n".join(part for part in parts if part not in same).splitlines() for parts in (before, after))
    return "".join(f"{line}\n" for line in list(difflib.unified_diff(old, new, n=1000))[3:])


@pytest.mark.parametrize("path", sorted((CASES / "passes").glob("*.c")), ids=lambda path: path.stem)
def test_pass(path):
    text, _, expected = path.read_text().partition(RESULT)
    found = change(path, text)
    assert found, "the pass does nothing here"
    if os.environ.get("C2PNK_ACCEPT"):
        path.write_text(f"{text}{RESULT}{found}*/\n")
    else:
        assert f"{found}*/\n" == expected
