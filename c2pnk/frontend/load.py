"""The front end's one entry point: from a request to a component."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from c2pnk.base import rules
from c2pnk.base.diagnostics import Diagnostic, InputError, Location, error
from c2pnk.base.text import suggestion
from c2pnk.frontend import contracts, dispatch, flags, headers, marks, whole
from c2pnk.frontend.libclang import Kind, Node, check_layout
from c2pnk.frontend.symbols import Symbols, is_definition
from c2pnk.frontend.unit import Unit
from c2pnk.ir.component import Component
from c2pnk.ir.symbols import Definition, Function, Object, Symbol
from c2pnk.ir.types import WORD_BYTES, Record, members
from c2pnk.request import Request, annotation_file, system_file, target
from c2pnk.request.annotation_file import Annotation, Annotations
from c2pnk.toolchain import dialect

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
    if request.whole and any(each.architecture == "x86_64" for each in targets):
        raise error("target", "--whole is not supported on x86-64", remedy="give --target aarch64 or riscv64")
    units = _parse_all(request, annotations)
    if any(unit.defines_no_promises for unit in units):
        for found in (found for table in annotations.values() for found in table.values()):
            found[:] = [replace(a, kind="nothing") if a.kind in ("frozen", "pow2") else a for a in found]
    if request.whole:
        for name in request.keep_in_c:
            annotations["functions"].setdefault(name, []).append(Annotation("ffi", _OPTION))
    symbols = Symbols(units, annotations, request.whole)
    defining = [{unit.file} if request.whole else _reach_definitions(symbols, unit) for unit in units]

    named = {*rules.ENTRY_POINTS, *request.only, *request.keep_in_c, *annotations["functions"], *annotations["globals"]}
    for unit in units:
        for name, nodes in unit.named.items():
            if name in named or any(marks.annotations(n) for n in nodes if not n.in_system_header):
                symbols.symbol(unit, nodes[-1])
    for unit, name in ((unit, name) for unit in units for name in request.callbacks if name in unit.named):
        symbols.symbol(unit, unit.named[name][-1]).keeps_name = "another file calls it"
    patched = list(_patched(request, symbols))
    domain = whole.link(symbols, request.are_pulled) if request.whole else None
    dispatch.translate_reached(symbols)
    checking = _contracts(symbols, request.check_promises)

    def position(symbol: Symbol) -> tuple[int, bool, str, int]:
        where = symbol.location or _OPTION
        return symbol.unit, not symbol.in_header, where.file.rpartition("/")[2], where.line

    functions = tuple(sorted((s for s in symbols.all if isinstance(s, Function)), key=position))
    diagnostics = [*symbols.diagnostics, *patched, *_misplaced(symbols), *_unmatched(request, symbols, annotations)]
    extra_search = [f"-I{d}" for unit in units[1:] for d in unit.flags.search if d not in units[0].flags.search]
    extra_maps = [f for unit in units[1:] for f in unit.flags.arguments if f.startswith("-ffile-prefix-map")]
    return Component(
        target=targets.pop(),
        strict_alignment=any(unit.strict_alignment for unit in units),
        char_is_signed=units[0].char_is_signed,
        functions=functions,
        objects=tuple(sorted((s for s in symbols.all if isinstance(s, Object)), key=position)),
        records=tuple(r for unit in units for r in symbols.types[unit].records.values() if r.spelling and _is_used(r)),
        definitions={
            function: symbols.definitions[function] for function in functions if function in symbols.definitions
        },
        exports=domain.roots if domain else _exports(functions, symbols),
        sources=tuple(map(headers.describe, units, defining)),
        flags=(*units[0].flags.arguments, *dict.fromkeys(extra_search + extra_maps)),
        dialect=units[0].dialect.flags,
        c_names=frozenset(name for unit in units for name in unit.named),
        lines=sum(len(Path(unit.file).read_bytes().splitlines()) for unit in units if not unit.is_library),
        files=(*dict.fromkeys(file for unit in units for file in unit.files()), *request.annotations, *request.systems),
        system_files=frozenset(file for unit in units for file in unit.system_files),
        diagnostics=(*dict.fromkeys(w for unit in units for w in unit.warnings), *diagnostics),
        domain=domain,
        contracts=checking,
    )


def _contracts(symbols: Symbols, are_checked: bool) -> dict[Function, Definition]:
    """The checking function of each function that has a contract. It is no part of the component."""
    found = {}
    for function in list(symbols.definitions):
        unit = symbols.sources[function][0]
        for node in unit.named.get(contracts.PREFIX + function.name, ()):
            checking = symbols.function(unit, node)
            dispatch.translate_reached(symbols)
            if checking.failure:
                text = f"this contract cannot be read, as {checking.failure.text}"
                raise error("contract", text, unit.place(checking.failure.location))
            symbols.all.remove(checking)
            found[function] = symbols.definitions.pop(checking)
            function.mentions += [other for other in checking.mentions if are_checked and other is not function]
    return found


def _reach_definitions(symbols: Symbols, unit: Unit) -> set[str]:
    """Reach what exists whether or not the component uses it. Gives the files that define such things."""
    files = set()
    for node in unit.declarations:
        if marks.is_assembly(node):
            symbols.name_in_assembly(unit, node.pretty().partition('"')[2])
            files.add(node.file)
        if node.kind not in (Kind.FUNCTION, Kind.VARIABLE) or node.in_system_header or not is_definition(node):
            continue
        is_own = node.file == unit.file
        if node.is_public or is_own or (not rules.is_platform_header(node.file) and node.attributes):
            symbol = symbols.symbol(unit, node, reach=False)
            is_unique = (symbol.public and not getattr(symbol, "is_inline_only", False)) or symbol.must_be_in_c
            if (is_unique and symbol.defined) or (is_own and isinstance(symbol, Object)):
                symbols.symbol(unit, node)
                files.add(node.file)
    return files


def _is_used(record: Record) -> bool:
    inner = (
        member.type for _, member in members(record) if isinstance(member.type, Record) and not member.type.spelling
    )
    return bool(record.used) or any(one.used for one in inner)


def _patched(request: Request, symbols: Symbols) -> Iterator[Diagnostic]:
    """Keep each symbol that a system description sets, static or not."""
    for name, where, is_sure in system_file.variables(request.systems, request.name):
        found = [
            (u, n) for u in symbols.units for n in u.named.get(name, ()) if n.kind == Kind.VARIABLE and is_definition(n)
        ]
        items = {symbols.symbol(unit, node) for unit, node in found}
        for item in items:
            item.keeps_name = "the system description sets it"
            if isinstance(item, Object) and item.size != WORD_BYTES:
                text = f"the system description sets '{name}' to a word, but it has {item.size} bytes"
                notes = ((item.location, "defined here"),) if item.location else ()
                yield Diagnostic("error" if is_sure else "warning", "setvar", text, where, "make it a uintptr_t", notes)
        if is_sure and not items and request.guard_names:
            text = f"the system description sets '{name}', which this component does not define"
            yield Diagnostic(
                "warning", "setvar", text, where, "define it at file scope, here or in another file of the program"
            )


def _parse_all(request: Request, annotations: Annotations) -> list[Unit]:
    units: list[Unit] = []
    faults: list[Diagnostic] = []
    for index, source in enumerate((*request.sources, *request.linked())):
        try:
            given = flags.normalise(source)
            found = dialect.find(given.arguments, source.compiler, os.environ.get("CC", ""))
            units.append(Unit(index, given, found, index >= len(request.sources), annotations["functions"]))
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
            or (function.public and spare and not function.is_inline_only)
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

    known = {"functions": declared(Kind.FUNCTION), "globals": declared(Kind.VARIABLE) | symbols.locals}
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
