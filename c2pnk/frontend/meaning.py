"""What a declaration means, in a form that can be compared between two parses.

The glue joins a component's files into one, so a later file sees the macros and include guards of those before it.
"""

import re
from collections.abc import Hashable

from c2pnk.frontend.libclang import Kind, Node
from c2pnk.frontend.types import Types
from c2pnk.ir.residue import RENAME_INFIX
from c2pnk.ir.types import VOID, Array, Code, Pointer, Record, Type

_RENAMED = re.compile(rf"{RENAME_INFIX}\d+\b")
# What these are depends on annotations, or on declarations that an earlier file may complete.
_IGNORED = (Kind.ATTRIBUTED, Kind.UNEXPOSED, Kind.PARENTHESES)


def of(node: Node, types: Types, with_text: bool) -> Hashable:
    """The layout of its type and, `with_text`, all that its body or initialiser says."""
    inside = node.descendants()[1:] if with_text else []
    parts = (part for part in inside if Kind.UNEXPOSED <= part.kind < 300 or part.kind == Kind.VARIABLE)
    return _layout(types.of(node).type), *(_part(part, types) for part in parts if part.kind not in _IGNORED)


def _part(node: Node, types: Types) -> Hashable:
    match node.kind:
        case Kind.NAME if node.referenced.kind != Kind.ENUMERATOR:
            return _RENAMED.sub("", node.spelling)
        case Kind.STRING:  # __FILE__ depends on where the glue is built
            return "" if re.search(r"\.[ch]\b", node.spelling) else _RENAMED.sub("", node.spelling)
        case Kind.NAME | Kind.INTEGER | Kind.CHARACTER | Kind.SIZEOF:
            detail: Hashable = node.evaluate()
        case Kind.FLOAT:
            detail = node.first_token
        case Kind.MEMBER:
            detail = node.referenced.cursor.get_field_offsetof()
        case Kind.UNARY | Kind.BINARY | Kind.COMPOUND_ASSIGN:
            detail = node.operator
        case _:
            detail = None
    type_ = types.of(node).type if node.kind < Kind.ATTRIBUTED else VOID
    # As an operand, an array's length does not matter, and that of `__func__` changes with a name.
    return node.kind, detail, _layout(type_.element if node.is_expression and isinstance(type_, Array) else type_)


def _layout(type_: Type) -> Hashable:
    match type_:
        case Record():
            return type_.size, *((f.bit_offset, f.bit_width, _layout(f.type)) for f in type_.fields)
        case Array():
            return type_.length, _layout(type_.element)
        case Code():  # one file may lack the prototype, and the compiler checks the other parameters
            return tuple(_layout(part) for part in (type_.result, *type_.parameters) if isinstance(part, Record))
        case Pointer():
            return "pointer"
    return type_.size, getattr(type_, "signed", None)
