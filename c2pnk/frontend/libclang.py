"""A light tree over libclang's cursors, and the queries that its Python bindings lack."""

from __future__ import annotations

import ctypes
import os
import re
from collections.abc import Callable
from ctypes import POINTER, byref, c_char_p, c_int, c_uint, c_ulonglong, c_void_p
from enum import IntEnum
from functools import cache, cached_property
from typing import Any

from clang import cindex
from clang.cindex import Cursor, SourceLocation, SourceRange

from c2pnk.base.diagnostics import Location, ToolError
from c2pnk.frontend import private


class Kind(IntEnum):
    FILE_ASSEMBLY = 1  # and any other declaration that libclang does not expose
    STRUCT = 2
    UNION = 3
    ENUM = 5
    FIELD = 6
    ENUMERATOR = 7
    FUNCTION = 8
    VARIABLE = 9
    PARAMETER = 10
    TYPEDEF = 20
    TYPE_NAME = 43
    MEMBER_DESIGNATOR = 47
    UNEXPOSED = 100
    NAME = 101
    MEMBER = 102
    CALL = 103
    INTEGER = 106
    FLOAT = 107
    STRING = 109
    CHARACTER = 110
    PARENTHESES = 111
    UNARY = 112
    SUBSCRIPT = 113
    BINARY = 114
    COMPOUND_ASSIGN = 115
    CONDITIONAL = 116
    CAST = 117
    COMPOUND_LITERAL = 118
    INITIALISER_LIST = 119
    LABEL_ADDRESS = 120
    STATEMENT_EXPRESSION = 121
    GENERIC = 122
    BOOLEAN = 130
    NULLPTR = 131
    SIZEOF = 136
    ATTRIBUTED = 200
    LABEL = 201
    COMPOUND = 202
    CASE = 203
    DEFAULT = 204
    IF = 205
    SWITCH = 206
    WHILE = 207
    DO = 208
    FOR = 209
    GOTO = 210
    COMPUTED_GOTO = 211
    CONTINUE = 212
    BREAK = 213
    RETURN = 214
    ASSEMBLY = 215
    EMPTY = 230
    DECLARATIONS = 231
    ANNOTATE = 406
    ASSEMBLY_LABEL = 407
    MACRO_DEFINITION = 501
    MACRO_USE = 502
    INCLUDE = 503
    STATIC_ASSERT = 602


class _String(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("flags", c_uint))


_VISITOR = ctypes.CFUNCTYPE(c_int, Cursor, Cursor, ctypes.py_object)
# Otherwise clang parses on a thread of its own, whose small stack a very long expression overflows.
os.environ["LIBCLANG_NOTHREADS"] = "1"
_LIBRARY = ctypes.PyDLL(cindex.conf.lib._name)  # these calls are too short to be worth giving up the GIL


def _bind(name: str, result: Any, *arguments: Any) -> Any:
    function = _LIBRARY[f"clang_{name}"]
    function.restype, function.argtypes = result, arguments
    return function


_PLACE = (SourceLocation, POINTER(c_void_p), POINTER(c_uint), POINTER(c_uint), POINTER(c_uint))
_visit = _bind("visitChildren", c_uint, Cursor, _VISITOR, ctypes.py_object)
_location = _bind("getCursorLocation", SourceLocation, Cursor)
_extent = _bind("getCursorExtent", SourceRange, Cursor)
_start = _bind("getRangeStart", SourceLocation, SourceRange)
_end = _bind("getRangeEnd", SourceLocation, SourceRange)
_file_place = _bind("getFileLocation", None, *_PLACE)
_expansion_place = _bind("getExpansionLocation", None, *_PLACE)
_in_system_header = _bind("Location_isInSystemHeader", c_int, SourceLocation)
_linkage = _bind("getCursorLinkage", c_int, Cursor)
_file_name = _bind("getFileName", _String, c_void_p)
_contents = _bind("getFileContents", c_void_p, cindex.TranslationUnit, cindex.File, POINTER(ctypes.c_size_t))
_spelling = _bind("getCursorSpelling", _String, Cursor)
_comment = _bind("Cursor_getRawCommentText", _String, Cursor)
_comment_range = _bind("Cursor_getCommentRange", SourceRange, Cursor)
_c_string = _bind("getCString", c_char_p, _String)
_dispose_string = _bind("disposeString", None, _String)
_referenced = _bind("getCursorReferenced", Cursor, Cursor)
_initialiser = _bind("Cursor_getVarDeclInitializer", Cursor, Cursor)
_has_attributes = _bind("Cursor_hasAttrs", c_uint, Cursor)
_unary = _bind("getCursorUnaryOperatorKind", c_int, Cursor)
_binary = _bind("getCursorBinaryOperatorKind", c_int, Cursor)
_binary_spelling = _bind("getBinaryOperatorKindSpelling", _String, c_int)
_evaluate = _bind("Cursor_Evaluate", c_void_p, Cursor)
_evaluated_kind = _bind("EvalResult_getKind", c_int, c_void_p)
_evaluated = _bind("EvalResult_getAsUnsigned", c_ulonglong, c_void_p)
_evaluated_real = _bind("EvalResult_getAsDouble", ctypes.c_double, c_void_p)
_dispose_result = _bind("EvalResult_dispose", None, c_void_p)
_policy = _bind("getCursorPrintingPolicy", c_void_p, Cursor)
_set_policy = _bind("PrintingPolicy_setProperty", None, c_void_p, c_int, c_uint)
_dispose_policy = _bind("PrintingPolicy_dispose", None, c_void_p)
_pretty = _bind("getCursorPrettyPrinted", _String, Cursor, c_void_p)
_asm_template = _bind("Cursor_getGCCAssemblyTemplate", _String, Cursor)
_asm_goto = _bind("Cursor_isGCCAssemblyHasGoto", c_uint, Cursor)
_asm_clobber = _bind("Cursor_getGCCAssemblyClobber", _String, Cursor, c_uint)
_asm_count = {k: _bind(f"Cursor_getGCCAssemblyNum{k}s", c_uint, Cursor) for k in ("Input", "Output", "Clobber")}
_asm_operand = {
    k: _bind(f"Cursor_getGCCAssembly{k}", c_uint, Cursor, c_uint, POINTER(_String), POINTER(Cursor))
    for k in ("Input", "Output")
}

_UNARY = ("", "x++", "x--", "++x", "--x", "&", "*", "+", "-", "~", "!", "__real", "__imag", "__extension__", "co_await")
# cake's code leaves these alone, or restores them before C runs.
STATE_REGISTERS = frozenset({"sp", "wsp", "rsp", "esp", "tp", "gp"})
IMPLICIT_ATTRIBUTES = 0x2000  # an option of parsing, which shows those that a pragma adds
_LEAVES = frozenset({Kind.NAME, Kind.INTEGER, Kind.CHARACTER, Kind.STRING, Kind.FLOAT})


def _text(string: _String) -> str:
    data: bytes = _c_string(string) or b""
    _dispose_string(string)
    return data.decode(errors="surrogateescape")


@cache
def _binary_operator(kind: int) -> str:
    return _text(_binary_spelling(kind))


def _append(cursor: Cursor, _parent: Cursor, found: list[Cursor]) -> int:
    found.append(cursor)
    return 1


_APPEND = _VISITOR(_append)


def display_path(path: str) -> str:
    """A path as messages show it: from the working directory, if it is below that."""
    normal, here = os.path.normpath(path), os.getcwd()
    return "." if normal == here else normal.removeprefix(os.path.join(here, ""))


class Tree:
    """One parsed file, which owns the memory that its nodes point into."""

    def __init__(self, unit: cindex.TranslationUnit) -> None:
        self.unit = unit
        self._files: dict[int | None, tuple[str, str]] = {None: ("", "<command line>")}
        self._answer = c_void_p(), c_uint(), c_uint(), c_uint()
        self._pointers = tuple(map(ctypes.pointer, self._answer))
        self.root = Node(unit.cursor, self)
        self.real_path: Callable[[str], str] = cache(os.path.realpath)

    @cached_property
    def _macro_words(self) -> dict[str, list[Node]]:
        found: dict[str, list[Node]] = {}
        for node in self.root.children:
            if node.kind == Kind.MACRO_DEFINITION:
                found.setdefault(node.spelling, []).append(node)
        return found

    def text(self, file: str) -> bytes:
        """As clang read it, which need not be from a disk."""
        size = ctypes.c_size_t()
        return ctypes.string_at(_contents(self.unit, self.unit.get_file(file), byref(size)), size.value)

    def words_behind(self, text: bytes) -> set[str]:
        """The identifiers in some text, and in every macro that it may use."""
        found = list(dict.fromkeys(re.findall(r"\w+", text.decode(errors="replace"))))
        for word in found:
            for macro in self._macro_words.get(word, ()):
                found += {token.spelling for token in macro.cursor.get_tokens()}.difference(found)
        return set(found)

    def place(self, location: SourceLocation, expansion: bool = False) -> tuple[tuple[str, str], int, int, int]:
        """The file (real path, and as shown), line, column and offset."""
        (_expansion_place if expansion else _file_place)(location, *self._pointers)
        file, line, column, offset = self._answer
        if file.value not in self._files:
            name = _text(_file_name(file))
            self._files[file.value] = (self.real_path(name), display_path(name))
        return self._files[file.value], line.value, column.value, offset.value


class Node:
    __slots__ = ("_children", "_cursor", "_file", "identity", "is_expression", "kind", "tree")

    def __init__(self, cursor: Cursor, tree: Tree) -> None:
        self._cursor = cursor
        self.tree = tree
        self.kind: int = cursor._kind_id
        self.is_expression = 100 <= self.kind < 200
        # The same for any two nodes of one declaration or statement.
        self.identity: int = cursor.data[1 if 100 <= self.kind < 300 else 0]
        self._children: list[Node] | None = [] if self.kind in _LEAVES else None
        self._file: str | None = None

    @property
    def cursor(self) -> Cursor:
        """For the bindings' own methods. What they need it to carry would double the memory of every node."""
        self._cursor._tu = self.tree.unit
        return self._cursor

    def forget_children(self) -> None:
        self._children = [] if self.kind in _LEAVES else None

    @property
    def children(self) -> list[Node]:
        if self._children is None:
            found: list[Cursor] = []
            _visit(self._cursor, _APPEND, found)
            self._children = [Node(cursor, self.tree) for cursor in found]
        return self._children

    @property
    def operands(self) -> list[Node]:
        return [child for child in self.children if child.is_expression]

    def descendants(self) -> list[Node]:
        """This node and all below it, in source order."""
        found, pending = [], [self]
        while pending:
            node = pending.pop()
            found.append(node)
            pending += node.children[::-1]
        return found

    @property
    def spelling(self) -> str:
        return _text(_spelling(self._cursor))

    @property
    def comment(self) -> str:
        """Its own comment. Clang would also give that of a declaration in another file."""
        (file, _), *_ = self.tree.place(_start(_comment_range(self._cursor)))
        return _text(_comment(self._cursor)) if file == self.file else ""

    @property
    def location(self) -> Location:
        (_, shown), line, column, _ = self.tree.place(_location(self._cursor))
        return Location(shown, line, column)

    @property
    def written_at(self) -> tuple[str, int]:
        """The file and offset of its token, or of the macro use that produced the token."""
        (file, _), _, _, offset = self.tree.place(_location(self._cursor))
        return file, offset

    @property
    def file(self) -> str:
        """The real path of the file that it was expanded in."""
        if self._file is None:
            (self._file, _), *_ = self.tree.place(_start(_extent(self._cursor)), expansion=True)
        return self._file

    @property
    def in_system_header(self) -> bool:
        return bool(_in_system_header(_location(self._cursor)))

    @property
    def is_public(self) -> bool:
        return bool(_linkage(self._cursor) == cindex.LinkageKind.EXTERNAL.value)

    @property
    def has_linkage(self) -> bool:
        return bool(_linkage(self._cursor) != cindex.LinkageKind.NO_LINKAGE.value)

    @property
    def is_local(self) -> bool:
        """Whether it is declared inside a function."""
        parent = self.cursor.semantic_parent
        return parent is not None and parent.kind == cindex.CursorKind.FUNCTION_DECL

    @property
    def is_static_local(self) -> bool:
        return self.kind == Kind.VARIABLE and self.cursor.storage_class.name == "STATIC" and self.is_local

    @property
    def span(self) -> tuple[str, int, int]:
        """The file and the offsets of the text that it was expanded from."""
        extent = _extent(self._cursor)
        (file, _), _, _, start = self.tree.place(_start(extent), expansion=True)
        (last, _), _, _, end = self.tree.place(_end(extent), expansion=True)
        return file, start, end if last == file else start

    @property
    def first_token(self) -> str:
        """The token at its location, even inside a macro."""
        at = _location(self._cursor)
        tokens = self.tree.unit.get_tokens(extent=SourceRange.from_locations(at, at))
        return next((str(token.spelling) for token in tokens), "")

    @property
    def is_implicit(self) -> bool:
        """Whether it is a conversion, or another wrapper, for which the source has no text."""
        if self.kind != Kind.UNEXPOSED or len(self.children) != 1 or not self.children[0].is_expression:
            return False
        outer, inner = self._cursor, self.children[0]._cursor
        if _location(outer).int_data == _location(inner).int_data:
            return True
        # The wrapper that ends the life of a temporary is located at its start, and a member at its name.
        first, second = _extent(outer), _extent(inner)
        return bool((first.begin_int_data, first.end_int_data) == (second.begin_int_data, second.end_int_data))

    @property
    def referenced(self) -> Node:
        return Node(_referenced(self._cursor), self.tree)

    @property
    def initialiser(self) -> Node | None:
        found = Node(_initialiser(self._cursor), self.tree)
        if not found.is_expression:
            return None
        # Walking gives an initialiser list as written, and asking gives it with its designators resolved.
        return self.operands[-1] if found.kind == Kind.INITIALISER_LIST else found

    @property
    def attributes(self) -> list[Node]:
        if not _has_attributes(self._cursor):
            return []
        return [child for child in self.children if 400 <= child.kind < 500]

    @property
    def register(self) -> str:
        """The one that `register long x0 asm("x0")` names."""
        label = next((a.spelling for a in self.attributes if a.kind == Kind.ASSEMBLY_LABEL), "")
        return label.lstrip("%") if label and self.cursor.storage_class.name == "REGISTER" else ""

    @property
    def packing(self) -> int | None:
        """What `#pragma pack` said where this struct was defined."""
        implicit = (private.packing(a.cursor.data[1]) for a in self.attributes if not a.location.line)
        return next((bits // 8 for bits in implicit if bits in (8, 16, 32, 64, 128)), None)

    @property
    def operator(self) -> str:
        return _UNARY[_unary(self._cursor)] if self.kind == Kind.UNARY else _binary_operator(_binary(self._cursor))

    @property
    def type_key(self) -> int:
        return private.expression_type(self.identity)

    @property
    def clang_type(self) -> cindex.Type:
        found = self.cursor.type
        if self.is_expression:
            found.data[0] = self.type_key
        return found

    def evaluate(self) -> int | None:
        """The bits of an integer constant. Side effects are dropped, so this is for leaves and constant contexts."""
        result = _evaluate(self._cursor)
        if not result:
            return None
        value = int(_evaluated(result)) if _evaluated_kind(result) == 1 else None
        _dispose_result(result)
        return value

    def evaluate_real(self) -> float | None:
        """The same for a floating-point constant, rounded to a double."""
        result = _evaluate(self._cursor)
        value = float(_evaluated_real(result)) if result and _evaluated_kind(result) == 2 else None
        _dispose_result(result)
        return value

    @property
    def body(self) -> Node | None:
        return next((child for child in self.children if child.kind == Kind.COMPOUND), None)

    def pretty(self, head_only: bool = False, with_tags: bool = False) -> str:
        policy = _policy(self._cursor)
        settings = {"TerseOutput": head_only, "SuppressInitializers": head_only, "IncludeTagDefinition": with_tags}
        for name, value in {**settings, "Bool": False}.items():
            _set_policy(policy, cindex.PrintingPolicyProperty[name].value, value)
        text = _text(_pretty(self._cursor, policy))
        _dispose_policy(policy)
        return text

    def for_clauses(self) -> list[Node | None] | None:
        """The initialiser, condition, step and body of a `for`."""
        clauses = private.for_clauses(self.identity)
        present = list(map(bool, clauses))
        if sum(present) != len(self.children) or clauses[-1] != self.children[-1].identity:
            return None
        children = iter(self.children)
        return [next(children) if there else None for there in present]

    @property
    def stands_for(self) -> Node | None:
        """The one expression that this one amounts to, if there is one."""
        match self.kind:
            case Kind.PARENTHESES:
                return self.children[0]
            case Kind.UNARY if self.operator == "__extension__":
                return self.children[0]
            case Kind.GENERIC:
                return self._generic_choice()
            case Kind.UNEXPOSED if len(self.children) == 3 and self.first_token == "__builtin_choose_expr":
                return self._builtin_choice()
        return None

    @property
    def bare(self) -> Node:
        """Without parentheses and implicit conversions."""
        inner = self.children[0] if self.is_implicit else self.stands_for
        return self if inner is None else inner.bare

    def _generic_choice(self) -> Node | None:
        (count, chosen), arms = private.generic_arms(self.identity), self.operands[1:]
        return arms[chosen] if chosen < count == len(arms) and arms[chosen].type_key == self.type_key else None

    def _builtin_choice(self) -> Node | None:
        is_true = private.chose_first(self.identity)
        condition, arm = self.children[0].evaluate(), self.children[1 if is_true else 2]
        return arm if (condition is None or bool(condition) == is_true) and arm.type_key == self.type_key else None

    def assembly(self) -> tuple[str, list[tuple[str, Node]], list[tuple[str, Node]], list[str]] | None:
        """The template, outputs, inputs and clobbers; nothing for `asm goto`."""

        def operands(kind: str) -> list[tuple[str, Node]]:
            found = []
            for index in range(_asm_count[kind](self._cursor)):
                constraint, cursor = _String(), Cursor()
                _asm_operand[kind](self._cursor, index, byref(constraint), byref(cursor))
                found.append((_text(constraint), Node(cursor, self.tree)))
            return found

        if _asm_goto(self._cursor):
            return None
        clobbers = [_text(_asm_clobber(self._cursor, i)) for i in range(_asm_count["Clobber"](self._cursor))]
        return _text(_asm_template(self._cursor)), operands("Output"), operands("Input"), clobbers


_SAMPLE = """#pragma pack(2)
struct s { int n; };
void f(int n) {
    _Generic(n, long: 1, int: 2, default: 3); __builtin_choose_expr(1, 4, 5); __builtin_choose_expr(0, 6, 7);
    for (; n;);
}"""


@cache
def check_layout() -> None:
    """Refuse a libclang whose nodes are not laid out as `private.py` takes them to be."""
    unit = cindex.Index.create().parse("sample.c", ["-isystem", "."], [("sample.c", _SAMPLE)], IMPLICIT_ATTRIBUTES)
    *_, record, function = Tree(unit).root.children
    *choices, loop = function.children[-1].children
    if (
        record.packing != 2
        or choices[0].type_key != choices[0].cursor.type.data[0]
        or [arm and arm.evaluate() for arm in (choice.stands_for for choice in choices)] != [2, 4, 7]
        or list(map(bool, loop.for_clauses() or ())) != [False, True, False, True]
    ):
        raise ToolError("this libclang is not the release that c2pnk was written for", "install c2pnk again with pip")
