"""From clang's types to the IR's."""

import re
from collections.abc import Mapping

from clang import cindex
from clang.cindex import TypeKind

from c2pnk.base.frozen import frozen
from c2pnk.frontend import marks
from c2pnk.frontend.libclang import Node, Tree
from c2pnk.ir.types import (
    BOOL,
    VOID,
    WORD_BYTES,
    Array,
    Code,
    Field,
    Float,
    Int,
    Int128,
    Opaque,
    Pointer,
    Promise,
    Record,
    Type,
    members,
)  # fmt: skip
from c2pnk.request.annotation_file import Annotation
from c2pnk.toolchain.dialect import Layouts

_UNSIGNED = {"CHAR_U", "UCHAR", "CHAR16", "CHAR32", "USHORT", "UINT", "ULONG", "ULONGLONG"}
_SIGNED = {"CHAR_S", "SCHAR", "WCHAR", "SHORT", "INT", "LONG", "LONGLONG"}

VARIABLE_LENGTH = Opaque("a variable-length array", 0)


@frozen
class Qualified:
    type: Type
    align: int
    volatile: bool
    atomic: bool
    const: bool


class Types:
    def __init__(
        self,
        tree: Tree,
        unit: int = 0,
        annotations: Mapping[str, list[Annotation]] = {},
        layouts: Layouts | None = None,
    ) -> None:
        """`annotations` are those of fields, and `layouts` the real compiler's, if it is not libclang's twin."""
        self._tree, self._unit, self._field_annotations, self._layouts = tree, unit, annotations, layouts
        self._refused: dict[Record, Opaque] = {}
        self._qualified: dict[int, Qualified] = {}
        self.records: dict[int, Record] = {}
        self._aliases: dict[int, list[str]] = {}
        self.misplaced: list[tuple[Annotation, str]] = []

    def add_typedef(self, node: Node) -> None:
        """Lets an annotation file name a struct's field through a typedef."""
        target = node.cursor.underlying_typedef_type.get_canonical()
        if target.kind == TypeKind.RECORD:
            self._aliases.setdefault(Node(target.get_declaration(), self._tree).identity, []).append(node.spelling)

    def names_of(self, declaration: Node) -> list[str]:
        return [declaration.spelling, *self._aliases.get(declaration.identity, ())]

    def of(self, node: Node) -> Qualified:
        known = self._qualified.get(node.type_key) if node.is_expression else None
        return known or self.qualified(node.clang_type)

    def qualified(self, written: cindex.Type) -> Qualified:
        key = written.data[0]
        if key not in self._qualified:
            innermost = canonical = written.get_canonical()
            const = canonical.is_const_qualified()
            while innermost.kind in (TypeKind.CONSTANTARRAY, TypeKind.INCOMPLETEARRAY):
                innermost = innermost.element_type
                const = const or innermost.is_const_qualified()
            self._qualified[key] = Qualified(
                self._convert(canonical),
                max(written.get_align(), 1),
                canonical.is_volatile_qualified() or innermost.is_volatile_qualified(),
                canonical.kind == TypeKind.ATOMIC,
                const,
            )
            if written.kind == TypeKind.TYPEDEF:  # `typedef volatile struct { ... } regs_t` gives clang no name
                name_anonymous(self._qualified[key].type, written.get_typedef_name().removesuffix("_t"))
        return self._qualified[key]

    def _convert(self, type_: cindex.Type) -> Type:
        try:
            kind = type_.kind.name
        except ValueError:  # a kind that the bindings do not list
            kind = ""
        if "address_space" in type_.spelling.rpartition("*")[2]:
            return Opaque("a named address space", max(type_.get_size(), 0))
        if kind in _UNSIGNED or kind in _SIGNED:
            return Int(type_.get_size() * 8, kind in _SIGNED)
        match kind:
            case "VOID":
                return VOID
            case "FLOAT" | "DOUBLE":
                return Float(type_.get_size() * 8)
            case "BOOL":
                return BOOL
            case "INT128" | "UINT128":
                return Int128(kind == "INT128")
            case "ENUM" if type_.get_size() > 0:
                return self.qualified(type_.get_declaration().get_definition().enum_type).type
            case "POINTER" if type_.get_size() == WORD_BYTES:
                return Pointer(self.qualified(type_.get_pointee()).type)
            case "NULLPTR":
                return Pointer(VOID)
            case "CONSTANTARRAY" | "INCOMPLETEARRAY":
                element = self.qualified(type_.element_type).type
                return Array(element, type_.element_count if kind == "CONSTANTARRAY" else None)
            case "VARIABLEARRAY":
                return VARIABLE_LENGTH
            case "RECORD":
                record = self._record(type_)
                return self._refused.get(record, record)
            case "FUNCTIONNOPROTO":
                return Code(self.qualified(type_.get_result()).type, (), False, False)
            case "FUNCTIONPROTO":
                parameters = tuple(decayed(self.qualified(t).type) for t in type_.argument_types())
                return Code(self.qualified(type_.get_result()).type, parameters, type_.is_function_variadic(), True)
            case "ATOMIC" if isinstance(inner := self.qualified(_value_type(type_)).type, Int | Pointer):
                return inner
        return Opaque(f"the type '{type_.spelling}'", max(type_.get_size(), 0))

    def _record(self, type_: cindex.Type) -> Record:
        declaration = Node(type_.get_declaration(), self._tree)
        if declaration.identity in self.records:
            return self.records[declaration.identity]
        name = declaration.spelling if declaration.spelling.isidentifier() else ""
        spelling = declaration.cursor.type.spelling if name and not declaration.is_local else ""
        is_union = declaration.cursor.kind == cindex.CursorKind.UNION_DECL
        record = Record(name.removesuffix("_t"), spelling, is_union, max(type_.get_size(), 0))
        record.align, record.unit, record.file = (
            max(declaration.cursor.type.get_align(), 1),
            self._unit,
            declaration.file,
        )
        self.records[declaration.identity] = record
        for cursor in type_.get_fields():
            node = Node(cursor, self._tree)
            member = self.qualified(cursor.type)
            field_name = spelled if (spelled := node.spelling).isidentifier() else ""
            width = cursor.get_bitfield_width() if cursor.is_bitfield() else None
            promises = self._promises(declaration, node)
            offset = cursor.get_field_offsetof()
            volatile = member.volatile or (not field_name and width is None and marks.says_volatile(node))
            record.fields.append(Field(field_name, member.type, offset, width, volatile, promises))
            name_anonymous(member.type, field_name or record.name)
            record.only_clang |= width is not None and member.align > member.type.size
        layout = record.size, tuple((member.name, member.bit_offset) for member in record.fields if member.name)
        has_bit_fields = any(member.bit_width is not None for member in record.fields)
        is_asked = self._layouts and record.fields and not declaration.in_system_header
        if self._layouts and is_asked and not self._layouts.agree(declaration.location, layout, has_bit_fields):
            what = f"{spelling or 'a struct'}, which {self._layouts.compiler} lays out differently"
            self._refused[record] = Opaque(what, record.size)
        return record

    def _promises(self, record: Node, member: Node) -> tuple[Promise, ...]:
        if not (member.attributes or self._field_annotations):
            return ()
        subjects = [f"{name}.{member.spelling}" for name in self.names_of(record)]
        found = marks.annotations(member) + [a for s in subjects for a in self._field_annotations.get(s, ())]
        subject = subjects[0] if record.spelling.isidentifier() else member.spelling
        promises = []
        for annotation in found:
            if annotation.kind in ("frozen", "pow2") and not member.cursor.is_bitfield():
                promises.append(
                    Promise("frozen" if annotation.kind == "frozen" else "pow2", subject, annotation.location)
                )
            elif annotation.kind not in ("nothing", "region"):
                self.misplaced.append((annotation, "a bit-field" if member.cursor.is_bitfield() else "a field"))
        return tuple(promises)


class Shapes(Types):
    """For a layout alone, which does not depend on what a pointer points at."""

    def _convert(self, type_: cindex.Type) -> Type:
        return Pointer(VOID) if type_._kind_id == TypeKind.POINTER.value else super()._convert(type_)


def _value_type(atomic: cindex.Type) -> cindex.Type:
    function = cindex.conf.lib.clang_Type_getValueType
    function.restype, function.argtypes = cindex.Type, [cindex.Type]
    return cindex.Type.from_result(function(atomic), atomic)


def name_anonymous(type_: Type, name: str) -> None:
    """A struct without a tag lends its fields' constants the name of whatever has that type."""
    while isinstance(type_, Array):
        type_ = type_.element
    if isinstance(type_, Record) and not type_.name:
        type_.name = name


def decayed(type_: Type) -> Type:
    if isinstance(type_, Array):
        return Pointer(type_.element)
    return Pointer(type_) if isinstance(type_, Code) else type_


def varies(type_: Type) -> bool:
    while isinstance(type_, Pointer | Array):
        type_ = type_.pointee if isinstance(type_, Pointer) else type_.element
    return type_ == VARIABLE_LENGTH


def has_volatile_member(type_: Type) -> bool:
    return any(member.volatile for _, member in members(type_))


def is_va_list(written: cindex.Type) -> bool:
    """Whether it is a `va_list` or a pointer to one. Pancake's differs from C's, so neither may see the other's."""
    if "__va_list" in written.get_canonical().spelling:
        return True
    while written.kind.name in ("POINTER", "TYPEDEF", "ELABORATED"):
        if written.spelling.endswith("va_list"):
            return True
        if written.kind == TypeKind.POINTER:
            written = written.get_pointee()
        elif written.get_declaration().kind == cindex.CursorKind.TYPEDEF_DECL:
            written = written.get_declaration().underlying_typedef_type
        else:
            break
    return False


def has_own_convention(function: cindex.Type) -> bool:
    return bool(re.search(r"__attribute__\(\((?!noreturn)", function.get_canonical().spelling))


def is_refused(type_: Type) -> bool:
    """Whether the real compiler gives it another size or layout than libclang does."""
    inner = (type_.element,) if isinstance(type_, Array) else ()
    return any(map(is_refused, inner)) or (isinstance(type_, Opaque) and type_.what.endswith("lays out differently"))


def file_scope_spelling(written: cindex.Type) -> str:
    spelling: str = written.get_canonical().spelling
    return "" if re.search(r"\((unnamed|anonymous)", spelling) else spelling
