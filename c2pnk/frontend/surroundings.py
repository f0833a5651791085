"""The headers that the glue includes, and what it checks that they and the flags still say."""

from collections.abc import Iterator
from pathlib import Path

from c2pnk.base.diagnostics import Diagnostic
from c2pnk.base.frozen import frozen
from c2pnk.frontend import c_text, literals
from c2pnk.frontend.libclang import Kind, Tree
from c2pnk.frontend.parsing import parse
from c2pnk.ir import build
from c2pnk.ir.component import Component, Header
from c2pnk.ir.types import Array, Record

# The glue is not in the sources' directory, and neither is this.
ELSEWHERE = Path(__file__).parent / "glue.c"


@frozen
class Surroundings:
    headers: tuple[Header, ...]  # a local one is included only if it is found
    supplied: frozenset[str]  # the files that they bring in
    local: frozenset[str]  # of those, the ones that may not be found
    switches: dict[str, str | None]  # what each macro expands to; None if only its being defined can be compared
    constants: dict[str, tuple[int, str]]  # the value and the file
    records: tuple[Record, ...]  # that are laid out there as in the sources

    def includes(self, is_local: bool) -> list[str]:
        return _spellings(self.headers, is_local)

    def searches(self, component: Component, has_fallback: bool) -> Iterator[tuple[str, ...]]:
        """The flags for each way in which the glue may be read: with its local headers found, and without."""
        if self.local:
            yield _flags(component, finds_local=True)
        if has_fallback or not self.local:
            yield _flags(component, finds_local=False)


def candidates(component: Component) -> Iterator[Surroundings]:
    """With every header, with those that the flags find, and with none."""
    local = tuple(header for header in component.sources[0].headers if header.is_local)
    found = tuple(dict.fromkeys(h for file in component.sources for h in file.headers if not h.is_local))
    for headers in dict.fromkeys((found + local, found, ())):
        if around := _probe(component, headers):
            yield around


def _probe(component: Component, headers: tuple[Header, ...]) -> Surroundings | None:
    """Parse the headers alone, to see what they say without the sources' own text. None if they do not compile so."""
    sure = component.sources[0].forced.union(*(header.files for header in headers if not header.is_local))
    supplied = sure.union(*(header.files for header in headers))
    constants = {n: c for file in component.sources for n, c in file.constants.items() if c[1] in supplied}
    records: dict[str, Record] = {}
    for record in (record for record in component.records if record.file in supplied):
        records.setdefault(record.spelling, record)

    switches = sorted({name for file in component.sources for name in file.switches})
    preamble = [
        *(f"#include {name}" for name in _spellings(headers, is_local=False)),
        "#define C2PNK_TEXT_(...) #__VA_ARGS__",
        "#define C2PNK_TEXT(...) C2PNK_TEXT_(__VA_ARGS__)",
        *(f"char c2pnk_{name}[] = C2PNK_TEXT({name});" for name in switches),
        *(f"#include {name}" for name in _spellings(headers, is_local=True)),
    ]
    tests: dict[str | Record, str] = {
        **{name: f"(long)({name}) == {value & build.ALL_BITS}ul" for name, (value, _) in constants.items()},
        **{record: " && ".join(_layout_tests(record)) for record in records.values()},
    }
    text = "\n".join([*preamble, *(f'_Static_assert({test}, "");' for test in tests.values())])
    flags = (*_flags(component, finds_local=True), "-ferror-limit=0")
    tree, faults = parse(ELSEWHERE, flags, text, macros=False, bodies=False)

    failed = set(map(_line_of, faults))
    if headers and any(line <= len(preamble) for line in failed):
        return None
    holds = {subject for line, subject in enumerate(tests, len(preamble) + 1) if line not in failed}
    return Surroundings(
        headers=headers,
        supplied=supplied,
        local=supplied - sure,
        switches=dict(_expansions(tree)),
        constants={name: found for name, found in constants.items() if name in holds},
        records=tuple(record for record in records.values() if record in holds),
    )


def _spellings(headers: tuple[Header, ...], is_local: bool) -> list[str]:
    return list(dict.fromkeys(header.spelling for header in headers if header.is_local == is_local))


def _flags(component: Component, finds_local: bool) -> tuple[str, ...]:
    beside = ("-iquote", str(component.sources[0].path.parent)) if finds_local else ()
    return (*component.flags, *component.dialect, *beside)


def _line_of(fault: Diagnostic) -> int:
    """0 if it is in a header."""
    return fault.location.line if fault.location and fault.location.file.endswith(ELSEWHERE.name) else 0


def _expansions(probe: Tree) -> Iterator[tuple[str, str | None]]:
    """What expands to the compiler's own names may do so differently under another compiler."""
    for node in probe.root.children:
        if node.kind == Kind.VARIABLE and node.spelling.startswith("c2pnk_"):
            name, text = node.spelling.removeprefix("c2pnk_"), literals.text_of(node.children[-1].bare)
            varies = text != name and any(token.startswith("__") or token == "void" for token in c_text.tokens(text))
            yield name, None if varies else text


def used_fields(record: Record, path: str = "", offset: int = 0) -> Iterator[tuple[str, int, int]]:
    """The designator, offset and size of each, going into the members whose types have no name of their own."""
    for member in record.fields:
        inner, type_ = f"{path}.{member.name}".strip("."), member.type
        if member.name and member.name in record.used and member.bit_width is None and type_.size:
            yield inner, offset + member.offset, type_.size
        while isinstance(type_, Array):
            inner, type_ = f"{inner}[0]", type_.element
        if isinstance(type_, Record) and not type_.spelling:
            yield from used_fields(type_, inner, offset + member.offset)


def _layout_tests(record: Record) -> Iterator[str]:
    name = record.spelling
    yield f"sizeof({name}) == {record.size} && _Alignof({name}) == {record.align}"
    for path, offset, size in used_fields(record):
        yield f"__builtin_offsetof({name}, {path}) == {offset} && sizeof((({name} *)0)->{path}) == {size}"
