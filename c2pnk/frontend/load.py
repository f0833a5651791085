"""The front end's one entry point: from a request to a component."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from c2pnk.base import rules
from c2pnk.base.diagnostics import Diagnostic, InputError, Location, error
from c2pnk.base.text import suggestion
from c2pnk.frontend import dispatch, flags, marks, meaning, residue
from c2pnk.frontend.libclang import Kind, Node, check_layout
from c2pnk.frontend.symbols import Symbols, is_definition
from c2pnk.frontend.unit import Unit
from c2pnk.ir.component import Component
from c2pnk.ir.symbols import Function, Object, Symbol
from c2pnk.request import Request, annotation_file, target
from c2pnk.request.annotation_file import Annotation, Annotations

_OPTION = Location("<command line>")


def load(request: Request) -> Component:
    check_layout()
    annotations = annotation_file.read(request.annotations)
    for table, kind, names in (("functions", "export", request.exports), ("globals", "shared", request.shared)):
        for name in names:
            annotations[table].setdefault(name, []).append(Annotation(kind, _OPTION))
    targets = {target.from_flags(source.flags) for source in request.sources}
    if len(targets) > 1:
        raise error("target", "the files of one component have different targets", remedy="give them the same one")
    units = _parse_all(request)
    if any(unit.defines_no_promises for unit in units):
        for found in (found for table in annotations.values() for found in table.values()):
            found[:] = [replace(a, kind="nothing") if a.kind in ("frozen", "pow2") else a for a in found]
    inclusions = [residue.inclusions(unit) for unit in units]
    symbols = Symbols(units, residue.own_files(inclusions), annotations)
    own = residue.defined_in_own_files(symbols)
    texts = residue.cut(symbols, inclusions)

    named = {*rules.ENTRY_POINTS, *request.only, *request.keep_in_c, *annotations["functions"], *annotations["globals"]}
    for unit in units:
        for name, nodes in unit.named.items():
            if name in named or any(marks.annotations(n) for n in nodes if not n.in_system_header):
                symbols.symbol(unit, nodes[-1])
    for symbol in own:
        if symbol.public or symbol.must_be_in_c or isinstance(symbol, Object):
            symbols.symbol(*symbols.sources[symbol])
    dispatch.translate_reached(symbols)

    def position(symbol: Symbol) -> tuple[int, bool, str, int]:
        where = symbol.location or _OPTION
        return symbol.unit, not symbol.in_header, where.file.rpartition("/")[2], where.line

    functions = tuple(sorted((s for s in symbols.all if isinstance(s, Function)), key=position))
    diagnostics = [*symbols.diagnostics, *_misplaced(symbols), *_unmatched(request, symbols, annotations)]
    extra_search = [f"-I{d}" for unit in units[1:] for d in unit.flags.search if d not in units[0].flags.search]
    extra_maps = [f for unit in units[1:] for f in unit.flags.arguments if f.startswith("-ffile-prefix-map")]
    return Component(
        targets.pop(),
        any(unit.strict_alignment for unit in units),
        functions,
        tuple(sorted((s for s in symbols.all if isinstance(s, Object)), key=position)),
        {function: symbols.definitions[function] for function in functions if function in symbols.definitions},
        _exports(functions, symbols),
        texts,
        symbols.declared_locally,
        frozenset(name for unit in units for name in unit.macro_names()),
        {s: partial(meaning.of, node, symbols.types[u]) for s, (u, node) in symbols.sources.items() if u in units[1:]},
        (*units[0].flags.arguments, *dict.fromkeys(extra_search + extra_maps)),
        any(unit.counts() for unit in units),
        sum(len(unit.text(unit.file).splitlines()) for unit in units),
        (*dict.fromkeys(file for unit in units for file in unit.files()), *request.annotations),
        (*dict.fromkeys(w for unit in units for w in unit.warnings), *diagnostics),
    )


def _parse_all(request: Request) -> list[Unit]:
    units: list[Unit] = []
    faults: list[Diagnostic] = []
    for index, source in enumerate(request.sources):
        try:
            units.append(Unit(index, flags.normalise(source)))
        except InputError as failure:
            faults += failure.diagnostics
    if faults:
        raise InputError(faults)
    if len({unit.file for unit in units}) < len(units):
        raise error("usage", "the same file is named twice", remedy="name each file once")
    return units


def _exports(functions: tuple[Function, ...], symbols: Symbols) -> tuple[Function, ...]:
    """Besides the entry points and those marked, a public function that nothing here uses must be there for C."""
    defined = [function for function in functions if function.defined]
    used = {symbol for user in symbols.all for symbol in user.mentions if symbol is not user}
    entries = [f for f in defined if f.public and f.name in rules.ENTRY_POINTS]
    whole_program = any(f.name == "main" for f in entries)

    def exported(function: Function) -> bool:
        spare = not entries or (function not in used and not whole_program)
        return (
            function in entries
            or bool(function.marked_export)
            or (function.public and spare and not function.in_header)
        )

    return tuple(filter(exported, defined))


def _misplaced(symbols: Symbols) -> Iterator[Diagnostic]:
    for annotation, what in dict.fromkeys(found for types in symbols.types.values() for found in types.misplaced):
        text = f"PNK_{annotation.kind.upper()} cannot be used on {what}"
        yield Diagnostic("error", "annotation-place", text, annotation.location, "remove it")


def _field_names(symbols: Symbols) -> set[str]:
    found = set()
    for unit in symbols.units:
        records: list[Node] = [n for n in unit.declarations if n.kind in (Kind.STRUCT, Kind.UNION)]
        for record in records:
            records += [child for child in record.children if child.kind in (Kind.STRUCT, Kind.UNION)]
            fields = [child.spelling for child in record.children if child.kind == Kind.FIELD]
            found |= {f"{name}.{field}" for name in symbols.types[unit].names_of(record) for field in fields}
    return found


def _unmatched(request: Request, symbols: Symbols, annotations: Annotations) -> Iterator[Diagnostic]:
    def declared(kind: Kind) -> set[str]:
        return {name for unit in symbols.units for name, nodes in unit.named.items() if nodes[0].kind == kind}

    statics = {
        f"{f.name}.{s.name.removeprefix(f'{f.name}_')}"
        for s in symbols.all
        if isinstance(s, Object) and s.kind == "static"
        for f in symbols.definitions
        if s.name.startswith(f"{f.name}_")
    }
    known = {"functions": declared(Kind.FUNCTION), "globals": declared(Kind.VARIABLE) | statics}
    known["fields"] = _field_names(symbols) if annotations["fields"] else set()
    for table, entries in annotations.items():
        for name in entries.keys() - known[table]:
            remedy = suggestion(name, known[table], "remove the entry, or check that the flags select this code")
            yield Diagnostic(
                "error", "unknown-name", f"no {table[:-1]} is named '{name}'", entries[name][0].location, remedy
            )
    for option, names in (("--keep-in-c", request.keep_in_c), ("--only", request.only)):
        defined = {
            name
            for unit in symbols.units
            for name, nodes in unit.named.items()
            if names and any(node.kind == Kind.FUNCTION and is_definition(node) for node in nodes)
        }
        for name in names:
            if name not in defined:
                remedy = suggestion(name, defined, "name a function that the component defines")
                yield Diagnostic(
                    "error", "unknown-name", f"{option}: no function named '{name}' is defined", None, remedy
                )
