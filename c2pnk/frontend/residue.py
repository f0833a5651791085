"""Cutting the source text into the pieces that the glue keeps or drops."""

import json
import re
from collections import Counter
from pathlib import Path

from c2pnk.base.frozen import frozen
from c2pnk.base.resources import ANNOTATIONS
from c2pnk.frontend.libclang import Kind, Node
from c2pnk.frontend.symbols import Symbols, is_definition
from c2pnk.frontend.unit import Unit
from c2pnk.ir.residue import (
    OWN_LINE,
    RENAME_INFIX,
    FunctionText,
    Inseparable,
    LocalHeader,
    Piece,
    UnitText,
    VariableText,
)
from c2pnk.ir.symbols import Function, Object, Symbol
from c2pnk.ir.types import Array

_TOKEN = re.compile(
    r"(?P<directive>^[ \t]*#(?:\\\n|/\*.*?\*/|\"(?:\\.|[^\"\\\n])*\"|//[^\n]*|[^\n])*)"
    r"|(?P<comment>/\*.*?\*/|//(?:\\\n|[^\n])*)|\"(?:\\.|[^\"\\\n])*\"|'(?:\\.|[^'\\\n])*'|[^\s]",
    re.DOTALL | re.MULTILINE,
)
# Other directives in a function may matter to the text after it.
_ENDS_WITH_FUNCTION = re.compile(r"\s*#\s*(include|pragma\s+((GCC\s+|no)?unroll|GCC\s+ivdep|clang\s+loop|omp))")


@frozen
class Inclusion:
    """An #include that cannot stay as it is. Either it gets a new name, or the file's text takes its place."""

    start: int
    end: int
    file: str
    new_name: str
    is_unambiguous: bool


Inclusions = dict[str, list[Inclusion]]  # by the file that they are in


def _find(name: str, search: tuple[Path, ...]) -> Path | None:
    return next((found.resolve() for directory in search if (found := directory / name).is_file()), None)


def inclusions(unit: Unit) -> Inclusions:
    """Starting from the main file, the files whose text goes into the glue."""
    with_public = {
        node.file
        for nodes in unit.named.values()
        for node in nodes
        if not node.in_system_header and node.is_public and is_definition(node)
    }
    directives: dict[str, list[Node]] = {}
    for node in unit.preprocessed(Kind.INCLUDE):
        directives.setdefault(node.file, []).append(node)
    found: Inclusions = {}
    pending = [unit.file]
    search = tuple(directory for directory in unit.flags.search if directory != ANNOTATIONS)
    while pending:
        file = pending.pop()
        if file in found:
            continue
        found[file] = []
        for node in directives.get(file, ()):
            included, name = Path(node.cursor.get_included_file().name).resolve(), node.spelling
            by_name = _find(name, search)
            beside = included in ((Path(file).parent / name).resolve(), ANNOTATIONS / "c2pnk.h")
            if str(included) not in with_public and (by_name == included or not beside):
                continue
            names = [str(included.relative_to(d)) for d in search if included.is_relative_to(d)]
            new_name = next((n for n in names if _find(n, search) == included and str(included) not in with_public), "")
            found[file].append(Inclusion(*node.span[1:], str(included), new_name, by_name in (None, included)))
            pending += [] if new_name else [str(included)]
    return found


def own_files(all_inclusions: list[Inclusions]) -> list[set[str]]:
    """For each unit, the files whose definitions can be taken out: those that are not also another unit's."""
    uses = Counter(file for found in all_inclusions for file in found)
    return [{file for file in found if uses[file] == 1} for found in all_inclusions]


def _decoded(data: bytes) -> str:
    return data.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")


def _split_comment(gap: str) -> tuple[str, str]:
    """Part a gap from the comments at its end, which belong to what follows."""
    cut = len(gap)
    for token in reversed(list(_TOKEN.finditer(gap))):
        if token.lastgroup != "comment" or gap[token.end() : cut].count("\n") > 1:
            break
        if gap[: token.start()].rpartition("\n")[2].strip():
            break
        cut = token.start()
    return gap[:cut], gap[cut:]


def _may_end_in_attribute(gap: str) -> bool:
    """Clang starts a function after any `[[attribute]]`, or any macro that is one."""
    tokens = [token[0] for token in _TOKEN.finditer(gap) if not token.lastgroup]
    return bool(tokens) and tokens[-1] not in ";}"


class _Cutter:
    def __init__(self, symbols: Symbols, unit: Unit, found: Inclusions, inlined: set[str]) -> None:
        self.symbols, self.unit, self.inclusions, self.inlined = symbols, unit, found, inlined
        self.nodes: dict[str, list[tuple[int, int, Node]]] = {file: [] for file in symbols.own_files[unit.index]}
        for node in unit.declarations:
            if node.kind in (Kind.FUNCTION, Kind.VARIABLE) and node.file in self.nodes:
                file, start, end = unit.span(node)
                self.nodes[file].append((start, end, node))

    def groups(self, file: str) -> list[tuple[int, int, list[Node]]]:
        """Declarations whose texts overlap, as in `int a, b;`, go together."""
        found: list[tuple[int, int, list[Node]]] = []
        for start, end, node in sorted(self.nodes[file], key=lambda entry: entry[0]):
            if found and start < found[-1][1]:
                found[-1] = (found[-1][0], max(end, found[-1][1]), [*found[-1][2], node])
            else:
                found.append((start, end, [node]))
        return [group for group in found if any(map(is_definition, group[2]))]

    def cut(self, file: str) -> tuple[Piece, ...]:
        self.inlined.add(file)
        if file not in self.nodes:  # several files share it, so it is kept whole
            whole = self.between(file, 0, len(self.unit.text(file)), numbered=True)
            return (f"{self.origin(file, 0)}\n", *whole, f"\n{OWN_LINE}\n")
        pieces: list[Piece] = []
        position = 0
        for start, end, nodes in self.groups(file):
            pieces += self.between(file, position, start)
            pieces.append(self.definition(file, start, end, nodes, pieces))
            position = end
        return (*pieces, *self.between(file, position, len(self.unit.text(file))))

    def between(self, file: str, start: int, end: int, numbered: bool = False) -> list[Piece]:
        data = self.unit.text(file)
        pieces: list[Piece] = []
        for inclusion in sorted(set(self.inclusions[file]), key=lambda one: one.start):
            if start <= inclusion.start < end:
                pieces += (_decoded(data[start : inclusion.start]), self.included(file, inclusion))
                start = inclusion.end
                pieces += [f"\n{self.origin(file, start)}\n"] if numbered else []
        pieces.append(_decoded(data[start:end]))
        return [re.sub(r"(?m)^[ \t]*#[ \t]*pragma[ \t]+once\b", "", p) if isinstance(p, str) else p for p in pieces]

    def included(self, file: str, inclusion: Inclusion) -> Piece:
        if inclusion.new_name:
            return f"#include <{inclusion.new_name}>"
        text = self.unit.text(inclusion.file)
        if inclusion.file in self.inlined and re.search(rb"#\s*(pragma\s+once|ifndef|if\s*!)", text):
            return ""
        pieces = self.cut(inclusion.file)
        plain = inclusion.is_unambiguous and not inclusion.file.endswith(".c")
        return LocalHeader(_decoded(self.unit.text(file)[inclusion.start : inclusion.end]) if plain else "", pieces)

    def flat(self, file: str, start: int, end: int) -> str:
        """Text inside a definition, with any local header that it includes written out."""
        parts = self.between(file, start, end, numbered=True)
        while any(isinstance(part, LocalHeader) for part in parts):
            parts = [p for part in parts for p in ((*part.pieces, "\n") if isinstance(part, LocalHeader) else (part,))]
        return "".join(part for part in parts if isinstance(part, str))

    def definition(self, file: str, start: int, end: int, nodes: list[Node], pieces: list[Piece]) -> Piece:
        data, text, node = self.unit.text(file), self.flat(file, start, end), nodes[0]
        symbol = self.symbols.symbol(self.unit, node, reach=False)
        chosen = self.symbols.sources[symbol][0] is self.unit
        if len(nodes) == 1 and isinstance(symbol, Function):
            comment = prototype = ""
            if isinstance(gap := pieces[-1], str):
                pieces[-1], comment = _split_comment(gap)
                prototype = f"{symbol.header};" if _may_end_in_attribute(gap) and symbol.header[-1:] != ";" else ""
            tokens = _TOKEN.finditer(_decoded(data[start:end]) if b"#" in data[start:end] else "")
            found = [token[0] for token in tokens if token.lastgroup == "directive"]
            directives = "".join(f"\n{line}\n" for line in found if not _ENDS_WITH_FUNCTION.match(line))
            if not chosen:  # a weak definition that another file overrides
                return prototype + directives
            return FunctionText(symbol, comment, text, prototype, directives, self.origin(file, start))
        may_use_its_line = (node.initialiser or len(nodes) > 1) and self.uses_a_macro(file, start, end)
        origin = self.origin(file, start) if may_use_its_line else ""
        if len(nodes) == 1 and isinstance(symbol, Object) and (as_extern := self.as_extern(file, start, end, node)):
            return VariableText(symbol, text, as_extern, origin) if chosen else as_extern
        defined = [self.symbols.symbol(self.unit, n) for n in nodes if is_definition(n)]
        return Inseparable(tuple(defined), text, origin)

    def uses_a_macro(self, file: str, start: int, end: int) -> bool:
        words = re.finditer(rb"\w+", self.unit.text(file)[start:end])
        return any((file, start + word.start()) in self.unit.macro_uses for word in words)

    def origin(self, file: str, start: int) -> str:
        name = self.unit.flags.short_name if file == self.unit.file else Path(file).name
        line = self.unit.text(file).count(b"\n", 0, start) + 1
        return f"#line {line} {json.dumps(name)}"

    def as_extern(self, file: str, start: int, end: int, node: Node) -> str:
        """The same declaration, defining nothing; empty if a macro hides the words to change."""
        data, (name_file, name_at) = self.unit.text(file), node.written_at
        hidden = any(
            use.span[2] > name_at
            for (f, at), use in self.unit.macro_uses.items()
            if f == file and start <= at <= name_at
        )
        if name_file != file or hidden or not start <= name_at < end:
            return ""
        head, tail = _decoded(data[start:name_at]), _decoded(data[name_at:end])
        if node.initialiser is not None:
            equals = next((t.start() for t in _TOKEN.finditer(tail) if t[0] == "="), None)
            if equals is None or "#" in tail[equals:]:
                return ""
            tail = tail[:equals].rstrip()
        head, count = re.subn(r"\b(static|extern)\b\s*", "", head)
        if count != (node.cursor.storage_class.name != "NONE"):
            return ""
        type_ = self.symbols.types[self.unit].of(node).type
        if isinstance(type_, Array) and type_.length is not None:
            tail = re.sub(r"^(\w+\W*?)\[\s*\]", rf"\g<1>[{type_.length}]", tail)
        return f"extern {head}{tail}"


def _file_scope_names(unit: Unit) -> dict[str, Node]:
    nodes = [n for n in unit.declarations if n.kind != Kind.STATIC_ASSERT]
    nodes += [child for n in nodes if n.kind == Kind.ENUM for child in n.children]
    return {node.spelling: node for node in nodes if node.spelling.isidentifier()}


def _renames(symbols: Symbols) -> list[dict[str, str]]:
    units = symbols.units
    names = [_file_scope_names(unit) if len(units) > 1 else {} for unit in units]
    renames: list[dict[str, str]] = [{} for _ in units]

    def private(index: int, name: str) -> bool:
        node = names[index][name]
        linked = node.kind in (Kind.FUNCTION, Kind.VARIABLE) and node.is_public
        return not linked and node.file in symbols.own_files[index]

    for later in range(len(units)):
        for earlier in range(later):
            for name in sorted(names[later].keys() & names[earlier].keys()):
                index = next((i for i in (later, earlier) if private(i, name)), None)
                if index is not None:
                    renames[index][name] = f"{name}{RENAME_INFIX}{index + 1}"
    return renames


def _macro_flags(unit: Unit) -> dict[str, str | None]:
    found: dict[str, str | None] = {}
    flags = iter(unit.flags.arguments)
    for flag in flags:
        if flag.startswith(("-D", "-U")):
            name, equals, value = (flag[2:] or next(flags, "")).partition("=")
            found[name] = None if flag[1] == "U" else value if equals else "1"
    return found


def _redefine(old: dict[str, str | None], new: dict[str, str | None]) -> tuple[str, ...]:
    changed = [name for name in old | new if old.get(name) != new.get(name)]
    undefine = [f"#undef {name.partition('(')[0]}" for name in changed]
    return (*undefine, *(f"#define {name} {new[name]}" for name in changed if new.get(name) is not None))


def cut(symbols: Symbols, all_inclusions: list[Inclusions]) -> tuple[UnitText, ...]:
    inlined: set[str] = set()
    texts = []
    first = _macro_flags(symbols.units[0])
    for unit, found, renamed in zip(symbols.units, all_inclusions, _renames(symbols), strict=True):
        pieces = _Cutter(symbols, unit, found, inlined).cut(unit.file)
        own = symbols.own_files[unit.index] - {str(ANNOTATIONS / "c2pnk.h")}
        several = len(symbols.units) > 1
        macros = [n.spelling for n in unit.preprocessed(Kind.MACRO_DEFINITION) if several and n.file in own]
        flags = _macro_flags(unit)
        changes = (_redefine(first, flags), _redefine(flags, first))
        texts.append(UnitText(unit.flags.path.name, pieces, renamed, tuple(dict.fromkeys(macros)), *changes))
    return tuple(texts)


def defined_in_own_files(symbols: Symbols) -> list[Symbol]:
    return [
        symbols.symbol(unit, node, reach=False)
        for unit in symbols.units
        for nodes in unit.named.values()
        for node in nodes
        if node.file in symbols.own_files[unit.index] and is_definition(node)
    ]
