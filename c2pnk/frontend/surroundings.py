"""The headers that the glue includes, and what it checks that they and the flags still say."""

from collections.abc import Iterator
from pathlib import Path

from c2pnk.base.frozen import frozen
from c2pnk.frontend import c_text, literals
from c2pnk.frontend.libclang import Kind
from c2pnk.frontend.parsing import parse
from c2pnk.ir import build
from c2pnk.ir.component import Component, Header
from c2pnk.ir.types import Array, Record

# The glue is not in the sources' directory, and neither is this.
ELSEWHERE = Path(__file__).parent / "glue.c"
_PROBE = "#define C2PNK_TEXT_(...) #__VA_ARGS__\n#define C2PNK_TEXT(...) C2PNK_TEXT_(__VA_ARGS__)"


@frozen
class Surroundings:
    includes: tuple[str, ...]  # those in quotes are included only if they are found
    supplied: frozenset[str]  # the files that they bring in
    local: frozenset[str]  # of those, the ones that may not be found
    switches: dict[str, str | None]  # what each macro expands to; None if only its being defined can be compared
    constants: dict[str, tuple[int, str]]  # the value and the file
    records: tuple[Record, ...]  # that are laid out there as in the sources


def candidates(component: Component) -> Iterator[Surroundings]:
    """With every header, with those that the flags find, and with none."""
    local = [header for header in component.sources[0].headers if header.spelling[0] == '"']
    found = list(dict.fromkeys(h for file in component.sources for h in file.headers if h.spelling[0] == "<"))
    for headers in dict.fromkeys((tuple(found + local), tuple(found), ())):
        if around := _probe(component, headers):
            yield around


def _probe(component: Component, headers: tuple[Header, ...]) -> Surroundings | None:
    sure = component.sources[0].forced.union(*(h.files for h in headers if h.spelling[0] == "<"))
    supplied = sure.union(*(header.files for header in headers))
    includes = tuple(dict.fromkeys(header.spelling for header in headers))
    switches = sorted({name for file in component.sources for name in file.switches})
    constants = {n: c for file in component.sources for n, c in file.constants.items() if c[1] in supplied}
    records = [record for record in component.records if record.file in supplied]
    records = list({record.spelling: record for record in reversed(records)}.values())[::-1]
    tests = [
        *(f"(long)({name}) == {value & build.ALL_BITS}ul" for name, (value, _) in constants.items()),
        *(" && ".join(_layout_tests(record)) for record in records),
    ]
    lines = [
        *(f"#include {name}" for name in includes if name[0] == "<"),
        *_PROBE.splitlines(),
        *(f"char c2pnk_{name}[] = C2PNK_TEXT({name});" for name in switches),
        *(f"#include {name}" for name in includes if name[0] == '"'),
    ]
    text = "\n".join([*lines, *(f'_Static_assert({test}, "");' for test in tests)])
    flags = (*component.flags, *component.dialect, "-iquote", str(component.sources[0].path.parent), "-ferror-limit=0")
    tree, faults = parse(ELSEWHERE, flags, text, macros=False, bodies=False)
    failed = {
        d.location.line - len(lines) - 1 if d.location and d.location.file.endswith(ELSEWHERE.name) else -1
        for d in faults
    }
    if headers and min(failed, default=0) < 0:
        return None
    probes = (node for node in tree.root.children if node.kind == Kind.VARIABLE and node.spelling.startswith("c2pnk_"))

    expansions = {node.spelling.removeprefix("c2pnk_"): literals.text_of(node.children[-1].bare) for node in probes}

    return Surroundings(
        includes,
        supplied,
        supplied - sure,
        # What expands to other names may do so differently under another compiler.
        {name: text if text == name or not _has_names(text) else None for name, text in expansions.items()},
        {name: found for index, (name, found) in enumerate(constants.items()) if index not in failed},
        tuple(record for index, record in enumerate(records, len(constants)) if index not in failed),
    )


def _has_names(text: str) -> bool:
    return any(token.startswith("__") or token == "void" for token in c_text.tokens(text))


def used_fields(record: Record, path: str = "", offset: int = 0) -> Iterator[tuple[str, int, int]]:
    """The designator, offset and size of each, going into the members whose types have no name of their own."""
    for member in record.fields:
        inner, type_ = f"{path}.{member.name}".strip("."), member.type
        if member.name in record.used and member.bit_width is None and type_.size:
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
