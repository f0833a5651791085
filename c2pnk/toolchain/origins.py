"""Tracing a place in the generated Pancake or glue back to the user's C."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from c2pnk.base.diagnostics import Diagnostic, InputError, Location
from c2pnk.manifest import Manifest
from c2pnk.pancake.check import Program, Provenance, load_program
from c2pnk.request import Translation


def load_translated(translation: Translation) -> Program:
    """The checked Pancake, which knows the C behind each of its functions."""
    with traced_back(translation):
        program = load_program(translation.pancake, str(translation.edited or f"{translation.name}.pnk"))
    # The user has been warned of these, and they are in the report, so the checked stand-in need not stop on them.
    warned = {entry["at"] for entry in translation.report["heap_touched_by_c"]}
    pinned = (each for each in translation.report["memory"]["objects"] if each["pinned"] and each["at"] in warned)
    open_to_c = tuple(range(each["offset"], each["offset"] + each["size"]) for each in pinned)
    return replace(program, provenance=_provenance(translation), open_to_c=open_to_c, is_whole=bool(translation.stubs))


@contextmanager
def traced_back(translation: Translation) -> Iterator[None]:
    """Move the errors of the tools that build `translation` to the C that they stem from."""
    try:
        yield
    except InputError as failure:
        raise InputError(_moved(diagnostic, translation) for diagnostic in failure.diagnostics) from None


def _source_named(name: str, translation: Translation) -> str:
    """The output holds no absolute path, so it names a file by the end of its path."""
    if Path(name).is_absolute():
        return name
    parts = tuple(part for part in Path(name).parts if part != "..")
    return next((str(path) for path in translation.dependencies if path.parts[-len(parts) :] == parts), name)


def _provenance(translation: Translation) -> tuple[Provenance, ...]:
    def place(at: str) -> Location:
        file, _, line = at.rpartition(":")
        return Location(_source_named(file, translation), int(line), 1)

    manifest = Manifest.of(translation.report)
    functions = manifest.functions if manifest else ()
    return tuple(Provenance(f.line, f.name, place(f.at) if f.at and f.c_name else None) for f in functions)


def _moved(diagnostic: Diagnostic, translation: Translation) -> Diagnostic:
    notes = []
    for place, note in diagnostic.notes:
        source, quotation = _in_source(place, translation)
        notes.append((source or Location(Path(place.file).name), note + quotation))
    if diagnostic.location is None:
        return replace(diagnostic, notes=tuple(notes))
    source, quotation = _in_source(diagnostic.location, translation)
    remedy = "this may be a fault in c2pnk; please report it with the input" if quotation else diagnostic.remedy
    return replace(diagnostic, text=diagnostic.text + quotation, location=source, remedy=remedy, notes=tuple(notes))


def _in_source(at: Location, translation: Translation) -> tuple[Location | None, str]:
    """The place in the C, and the generated line if `at` names one, since that file is not on disk to be shown."""
    name = Path(at.file).name
    if name not in translation.files():
        return replace(at, file=_source_named(at.file, translation)), ""
    quotation = f"\n  in the generated {name}"
    if lines := translation.files()[name].split("\n")[at.line - 1 : at.line]:
        quotation += f", line {at.line}: {lines[0].strip()}"
    above = [made for made in _provenance(translation) if made.line <= at.line] if name.endswith(".pnk") else []
    return above[-1].source if above else None, quotation
