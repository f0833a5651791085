"""What makes the glue refuse to compile where the C has come to mean something else. glue_head.c.j2 has the macros."""

from collections.abc import Iterator, Mapping

from c2pnk.emit.wrappers import quoted
from c2pnk.frontend import surroundings
from c2pnk.frontend.surroundings import Surroundings
from c2pnk.ir import build
from c2pnk.ir.types import Record


def of_switches(around: Surroundings) -> Iterator[str]:
    for name, text in around.switches.items():
        if text is None:
            yield f"C2PNK_SET({name})"
        else:
            yield f"C2PNK_UNSET({name})" if text == name else f"C2PNK_WAS({name}, {quoted(text)})"


def of_headers(around: Surroundings, is_local: bool) -> Iterator[str]:
    """The constants and structs of the headers that may not be found, or of the others."""
    for name, (value, file) in around.constants.items():
        if (file in around.local) == is_local:
            yield of_value(name, value)
    records = {record: record.spelling for record in around.records if (record.file in around.local) == is_local}
    yield from of_layouts(records, "beside" if is_local else "included")


def of_value(expression: str, value: int) -> str:
    return f"C2PNK_VALUE({expression}, {value if abs(value) < 1 << 31 else f'{value & build.ALL_BITS:#x}ul'})"


def of_layouts(records: Mapping[Record, str], where: str) -> Iterator[str]:
    """The checks of a type's fields need a scope, and so a function."""
    if records:
        yield f"__attribute__((unused)) static void c2pnk_layouts_{where}(void) {{"
        for record, name in records.items():
            used = surroundings.used_fields(record)
            *fields, last = [f"C2PNK_AT({path}, {at}, {size})" for path, at, size in used] or [""]
            yield from (f"C2PNK_TYPE({name}, {record.size}, {record.align},", *fields, f"{last})")
        yield "}"
