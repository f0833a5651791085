"""The C's types and line numbers, from the DWARF that its compiler wrote."""

import os
from bisect import bisect_right
from dataclasses import field, replace
from io import BytesIO
from typing import Any, TypeAlias

from elftools.elf.elffile import ELFFile

from c2pnk.base.diagnostics import Location
from c2pnk.base.frozen import frozen

# A compiler describes only what is defined, so a pointer of this name is defined for each thing that is not.
PROBE = "c2pnk_probe_"

_SIGNED_ENCODINGS = (5, 6)
_FLOAT_ENCODINGS = (3, 4)


@frozen
class Scalar:
    size: int
    signed: bool = False
    kind: str = "integer"  # or "string", "float"
    bits: tuple[int, int] | None = None  # a bit-field's shift and width
    target: "CType | None" = field(default=None, compare=False)  # what a parameter points at


@frozen
class Array:
    element: "CType"
    count: int

    @property
    def size(self) -> int:
        return self.element.size * self.count


@frozen
class Record:
    size: int
    fields: dict[str, tuple[int, "CType"]]


@frozen
class Prototype:
    parameters: tuple["CType", ...]
    result: "CType"
    variadic: bool = False
    size: int = 0


CType: TypeAlias = Scalar | Array | Record | Prototype
VOID = Scalar(0)


def meaningful_bits(ctype: CType) -> bytes:
    """A mask that leaves out padding."""
    match ctype:
        case Array(element, count):
            return meaningful_bits(element) * count
        case Record(size, fields):
            mask = 0
            for offset, inner in fields.values():
                mask |= int.from_bytes(meaningful_bits(inner), "little") << 8 * offset
            return mask.to_bytes(size, "little")
        case Scalar(bits=(shift, width)):
            return ((1 << width) - 1 << shift).to_bytes(ctype.size, "little")
    return b"\xff" * ctype.size


def read_types(elf: bytes) -> dict[str, CType]:
    """The type of every variable and function at file scope."""
    types: dict[str, CType] = {}
    for unit in ELFFile(BytesIO(elf)).get_dwarf_info().iter_CUs():
        for entry in unit.get_top_DIE().iter_children():
            name = _value(entry, "name", b"").decode(errors="replace")
            if entry.tag == "DW_TAG_variable" and name.startswith(PROBE):
                types[name.removeprefix(PROBE)] = _type(_target(_target(entry)))
            elif entry.tag == "DW_TAG_variable" and name:
                types.setdefault(name, _type(_target(entry)))
            elif entry.tag == "DW_TAG_subprogram" and name and not _value(entry, "declaration", False):
                types.setdefault(name, _prototype(entry))
    return types


def _value(entry: Any, attribute: str, default: Any = None) -> Any:
    found = entry.attributes.get(f"DW_AT_{attribute}")
    return default if found is None else found.value


def _target(entry: Any) -> Any:
    """The type that an entry refers to, without typedefs and qualifiers. `None` is void."""
    while entry is not None:
        entry = entry.get_DIE_from_attribute("DW_AT_type") if "DW_AT_type" in entry.attributes else None
        if entry is None or not entry.tag.endswith(("typedef", "const_type", "volatile_type", "ict_type", "ic_type")):
            break
    return entry


def _type(entry: Any) -> CType:
    if entry is None:
        return VOID
    size = _value(entry, "byte_size", 0)
    match entry.tag:
        case "DW_TAG_pointer_type":
            return Scalar(8, kind="string" if _is_text(entry) else "integer")
        case "DW_TAG_array_type":
            result = _type(_target(entry))
            for bound in reversed(list(entry.iter_children())):
                result = Array(result, _value(bound, "count", _value(bound, "upper_bound", -1) + 1))
            return result
        case "DW_TAG_structure_type" | "DW_TAG_union_type":
            return Record(size, _fields(entry))
        case "DW_TAG_subroutine_type":
            return _prototype(entry)
    encoding = _value(entry, "encoding")
    return Scalar(size, encoding in _SIGNED_ENCODINGS, "float" if encoding in _FLOAT_ENCODINGS else "integer")


def _is_text(pointer: Any) -> bool:
    """Only `const char *`: any other buffer may be for output, and not yet hold anything."""
    target = _target(pointer)
    is_char = target is not None and _value(target, "name") == b"char"
    return is_char and pointer.get_DIE_from_attribute("DW_AT_type").tag == "DW_TAG_const_type"


def _fields(record: Any) -> dict[str, tuple[int, CType]]:
    fields: dict[str, tuple[int, CType]] = {}
    for member in record.iter_children():
        if member.tag != "DW_TAG_member":
            continue
        name, offset = _value(member, "name"), _value(member, "data_member_location", 0)
        inner, width = _type(_target(member)), _value(member, "bit_size")
        if width is not None and isinstance(inner, Scalar):
            from_the_top = 8 * (offset + inner.size) - _value(member, "bit_offset", 0) - width  # before DWARF 5
            offset, shift = divmod(_value(member, "data_bit_offset", from_the_top), 8)
            inner = Scalar((shift + width + 7) // 8, inner.signed, bits=(shift, width))
        if name is not None:
            fields[name.decode(errors="replace")] = (offset, inner)
        elif isinstance(inner, Record):
            fields |= {key: (offset + more, value) for key, (more, value) in inner.fields.items()}
    return fields


def _parameter(entry: Any) -> CType:
    found = _type(entry)
    is_pointer = isinstance(found, Scalar) and entry.tag == "DW_TAG_pointer_type"
    return replace(found, target=_type(_target(entry))) if is_pointer and isinstance(found, Scalar) else found


def _prototype(entry: Any) -> Prototype:
    children = list(entry.iter_children())
    parameters = tuple(_parameter(_target(child)) for child in children if child.tag == "DW_TAG_formal_parameter")
    variadic = any(child.tag == "DW_TAG_unspecified_parameters" for child in children)
    return Prototype(parameters, _type(_target(entry)), variadic)


class LineTable:
    def __init__(self, elf: bytes) -> None:
        self.rows: list[tuple[int, Location | None]] = []
        file = ELFFile(BytesIO(elf))
        if file.get_section_by_name(".debug_info") is not None:
            dwarf = file.get_dwarf_info()
            for unit in dwarf.iter_CUs():
                self._add(dwarf.line_program_for_CU(unit))
        self.rows.sort(key=lambda row: (row[0], row[1] is not None))
        self._addresses = [address for address, _ in self.rows]

    def _add(self, program: Any) -> None:
        first = 0 if program["version"] >= 5 else 1
        directories = [b""] * first + list(program["include_directory"])
        names = [os.path.join(directories[0], directories[f.dir_index], f.name) for f in program["file_entry"]]
        files = [""] * first + [os.path.normpath(os.fsdecode(name)) for name in names]
        for entry in program.get_entries():
            if state := entry.state:
                known = state.line and not state.end_sequence
                self.rows.append((state.address, Location(files[state.file], state.line, 1) if known else None))

    def find(self, address: int) -> Location | None:
        index = bisect_right(self._addresses, address) - 1
        return self.rows[index][1] if index >= 0 else None

    def within(self, start: int, end: int) -> list[Location]:
        rows = self.rows[max(bisect_right(self._addresses, start) - 1, 0) : bisect_right(self._addresses, end - 1)]
        return [location for address, location in rows if location and address < end]
